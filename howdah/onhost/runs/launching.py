"""Starts a run's driver as a process that outlives the login which asked for it."""

from __future__ import annotations

import contextlib
import subprocess
import sys

from howdah.onhost import sources, wire
from howdah.onhost.runs.record import Record
from howdah.onhost.runs.workspace import Workspace

READY = "ready"
"""A new run's driver hears this twice: when the job's archive is there, and when its input is."""
_DRIVE = "howdah.onhost.runs.driver:drive"  # by name, so that the agent need not compile it


class Handle:
    def __init__(self, first: Record) -> None:
        self._workspace = workspace = Workspace(first.id)
        workspace.create()
        # Taken here and inherited, so that at no moment does the run look as if it had no driver.
        with workspace.hold("driver") as lock:
            workspace.publish(first)
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", "-c", sources.LOADER],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=lock,
                cwd="/",
                start_new_session=True,
            )
        assert self._process.stdin
        self._stdin = self._process.stdin
        call = wire.encode([_DRIVE, [first, None], {}, 1])
        self._send(sources.package() + wire.frame(wire.CALL, call))

    def tell(self, news: str) -> None:
        self._send(wire.item_frame(news))

    def close(self) -> None:
        """A driver that still waits for news gives up and cleans up. Our death does the same."""
        with contextlib.suppress(BrokenPipeError):
            self._stdin.close()

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def wait(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(60)

    def _send(self, data: bytes) -> None:
        with contextlib.suppress(BrokenPipeError):  # it has ended, and its record says why
            self._stdin.write(data)
            self._stdin.flush()
