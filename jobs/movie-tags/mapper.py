#!/usr/bin/env python3
"""Rows of tags in, `key<TAB>use<TAB>use` out, where a use is `movie user time tag`.

Hadoop's cost is by the line, so each holds many uses, of movies with neighbouring ids.
"""

from __future__ import annotations

import collections
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # Finds jobkit in a shell pipe too.
from jobkit import memory, output, table

MOVIES_PER_KEY = 256
USE_BYTES, KEY_BYTES = 100, 150
MOST_BYTES = min(memory.BUDGET, 32 << 20)
"""Holding more would only miss the processor's cache more often."""


def flush(uses: dict[int, list[str]]) -> None:
    output.write("\t".join([f"{key:017}", *each]) for key, each in uses.items())
    uses.clear()


def main() -> None:
    uses: dict[int, list[str]] = collections.defaultdict(list)
    held = 0
    for user, movie, tag, time in table.read(__file__):
        if tag is None:
            continue
        # A result is one line with one tab, so a tag can hold neither.
        flat = tag.replace("\n", " ").replace("\t", " ") if "\n" in tag or "\t" in tag else tag
        bundle = uses[movie // MOVIES_PER_KEY]
        held += len(tag) + (USE_BYTES if bundle else USE_BYTES + KEY_BYTES)
        bundle.append(f"{movie} {user} {time or 0} {flat}")
        if held > MOST_BYTES:
            flush(uses)
            held = 0
    flush(uses)


main()
