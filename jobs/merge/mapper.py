#!/usr/bin/env python3
"""Lines in, the same lines out, less the empty ones and the repeats that fit in memory."""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # Finds jobkit in a shell pipe too.
from jobkit import text

MOST_BYTES, ENTRY_BYTES = 140 << 20, 90

seen: set[bytes] = set()
held = 0
for block in text.blocks():
    fresh = set(block.split(b"\n")).difference(seen, [b""])
    lines = b"\n".join([*fresh, b""])
    sys.stdout.buffer.write(lines)
    held += len(lines) + ENTRY_BYTES * len(fresh)
    if held > MOST_BYTES:
        seen, held = set(), 0  # The reducer removes whatever repeats get through.
    seen |= fresh
