"""Counts words with numpy, several times faster than a dict, which misses the cache on most words.

A word padded with spaces is a row of 64-bit numbers, and sorting brings equal rows together.
"""

from __future__ import annotations

import collections
import os
from typing import Any, Iterable, Iterator

# No matrices are multiplied, and each of those threads would cost memory.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from jobkit import memory

Array = Any
WIDTHS = (1, 2, 4, 8)
"""In numbers of 8 bytes. Longer words are rare, and go to a dict."""
MOST_BYTES = min(memory.BUDGET // 5, 32 << 20)
"""Held for each width. Merging briefly takes about three times as much."""
SPACES = np.uint64(0x2020202020202020)
KEPT = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def count(pieces: Iterable[bytes]) -> Iterator[tuple[bytes, int]]:
    """Runs of bytes between ASCII spaces, perhaps with spaces after them, and their counts."""
    held: dict[int, list[tuple[Array, Array]]] = {width: [] for width in WIDTHS}
    long: collections.Counter[bytes] = collections.Counter()
    letters = 0
    for piece in pieces:
        padded = b"".join([b" ", piece, b" " * (8 * WIDTHS[-1] + 8)])
        octets = np.frombuffer(padded, np.uint8)
        is_space = (octets == ord(" ")) | (octets - np.uint8(ord("\t")) < 5)
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        starts, lengths = edges[::2], edges[1::2] - edges[::2]
        eights: Array = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
        for width in WIDTHS:
            fits = lengths <= 8 * width
            if fits.any():
                held[width].append(_grouped(_rows(eights, starts[fits], lengths[fits], width)))
                starts, lengths = starts[~fits], lengths[~fits]
        long.update(padded[at : at + size] for at, size in zip(starts.tolist(), lengths.tolist()))
        letters += int(lengths.sum())
        if letters > MOST_BYTES // 2:
            yield from long.items()
            long, letters = collections.Counter(), 0
        while sum(map(_size, held.values())) > 2 * MOST_BYTES or (
            max(map(_size, held.values())) > MOST_BYTES
        ):
            largest = max(held.values(), key=_size)
            before = _size(largest)
            largest.append(_merged(largest))
            if _size(largest) > before * 0.75:
                yield from _spelled(*largest.pop())
    for groups in held.values():
        if groups:
            yield from _spelled(*_merged(groups))
    yield from long.items()


def _rows(eights: Array, starts: Array, lengths: Array, width: int) -> Array:
    rows = np.empty((len(starts), width), "<u8")
    for column in range(width):
        kept = KEPT[np.clip(lengths - 8 * column, 0, 8)]
        rows[:, column] = (eights[starts + 8 * column] ^ SPACES) & kept
    return rows


def _grouped(rows: Array, counts: Array = None) -> tuple[Array, Array]:
    """Distinct rows and their totals. Equal hashes can part a word's rows, but never join two."""
    if counts is None and rows.shape[1] == 1:
        rows = np.sort(rows, axis=0)
    else:
        order = _order(rows)
        rows = rows.take(order, axis=0)
        counts = None if counts is None else counts.take(order)
    is_first = np.zeros(len(rows), bool)
    is_first[0] = True
    for column in rows.T:
        is_first[1:] |= column[1:] != column[:-1]
    firsts = np.flatnonzero(is_first)
    totals = (
        np.diff(firsts, append=len(rows)) if counts is None else np.add.reduceat(counts, firsts)
    )
    return rows.take(firsts, axis=0), totals


def _order(rows: Array) -> Array:
    """Row numbers by hash. With the number in the hash's low bits, a plain sort beats argsort."""
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        keys ^= column
        keys ^= keys >> np.uint64(32)
        keys *= SCRAMBLE
    low = np.uint64((1 << len(rows).bit_length()) - 1)
    keys &= ~low
    keys |= np.arange(len(rows), dtype=np.uint64)
    keys.sort()
    keys &= low
    return keys.view(np.int64)


def _size(groups: list[tuple[Array, Array]]) -> int:
    return sum(rows.nbytes + counts.nbytes for rows, counts in groups)


def _merged(groups: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Empties `groups`, to free them early."""
    rows, counts = (np.concatenate(arrays) for arrays in zip(*groups))
    groups.clear()
    return _grouped(rows, counts)


def _spelled(rows: Array, counts: Array) -> Iterator[tuple[bytes, int]]:
    for at in range(0, len(rows), 1 << 16):
        some = slice(at, at + (1 << 16))
        words = (rows[some] ^ SPACES).view(f"V{8 * rows.shape[1]}").ravel()
        yield from zip(words.tolist(), counts[some].tolist())
