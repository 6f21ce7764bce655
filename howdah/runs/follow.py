"""Watches a run from the controlling machine, and brings its result there."""

import posixpath
from collections.abc import Callable

from howdah.errors import HowdahError
from howdah.hosts.session import Session
from howdah.onhost.clients.hdfs import Entry
from howdah.onhost.runs import paths, record, results, watching
from howdah.onhost.runs.record import Record
from howdah.progress import Progress

_HADOOP_GROUPS = (
    "File System Counters",
    "Job Counters",
    "Map-Reduce Framework",
    "Shuffle Errors",
    "File Input Format Counters",
    "File Output Format Counters",
)


def watch(
    session: Session, run: str, stdout: Callable[[bytes], None], progress: Progress
) -> Record:
    """Show a run until it has ended."""
    try:
        for news in session.stream(watching.watch, run):
            if isinstance(news, bytes):
                stdout(news)
            elif isinstance(news, str):
                progress.note(news)
            elif (latest := news).is_active and latest.progress:
                progress.update(run, latest.progress)
    finally:
        progress.finish(run)
    return latest


def raise_if_unsuccessful(ended: Record) -> None:
    if ended.state == record.KILLED:
        raise HowdahError(f"Run {ended.id} was killed.")
    if ended.state == record.FAILED:
        raise HowdahError(f"Run {ended.id} failed. {ended.error}", ended.cure)


def summary(ended: Record) -> str:
    """The time, how many records went in and out, and the job's own counters."""
    lines = [f"Run {ended.id} succeeded in {ended.ended - ended.started:.1f} s."]
    for group, counters in ended.counters.items():
        if group.endswith("Map-Reduce Framework"):
            read = counters.get("Map input records", 0)
            written = counters.get("Reduce output records", counters.get("Map output records", 0))
            step = group.removesuffix("Map-Reduce Framework")
            lines.append(f"  {step}Records: {read:,} in, {written:,} out")
        elif not group.endswith(_HADOOP_GROUPS):
            lines += [f"  {group}, {name}: {value:,}" for name, value in counters.items()]
    return "\n".join(lines)


def result_files(session: Session, ended: Record) -> list[Entry]:
    found = session.call(results.entries, ended.result)
    if not found:
        raise HowdahError(
            f"The result of run {ended.id} is no longer on the cluster.",
            "It was delivered, moved or expired. Run the job again.",
        )
    return found


def printable(files: list[Entry]) -> list[Entry]:
    return [file for file in files if not paths.is_marker(posixpath.basename(file.path))]


def is_binary(file: Entry) -> bool:
    return file.name.endswith(paths.COMPRESSED)
