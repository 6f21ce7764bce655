"""Dates and times as people spell them."""

from __future__ import annotations

import datetime
import re
from typing import Iterable

from jobkit.faults import UnclearError

ORDERS = ("day-first", "month-first", "year-first")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
CLOCK = re.compile(
    r"(?:t|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?$"
)
YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. 年] ?(\d\d?)[-/. 月] ?(\d\d?)[.日]?|(\d\d)(\d\d))")
YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
DAY, NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})"
GAP, YEAR = r"[-/., ]{0,2}", r"(?P<year>\d{4}|\d\d)"
NAMED = (
    re.compile(rf"{DAY}{GAP}(?:of )?{NAME}{GAP}{YEAR}"),
    re.compile(rf"{NAME}{GAP}{DAY}[-/., ]{{1,2}}{YEAR}"),
    re.compile(rf"(?P<year>\d{{4}}){GAP}{NAME}{GAP}{DAY}"),
)
LONGEST = 80


def moment(cell: str, order: str = "") -> datetime.datetime:
    """The date and time as written, in UTC unless it names an offset. Raises ValueError."""
    day, clock = _parts(cell)
    year, month, number = _numbers(day, order)
    if not clock:
        return datetime.datetime(year, month, number, tzinfo=datetime.timezone.utc)
    hour, minute, second = (int(part or 0) for part in clock.group(1, 2, 3))
    if clock[4]:
        hour = hour % 12 + (12 if clock[4] == "pm" else 0)
    offset = datetime.timedelta(hours=int(clock[6] or 0), minutes=int(clock[7] or 0))
    zone = datetime.timezone(-offset if clock[5] == "-" else offset)
    return datetime.datetime(year, month, number, hour, minute, second, tzinfo=zone)


def order_shown(cells: Iterable[str]) -> str:
    """The order that the first telling date shows, as 25/03/2023 does. Empty if none does."""
    for cell in cells:
        parts = YEAR_LAST.fullmatch(_parts(cell)[0])
        if parts and not _year_may_lead(parts):
            first, second = int(parts[1]), int(parts[3])
            if min(first, second) <= 12 < max(first, second) <= 31:
                return "day-first" if first > 12 else "month-first"
    return ""


def needs_order(cell: str) -> bool:
    return bool(YEAR_LAST.fullmatch(_parts(cell)[0]))


def _parts(cell: str) -> tuple[str, re.Match[str] | None]:
    text = " ".join(cell[:LONGEST].lower().split())
    if weekday := WEEKDAY.match(text):
        text = text[weekday.end() :]
    clock = CLOCK.search(text)
    return text[: clock.start()] if clock else text, clock


def _numbers(text: str, order: str) -> tuple[int, int, int]:
    if parts := YEAR_FIRST.fullmatch(text):
        return int(parts[1]), int(parts[2] or parts[4]), int(parts[3] or parts[5])
    if parts := YEAR_LAST.fullmatch(text):
        first, second = int(parts[1]), int(parts[3])
        if order == "year-first":
            return _year(parts[1]), second, int(parts[4])
        if not order and _year_may_lead(parts):
            raise _unclear(text, "could begin with the day, the month or the year", ORDERS)
        if not order and first != second and max(first, second) <= 12:
            raise _unclear(text, "could have the day or the month first", ORDERS[:2])
        day_first = order == "day-first" if order else first > 12
        return (_year(parts[4]), second, first) if day_first else (_year(parts[4]), first, second)
    for pattern in NAMED:
        if parts := pattern.fullmatch(text):
            for month, name in enumerate(MONTHS, 1):
                if name.startswith(parts["month"]):
                    return _year(parts["year"]), month, int(parts["day"])
    raise ValueError(text)


def _year_may_lead(parts: re.Match[str]) -> bool:
    return parts[2] == "-" and len(parts[4]) == 2


def _year(digits: str) -> int:
    year = int(digits)
    # POSIX's rule for years of two digits.
    return year if len(digits) == 4 else year + (1900 if year >= 69 else 2000)


def _unclear(text: str, problem: str, orders: Iterable[str]) -> UnclearError:
    choices = " or ".join(f"--arg=dates={order}" for order in orders)
    return UnclearError(f"the date {text} {problem}", f"Add {choices}.")
