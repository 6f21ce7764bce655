"""The host's half of `put`, `get`, `ls`, `cat` and `rm`."""

from __future__ import annotations

import hashlib
import itertools
import posixpath
import time
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Iterator

from howdah.errors import HowdahError, RequestError
from howdah.onhost.clients.hdfs import Entry, Hdfs
from howdah.onhost.clients.hdfs_errors import ExistsError
from howdah.onhost.runs import paths, transfer

_PAGE = 1000


@dataclass(frozen=True)
class Landing:
    """Where a `put` will go, and what is there."""

    target: str
    holding: str
    """The hidden folder in which the copy grows."""
    present: list[Entry]
    arrived: list[Entry]
    """What an interrupted attempt at the same copy left in `holding`."""


def find(text: str) -> list[Entry]:
    return paths.expand(Hdfs(), text)


def listing(text: str, recursive: bool) -> Iterator[list[Entry]]:
    """In pages: what `text` matches, with folders replaced by their contents."""
    hdfs = Hdfs()
    found = paths.expand(hdfs, text)
    entries = itertools.chain.from_iterable(
        hdfs.list(entry.path, recursive=recursive) if entry.is_dir else [entry] for entry in found
    )
    yield from iter(lambda: list(itertools.islice(entries, _PAGE)), [])


def tree(folder: str) -> list[Entry]:
    return list(Hdfs().list(folder, recursive=True))


def readable(text: str) -> list[Entry]:
    """The files that `cat` prints: a folder stands for its data, in order."""
    hdfs = Hdfs()
    files = [file for entry in paths.expand(hdfs, text) for file in paths.data_files(hdfs, entry)]
    return sorted(files, key=lambda file: paths.in_order(file.path))


def digests(files: list[str]) -> list[str]:
    hdfs = Hdfs()

    def digest(path: str) -> str:
        total = hashlib.sha256()
        for chunk in hdfs.read(path):
            total.update(chunk)
        return total.hexdigest()

    return list(transfer.in_parallel(digest, files))


def holding_name(name: str, version: str) -> str:
    """`version` changes with the source, so that two different copies are never mixed."""
    return f".{hashlib.sha256(name.encode()).hexdigest()[:12]}-{version}{paths.UNFINISHED}"


def is_other_version(name: str, holding: str) -> bool:
    same_target = name.split("-")[0] == holding.split("-")[0]
    return same_target and name != holding and name.endswith(paths.UNFINISHED)


def prepare(text: str, name: str, is_dir: bool, version: str) -> Landing:
    hdfs = Hdfs()
    target = paths.absolute(hdfs, text)
    entry = hdfs.status(target)
    if text.endswith("/") or text == "." or (entry and entry.is_dir and not is_dir):
        if not name:
            raise RequestError(f"{target} is a folder.", "Name a file in it for standard input.")
        target = posixpath.join(target, name)
        entry = hdfs.status(target)
    merging = entry is not None and entry.is_dir
    present = [entry, *(tree(target) if merging else [])] if entry else []
    parent = target if merging else posixpath.dirname(target)
    holding = posixpath.join(parent, holding_name(posixpath.basename(target), version))
    return Landing(target, holding, present, tree(holding) if hdfs.status(holding) else [])


def receive(holding: str, folders: list[str], count: int, items: Iterator[transfer.Item]) -> None:
    from howdah.onhost.runs import spooling  # the other calls need not compile it

    hdfs = Hdfs()
    hdfs.mkdirs(holding)
    parent, name = posixpath.split(holding)
    for entry in list(hdfs.list(parent)):
        if is_other_version(entry.name, name) and entry.owner == hdfs.user:
            hdfs.delete(entry.path, recursive=True)
    list(transfer.in_parallel(hdfs.mkdirs, (posixpath.join(holding, name) for name in folders)))
    if count < spooling.MANY_FILES:
        transfer.store(hdfs, holding, transfer.split(items))
    else:
        transfer.store(hdfs, holding, transfer.split(items), partial(spooling.store, holding))


def commit(holding: str, moves: list[tuple[str, str]], sizes: list[int], overwrite: bool) -> None:
    """Check that `holding` has `sizes` (files, bytes), and give its contents their final paths."""
    hdfs = Hdfs()
    summary = hdfs.summary(holding)
    if [summary.files, summary.size] != sizes:
        hdfs.delete(holding, recursive=True)
        raise HowdahError("Something else changed the copy on its way.", "Run `put` again.")

    def move(names: tuple[str, str]) -> None:
        hdfs.rename(posixpath.join(holding, names[0]), names[1], overwrite=overwrite)

    list(transfer.in_parallel(move, moves))
    hdfs.delete(holding, recursive=True)


def removable(texts: list[str], skip_trash: bool) -> list[str]:
    """What `rm` would remove. One wrong path stops it all."""
    hdfs = Hdfs()
    found = {entry.path for text in texts for entry in paths.expand(hdfs, text)}
    for path in found:
        if paths.is_within(hdfs.home, path):
            raise RequestError(f"{path} holds your home and its trash.", "Remove what is in it.")
        if not skip_trash and paths.is_within(path, f"{hdfs.home}/.Trash"):
            raise RequestError(f"{path} is in the trash.", "`--skip-trash` deletes it for good.")
    return sorted(p for p in found if found.isdisjoint(map(str, PurePosixPath(p).parents)))


def remove(found: list[str], skip_trash: bool) -> Iterator[tuple[str, str]]:
    """Each path as it goes, with its place in the trash if it has one."""
    hdfs = Hdfs()
    for path in found:
        if skip_trash:
            hdfs.delete(path, recursive=True)
        yield path, "" if skip_trash else to_trash(hdfs, path)


def to_trash(hdfs: Hdfs, path: str, known_as: str = "") -> str:
    """Move it where `hdfs dfs -rm` would, so that the NameNode empties it in time."""
    current = f"{hdfs.home}/.Trash/Current"
    place = current + (known_as or path)
    try:
        hdfs.mkdirs(posixpath.dirname(place), 0o700)
        hdfs.rename(path, place)
    except RequestError as error:
        if type(error) not in (ExistsError, RequestError):  # else: an older item is in the way
            raise
        place = f"{current}/{time.time_ns()}{known_as or path}"
        hdfs.mkdirs(posixpath.dirname(place), 0o700)
        hdfs.rename(path, place)
    return place
