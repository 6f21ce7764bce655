#!/usr/bin/env python3
"""The mapper's lines in, sorted by key, and `movie<TAB>tag,tag` out."""

from __future__ import annotations

import collections
import csv
import gc
import itertools
import sys
from typing import Iterable


def first_uses(bundles: Iterable[str]) -> dict[str, dict[str, tuple[int, int, str]]]:
    """For each movie and tag. The tag settles ties, so that the splits cannot change the order."""
    movies: dict[str, dict[str, tuple[int, int, str]]] = collections.defaultdict(dict)
    for bundle in bundles:
        for text in bundle.rstrip("\n").split("\t")[1:]:
            movie, user, time, tag = text.split(" ", 3)
            use = (int(user), int(time), tag)
            if movies[movie].setdefault(tag, use) > use:
                movies[movie][tag] = use
    return movies


gc.disable()  # Nothing here forms a cycle, and looking for them is slow.
with open(sys.stdout.fileno(), "w", encoding="utf-8") as out:
    writer = csv.writer(out, lineterminator="\n")
    for _, group in itertools.groupby(sys.stdin, key=lambda line: line[: line.index("\t")]):
        found = first_uses(group)
        for movie_id in sorted(found, key=int):
            out.write(f"{movie_id}\t")
            writer.writerow([tag for _, _, tag in sorted(found[movie_id].values())])
