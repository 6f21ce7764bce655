#!/usr/bin/env python3
import sys

before = ""
for text in sys.stdin:
    if text != before:
        print(text.strip())
    before = text
