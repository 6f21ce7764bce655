#!/usr/bin/env python3
"""Reads lines of input, and prints `key<TAB>value` lines."""

import sys

for line in sys.stdin:
    length = len(line.rstrip("\n"))
    print(f"{length}\t1")
