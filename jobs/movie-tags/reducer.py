#!/usr/bin/env python3
"""Sorted `movie<TAB>{tag: [user, time]}` lines in, `movie<TAB>tag,tag` out."""

from __future__ import annotations

import csv
import itertools
import json
import sys

with open(sys.stdout.fileno(), "w", encoding="utf-8") as out:
    writer = csv.writer(out, lineterminator="\n")
    pairs = (line.split("\t", 1) for line in sys.stdin)
    for movie, group in itertools.groupby(pairs, key=lambda pair: pair[0]):
        first: dict[str, list[int]] = {}
        for _, tags in group:
            for written, use in json.loads(tags).items():
                # A result is one line with one tab, so a tag can hold neither.
                tag = written.replace("\n", " ").replace("\t", " ")
                if tag not in first or use < first[tag]:
                    first[tag] = use
        out.write(f"{movie}\t")
        # The first sort settles ties, so that the answer does not depend on the splits.
        writer.writerow(sorted(sorted(first), key=first.__getitem__))
