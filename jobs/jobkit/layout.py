"""Works out from the start of a table how it is laid out: delimiter, titles, columns, spelling."""

from __future__ import annotations

import itertools
import sys
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

from jobkit import dates, header, rows
from jobkit.columns import MARKS, Column, Spelling, decimal_shown
from jobkit.faults import Place, UnclearError
from jobkit.rows import Row

DELIMITERS = (",", ";", "\t", "|", rows.UNQUOTED, " ")
OPENING_ROWS = 60
"""How far down the header, or the first row of data, may be."""
SAMPLE_ROWS = 500


class Layout(NamedTuple):
    delimiter: str
    width: int
    positions: Sequence[int | None]
    """Of the job's columns, in its order."""
    skip: int = 0
    """The lines before the data: titles and the header."""
    titles: Sequence[str] = ()
    spelling: Spelling = Spelling()

    @classmethod
    def from_json(cls, fields: list[Any]) -> Layout:
        layout = cls(*fields)
        return layout._replace(spelling=Spelling(*layout.spelling))


class Opening(NamedTuple):
    """The start of a file as one delimiter divides it. The best has the highest first fields."""

    named: int
    readable: int
    width: int
    delimiter: str
    header: Row | None
    rows: list[Row]


def detect(
    text: str, file: str, columns: Sequence[Column], options: Mapping[str, str]
) -> Layout | None:
    """The layout of a table that starts with `text`. None if it has no rows."""
    given = options.get("delimiter")
    delimiters = [given] if given else [each for each in DELIMITERS if each in text] or [","]
    openings = []
    for delimiter in delimiters:
        openings.append(_opening(text, delimiter, columns, options))
        if openings[-1].named == len(columns):
            break
    best = max(openings, key=lambda opening: opening[:3])
    if not best.rows:
        return None
    layout = _headed(best, file, columns, options) if best.header else None
    layout = layout or _headless(best, file, columns, options)
    sample = itertools.islice(rows.split(text, layout.delimiter), SAMPLE_ROWS)
    data = [row.cells for row in sample if row.offset >= layout.skip]
    numbers = (
        column.without_unit(cell) for column, cell in cells_of(("number",), data, layout, columns)
    )
    days = (cell for _, cell in cells_of(("date", "time"), data, layout, columns))
    return layout._replace(
        spelling=Spelling(
            options.get("dates") or dates.order_shown(days),
            MARKS.get(options.get("decimal", "")) or decimal_shown(numbers),
            "," if layout.delimiter == ";" else ".",
        )
    )


def cells_of(
    types: Sequence[str], data: Iterable[list[str]], layout: Layout, columns: Sequence[Column]
) -> list[tuple[Column, str]]:
    """The distinct cells in the columns of these types, from the top down."""
    wanted = [
        (column, at)
        for column, at in zip(columns, layout.positions)
        if column.type in types and at is not None
    ]
    found = {(at, cells[at]): column for cells in data for column, at in wanted if at < len(cells)}
    return [(column, cell) for (_, cell), column in found.items()]


def _opening(
    text: str, delimiter: str, columns: Sequence[Column], options: Mapping[str, str]
) -> Opening:
    opening = list(itertools.islice(rows.split(text, delimiter), OPENING_ROWS))
    named, found, readable = 0, None, 0
    for row in opening:
        if _is_data(row, columns, options):
            readable = sum(_is_data(later, columns, options) for later in opening[:12]) or 1
            break
        # Spaces divide any title into words, and some of those may be the names of columns.
        if delimiter != " " or len(row.cells) == len(opening[-1].cells):
            count = header.recognised(columns, row.cells, options)
            if count >= max(named, min(2, len(columns))) and not _has_values(row, columns):
                named, found = count, row
        if named == len(columns) and len(row.cells) >= len(opening[-1].cells):
            break
    width = 0 if delimiter == " " else min((len(row.cells) for row in opening[-3:]), default=0)
    if found and _filled(found.cells) < _filled(opening[-1].cells) and named < len(columns) - 1:
        named, found = 0, None  # A title that mentions some columns.
    return Opening(named, readable, width, delimiter, found, opening)


def _numbered(columns: Sequence[Column], options: Mapping[str, str]) -> list[int | None]:
    """Without a header, columns come in the job's order unless the user numbers them."""
    present = [column.name for column in columns if options.get(column.name) != header.ABSENT]
    found: list[int | None] = []
    for column in columns:
        chosen = options.get(column.name, "")
        if chosen.isdecimal():
            found.append(int(chosen) - 1)
        else:
            found.append(present.index(column.name) if column.name in present else None)
    return found


def _fits(column: Column, cell: str) -> bool:
    try:
        return column.read(cell, Spelling()) is not None
    except UnclearError:
        return True
    except ValueError:
        return False


def _is_data(row: Row, columns: Sequence[Column], options: Mapping[str, str]) -> bool:
    """Whether the row has at least half of its typed values where they are expected."""
    typed = [
        at < len(row.cells) and _fits(column, row.cells[at])
        for column, at in zip(columns, _numbered(columns, options))
        if at is not None and column.type != "text"
    ]
    return bool(typed) and 2 * sum(typed) >= len(typed)


def _is_damaged_data(row: Row, columns: Sequence[Column], width: int) -> bool:
    """Such a row must not pass for a title, and so be dropped without a word."""
    numeric = row.text.lstrip(' "')[:1].isdigit()
    if _has_values(row, columns):
        return numeric or _filled(row.cells) >= width
    return numeric and len(row.cells) >= width


def _has_values(row: Row, columns: Sequence[Column]) -> bool:
    typed = [column for column in columns if column.type != "text"]
    return 2 * sum(any(_fits(each, cell) for each in typed) for cell in row.cells) >= len(row.cells)


def _filled(cells: Sequence[str]) -> int:
    """The width without the empty cells that a trailing delimiter leaves."""
    return max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)


def _headed(
    opening: Opening, file: str, columns: Sequence[Column], options: Mapping[str, str]
) -> Layout:
    row = opening.header
    assert row
    titles = [title.strip() for title in row.cells[: _filled(row.cells)]]
    try:
        positions = header.positions(columns, titles, options)
    except UnclearError as error:
        place = Place(file).down(row.offset)
        raise UnclearError(place.explain(error.message, row.text), error.cure) from None
    skip = row.offset + row.text.count("\n") + 1
    return Layout(opening.delimiter, len(titles), positions, skip, titles)


def _headless(
    opening: Opening, file: str, columns: Sequence[Column], options: Mapping[str, str]
) -> Layout:
    positions = _numbered(columns, options)
    present = [at for at in positions if at is not None]
    needed = max(present, default=0) + 1
    first = next((row for row in opening.rows if _is_data(row, columns, options)), opening.rows[0])
    # Spaces divide any title into enough cells.
    full = sys.maxsize if opening.delimiter == " " else needed
    for row in opening.rows[: opening.rows.index(first) + (not opening.readable)]:
        if row.problem or _is_damaged_data(row, columns, full):
            first = row
            break
        if _filled(row.cells) >= full or (not opening.readable and len(row.cells) > 1):
            return _headed(opening._replace(header=row), file, columns, options)
    widths = [_filled(row.cells) for row in opening.rows if row.offset >= first.offset]
    width = max(sorted(set(widths)), key=widths.count)
    numbered = any(options.get(column.name, "").isdecimal() for column in columns)
    extra = width > needed and not numbered and opening.delimiter != rows.UNQUOTED
    if extra or len(set(present)) < len(present):
        flags = " ".join(f"--arg={column.name}=N" for column in columns)
        problem = f"there are {width} columns and no header to say which is which"
        raise UnclearError(
            Place(file).down(first.offset).explain(problem, first.text), f"Number them: {flags}."
        )
    return Layout(
        opening.delimiter, max(width, needed) if numbered else needed, positions, first.offset
    )
