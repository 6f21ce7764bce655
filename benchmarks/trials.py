"""One timed attempt at some work, and the fingerprint by which results are compared."""

import tempfile
import time
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from dev.lab import machine
from howdah.errors import HowdahError


@dataclass(frozen=True)
class Trial:
    seconds: float
    result: str = ""
    peak_mb: float = 0

    def giving(self, result: str) -> "Trial":
        return replace(self, result=result)


def timed(work: Callable[[], machine.Result]) -> Trial:
    began = time.perf_counter()
    printed = work().stdout
    return Trial(time.perf_counter() - began, printed)


def measured(*argv: object) -> Trial:
    """With its peak memory. GNU time reads that, since a child of ours would count our own too."""
    with tempfile.NamedTemporaryFile("r") as report:
        trial = timed(lambda: machine.run("time", "--format=%M", "-o", report.name, *argv))
        return replace(trial, peak_mb=int(report.read()) * 1024 / 1e6)


def fingerprint(lines: Iterable[str]) -> str:
    """The same for the same lines in any order. No work here has an empty result."""
    checksums = [zlib.crc32(line.encode()) for line in lines]
    if not checksums:
        raise HowdahError("The result is empty.")
    return f"{len(checksums)} lines, checksum {sum(checksums):x}"


def fingerprint_of_files(path: Path) -> str:
    """Of a file's bytes, or of the names and bytes of those in a folder."""

    def describe(file: Path) -> str:
        checksum = 0
        with file.open("rb") as stream:
            while chunk := stream.read(1 << 20):
                checksum = zlib.crc32(chunk, checksum)
        return f"{file.relative_to(path)} {checksum}"

    return fingerprint(map(describe, path.iterdir() if path.is_dir() else [path]))
