#!/usr/bin/env python3
import sys

for text in sys.stdin:
    for token in text.split():
        print(f"{token}\t1")
