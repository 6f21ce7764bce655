#!/usr/bin/env python3
"""Rows of readings in, `date<TAB>verdict<TAB>rows` out."""

from __future__ import annotations

import collections
import itertools
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # Finds jobkit in a shell pipe too.
from jobkit import memory, output, table

BATCH_ROWS, ENTRY_BYTES = 50_000, 250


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


# Many stations report the same day, so counting alike rows leaves Hadoop far less to sort.
counts: collections.Counter[tuple[str, str]] = collections.Counter()
days = (
    (date, verdict(temperature, humidity, precipitation))
    for date, temperature, humidity, precipitation in table.read(__file__)
)
while True:
    batch = list(itertools.islice(days, BATCH_ROWS))
    counts.update(batch)
    if not batch or ENTRY_BYTES * len(counts) > memory.BUDGET:
        output.write(f"{date}\t{name}\t{rows}" for (date, name), rows in counts.items())
        counts.clear()
    if not batch:
        break
