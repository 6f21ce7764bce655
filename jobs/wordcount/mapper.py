#!/usr/bin/env python3
"""Text in, `word<TAB>count` out.

Counting here, and not writing a 1 for every word, leaves Hadoop far less to sort.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # Finds jobkit in a shell pipe too.
from jobkit import output, text, words

counts = words.count(text.blocks(words.PIECE_BYTES))
output.write(f"{word}\t{count}" for word, count in counts)
