#!/usr/bin/env python3
import sys

for row in sys.stdin:
    cells = row.strip().split(",")
    if len(cells) > 2 and cells[0] != "userId":
        print(f"{cells[1]}\t{cells[2]}")
