#!/usr/bin/env python3
"""Sorted `movie<TAB>{tag: rank}` lines in, `movie<TAB>tag,tag` out."""

from __future__ import annotations

import csv
import itertools
import json
import sys

with open(sys.stdout.fileno(), "w", encoding="utf-8") as out:
    writer = csv.writer(out, lineterminator="\n")
    pairs = (line.split("\t", 1) for line in sys.stdin)
    for movie, group in itertools.groupby(pairs, key=lambda pair: pair[0]):
        parts = (json.loads(tags) for _, tags in group)
        first = next(parts)
        for part in parts:
            for tag, rank in part.items():
                if first.setdefault(tag, rank) > rank:
                    first[tag] = rank
        # The inner sort settles ties, so that the answer does not depend on the splits.
        ordered = sorted(sorted(first), key=first.__getitem__)
        out.write(f"{movie}\t")
        # A result is one line with one tab, so a tag can hold neither.
        writer.writerow({tag.replace("\n", " ").replace("\t", " "): None for tag in ordered})
