#!/usr/bin/env python3
"""Rows of tags in, `movie<TAB>{tag: [user, time]}` out, with each tag's first use."""

from __future__ import annotations

import collections
import gc
import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # Finds jobkit in a shell pipe too.
from jobkit import output, table

MOST_BYTES = 120 << 20
TAG_BYTES, MOVIE_BYTES = 210, 330

gc.disable()  # Nothing here forms a cycle, and looking for them would double the time.
movies: dict[int, dict[str, tuple[int, int]]] = collections.defaultdict(dict)
held = 0


def flush() -> None:
    output.write(f"{movie}\t{json.dumps(tags)}" for movie, tags in movies.items())
    movies.clear()


for user, movie, tag, time in table.read(__file__):
    if tag is None:
        continue
    tags = movies[movie]
    first = tags.get(tag)
    if first is None:
        held += TAG_BYTES + len(tag) + (0 if tags else MOVIE_BYTES)
        tags[tag] = (user, time or 0)
        if held > MOST_BYTES:
            flush()
            held = 0
    elif user <= first[0]:
        tags[tag] = min(first, (user, time or 0))
flush()
