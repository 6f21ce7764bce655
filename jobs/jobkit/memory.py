"""How much a mapper may hold before it hands its partial results to Hadoop."""

import os

USUAL_CONTAINER_MB = 640


def _budget() -> int:
    """A sixth of the container, most of which belongs to the JVM that runs the mapper."""
    container = os.environ.get("mapreduce_map_memory_mb", "")  # noqa: SIM112
    return min(int(container) if container.isdecimal() else USUAL_CONTAINER_MB, 2048) * 2**20 // 6


BUDGET = _budget()
