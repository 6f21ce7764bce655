#!/usr/bin/env python3
"""Sorted `word<TAB>count` lines in, one total for each word out."""

import sys

current, total = b"", 0
with open(sys.stdout.fileno(), "wb", 1 << 16) as out:
    for line in sys.stdin.buffer:
        word, count = line.split(b"\t")
        if word != current:
            if total:
                out.write(b"%s\t%d\n" % (current, total))
            current, total = word, 0
        total += int(count)
    if total:
        out.write(b"%s\t%d\n" % (current, total))
