#!/usr/bin/env python3
import sys

held, total = "", 0
for pair in sys.stdin:
    token, number = pair.split("\t")
    if token != held:
        if held:
            print(f"{held}\t{total}")
        held, total = token, 0
    total += int(number)
if held:
    print(f"{held}\t{total}")
