"""Stores thousands of small files with `hdfs dfs -put`. WebHDFS sets up a new client for each."""

from __future__ import annotations

import itertools
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

from howdah.errors import HowdahError
from howdah.onhost.runs import commands, record

MANY_FILES = 500
"""From here on, the start of a JVM is repaid."""
_BATCH_FILES = 5000
_BATCH_BYTES = 128 << 20
_SECONDS = 1800
# Hadoop's shell globs, unescapes and takes `.x.crc` for a checksum, so it gets only plain names.
_PLAIN = re.compile(r"[\w=+-][\w.=+-]*(/[\w=+-][\w.=+-]*)*", re.ASCII)

Files = Iterator["tuple[str, bytes]"]


def store(folder: str, files: Files) -> Files:
    """Store the files under an HDFS folder, but for those that it yields back."""
    if not re.fullmatch(r"[\w./=+-]+", folder + str(record.scratch()), re.ASCII):
        yield from files
        return
    record.scratch().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for first in files:
        with tempfile.TemporaryDirectory(dir=record.scratch().parent) as spool:
            size = 0
            for name, data in itertools.chain([first], itertools.islice(files, _BATCH_FILES - 1)):
                if not _PLAIN.fullmatch(name):
                    yield name, data
                    continue
                Path(spool, name).parent.mkdir(parents=True, exist_ok=True)
                Path(spool, name).write_bytes(data)
                if (size := size + len(data)) > _BATCH_BYTES:
                    break
            if tops := [str(path) for path in Path(spool).iterdir()]:
                _put(tops, folder)


def _put(sources: list[str], folder: str) -> None:
    done = subprocess.run(
        ["hdfs", "dfs", "-put", "-f", "-d", "-t", "8", *sources, folder],
        env=commands.base_environment(),
        capture_output=True,
        errors="replace",
        timeout=_SECONDS,
        check=False,
    )
    if done.returncode:
        reason = done.stderr.strip()[-600:]
        raise HowdahError(f"HDFS did not take the files: {reason}", "Run `put` again, or `doctor`.")
