"""The --args that say how to read the input, as opposed to those meant for the job itself."""

from __future__ import annotations

from typing import Sequence

from jobkit import dates
from jobkit.columns import MARKS, Column
from jobkit.faults import UnclearError

GENERAL: dict[str, Sequence[str]] = {"bad-rows": ("fail", "skip"), "copy": ("no", "yes")}
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " ", "::": "::"}
TABLES: dict[str, Sequence[str]] = {
    "dates": dates.ORDERS,
    "decimal": tuple(MARKS),
    "delimiter": tuple(DELIMITERS),
}


def known(columns: Sequence[Column]) -> dict[str, Sequence[str]]:
    """Each option and its choices. A column's option takes any title or number."""
    return {**GENERAL, **(TABLES if columns else {}), **{column.name: () for column in columns}}


def split(args: Sequence[str], columns: Sequence[Column]) -> tuple[dict[str, str], list[str]]:
    """The reading options, and the arguments that are left."""
    allowed = known(columns)
    options, rest = {}, []
    for arg in args:
        name, equals, value = arg.partition("=")
        if not equals or name not in allowed:
            rest.append(arg)
        elif name == "delimiter" and len(value) == 1 and value not in '"\r\n':
            options[name] = value
        elif value in allowed[name] or (value.strip("0") and not allowed[name]):
            options[name] = DELIMITERS[value] if name == "delimiter" else value
        else:
            choices = ", ".join(allowed[name]) or "a column's title, or its number from 1"
            raise UnclearError(f"--arg={arg} is not a choice.", f"{name} takes {choices}.")
    return options, rest
