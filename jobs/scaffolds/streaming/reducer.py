#!/usr/bin/env python3
"""Reads the mappers' lines, sorted so that equal keys come together, and prints the result."""

import itertools
import sys

pairs = (line.rstrip("\n").split("\t", 1) for line in sys.stdin)
for key, group in itertools.groupby(pairs, key=lambda pair: pair[0]):
    total = sum(int(value) for _, value in group)
    print(f"{key}\t{total}")
