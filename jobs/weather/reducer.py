#!/usr/bin/env python3
"""Sorted `date<TAB>verdict<TAB>rows` lines in, `date<TAB>verdict` out, once for each row."""

from __future__ import annotations

import collections
import itertools
import sys

AT_ONCE = 10_000

records = (line.split("\t") for line in sys.stdin)
for date, group in itertools.groupby(records, key=lambda record: record[0]):
    counts: collections.Counter[str] = collections.Counter()
    for _, verdict, rows in group:
        counts[verdict] += int(rows)
    for verdict, total in sorted(counts.items()):
        for done in range(0, total, AT_ONCE):
            sys.stdout.write(f"{date}\t{verdict}\n" * min(AT_ONCE, total - done))
