"""A mapper's input as rows of typed values, in the order of the job's columns.json.

    for day, temperature in table.read(__file__):

The input is one of three things: blocks that Howdah packed, each labelled with its file and
layout; a split of a large file in HDFS, whose layout is in reading.json; or a file in a shell pipe.
"""

from __future__ import annotations

import csv
import functools
import io
import itertools
import json
import sys
from pathlib import Path
from typing import Any, Callable, Dict, Iterable, Iterator, Mapping, Sequence, Tuple
from urllib.parse import urlsplit

from jobkit import columns, header, layout, options, rows, text
from jobkit.columns import Column
from jobkit.faults import SKIP_CURE, InputError, Place, UnclearError, count_skipped
from jobkit.layout import Layout

Values = Tuple[Any, ...]
COPY_CURE = "If quoted cells hold line breaks, add --arg=copy=yes, so that no split cuts one."
MOST_REMEMBERED = 100_000


def read(script: str) -> Iterator[Values]:
    """The rows on standard input, for the job whose folder holds `script`."""
    return itertools.chain.from_iterable(_blocks(Path(script).parent))


def _blocks(folder: Path) -> Iterator[Iterable[Values]]:
    wanted = columns.load((folder / "columns.json").read_bytes())
    blocks = text.located(longest=rows.LONGEST_PACKED)
    first = next((each for each in blocks if each[1].strip()), None)
    if first is None:
        return
    blocks = itertools.chain([first], blocks)
    if (folder / "reading.json").exists():
        orders = json.loads((folder / "reading.json").read_bytes())
    else:
        orders = {"options": options.split(sys.argv[1:], wanted)[0], "layouts": {}}
    reader = Reader(wanted, orders["options"])
    if first[1].startswith(rows.PACKED):
        for _, block in blocks:
            for label, body in map(rows.unpack, block.split(b"\n")[:-1]):
                count_skipped(label["skipped"])
                place = Place(label["file"], label["line"])
                yield reader.read(body.decode(), place, Layout.from_json(label["layout"]))
        return
    known = orders["layouts"].get(urlsplit(first[0].file).path)
    found = Layout.from_json(known) if known else None
    reader.in_place = bool(known)
    for place, block in rows.whole_rows(blocks):
        content = text.decode(block, place)
        opening = "\n" * (place.line - 1) + content if not found else ""
        found = found or layout.detect(opening, place.file, wanted, orders["options"])
        if found:
            yield reader.read(content, place, found)


class Remembered(Dict[str, Any]):
    """A column's values by spelling. Most cells repeat, and a look-up is cheaper than parsing."""

    def __init__(self, parse: Callable[[str], Any]) -> None:
        super().__init__()
        self.parse = parse

    def __missing__(self, cell: str) -> Any:
        if len(self) >= MOST_REMEMBERED:
            self.clear()
        value = self.parse(cell)
        if len(cell) < 64:
            self[cell] = value
        return value


class Reader:
    """Reads a block column by column, and row by row only if that meets something unusual."""

    def __init__(self, wanted: Sequence[Column], chosen: Mapping[str, str]) -> None:
        self.wanted = wanted
        self.skipping = chosen.get("bad-rows") == "skip"
        self.in_place = False
        self.spelling: columns.Spelling | None = None
        self.values: list[Remembered] = []

    def read(self, block: str, place: Place, form: Layout) -> Iterable[Values]:
        if form.spelling != self.spelling:
            self.spelling = form.spelling
            self.values = [
                Remembered(functools.partial(column.read, spelling=form.spelling))
                for column in self.wanted
            ]
        if place.line <= form.skip and not place.start:
            opening = form.skip - place.line + 1
            block, place = block.split("\n", opening)[-1], place.down(opening)
        try:
            return self._by_column(block, form)
        except (ValueError, csv.Error, UnclearError):
            return self._by_row(block, place, form)

    def _by_column(self, block: str, form: Layout) -> Iterable[Values]:
        if all(column.blanks or column.type == "text" for column in self.wanted):
            raise ValueError("an empty row or a second header would pass for data")
        cells = _grid(block, form)
        return zip(
            *(
                itertools.repeat(None, len(cells[0]))
                if at is None
                else self._column(column, known, cells[at])
                for column, known, at in zip(self.wanted, self.values, form.positions)
            )
        )

    def _column(self, column: Column, known: Remembered, cells: Sequence[str]) -> list[Any]:
        if column.type == "text":
            stripped = list(map(str.strip, cells))
            return stripped if all(stripped) else list(map(known.__getitem__, cells))
        # Ids and timestamps repeat too seldom to be worth remembering.
        if column.type in ("integer", "time") and "".join(cells).isdecimal() and all(cells):
            numbers = list(map(int, cells))
            if not column.bounded or column.least <= min(numbers) <= max(numbers) <= column.most:
                return numbers
        return list(map(known.__getitem__, cells))

    def _by_row(self, block: str, place: Place, form: Layout) -> Iterator[Values]:
        skipped = 0
        for row in rows.split(block, form.delimiter):
            try:
                if not _is_header(row, form):
                    yield self._row(row, form)
            except UnclearError as error:
                message = place.down(row.offset).explain(error.message, row.text)
                raise UnclearError(message, error.cure) from None
            except ValueError as error:
                # The rest of an open cell may be in another task's split, looking like rows.
                cut = self.in_place and row.problem == rows.OPEN_QUOTE
                if cut or not self.skipping:
                    message = place.down(row.offset).explain(error, row.text)
                    cure = COPY_CURE if cut else self._cure(place, form)
                    raise InputError(message, cure) from None
                skipped += 1
        count_skipped(skipped)

    def _cure(self, place: Place, form: Layout) -> str:
        cures = [SKIP_CURE, COPY_CURE] if place.start else [SKIP_CURE]
        if not form.titles:
            taken = ", ".join(
                f"{column.name}={header.ABSENT if at is None else at + 1}"
                for column, at in zip(self.wanted, form.positions)
            )
            cures.append(f"With no header, the columns are {taken}. --arg=NAME=N changes one.")
        return "\n".join(cures)

    def _row(self, row: rows.Row, form: Layout) -> Values:
        cells = row.cells
        if form.delimiter == rows.UNQUOTED:
            cells = self._around_text(row, form)
        if row.problem:
            raise ValueError(row.problem)
        if len(cells) < form.width or "".join(cells[form.width :]).strip():
            raise ValueError(f"expected {form.width} cells and found {len(cells)}")
        return tuple(
            None if at is None else known[cells[at]]
            for known, at in zip(self.values, form.positions)
        )

    def _around_text(self, row: rows.Row, form: Layout) -> list[str]:
        """With no quoting, a text cell holds any colons that the other cells do not account for."""
        texts = [at for each, at in zip(self.wanted, form.positions) if each.type == "text"]
        if len(texts) != 1 or texts[0] is None:
            return row.cells
        *before, rest = row.text.split(form.delimiter, texts[0])
        return before + rest.rsplit(form.delimiter, form.width - texts[0] - 1)


def _is_header(row: rows.Row, form: Layout) -> bool:
    """Files joined with `cat` repeat their header."""
    return bool(form.titles) and all(
        cell.strip("\ufeff ") == title
        for cell, title in itertools.zip_longest(row.cells, form.titles, fillvalue="")
    )


def _grid(block: str, form: Layout) -> Sequence[Sequence[str]]:
    """The block's cells, column by column. Raises ValueError unless its rows are all alike."""
    delimiter = form.delimiter
    if delimiter == " ":
        raise ValueError("runs of spaces are not empty cells")
    grid: Sequence[Sequence[str]]
    if '"' in block and delimiter != rows.UNQUOTED:
        lines = io.StringIO(block)
        found = list(filter(None, rows.reader(lines, delimiter)))
        if len(set(map(len, found))) != 1:
            raise ValueError("uneven rows")
        grid = list(zip(*found))
    else:
        # One split for the whole block, with each line end as a cell to check the rows by.
        cells = block.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)[:-1]
        step = cells.index("\n") + 1
        count = block.count("\n")
        if len(cells) != count * step or cells[step - 1 :: step].count("\n") != count:
            raise ValueError("uneven rows")
        grid = [cells[at::step] for at in range(step - 1)]
    if len(grid) < form.width or any(map(any, grid[form.width :])):
        raise ValueError("rows of another width")
    return grid
