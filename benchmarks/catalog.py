"""The rows by name, and a run of those that were chosen."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import psutil

from benchmarks.bench import Bench, Options
from benchmarks.figures import Figure
from benchmarks.rows import (
    commands,
    copies,
    daemons,
    large_jobs,
    provisioning,
    shapes,
    small_jobs,
    uplink,
)
from benchmarks.stage import Stage
from dev import environment
from dev.lab import machine
from howdah.errors import HowdahError, RequestError
from howdah.progress import Progress
from howdah.spelling import suggest

# Rows that share a lab stand together.
ROWS: Mapping[str, Callable[[Bench], None]] = {
    "help": commands.usage,
    "render": commands.render,
    "provision": provisioning.bare,
    "no-op-3": provisioning.no_op_3,
    "status": commands.status,
    "uplink": uplink.uplink,
    "no-op-20": provisioning.no_op_20,
    "shapes": shapes.shapes,
    "growth": shapes.growth,
    "programs": commands.programs,
    "small-streaming": small_jobs.streaming,
    "small-java": small_jobs.java,
    "small-spark": small_jobs.spark,
    "ten-in-turn": small_jobs.ten_in_turn,
    "ten-at-once": small_jobs.ten_at_once,
    "idle": daemons.idle,
    "copy-large": copies.large,
    "wordcount": large_jobs.wordcount,
    **large_jobs.BUNDLED,
    "scripts": large_jobs.own_scripts,
    "terasort": large_jobs.terasort,
    "copy-many": copies.many,
    "local-start": daemons.local_start,
}


def select(only: Sequence[str]) -> dict[str, list[str]]:
    """The chosen rows in the order in which they run, each with its chosen peers, if any."""
    peers: dict[str, list[str]] = {}
    for word in ",".join(only or ROWS).split(","):
        row, _, peer = word.strip().partition(":")
        if row not in ROWS:
            raise RequestError(
                f"There is no row named {row!r}.{suggest(row, ROWS)}",
                f"The rows are {', '.join(ROWS)}.",
            )
        peers.setdefault(row, []).extend(filter(None, [peer]))
    return {row: peers[row] for row in ROWS if row in peers}


def run(
    chosen: Mapping[str, Sequence[str]],
    options: Options,
    progress: Progress,
    *,
    save: str,
    keep: bool,
) -> tuple[list[Figure], list[str]]:
    """The figures, and the rows that failed. One failure does not waste the others' hours."""
    figures: list[Figure] = []
    failed = []
    hardware = {"cores": os.cpu_count(), "memory_mb": psutil.virtual_memory().total >> 20}

    def write() -> None:
        if save:
            document = {**hardware, **asdict(options), "figures": [*map(asdict, figures)]}
            Path(save).write_text(json.dumps(document, indent=1) + "\n")

    def record(figure: Figure) -> None:
        figures.append(figure)
        write()

    write()
    environment.prepare("bench", environment.PEERS)
    machine.install({"time": "time"})
    stage = Stage(progress, keep=keep)
    try:
        for row, peers in chosen.items():
            try:
                ROWS[row](Bench(row, options, stage, progress, record, peers))
            except HowdahError as error:
                progress.note(f"The row {row} failed. {error.message}")
                failed.append(row)
    finally:
        stage.clear()
    return figures, failed
