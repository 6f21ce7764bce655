"""Gathers what a job left, and puts it in place without destroying anything else."""

from __future__ import annotations

import json
import posixpath
import re
from typing import Callable, Collection, Iterable

from howdah.errors import HowdahError, RequestError
from howdah.onhost.clients.hdfs import Entry, Hdfs
from howdah.onhost.clients.hdfs_errors import MissingError
from howdah.onhost.runs import files, paths, record

SUCCESS = "_SUCCESS"
"""Empty in Hadoop's results. Ours lists the files whose names do not show them to be results."""

_PART = re.compile(
    r"part-([mr]-)?\d{5,}(\.(gz|bz2|deflate|snappy|lz4|zst))?"
    r"|part-\d{5,}-[0-9a-f-]{36}[-.]c\d{3}(\.\w+)*"
)


def unusual(names: Iterable[str]) -> list[str]:
    return [
        name
        for name in names
        if not (_PART.fullmatch(name) or paths.is_marker(posixpath.basename(name)))
    ]


def check_replaceable(
    shown: str, names: Collection[str], read_success: Callable[[], bytes], overwrite: bool
) -> None:
    """Refuse an existing output folder, given the relative names of the files in it."""
    if not names:
        return
    foreign = unusual(names)
    if foreign and SUCCESS in names:
        try:
            listed = set(json.loads(read_success())["howdah"])
        except (ValueError, KeyError, TypeError):
            listed = set()
        foreign = [name for name in foreign if name not in listed]
    if foreign or SUCCESS not in names:
        reason = f"holds {foreign[0]}" if foreign else f"has no {SUCCESS} file"
        raise RequestError(
            f"{shown} exists and {reason}, so it is not just an earlier result.",
            "Choose another --output. Even --overwrite replaces nothing but an earlier result.",
        )
    if not overwrite:
        raise RequestError(
            f"{shown} holds an earlier result.", "Add --overwrite, or choose another --output."
        )


def check_apart(shown: str, output: str, inputs: Iterable[str]) -> None:
    for path in inputs:
        if paths.is_within(path, output):
            raise RequestError(f"{shown} holds the input {path}.", "Choose another --output.")


def check_target(hdfs: Hdfs, target: str, overwrite: bool, protected: Iterable[str]) -> bool:
    """Refuse an HDFS output that may not be written. Returns whether it exists."""
    shown = paths.SCHEME + target
    ours = record.base(hdfs.home)
    if paths.is_within(ours, target) or paths.is_within(target, ours):
        raise RequestError(f"{shown} cannot be a job's output.", "Name a new folder in your home.")
    check_apart(shown, target, protected)
    entry = hdfs.status(target)
    if entry is None:
        return False
    if not entry.is_dir:
        raise RequestError(f"{shown} is a file.", "--output names a folder. Choose another.")
    names = [e.path[len(target) + 1 :] for e in hdfs.list(target, recursive=True) if not e.is_dir]
    check_replaceable(shown, names, lambda: hdfs.read_bytes(f"{target}/{SUCCESS}"), overwrite)
    return True


def check_writable(hdfs: Hdfs, target: str) -> None:
    """So that a job does not run for an hour before its output is refused."""
    parent = posixpath.dirname(target)
    while (entry := hdfs.status(parent)) is None:
        parent = posixpath.dirname(parent)
    if not entry.is_dir:
        raise RequestError(f"{parent} is a file, not a folder.", "Choose another --output.")
    hdfs.check_access(parent, "-wx")


def publish(hdfs: Hdfs, result: str, target: str, overwrite: bool, protected: list[str]) -> None:
    """Move a complete result to its place. The one it replaces goes to the trash."""
    earlier = ""
    if check_target(hdfs, target, overwrite, protected):
        earlier = files.to_trash(hdfs, target)
    else:
        hdfs.mkdirs(posixpath.dirname(target))
    try:
        hdfs.rename(result, target)
    except HowdahError:
        if earlier:
            hdfs.rename(earlier, target)
        raise


def gather(hdfs: Hdfs, work: str, inputs: Collection[str], target: str) -> None:
    """Move what a program left in its working folder. A lone folder is itself the result."""
    left = [e for e in hdfs.list(work) if e.name not in inputs and e.name != ".sparkStaging"]
    if len(left) == 1 and left[0].is_dir:
        hdfs.rename(left[0].path, target)
    elif left:
        hdfs.mkdirs(target)
        for entry in left:
            hdfs.rename(entry.path, f"{target}/{entry.name}")


def seal(hdfs: Hdfs, result: str) -> None:
    """Make a result recognisable to a later --overwrite."""
    names = [e.path[len(result) + 1 :] for e in hdfs.list(result, recursive=True) if not e.is_dir]
    listed = unusual(names)
    if listed or SUCCESS not in names:
        manifest = json.dumps({"howdah": listed}).encode() if listed else b""
        hdfs.write(f"{result}/{SUCCESS}", manifest, overwrite=True)


def entries(result: str) -> list[Entry]:
    """The files of a result, in order."""
    try:
        found = [entry for entry in Hdfs().list(result, recursive=True) if not entry.is_dir]
    except MissingError:
        return []
    return sorted(found, key=lambda entry: paths.in_order(entry.path))
