"""Names and places under which Hadoop reads every input, and reads it as it is meant."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from typing import Container, Sequence

from howdah.onhost.clients.hdfs import Entry, Hdfs
from howdah.onhost.runs import paths, transfer

# Hadoop splits paths at commas, globs them, takes a colon for a scheme's and `${` for a variable.
_MISREAD = re.compile(r"[,:*?\[\]{}\\\x00-\x1f\x7f\ud800-\udfff]|^\s|\s$")
_LONGEST_ARGUMENT = 60_000


@dataclass(frozen=True)
class Found:
    """An HDFS input and the files of data in it."""

    top: Entry
    files: list[Entry]


def find(hdfs: Hdfs, text: str) -> list[Found]:
    entries = paths.expand(hdfs, text)
    if len(entries) > 1:
        entries = [entry for entry in entries if not paths.is_marker(entry.name)]
    return [Found(entry, paths.data_files(hdfs, entry)) for entry in entries]


def is_misread(path: str) -> bool:
    return any(_MISREAD.search(name) for name in path.split("/"))


def is_skipped(name: str) -> bool:
    """Whether Hadoop would silently pass over a relative path."""
    return any(part.startswith(("_", ".")) for part in name.split("/"))


def safe_name(name: str, taken: Container[str]) -> str:
    """`name` itself wherever Hadoop can read it. The suffix is kept, since codecs go by it."""
    stem, suffix = posixpath.splitext(_MISREAD.sub("-", name))
    stem = stem.encode()[:230].decode(errors="ignore")
    candidate = f"input{stem}{suffix}" if is_skipped(stem) else stem + suffix
    first, number = posixpath.splitext(candidate)[0], 1
    while candidate in taken:
        number += 1
        candidate = f"{first}-{number}{suffix}"
    return candidate


def as_one_path(inputs: Sequence[str]) -> str:
    """Several paths as one glob, which every way of naming input accepts, unlike a list."""
    if len(inputs) == 1:
        return inputs[0]
    folder = posixpath.commonpath([posixpath.dirname(path) for path in inputs])
    names = ",".join(posixpath.relpath(path, folder) for path in inputs)
    return posixpath.join(folder, f"{{{names}}}")


def fits_an_argument(inputs: Sequence[str]) -> bool:
    return len(as_one_path(inputs).encode()) < _LONGEST_ARGUMENT


def copy(hdfs: Hdfs, copies: dict[str, str], folder: str) -> None:
    def one(name: str) -> None:
        hdfs.write(f"{folder}/{name}", hdfs.read(copies[name]), overwrite=True)

    list(transfer.in_parallel(one, copies))
