"""The columns that a table job asks for in its columns.json, and how their cells are read."""

from __future__ import annotations

import json
import math
import re
from typing import Any, Iterable, NamedTuple, Sequence

from jobkit import dates
from jobkit.faults import UnclearError

TYPES = {
    "text": "text",
    "integer": "a whole number",
    "number": "a number",
    "date": "a date",
    "time": "a time",
}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "?", "\\n"}
PLAIN = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?")
ONE_GROUP = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
MARKS = {"point": ".", "comma": ","}
LONGEST_NUMBER = 64


class Spelling(NamedTuple):
    """What is known of how one file writes its values. Empty means not known."""

    dates: str = ""
    decimal: str = ""
    usual_decimal: str = "."
    """The mark that goes with the file's delimiter."""


class Column(NamedTuple):
    name: str
    type: str = "text"
    names: Sequence[str] = ()
    """What else a header may call it, the likeliest first."""
    blanks: bool = False
    """Whether a cell may be empty. It is then read as None."""
    optional: bool = False
    """Whether a file may lack the column."""
    units: Sequence[str] = ()
    wrong_units: Sequence[str] = ()
    least: float = -math.inf
    most: float = math.inf

    @property
    def bounded(self) -> bool:
        return (self.least, self.most) != (-math.inf, math.inf)

    def read(self, cell: str, spelling: Spelling) -> Any:
        """Raises ValueError with the problem in words, or UnclearError."""
        text = cell.strip()
        if not text or (self.type != "text" and text.lower() in MISSING):
            if self.blanks:
                return None
            raise ValueError(f"the {self.name} is missing")
        try:
            value = self._value(text, spelling)
        except (ValueError, OverflowError):
            dated = spelling.dates and self.type in ("date", "time")
            order = f" ({spelling.dates}, like the others)" if dated else ""
            problem = f"the {self.name} {text[:40]!r} is not {TYPES[self.type]}{order}"
            raise ValueError(problem) from None
        if self.type not in ("text", "date") and not self.least <= value <= self.most:
            side = f"below {self.least}" if value < self.least else f"above {self.most}"
            raise ValueError(f"the {self.name} {text} is {side}")
        return value

    def _value(self, text: str, spelling: Spelling) -> Any:
        if self.type == "text":
            return text
        if self.type == "date":
            return dates.moment(text, spelling.dates).date().isoformat()
        if self.type == "number":
            value = float(_digits(self.without_unit(text), spelling))
            if math.isinf(value):
                raise ValueError(text)
            return value
        try:
            return _whole(text)
        except ValueError:
            if self.type == "integer":
                raise
        return int(dates.moment(text, spelling.dates).timestamp())

    def without_unit(self, text: str) -> str:
        text = text.strip().lower()
        unit = max(
            (unit for unit in self.units if text.endswith(unit.lower())), key=len, default=""
        )
        return text[: len(text) - len(unit)].rstrip()


def load(content: bytes) -> list[Column]:
    """Raises ValueError or TypeError if this is not a valid columns.json."""
    columns = [Column(name, **fields) for name, fields in dict(json.loads(content)).items()]
    if not columns or any(column.type not in TYPES for column in columns):
        raise ValueError(f"it needs columns, each of the type {' or '.join(TYPES)}")
    return columns


def decimal_shown(cells: Iterable[str]) -> str:
    """The one decimal mark that these numbers show beyond doubt, if they do."""
    marks = set()
    for cell in cells:
        if len(cell) <= LONGEST_NUMBER and not ONE_GROUP.fullmatch(cell):
            grouped = GROUPED.fullmatch(cell)
            if PLAIN.fullmatch(cell) or (grouped and grouped[3]):
                marks.update(re.findall("[.,]", cell)[-1:])
    return marks.pop() if len(marks) == 1 else ""


def _tidy(text: str) -> str:
    if len(text) > LONGEST_NUMBER:
        raise ValueError(text)
    return " ".join(text.replace("−", "-").split())


def _digits(cell: str, spelling: Spelling) -> str:
    text = _tidy(cell)
    if group := ONE_GROUP.fullmatch(text):
        if group[1] == (spelling.decimal or spelling.usual_decimal):
            return text.replace(",", ".")
        if not spelling.decimal:
            raise UnclearError(
                f"the number {text} could have a decimal mark or a thousands mark",
                "Name the decimal mark with --arg=decimal=comma or --arg=decimal=point.",
            )
    elif PLAIN.fullmatch(text):
        return text.replace(",", ".")
    if grouped := GROUPED.fullmatch(text):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    raise ValueError(text)


def _whole(cell: str) -> int:
    """Spreadsheets group the digits of whole numbers, and give them zero decimals."""
    text = _tidy(cell)
    grouped = GROUPED.fullmatch(text)
    if grouped and not int(grouped[3] or 0):
        return int(grouped[1].replace(grouped[2], ""))
    if plain := re.fullmatch(r"([-+]?\d+)(?:[.,]0+)?", text):
        return int(plain[1])
    raise ValueError(text)
