"""A task's input as UTF-8 text, in blocks of whole lines: a loop over lines costs far more."""

from __future__ import annotations

import codecs
import os
import sys
from typing import Callable, Iterable, Iterator

from jobkit.faults import InputError, Place, end_without_traceback

BLOCK_BYTES = 1 << 18
LONGEST_LINE = 16 << 20
ENCODING_CURE = "Name the file's encoding, as in --encoding=windows-1252."


def pieces(read: Callable[[int], bytes], size: int = BLOCK_BYTES) -> Iterator[bytes]:
    while piece := read(size):
        yield piece


def whole_lines(
    chunks: Iterable[bytes], place: Place, longest: int = LONGEST_LINE
) -> Iterator[tuple[Place, bytes]]:
    """Regroup bytes into blocks that end with LF. As in Hadoop, CRLF and CR end lines too."""
    held: list[bytes] = []
    size, after_cr = 0, False
    for chunk in filter(None, chunks):
        data = chunk[1:] if after_cr and chunk.startswith(b"\n") else chunk
        after_cr = chunk.endswith(b"\r")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = data.rfind(b"\n") + 1
        if size + (data.find(b"\n") if end else len(data)) > longest:
            start = b"".join([*held[:2], data])[:800].decode(errors="replace")
            raise InputError(
                place.explain(f"the line is longer than {longest >> 20} MiB", start),
                "Break it into shorter lines.",
            )
        if end:
            yield place, b"".join([*held, memoryview(data)[:end]])
            place = place.down(data.count(b"\n"))
            held, size = [], 0
        held.append(data[end:])
        size += len(data) - end
    if size:
        yield place, b"".join([*held, b"\n"])


def task_place() -> Place:
    """Where this task's input begins. Streaming puts the job's settings in the environment."""
    file = os.environ.get("mapreduce_map_input_file", "stdin")  # noqa: SIM112
    return Place(file, 1, int(os.environ.get("mapreduce_map_input_start", "0")))  # noqa: SIM112


def decode(block: bytes, place: Place) -> str:
    try:
        return block.decode()
    except UnicodeDecodeError as error:
        start = block.rfind(b"\n", 0, error.start) + 1
        line = block[start : block.find(b"\n", start)].decode(errors="backslashreplace")
        raise InputError(
            place.down(block.count(b"\n", 0, start)).explain("this is not UTF-8", line),
            ENCODING_CURE,
        ) from None


def located(size: int = BLOCK_BYTES, longest: int = LONGEST_LINE) -> Iterator[tuple[Place, bytes]]:
    """Standard input in blocks, each with its place, and not yet checked to be UTF-8."""
    end_without_traceback()
    for place, block in whole_lines(pieces(sys.stdin.buffer.read, size), task_place(), longest):
        # Hadoop drops a byte order mark itself, but a shell pipe does not.
        marked = place[1:] == (1, 0) and block.startswith(codecs.BOM_UTF8)
        yield place, block[len(codecs.BOM_UTF8) :] if marked else block


def blocks(size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Standard input as valid UTF-8, in blocks of about `size` bytes that end with LF."""
    for place, block in located(size):
        if not block.isascii():
            decode(block, place)
        yield block


def lines() -> Iterator[str]:
    """Standard input line by line, without the line ends."""
    for place, block in located():
        yield from decode(block, place).split("\n")[:-1]
