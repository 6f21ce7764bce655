"""Finds a job's inputs, and decides under which names and in which places it reads them."""

import contextlib
import glob
import io
import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from howdah.errors import RequestError
from howdah.hosts.session import Session
from howdah.onhost.clients.hdfs import Entry
from howdah.onhost.runs import paths, transfer
from howdah.onhost.runs.inputs import Found, is_misread, is_skipped, safe_name
from howdah.runs import local_files
from howdah.runs.local_files import LocalFile

COPIED_BYTES = 64 << 20
"""A program's HDFS inputs are copied to its working folder if together they are no larger."""
_COPIED_FILES = 100
_BATCH_BYTES = 8 << 20


@dataclass(frozen=True)
class LocalInput:
    top: LocalFile
    files: list[LocalFile]


@dataclass
class Layout:
    """Names are relative to the working folder."""

    staged: list[str] = field(default_factory=list)
    uploads: dict[str, LocalFile] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)
    in_place: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)


def is_hdfs(text: str) -> bool:
    return text.startswith(paths.SCHEME)


def find_local(texts: Sequence[str]) -> list[LocalInput]:
    found = []
    for text in texts:
        for name in [] if is_hdfs(text) else _matches(text):
            top, *below = local_files.walk(name, skip_hidden_folders=True)
            files = [f for f in below if not (f.is_dir or paths.is_marker(f.path.name))]
            found.append(LocalInput(top, files if top.is_dir else [top]))
    return found


def _matches(text: str) -> list[str]:
    path = os.path.expanduser(text)
    if text == local_files.STDIN or os.path.lexists(path):
        return [path]
    matches = sorted(glob.glob(path, recursive=True))
    if "**" in path:  # it matches folders as well as the files in them
        matches = [match for match in matches if not os.path.isdir(match)]
    matches = [match for match in matches if not paths.is_marker(os.path.basename(match))]
    if not matches:
        raise RequestError(
            f"No file on this machine matches the input {text!r}.",
            "Check the path. For a file in HDFS, write hdfs:///PATH.",
        )
    return matches


def lay_out(local: Sequence[LocalInput], remote: Sequence[Found], by_name: bool) -> Layout:
    """For a job that gets its bytes untouched. With `by_name`, it may open them by bare names."""
    layout, taken = Layout(), set[str]()

    def claim(folder: str, name: str) -> str:
        safe = safe_name(name, _Under(folder, taken))
        taken.add(placed := posixpath.join(folder, safe))
        if not folder:
            layout.staged.append(safe)
        if safe != name:
            layout.renamed[posixpath.join(folder, name)] = placed
        return placed

    def claim_all(top: str, names: Sequence[str]) -> Iterator[str]:
        """Where each of the files under `top` goes."""
        places = {"": claim("", top)} if names else {}

        def place(name: str) -> str:
            if name not in places:
                places[name] = claim(place(posixpath.dirname(name)), posixpath.basename(name))
            return places[name]

        return map(place, names)

    for item in local:
        is_stdin = str(item.top.path) == local_files.STDIN and item.top.size is None
        top = "stdin" if is_stdin else os.path.basename(os.path.abspath(item.top.path)) or "root"
        places = claim_all(top, [file.name for file in item.files])
        layout.uploads.update(zip(places, item.files, strict=True))
    files = [file for found in remote for file in found.files]
    cheap = len(files) <= _COPIED_FILES and sum(file.size for file in files) <= COPIED_BYTES
    for found in remote:
        names = {file.path[len(found.top.path) :].lstrip("/"): file.path for file in found.files}
        unreadable = is_misread(found.top.path) or is_skipped(found.top.name)
        if not (unreadable or (by_name and cheap)):
            layout.in_place.append(found.top.path)
            names = {name: path for name, path in names.items() if is_skipped(name)}
        places = claim_all(found.top.name or "root", list(names))
        layout.copies.update(zip(places, names.values(), strict=True))
    return layout


@dataclass(frozen=True)
class _Under:
    """The names that are taken in one folder."""

    folder: str
    taken: set[str]

    def __contains__(self, name: object) -> bool:
        return posixpath.join(self.folder, str(name)) in self.taken


class HdfsFiles:
    """Opens HDFS files for reading here. Small ones come in batches, in the order given."""

    def __init__(self, session: Session, entries: Sequence[Entry]) -> None:
        self._session, self._entries = session, entries
        self._batch: dict[str, bytes] = {}

    @contextlib.contextmanager
    def open(self, index: int) -> Iterator[BinaryIO]:
        entry = self._entries[index]
        if entry.size > transfer.SMALL_BYTES:
            with io.BufferedReader(_Ranges(self._session, entry)) as stream:
                yield stream
            return
        if entry.path not in self._batch:
            wanted, room = [], _BATCH_BYTES
            for later in self._entries[index : index + 500]:
                if later.size <= min(room, transfer.SMALL_BYTES):
                    wanted.append(later)
                    room -= later.size
            files = transfer.split(self._session.stream(transfer.fetch, wanted))
            self._batch = {path: b"".join(chunks) for path, chunks in files}
        yield io.BytesIO(self._batch[entry.path])


class _Ranges(io.RawIOBase):
    """Asks for ever larger ranges, so that a look at a file's start costs little."""

    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self._entry = session, entry
        self._offset, self._rest = 0, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        length = min(max(self._offset, 1 << 20), 2 * _BATCH_BYTES, self._entry.size - self._offset)
        if length and not self._rest:
            chunks = self._session.stream(
                transfer.fetch_range, self._entry.path, self._offset, length
            )
            self._rest = memoryview(b"".join(chunks))
            self._offset += len(self._rest)
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count
