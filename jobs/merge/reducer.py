#!/usr/bin/env python3
"""Sorted lines in, each distinct line out."""

import itertools
import sys

with open(sys.stdout.fileno(), "wb", 1 << 16) as out:
    out.writelines(line for line, _ in itertools.groupby(sys.stdin.buffer))
