"""Splits text into rows and cells, and carries whole rows through Hadoop's splits."""

from __future__ import annotations

import csv
import json
from typing import Any, Iterable, Iterator, NamedTuple

from jobkit.faults import Place
from jobkit.text import LONGEST_LINE

UNQUOTED = "::"
"""The delimiter of MovieLens .dat files, in which a quote is just a character."""
MOST_LINES = 1000
"""In one row. Past that, a quote is taken to have been left open."""
# UTF-8 never has these two bytes.
PACKED, LINE_END = b"\xfe", b"\xff"
LONGEST_PACKED = 3 * LONGEST_LINE
OPEN_QUOTE = "a quote is never closed"

csv.field_size_limit(LONGEST_LINE)


class Row(NamedTuple):
    offset: int
    """How many lines come before it."""
    text: str
    cells: list[str]
    problem: str = ""


def reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def split(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not empty. After a row with bad quotes, its second line is tried."""
    lines = text.split("\n")[:-1]
    offset = 0
    while offset < len(lines):
        line = lines[offset]
        if delimiter == " " and '"' not in line:
            row = Row(offset, line, line.split())
        elif delimiter == UNQUOTED or '"' not in line:
            row = Row(offset, line, line.split(delimiter))
        else:
            row = _quoted(lines, offset, delimiter)
        if row.problem or "".join(row.cells).strip():
            yield row
        offset += row.text.count("\n") + 1


def _quoted(lines: list[str], offset: int, delimiter: str) -> Row:
    taken = []

    def following() -> Iterator[str]:
        for index in range(offset, min(offset + MOST_LINES, len(lines))):
            taken.append(lines[index])
            yield lines[index] + "\n"

    try:
        cells = next(reader(following(), delimiter))
    except csv.Error as error:
        left_open = "end of data" in str(error)
        return Row(offset, lines[offset], [], OPEN_QUOTE if left_open else f"bad quoting: {error}")
    return Row(offset, "\n".join(taken), cells)


def whole_rows(blocks: Iterable[tuple[Place, bytes]]) -> Iterator[tuple[Place, bytes]]:
    """Move the ends of blocks out of quoted cells, by counting quotes and parsing nothing."""
    held, start = b"", Place("")
    for place, block in blocks:
        data, start = held + block, start if held else place
        end = _last_row_end(data)
        held = data[end:]
        if end:
            yield start, data[:end]
            start = start.down(data.count(b"\n", 0, end)) if held else start
    if held:
        yield start, held


def _last_row_end(data: bytes) -> int:
    end, quotes = len(data), data.count(b'"') if b'"' in data else 0
    for _ in range(MOST_LINES):
        if quotes % 2 == 0:
            return end if len(data) - end <= LONGEST_LINE else len(data)
        start = data.rfind(b"\n", 0, end - 1) + 1
        quotes -= data.count(b'"', start, end)
        end = start
    return len(data)  # The odd quote is a stray one, as in 12" single.


def pack(label: dict[str, Any], block: bytes) -> bytes:
    """Many rows and a label as one line, which Hadoop will hand whole to one task."""
    body = block.replace(b"\n", LINE_END)
    return b"".join([PACKED, json.dumps(label).encode(), LINE_END, body, b"\n"])


def unpack(line: bytes) -> tuple[dict[str, Any], bytes]:
    label, _, body = line[len(PACKED) :].partition(LINE_END)
    return json.loads(label), body.replace(LINE_END, b"\n")
