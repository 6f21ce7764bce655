"""What the active NameNode knows of damaged files and of checkpoints."""

from __future__ import annotations

import contextlib
import re
import time
from dataclasses import dataclass, field

from howdah.onhost.admin import health
from howdah.onhost.clients import http, namenode

_FSCK_SECONDS = 10
_LOST = re.compile(r"^(/.*?): (?:MISSING \d+ blocks|CORRUPT blockpool)", re.MULTILINE)
_SHORT = re.compile(r"^(/.*?): +Under replicated \S+ Target Replicas is (\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Namespace:
    unsaved_seconds: float = 0
    """For how long it has run since its image was last renewed."""
    unsaved_edits: int = 0
    lost: list[str] = field(default_factory=list)
    """Files with a block of which no good copy is left. Like the next, perhaps not all of them."""
    short: dict[str, int] = field(default_factory=dict)
    """Files with too few copies, and how many each asks for."""


def inspect(report: namenode.Report) -> Namespace:
    figures = namenode.bean(report.address, "FSNamesystem")
    started = namenode.bean(report.address, "NameNodeInfo")["NNStartedTimeInMillis"]
    text = _fsck(report.address) if report.missing_blocks or report.under_replicated else ""
    return Namespace(
        time.time() - max(figures["LastCheckpointTime"], started) / 1000,
        figures["TransactionsSinceLastCheckpoint"],
        list(dict.fromkeys(_LOST.findall(text))),
        {path: int(copies) for path, copies in _SHORT.findall(text)},
    )


def _fsck(address: str) -> str:
    """Its first megabyte, or nothing where there are too many files to walk in a few seconds."""
    target = f"/fsck?path=/&ugi={health.superuser()}&user.name={health.superuser()}"
    with contextlib.suppress(http.DaemonError):
        for chunk in http.request(address, "GET", target, timeout=_FSCK_SECONDS).chunks():
            return chunk.decode(errors="replace")
    return ""
