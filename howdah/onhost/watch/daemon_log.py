"""The end of a daemon's log."""

from __future__ import annotations

import os
import shlex
from typing import Iterator

from howdah.errors import HowdahError, RequestError
from howdah.onhost import shell
from howdah.onhost.admin import manifests


def tail(name: str, lines: int, follow: bool) -> Iterator[shell.Lines | int]:
    """Following goes by the file's name, so it carries on when the log is rotated."""
    manifest = manifests.installed()
    log = next((daemon.log for daemon in manifest.daemons if daemon.name == name), None)
    if log is None:
        raise RequestError(f"{manifest.host} runs no {name}.", "`status` shows what runs where.")
    if not (follow or os.path.exists(log)):
        raise HowdahError(
            f"The {name} on {manifest.host} has written no log.",
            "If it fails before it gets that far, `doctor` shows what it printed.",
        )
    return shell.run(shlex.join(["exec", "tail", "-n", str(lines), *["-F"] * follow, log]))
