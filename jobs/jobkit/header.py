"""Matches the columns that a job wants with the titles in a file's header."""

from __future__ import annotations

import re
import shlex
from typing import Mapping, Sequence

from jobkit.columns import Column
from jobkit.faults import UnclearError

ABSENT = "none"
MOST_WORDS = 8
"""In a title that is matched by one of its words. A longer one is a sentence."""


def words(title: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title[:200]).lower())


def plain(title: str) -> str:
    """A title without its case, punctuation or bracketed unit."""
    return "".join(words(re.sub(r"[(\[].*", "", title[:200])))


def candidates(column: Column, titles: Sequence[str], chosen: str = "") -> list[int]:
    """Where the column might be. `chosen` is the title that the user gave for it."""
    if chosen:
        exact = [at for at, title in enumerate(titles) if title.strip() == chosen]
        return exact or [at for at, title in enumerate(titles) if words(title) == words(chosen)]
    names = [plain(name) for name in (column.name, *column.names)]
    # Beside `temp`, a `temp_max` is a real rival. Beside `movie_id`, a `movie_title` is not.
    if column.type != "number":
        for name in names:
            if exact := [at for at, title in enumerate(titles) if plain(title) == name]:
                return exact
    return [
        at
        for at, title in enumerate(titles)
        if plain(title) in names
        or (len(parts := words(title)) <= MOST_WORDS and set(parts).intersection(names))
    ]


def recognised(columns: Sequence[Column], titles: Sequence[str], options: Mapping[str, str]) -> int:
    """How many of the job's columns these cells would name, if they were a header."""
    found = set()
    for column in columns:
        chosen = options.get(column.name, "")
        named = candidates(column, titles, chosen) if chosen and not chosen.isdecimal() else []
        found.update((named or candidates(column, titles))[:1])
    return len(found)


def positions(
    columns: Sequence[Column], titles: Sequence[str], options: Mapping[str, str]
) -> list[int | None]:
    """Where each column is, or None if it is absent. Raises UnclearError listing every doubt."""
    found: list[int | None] = []
    problems, cures = [], []
    for column in columns:
        chosen = options.get(column.name, "")
        places = _places(column, titles, chosen)
        may_lack = column.blanks and (chosen == ABSENT or (column.optional and not chosen))
        flag = f"--arg={column.name}="
        if len(places) > 1:
            names = [titles[at].strip() for at in places]
            choices = names if len(set(names)) == len(names) else [str(at + 1) for at in places]
            problems.append(f"{' and '.join(names)} could each be the {column.name}")
            cures.append(" or ".join(shlex.quote(flag + choice) for choice in choices))
        elif not places and not may_lack:
            problems.append(f"no column is named {chosen or column.name}")
            lack = f" or {flag}{ABSENT}" if column.blanks else ""
            cures.append(f"{flag}COLUMN (a title or a number){lack}")
        elif places and set(words(titles[places[0]])).intersection(column.wrong_units):
            unit = f" to {column.units[0]}" if column.units else ""
            raise UnclearError(
                f"{titles[places[0]].strip()} is in a unit that the job does not take",
                f"Convert the {column.name}{unit}, and change its title.",
            )
        found.append(places[0] if places else None)
    if problems:
        raise UnclearError("; ".join(problems), f"Add {', and '.join(cures)}.")
    return found


def _places(column: Column, titles: Sequence[str], chosen: str) -> list[int]:
    if chosen.isdecimal():
        return [int(chosen) - 1] if 0 < int(chosen) <= len(titles) else []
    named = candidates(column, titles, chosen)
    if named or not chosen or chosen == ABSENT:
        return named
    # The choice may be meant for another of the inputs, if this one leaves no doubt.
    return [at for at in candidates(column, titles) if plain(titles[at]) == plain(column.name)]
