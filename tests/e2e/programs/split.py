#!/usr/bin/env python3
import sys

sys.stdout.writelines(f"{word}\t1\n" for word in sys.stdin.read().split())
