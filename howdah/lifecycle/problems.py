"""Several hosts' troubles as one error."""

from collections.abc import Iterable

from howdah.errors import HowdahError, RequestError

_HOSTS_NAMED = 8


def about(name: str, error: HowdahError) -> HowdahError:
    """The same error, sure to name its host."""
    is_named = name in error.message.partition("\n")[0] or name == "localhost"
    return error if is_named else type(error)(f"{name}: {error.message}", error.cure)


def together(problems: Iterable[HowdahError], outcome: str) -> HowdahError:
    """`outcome` says what has become of the rest. A shared cure is given once."""
    found = list(problems)
    kind = RequestError if any(isinstance(each, RequestError) for each in found) else HowdahError
    if len(found) == 1:
        return kind(found[0].message, "\n".join(filter(None, [found[0].cure, outcome])))
    by_cure: dict[str, list[str]] = {}
    for problem in found:
        by_cure.setdefault(problem.cure, []).append(problem.message)
    lines = [f"There are {len(found)} problems."]
    for cure, messages in by_cure.items():
        lines += [f"- {message}" for message in messages] + [f"  {cure}"] * bool(cure)
    return kind("\n".join(lines), outcome)


def listed(names: Iterable[str]) -> str:
    everyone = list(names)
    rest = len(everyone) - _HOSTS_NAMED
    return ", ".join(everyone[:_HOSTS_NAMED]) + (f" and {rest} more" if rest > 0 else "")
