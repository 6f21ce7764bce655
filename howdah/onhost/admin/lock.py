"""Keeps two changes to a cluster from interleaving.

The lock lives as long as this agent, and the agent only as long as it hears from its caller.
"""

from __future__ import annotations

import fcntl
import os
import time
from pathlib import Path

from howdah.errors import HowdahError
from howdah.onhost import agent
from howdah.onhost.admin import layout

PATIENCE_SECONDS = 600
_held: list[int] = []


def prepare() -> None:
    """Nothing: the call itself logs in and starts the agent."""


def take(holder: str) -> None:
    if _held:
        return
    os.umask(0o022)
    path = Path(layout.here().run + ".lock")
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            other = path.read_text(errors="replace") or "someone"
        if time.monotonic() > deadline:
            raise HowdahError(f"{other} is still changing this cluster.", "Try again afterwards.")
        agent.note(f"waiting for {other}, who is changing this cluster")
        time.sleep(0.2)
    os.truncate(descriptor, 0)
    os.write(descriptor, holder.encode())
    _held.append(descriptor)
    agent.exit_when_abandoned()
