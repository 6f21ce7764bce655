"""Inputs made from a seed. Each maker yields whole lines, a batch at a time, without end."""

import datetime
import gzip
import itertools
import math
import random
import string
from array import array
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from howdah.dist import cache

WORDS_PER_LINE = 12
_BATCH_LINES = 500
_OTHER_ALPHABETS = "абвгдежзиклмнопрстуфαβγδεζηθλμπσ象鞍山川日本語文字कखगघचज"

Maker = Callable[[random.Random, int], Iterator[bytes]]
"""Takes the size that is wanted, in bytes."""


def _lines(words: Iterable[bytes]) -> bytes:
    rows = zip(*[iter(words)] * WORDS_PER_LINE, strict=True)
    return b"\n".join(map(b" ".join, rows)) + b"\n"


def zipf(rng: random.Random, size: int, alphabet: str = string.ascii_lowercase) -> Iterator[bytes]:
    """A million words, the nth drawn in proportion to 1/n. Under 10 MB, four thousand words."""
    width = 3 if size >= 10**7 else 2
    slots = 256**width
    words, pool = slots // 16, list[bytes]()
    scale, share = slots / math.fsum(1 / rank for rank in range(1, words + 1)), 0.0
    for rank in range(1, words + 1):
        length = 2 + rank.bit_length() // 4 + rng.getrandbits(2)  # common words are short
        share += scale / rank
        pool += ["".join(rng.choices(alphabet, k=length)).encode()] * (round(share) - len(pool))
    count = _BATCH_LINES * WORDS_PER_LINE
    while True:
        # Random bytes index the pool directly: `choices` would take minutes for a gigabyte.
        picks = bytearray(4 * count)
        for place in range(width):
            picks[place::4] = rng.randbytes(count)
        yield _lines(map(pool.__getitem__, array("I", picks)))


def non_latin(rng: random.Random, size: int) -> Iterator[bytes]:
    return zipf(rng, size, _OTHER_ALPHABETS)


def unique(rng: random.Random, size: int) -> Iterator[bytes]:
    while True:
        yield _lines(rng.randbytes(5 * _BATCH_LINES * WORDS_PER_LINE).hex(" ", 5).encode().split())


def hot_key(rng: random.Random, size: int) -> Iterator[bytes]:
    """Nine words in ten are the same."""
    for batch in zipf(rng, size):
        yield _lines(word if rng.random() < 0.1 else b"elephant" for word in batch.split())


def prose(rng: random.Random, size: int) -> Iterator[bytes]:
    """Paragraphs of the language reference that comes with Python."""
    from pydoc_data.topics import topics

    paragraphs = "\n\n".join(topics.values()).encode().split(b"\n\n")
    while True:
        yield b"\n\n".join(rng.choices(paragraphs, k=100)) + b"\n\n"


def repeats(rng: random.Random, size: int) -> Iterator[bytes]:
    """Lines of which each comes twice."""
    for batch in zipf(rng, size):
        yield batch * 2


def weather(rng: random.Random, size: int) -> Iterator[bytes]:
    days = [str(datetime.date(1950, 1, 1) + datetime.timedelta(day)) for day in range(27_000)]
    readings = [
        f"{rng.uniform(-5, 42):.1f},{rng.randint(10, 100)},{max(0, rng.randint(-40, 20))}\n"
        for _ in range(5000)
    ]
    while True:
        columns = (rng.choices(column, k=_BATCH_LINES) for column in (days, readings))
        yield "".join(map(",".join, zip(*columns, strict=True))).encode()


def tags(rng: random.Random, size: int) -> Iterator[bytes]:
    """As in MovieLens, a movie has about 25 rows."""
    movies = max(1, size // 750)
    for batch in zipf(rng, 0):
        yield b"".join(
            b"%d,%d,%s,%d\n"
            % (rng.getrandbits(17), rng.randrange(movies), tag, 10**9 + rng.getrandbits(29))
            for tag in batch.split()
        )


def records(rng: random.Random, size: int) -> Iterator[bytes]:
    """TeraSort's: 100 bytes, of which the first ten are the key."""
    while True:
        yield rng.randbytes(100 * _BATCH_LINES)


def batches(maker: Maker, size: int) -> Iterator[bytes]:
    """They end with the first that reaches `size`."""
    left = size
    for batch in maker(random.Random(maker.__name__), size):
        yield batch
        if (left := left - len(batch)) <= 0:
            return


def file(maker: Maker, size: int, suffix: str = ".txt") -> Path:
    path = _folder() / f"{maker.__name__}-{size}{suffix}"
    if not path.exists():
        with cache.replacing(path) as out:
            for batch in batches(maker, size):
                out.write(gzip.compress(batch, 1, mtime=0) if suffix == ".gz" else batch)
    return path


def small_files(count: int) -> Path:
    """A folder of that many, each of about 1 KB."""
    folder = _folder() / f"files-{count}"
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        lines = (line for batch in zipf(random.Random(count), 0) for line in batch.splitlines(True))
        for number in range(count):
            (draft / f"{number:05}.txt").write_bytes(b"".join(itertools.islice(lines, 16)))
        draft.rename(folder)
    return folder


def _folder() -> Path:
    return cache.folder("bench")
