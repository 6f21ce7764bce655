"""Many files as one stream: each is a `File`, followed by its bytes."""

from __future__ import annotations

import collections
import itertools
import posixpath
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Callable, Iterable, Iterator, TypeVar, Union

from howdah.onhost.clients.hdfs import Entry, Hdfs

T = TypeVar("T")
R = TypeVar("R")

SMALL_BYTES = 1 << 20
"""Up to this size a file is held in memory, so that many can be on their way at once."""
_THREADS = 12


@dataclass(frozen=True)
class File:
    name: str
    """Relative to the folder being copied."""


Item = Union[File, bytes]


def split(items: Iterable[Item]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each file's name and chunks. Chunks must be used before the next file is asked for."""
    source = iter(items)
    following = [next(source, None)]

    def chunks() -> Iterator[bytes]:
        following[0] = None
        for item in source:
            if isinstance(item, File):
                following[0] = item
                return
            yield item

    while isinstance(following[0], File):
        yield following[0].name, chunks()


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with a bounded number of items in hand."""
    pending: collections.deque[Future[R]] = collections.deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= 2 * _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def store(
    hdfs: Hdfs,
    folder: str,
    files: Iterable[tuple[str, Iterator[bytes]]],
    divert: Callable[[Iterator[tuple[str, bytes]]], Iterator[tuple[str, bytes]]] = iter,
) -> None:
    """Write files under an HDFS folder: large ones as they arrive, small ones side by side.

    `divert` sees the small ones first, and passes on those that it has not stored itself.
    """

    def write(file: tuple[str, bytes | Iterator[bytes]]) -> None:
        hdfs.write(posixpath.join(folder, file[0]), file[1], overwrite=True)

    def small_ones() -> Iterator[tuple[str, bytes]]:
        for name, chunks in files:
            head = bytearray()
            for chunk in chunks:
                head += chunk
                if len(head) > SMALL_BYTES:
                    write((name, itertools.chain([bytes(head)], chunks)))
                    break
            else:
                yield name, bytes(head)

    collections.deque(in_parallel(write, divert(small_ones())), maxlen=0)


def fetch(entries: Iterable[Entry]) -> Iterator[Item]:
    """HDFS files in the order given, each named by its whole path. Small ones are read ahead."""
    hdfs = Hdfs()

    def ahead(entry: Entry) -> tuple[str, Iterable[bytes]]:
        chunks = hdfs.read(entry.path) if entry.size else iter(())
        return entry.path, list(chunks) if entry.size <= SMALL_BYTES else chunks

    for path, chunks in in_parallel(ahead, entries):
        yield File(path)
        yield from chunks


def fetch_range(path: str, offset: int, length: int) -> Iterator[bytes]:
    return Hdfs().read(path, offset, length)
