"""Control groups: how a lab knows which processes are its own, even after a crash."""

import contextlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path

from dev.lab.machine import run, wait_until

_TOP = Path("/sys/fs/cgroup")

_JOIN_AND_DETACH = """
log=$1; shift
while [ "$1" != -- ]; do echo $$ > "$1/cgroup.procs"; shift; done; shift
exec setsid --fork "$@" < /dev/null >> "$log" 2>&1
"""


def _hierarchies() -> list[Path]:
    """Where systemd tracks processes: the one tree of cgroup v2, or up to two beside v1."""
    candidates = (_TOP, _TOP / "systemd", _TOP / "unified")
    return [path for path in candidates if (path / "cgroup.procs").exists()]


@dataclass(frozen=True)
class Cgroup:
    name: str

    @property
    def folders(self) -> list[Path]:
        return [hierarchy / "howdah-lab" / self.name for hierarchy in _hierarchies()]

    def start(self, *argv: object, log: Path) -> None:
        """Start a process in this group that outlives the caller."""
        for folder in self.folders:
            folder.mkdir(parents=True, exist_ok=True)
        run("sh", "-ec", _JOIN_AND_DETACH, "sh", log, *self.folders, "--", *argv)

    def pids(self) -> set[int]:
        found: set[int] = set()
        for group in self._groups():
            # A host's systemd removes groups while we read.
            with contextlib.suppress(OSError):
                found.update(map(int, (group / "cgroup.procs").read_text().split()))
        # Zero stands for a process that we cannot see, and kill() would take it to mean us.
        return found - {0}

    def remove(self) -> None:
        """Kill every process in the group and below it, and delete the groups."""
        wait_until(self._try_to_remove, f"the processes of {self.name} to end")

    def _try_to_remove(self) -> bool:
        for pid in self.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for group in self._groups():
            with contextlib.suppress(OSError):
                group.rmdir()
        return not self._groups()

    def _groups(self) -> list[Path]:
        # Docker joins the controllers' hierarchies too.
        folders = {*self.folders, *_TOP.glob(f"*/howdah-lab/{self.name}")}
        walks = (os.walk(folder, topdown=False) for folder in folders)
        return [Path(group) for walk in walks for group, _, _ in walk]
