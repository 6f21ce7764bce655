#!/usr/bin/env python3
import sys

for text in sys.stdin:
    if kept := text.strip():
        print(kept)
