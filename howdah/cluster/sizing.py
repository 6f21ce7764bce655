"""How much memory daemons, containers and executors get. All figures are megabytes."""

from collections.abc import Sequence
from dataclasses import dataclass

STEP = 128
SMALLEST_CONTAINER = 384
SMALLEST_EXECUTOR = 768
"""Spark refuses a heap under 450, and Python's workers live in the rest."""
_HOLD_THE_NAMESPACE = ("namenode", "secondarynamenode")


@dataclass(frozen=True)
class Capacity:
    """What one worker offers to YARN."""

    memory_mb: int
    cores: int


@dataclass(frozen=True)
class JobSizes:
    container_mb: int
    executor_mb: int
    """Heap and overhead together."""
    executor_cores: int
    one_at_a_time: bool
    """An executor would not fit beside the application masters, so each could wait for the other."""

    @property
    def heap_mb(self) -> int:
        """The rest of a container is for the JVM itself and a streaming job's script."""
        return self.container_mb * 7 // 10

    @property
    def executor_overhead_mb(self) -> int:
        return max(256, self.executor_mb * 3 // 8 - 32)


def _nominal(memory_mb: int) -> int:
    """What the machine was sold with. The kernel has taken its part already."""
    return -(-memory_mb // 256) * 256


def _share(daemon: str, memory_mb: int) -> int:
    if daemon in _HOLD_THE_NAMESPACE:
        return min(_nominal(memory_mb) // 16, 30 * 1024)  # object pointers double past 32 GB
    return min(_nominal(memory_mb) // 32, 1024 if daemon in ("zkfc", "journalnode") else 4096)


def heap_mb(daemon: str, memory_mb: int) -> int:
    """A ceiling. On a small host the daemons stay well under it."""
    return max(256, _share(daemon, memory_mb))


def budget_mb(daemon: str, memory_mb: int) -> int:
    return max(128, _share(daemon, memory_mb) + 64)


def left_for_yarn(daemons: Sequence[str], memory_mb: int) -> int:
    system = max(256, min(_nominal(memory_mb) // 8, 16 * 1024))
    # The local cluster gains Spark's history server later, and its NodeManager must not notice.
    counted = {*daemons, "sparkhistory"} if "historyserver" in daemons else daemons
    left = _nominal(memory_mb) - system - sum(budget_mb(each, memory_mb) for each in counted)
    return left // STEP * STEP


def fits(daemons: Sequence[str], memory_mb: int) -> bool:
    """A worker must have room for a Spark executor, or a MapReduce master and one task."""
    return left_for_yarn(daemons, memory_mb) >= SMALLEST_EXECUTOR * ("nodemanager" in daemons)


def least_memory_mb(daemons: Sequence[str]) -> int:
    return next(size for size in range(2048, 1 << 20, 256) if fits(daemons, size))


def for_jobs(workers: Sequence[Capacity]) -> JobSizes:
    """Sizes that fit the smallest worker. A larger one runs more of them."""
    per_core = min(worker.memory_mb // (worker.cores + 1) for worker in workers)
    smallest = min(worker.memory_mb for worker in workers)
    half = sum(worker.memory_mb for worker in workers) // 2
    container = max(SMALLEST_CONTAINER, min(per_core // STEP * STEP, 1024))
    container *= 2 if per_core >= 4096 else 1
    cores = min(4, *(worker.cores for worker in workers))
    executor = max(SMALLEST_EXECUTOR, min(container * cores, smallest, half) // STEP * STEP)
    return JobSizes(
        container, executor, min(cores, executor // SMALLEST_CONTAINER), executor > half
    )
