#!/usr/bin/env python3
import sys

for pair in sys.stdin:
    print(pair.strip())
