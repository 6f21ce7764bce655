"""The inventory's `config:` overrides, checked against the keys that the release really has."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from howdah.cluster.model import Cluster
from howdah.dist.keys import Keys, known_keys
from howdah.errors import RequestError
from howdah.progress import Progress

__all__ = ["Keys", "Verdict", "check_overrides", "judge", "known_keys"]

SPARK = "spark-defaults"
SCHEDULER = "capacity-scheduler"
MOST_TYPING_SLIPS = 2

_QUEUES = "yarn.scheduler.capacity."
# Keys that hold a name of the user's. File system schemes are so short that each is near another.
_OPEN_FAMILIES = re.compile(
    r"fs\.(AbstractFileSystem\.)?[\w+-]+\.impl(\.disable\.cache)?"
    r"|fs\.(gs|s3n?|o[bs]s|cosn?|bos|tos|o3fs|ofs|s3a\.bucket|azure\.account)\..*"
    r"|hadoop\.proxyuser\..+\.(hosts|groups|users)"
    r"|ipc\.\d+\..*"
    r"|spark\.(hadoop|hive|executorEnv|yarn\.appMasterEnv|sql\.catalog|metrics\.conf)\..*"
)


@dataclass(frozen=True)
class Verdict:
    text: str
    refused: bool = True


def check_overrides(cluster: Cluster, progress: Progress, architecture: str = "x86_64") -> None:
    """Raise RequestError for all keys that are certainly wrong, and note the doubtful ones."""
    mistakes = []
    for file, settings in cluster.config.items():
        if not settings:
            continue
        if file == SPARK:
            known = known_keys(cluster.spark, progress, "spark", architecture)
        else:
            known = known_keys(cluster.hadoop, progress, "hadoop", architecture)
        for key in settings:
            if verdict := judge(file, key, known):
                line = cluster.config_lines.get((file, key))
                message = f"{cluster.inventory}{f':{line}' if line else ''}: {verdict.text}"
                if verdict.refused:
                    mistakes.append(message)
                else:
                    progress.note(message)
    if mistakes:
        raise RequestError("\n".join(mistakes), "Correct `config:` and run the command again.")


def judge(file: str, key: str, known: Keys) -> Verdict | None:
    """What is wrong with setting `key` in `file`, if anything."""
    if file == SPARK and not key.startswith("spark."):
        meant = _nearest(key, known.mentioned) or f"spark.hadoop.{key}"
        return Verdict(f"Spark ignores {key}, which lacks `spark.`. Did you mean {meant}?")
    if key in known.deprecated:
        heirs = " and ".join(_placed(heir, file, known) for heir in known.deprecated[key])
        return Verdict(f"{key} is deprecated. Use {heirs}.")
    homes = _homes(key, known)
    if homes and file not in homes:
        return Verdict(f"{key} belongs under {homes[0]}, not {file}.")
    if key.startswith(f"{_QUEUES}root."):
        queue, _, setting = key.rpartition(".")
        if setting in known.queue_settings or not (word := _nearest(setting, known.queue_settings)):
            return None
        return Verdict(f"{key} is not a setting. Did you mean {queue}.{word}?")
    documented = [key for keys in known.documented.values() for key in keys]
    if key in documented or key in known.mentioned or _OPEN_FAMILIES.fullmatch(key):
        return None
    return _judge_unknown(file, key, known, [*documented, *known.mentioned])


def _judge_unknown(file: str, key: str, known: Keys, real: list[str]) -> Verdict | None:
    # A real key with a suffix is how nameservices, NameNodes and services are told apart.
    stems = {other for other in real if key.startswith(other.rstrip(".") + ".")}
    others = [other for other in real if other not in stems and not other.endswith(".")]
    if meant := _nearest(key, others):
        meant = known.deprecated.get(meant, [meant])[0]
        return Verdict(f"{key} is not a setting. Did you mean {_placed(meant, file, known)}?")
    root = key.partition(".")[0] + "."
    extends = any(stem.rstrip(".").count(".") >= 2 for stem in stems if stem != _QUEUES)
    if extends or not any(other.startswith(root) for other in real):
        return None
    close = difflib.get_close_matches(key, others, n=1, cutoff=0.8)
    hint = f" The nearest is {close[0]}." if close else ""
    return Verdict(f"{key} is passed on, though this version has no such key.{hint}", False)


def _homes(key: str, known: Keys) -> list[str]:
    homes = [file for file, keys in known.documented.items() if key in keys]
    return [SCHEDULER] if key.startswith(_QUEUES) and not homes else homes


def _placed(key: str, file: str, known: Keys) -> str:
    homes = _homes(key, known)
    return f"{key} (under {homes[0]})" if homes and file not in homes else key


def _nearest(key: str, real: Iterable[str]) -> str | None:
    """The key that this one is a slip of the fingers away from. Case and punctuation are free."""

    def bare(text: str) -> str:
        return re.sub(r"[._-]", "", text.lower())

    def slips(other: str) -> int:
        changes = difflib.SequenceMatcher(None, bare(key), bare(other)).get_opcodes()
        return sum(max(b - a, d - c) for tag, a, b, c, d in changes if tag != "equal")

    close = [other for other in real if abs(len(bare(other)) - len(bare(key))) <= MOST_TYPING_SLIPS]
    spellings = {bare(other): other for other in reversed(close)}
    found = difflib.get_close_matches(bare(key), spellings, n=5, cutoff=0.8)
    best = min((spellings[spelling] for spelling in found), key=slips, default=None)
    return best if best and slips(best) <= MOST_TYPING_SLIPS else None
