"""Writes a task's lines in batches, as UTF-8 whatever the locale. `print` costs far more."""

from __future__ import annotations

import sys
from typing import Iterable

BATCH_LETTERS = 1 << 16


def write(lines: Iterable[str]) -> None:
    batch, letters = [], 0
    for line in lines:
        batch.append(line)
        letters += len(line)
        if letters > BATCH_LETTERS:
            sys.stdout.buffer.write("\n".join([*batch, ""]).encode())
            batch, letters = [], 0
    sys.stdout.buffer.write("\n".join([*batch, ""]).encode())
