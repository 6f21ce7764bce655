"""A task's command line, derived from its signature.

Parameters before `*` are positional and the others are flags. One without a default is required.
Types are str, int, float, Path, Literal and bool, each also `| None`. A `list[...]` or
`Sequence[...]` repeats: as a flag it may be absent, as a positional only if it has a default.
A bool that defaults to True is spelt `--no-NAME`.
"""

import inspect
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from howdah.errors import RequestError
from howdah.spelling import suggest

_USUAL_HELP = {
    "hosts": "An inventory file, or `local`. Default: $HOWDAH_HOSTS, else the one cluster you "
    "have provisioned, else local.",
    "json": "Print the result as JSON.",
    "yes": "Answer yes to every question.",
    "debug": "Show the traceback of a failure.",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Any
    help: str
    default: Any = None
    required: bool = False
    repeats: bool = False
    positional: bool = False

    @property
    def is_switch(self) -> bool:
        return self.kind is bool

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind)

    @property
    def spelling(self) -> str:
        word = self.name.strip("_").replace("_", "-")
        if self.positional:
            return word.upper()
        return f"--no-{word}" if self.default is True else f"--{word}"


@dataclass(frozen=True)
class Grammar:
    task: str
    positionals: tuple[Parameter, ...]
    flags: tuple[Parameter, ...]
    rest: Parameter | None


def grammar(
    task: str, body: Callable[..., object], help: Mapping[str, str], *, yes: bool, rest: str | None
) -> Grammar:
    _console, *declared = inspect.signature(body, eval_str=True).parameters.values()
    texts = {**_USUAL_HELP, **{name.replace("-", "_"): text for name, text in help.items()}}
    found = {each.name: _parameter(each, texts.get(each.name, "")) for each in declared}
    for name in ("yes", "debug") if yes else ("debug",):
        found[name] = Parameter(name, bool, texts[name], default=False)
    if unknown := texts.keys() - found.keys() - _USUAL_HELP.keys():
        raise TypeError(f"{task} has help for parameters that it lacks: {sorted(unknown)}")
    after_dashes = found.pop(rest) if rest else None
    return Grammar(
        task,
        tuple(each for each in found.values() if each.positional),
        tuple(each for each in found.values() if not each.positional),
        after_dashes,
    )


def _parameter(declared: inspect.Parameter, help: str) -> Parameter:
    kind = declared.annotation
    if get_origin(kind) in (Union, UnionType):
        (kind,) = (each for each in get_args(kind) if each is not NoneType)
    repeats = get_origin(kind) in (list, Sequence)
    if repeats:
        (kind,) = get_args(kind)
    known_type = kind in (str, int, float, bool, Path) or get_origin(kind) is Literal
    if not known_type or declared.kind is declared.VAR_POSITIONAL:
        raise TypeError(f"A task cannot take `{declared}`; see howdah.cli.arguments.")
    positional = declared.kind is not declared.KEYWORD_ONLY
    if declared.default is not declared.empty:
        return Parameter(declared.name, kind, help, declared.default, False, repeats, positional)
    required = positional or not (repeats or kind is bool)
    default = False if kind is bool else None
    return Parameter(declared.name, kind, help, default, required, repeats, positional)


def parse(grammar: Grammar, words: Sequence[str]) -> dict[str, Any] | None:
    """A value for every parameter, or None if the words ask for help."""
    from howdah.cli.usage import program_name, usage

    split = words.index("--") if "--" in words else len(words)
    own, after = words[:split], list(words[split + 1 :])
    try:
        if (sorted_words := _sort(grammar, own)) is None:
            return None
        given, bare = sorted_words
        given.update(_assign(grammar, bare))
        values = {
            each.name: _value(each, given.get(each.name, []))
            for each in (*grammar.positionals, *grammar.flags)
        }
        if grammar.rest:
            values[grammar.rest.name] = after
        elif after:
            raise RequestError(f"`{grammar.task}` takes no words after `--`.")
    except RequestError as error:
        cure = f"{usage(grammar)}\n`{program_name()} {grammar.task} --help` lists the options."
        raise RequestError(error.message, cure) from None
    return values


def _sort(grammar: Grammar, words: Sequence[str]) -> tuple[dict[str, list[str]], list[str]] | None:
    """Each flag's values by name, and the words that belong to no flag."""
    flags = {flag.spelling: flag for flag in grammar.flags}
    if "--plan" in flags:
        flags["--dry"] = flags["--dry-run"] = flags["--plan"]
    given: dict[str, list[str]] = {}
    bare = []
    remaining = iter(words)
    for word in remaining:
        if word in ("--help", "-h"):
            return None
        if word == "-" or not word.startswith("-"):
            bare.append(word)
            continue
        spelling, equals, value = word.partition("=")
        if (flag := flags.get(spelling)) is None:
            if spelling in ("--dry", "--dry-run"):
                raise RequestError(f"`{grammar.task}` has no dry run, so nothing was run.")
            hint = suggest(spelling, flags)
            raise RequestError(f"`{grammar.task}` has no option {spelling}.{hint}")
        if flag.is_switch and equals:
            raise RequestError(f"{spelling} takes no value.")
        if not flag.is_switch and not equals:
            value = _next_value(spelling, next(remaining, None), flags)
        given.setdefault(flag.name, []).append(value)
    return given, bare


def _next_value(spelling: str, word: str | None, flags: Mapping[str, Parameter]) -> str:
    if word is None:
        raise RequestError(f"{spelling} needs a value.")
    # `--output $UNSET --dry` must not run for real into a folder named `--dry`.
    if word.partition("=")[0] in (*flags, "--help", "--dry", "--dry-run"):
        raise RequestError(f"{spelling} needs a value. If that is {word}, write {spelling}={word}")
    return word


def _assign(grammar: Grammar, words: list[str]) -> dict[str, list[str]]:
    """Hand the bare words to the positionals, leaving one for each required one still to come."""
    given = {}
    for index, each in enumerate(grammar.positionals):
        spare = len(words) - sum(later.required for later in grammar.positionals[index + 1 :])
        count = max(spare if each.repeats else min(spare, 1), int(each.required))
        given[each.name], words = words[:count], words[count:]
    if words:
        hint = " A command goes after `--`." if grammar.rest else ""
        raise RequestError(f"`{grammar.task}` did not expect the word {words[0]!r}.{hint}")
    return given


def _value(parameter: Parameter, words: list[str]) -> object:
    if not words:
        if parameter.required:
            raise RequestError(f"{parameter.spelling} is missing. {parameter.help}".strip())
        return list(parameter.default or ()) if parameter.repeats else parameter.default
    if parameter.is_switch:
        return not parameter.default
    if parameter.repeats:
        return [_convert(parameter, word) for word in words]
    if len(set(words)) > 1:
        raise RequestError(f"{parameter.spelling} was given more than once; it takes one value.")
    return _convert(parameter, words[0])


def _convert(parameter: Parameter, word: str) -> object:
    name = parameter.spelling
    if parameter.kind in (int, float):
        try:
            if math.isfinite(number := parameter.kind(word)):
                return number
        except (ValueError, OverflowError):
            pass
        wanted = "a whole number" if parameter.kind is int else "a number"
        raise RequestError(f"{name} takes {wanted}, not {word!r}.")
    if parameter.kind is Path:
        if not word:  # Path("") is the current folder, which an unset variable never means.
            raise RequestError(f"{name} is empty; it takes a path.")
        return Path(os.path.expanduser(word))  # Shells leave the ~ of `--to=~/x` alone.
    if parameter.choices and word not in parameter.choices:
        raise RequestError(f"{name} takes one of {', '.join(parameter.choices)}, not {word!r}.")
    return word
