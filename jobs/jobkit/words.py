"""Counts the words of UTF-8 text, as `str.split()` finds them, in bounded memory."""

from __future__ import annotations

import collections
import importlib.util
import itertools
import re
from typing import Iterable, Iterator

from jobkit import memory

SPACE = re.compile(rb"\s")
PIECE_BYTES = 1 << 20
PLAIN_BYTES = 4 << 20
"""Less text than this is counted before numpy could be imported."""
ENTRY_BYTES = 100


def count(blocks: Iterable[bytes]) -> Iterator[tuple[str, int]]:
    """Words and their counts. A word may come more than once: the reducer adds those up."""
    pieces = _pieces(blocks)
    opening, size = [], 0
    for piece in pieces:
        opening.append(piece)
        size += len(piece)
        if size > PLAIN_BYTES:
            break
    pieces = itertools.chain(opening, pieces)
    if size > PLAIN_BYTES and importlib.util.find_spec("numpy"):
        from jobkit import sorted_words

        counted = sorted_words.count(pieces)
    else:
        counted = tally(piece.split() for piece in pieces)
    # Bytes split at ASCII spaces only. Finding the others once for each distinct word is cheaper.
    return ((word, times) for run, times in counted for word in run.decode().split())


def tally(batches: Iterable[list[bytes]]) -> Iterator[tuple[bytes, int]]:
    counts: collections.Counter[bytes] = collections.Counter()
    letters = 0
    for batch in batches:
        before = len(counts)
        counts.update(batch)
        letters += sum(map(len, itertools.islice(reversed(counts), len(counts) - before)))
        if letters + ENTRY_BYTES * len(counts) > memory.BUDGET:
            yield from counts.items()
            counts.clear()
            letters = 0
    yield from counts.items()


def _pieces(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A very long line is cut at spaces, since its words take many times its own size."""
    for block in blocks:
        start = 0
        while space := SPACE.search(block, start + PIECE_BYTES + PIECE_BYTES // 4):
            yield block[start : space.end()]
            start = space.end()
        yield block[start:]
