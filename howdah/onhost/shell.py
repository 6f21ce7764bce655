"""Runs a user's shell command for `shell --on=all`."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
from dataclasses import dataclass
from typing import Iterator

_LONGEST_LINE = 1 << 20


@dataclass(frozen=True)
class Lines:
    """Whole lines, each with its newline, so that those of several hosts never mix."""

    text: bytes
    is_stderr: bool = False


def run(command: str) -> Iterator[Lines | int]:
    """Its output as it comes, then its exit status. It is hung up on if the caller goes."""
    process = subprocess.Popen(
        [os.environ.get("SHELL") or "/bin/sh", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    held = {stream: b"" for stream in (process.stdout, process.stderr) if stream}
    try:
        while held:
            ready = select.select(list(held), [], [], 1)[0]
            if not ready:
                yield Lines(b"")  # only a write shows that the caller has gone
            for stream in ready:
                data = os.read(stream.fileno(), 1 << 16)
                lines, newline, rest = (held[stream] + data).rpartition(b"\n")
                whole = lines + newline
                if rest and (not data or len(rest) > _LONGEST_LINE):
                    whole, rest = whole + rest + b"\n", b""
                held[stream] = rest
                yield Lines(whole, stream is process.stderr)
                if not data:
                    del held[stream]
                    stream.close()
        status = process.wait()
        yield status if status >= 0 else 128 - status
    finally:
        if process.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGHUP)
