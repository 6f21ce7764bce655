#!/usr/bin/env python3
"""Rows of readings in, `date<TAB>verdict<TAB>rows` out."""

from __future__ import annotations

import collections
import itertools
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # Finds jobkit in a shell pipe too.
from jobkit import memory, output, table

BATCH_ROWS, ENTRY_BYTES = 200_000, 150


def verdict(temperature: float | None, humidity: float | None, precipitation: float | None) -> str:
    """The first rule that applies. A missing value matters only once its rule is reached."""
    if precipitation is None:
        return "Unknown"
    if precipitation > 0:
        return "Rainy day"
    if temperature is None:
        return "Unknown"
    if temperature >= 30:
        return "Very Hot day" if temperature >= 35 else "Hot day"
    if temperature <= 15:
        return "Very Cold day" if temperature <= 10 else "Cold day"
    if humidity is None:
        return "Unknown"
    return "Humid day" if humidity > 85 else "Pleasant day"


def main() -> None:
    """Many stations report the same day, so counting alike rows leaves Hadoop far less to sort."""
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    rows = table.read(__file__)
    while True:
        # Counting one verdict's dates at a time keeps its table in the processor's cache.
        dates = collections.defaultdict(list)
        for date, temperature, humidity, precipitation in itertools.islice(rows, BATCH_ROWS):
            dates[verdict(temperature, humidity, precipitation)].append(date)
        for name, some in dates.items():
            counts[name].update(some)
        if not dates or ENTRY_BYTES * sum(map(len, counts.values())) > memory.BUDGET:
            for name, days in counts.items():
                output.write(f"{date}\t{name}\t{times}" for date, times in days.items())
            counts.clear()
        if not dates:
            return


main()
