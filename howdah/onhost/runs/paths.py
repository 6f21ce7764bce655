"""What the HDFS paths that users type stand for."""

from __future__ import annotations

import fnmatch
import posixpath
import re

from howdah.errors import RequestError
from howdah.onhost import site
from howdah.onhost.clients.hdfs import Entry, Hdfs
from howdah.onhost.clients.hdfs_errors import MissingError
from howdah.onhost.runs import settings

SCHEME = "hdfs://"
COMPRESSED = (".gz", ".bz2", ".deflate", ".snappy", ".lz4", ".zst", ".parquet", ".orc")
UNFINISHED = ".howdah-part"
"""Ends the name of a folder that holds a copy in progress, here or in HDFS."""


def absolute(hdfs: Hdfs, text: str) -> str:
    """`hdfs:///a`, `hdfs://this-cluster/a` and `/a` are alike; `a` is in the user's home."""
    if not text:
        raise RequestError("The HDFS path is empty.", "Write `.` for your home folder.")
    if text.startswith(SCHEME):
        authority, _, path = text[len(SCHEME) :].partition("/")
        ours = [settings.filesystem()[len(SCHEME) :], *site.current().namenodes]
        if authority and authority not in (ours[0], *(at.rsplit(":", 1)[0] for at in ours)):
            raise RequestError(
                f"{text} names a host, {authority}, that is not this cluster's NameNode.",
                f"For a path on this cluster, write three slashes: hdfs:///{authority}/{path}",
            )
        text = "/" + path
    return "/" + posixpath.normpath(posixpath.join(hdfs.home, text)).lstrip("/")


def expand(hdfs: Hdfs, text: str) -> list[Entry]:
    """The path itself if it exists, and otherwise whatever it matches as a glob."""
    path = absolute(hdfs, text)
    literal = hdfs.status(path)
    if literal:
        return [literal]
    if not re.search(r"[*?[]", path):
        raise MissingError(f"{path} does not exist in HDFS.", "`ls` shows what is there.")
    found = ["/"]
    for pattern in path.split("/")[1:]:
        matches = [entry for parent in found for entry in _matches(hdfs, parent, pattern)]
        found = [entry.path for entry in matches if entry.is_dir]
    if not matches:
        raise MissingError(f"Nothing in HDFS matches {path}.", "`ls` shows what is there.")
    return matches


def _matches(hdfs: Hdfs, parent: str, pattern: str) -> list[Entry]:
    literal = hdfs.status(posixpath.join(parent, pattern))
    if literal or not re.search(r"[*?[]", pattern):
        return [literal] if literal else []
    return [
        entry
        for entry in hdfs.list(parent)
        if fnmatch.fnmatchcase(entry.name, pattern) and (pattern[0] == "." or entry.name[0] != ".")
    ]


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_marker(name: str) -> bool:
    """Whether a file is Hadoop's or macOS's bookkeeping, and no part of anybody's data."""
    return bool(re.fullmatch(r"_SUCCESS|\.DS_Store|\._.+|\..+\.crc|.+\._COPYING_", name))


def data_files(hdfs: Hdfs, entry: Entry) -> list[Entry]:
    """A file itself, or the files under a folder without bookkeeping and unfinished work."""
    if not entry.is_dir:
        return [entry]
    files = []
    for child in hdfs.list(entry.path):
        unfinished = child.name == "_temporary" or child.name.endswith(UNFINISHED)
        if not (unfinished if child.is_dir else is_marker(child.name)):
            files += data_files(hdfs, child)
    return files


def in_order(name: str) -> list[tuple[str, int]]:
    """A sort key that puts part-100000 after part-99999."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"([^0-9]*)([0-9]*)", name)]
