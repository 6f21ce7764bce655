#!/usr/bin/env python3
"""Lines in, the same lines out, less the blank ones and the repeats that fit in memory."""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # Finds jobkit in a shell pipe too.
from jobkit import memory, text

ENTRY_BYTES = 100

seen: set[bytes] = set()
held = 0
for block in text.blocks():
    fresh = set(filter(bytes.strip, block.split(b"\n"))) - seen
    lines = b"\n".join([*fresh, b""])
    sys.stdout.buffer.write(lines)
    held += len(lines) + ENTRY_BYTES * len(fresh)
    if held > memory.BUDGET:
        seen, held = set(), 0  # The reducer removes whatever repeats get through.
    seen |= fresh
