#!/usr/bin/env python3
import sys

held = ""
seen: list[str] = []
for pair in sys.stdin:
    movie, label = pair.strip().split("\t")
    if movie != held:
        if held:
            print(f"{held}\t{','.join(seen)}")
        held, seen = movie, []
    if label not in seen:
        seen.append(label)
if held:
    print(f"{held}\t{','.join(seen)}")
