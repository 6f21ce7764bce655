"""Text for Spark jobs, in blocks of whole lines, with bytes that are not UTF-8 refused."""

from __future__ import annotations

import functools
from typing import Any, Iterable, Iterator

from jobkit.faults import InputError, end_without_traceback
from jobkit.text import ENCODING_CURE, LONGEST_LINE

BLOCK_BYTES = 1 << 20
REPLACED = "\ufffd".encode()


class Text:
    def __init__(self, context: Any, paths: str) -> None:
        self.context = context
        self.paths = paths
        self.doubts = context.accumulator(0)

    def blocks(self) -> Any:
        """An RDD of bytes."""
        lines = self.context.textFile(self.paths, use_unicode=False)
        return lines.mapPartitions(functools.partial(_joined, self.doubts))

    def check(self) -> None:
        """Call after the last action. Spark puts U+FFFD in place of bad bytes and says nothing."""
        if not self.doubts.value:
            return
        from pyspark.sql import SparkSession

        end_without_traceback()
        # Unlike an RDD, a DataFrame keeps the bytes, so a real U+FFFD can be told from those.
        raw = "cast(value as binary)"
        lines = SparkSession(self.context).read.text(self.paths.split(","))
        located = lines.selectExpr(raw, "input_file_name()", "input_file_block_start()")
        faulty = f"length({raw}) > {LONGEST_LINE} or {raw} != encode(value, 'UTF-8')"
        for line, file, start in located.where(faulty).take(1):
            long = len(line) > LONGEST_LINE
            problem = f"is longer than {LONGEST_LINE >> 20} MiB" if long else "is not UTF-8"
            shown = bytes(line[:200]).decode(errors="backslashreplace")
            raise InputError(
                f"{file}, after byte {start}: this line {problem}.\n    {shown}",
                "Break it into shorter lines." if long else ENCODING_CURE,
            )


def _joined(doubts: Any, lines: Iterable[bytes]) -> Iterator[bytes]:
    def block(batch: list[bytes]) -> bytes:
        joined = b"\n".join([*batch, b""])
        doubts.add(int(len(joined) > LONGEST_LINE or REPLACED in joined))
        return joined

    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line) + 1
        if size > BLOCK_BYTES:
            yield block(batch)
            batch, size = [], 0
    yield block(batch)
