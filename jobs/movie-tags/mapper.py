#!/usr/bin/env python3
"""Rows of tags in, `movie<TAB>{tag: rank}` out. A tag's rank is that of its first use."""

from __future__ import annotations

import collections
import gc
import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # Finds jobkit in a shell pipe too.
from jobkit import memory, output, table

TAG_BYTES, MOVIE_BYTES = 140, 330
USER_STEP = 10**20
"""More than any two times differ by. One number orders like (user, time), at half the cost."""

gc.disable()  # Nothing here forms a cycle, and looking for them is slow.
movies: dict[int, dict[str, int]] = collections.defaultdict(dict)
held = 0


def flush() -> None:
    output.write(f"{movie}\t{json.dumps(tags)}" for movie, tags in movies.items())
    movies.clear()


for user, movie, tag, time in table.read(__file__):
    if tag is None:
        continue
    tags = movies[movie]
    rank = user * USER_STEP + (time or 0)
    first = tags.get(tag)
    if first is None:
        held += TAG_BYTES + len(tag) + (0 if tags else MOVIE_BYTES)
        tags[tag] = rank
        if held > memory.BUDGET:
            flush()
            held = 0
    elif rank < first:
        tags[tag] = rank
flush()
