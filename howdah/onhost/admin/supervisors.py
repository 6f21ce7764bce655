"""Starts and stops daemons: systemd on a host, plain processes in the local cluster."""

from __future__ import annotations

import contextlib
import fcntl
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Sequence

from howdah.onhost.admin import files, layout, programs
from howdah.onhost.admin.records import Daemon, DaemonState, Resource

OWNER_VARIABLE = "HOWDAH_OWNER"  # marks every process that the local cluster starts
STOP_SECONDS = 30


def unit_of(name: str) -> str:
    return f"howdah-{name}.service"


def running_stamp(daemon: Daemon) -> Path:
    """The stamps that it started with, copied from `etc/stamps` at every start."""
    return Path(layout.here().run, f"{daemon.name}.stamp")


def _state(daemon: Daemon, pid: int, crashes: int = 0, *, looping: bool = False) -> DaemonState:
    stamp, _, reload_stamp = (files.read(running_stamp(daemon)) or "").strip().partition(" ")
    return DaemonState(pid > 0, pid, crashes, stamp, reload_stamp, looping)


class Systemd:
    def states(self, daemons: Sequence[Daemon]) -> dict[str, DaemonState]:
        if not daemons:
            return {}
        units = [unit_of(daemon.name) for daemon in daemons]
        shown = programs.run(["systemctl", "show", "--property=MainPID,NRestarts,SubState", *units])
        states = {}
        for daemon, paragraph in zip(daemons, shown.strip().split("\n\n")):
            unit = dict(line.split("=", 1) for line in paragraph.splitlines())
            pid, crashes = int(unit["MainPID"]), int(unit["NRestarts"])
            states[daemon.name] = _state(
                daemon, pid, crashes, looping="auto-rest" in unit["SubState"]
            )
        return states

    def start(self, daemons: Sequence[Daemon]) -> None:
        units = [unit_of(daemon.name) for daemon in daemons]
        programs.attempt(["systemctl", "reset-failed", *units])  # which counts crashes afresh
        programs.attempt(["systemctl", "restart", *units])  # waiting for them finds any failure

    def stop(self, daemons: Sequence[Daemon], *, briefly: bool = False) -> None:
        for daemon in daemons:
            if briefly and daemon.keeps_children:
                self._kill(daemon, "main")
        programs.attempt(["systemctl", "stop", *(unit_of(daemon.name) for daemon in daemons)])
        for daemon in daemons:
            if daemon.keeps_children and not briefly:
                self._kill(daemon, "all")

    def _kill(self, daemon: Daemon, whom: str) -> None:
        unit = unit_of(daemon.name)
        programs.attempt(["systemctl", "kill", "--signal=KILL", f"--kill-who={whom}", unit])

    def output(self, daemon: Daemon) -> str:
        argv = [
            "journalctl",
            "--quiet",
            "--lines=40",
            "--output=cat",
            "--unit",
            unit_of(daemon.name),
        ]
        return programs.attempt(argv).stdout


class Processes:
    """A process holds a lock on the file with its pid, so a stale pid is never believed."""

    def _pid_file(self, daemon: Daemon) -> Path:
        return Path(layout.here().run, f"{daemon.name}.pid")

    def _output_file(self, daemon: Daemon) -> Path:
        return Path(daemon.log).with_suffix(".out")

    def states(self, daemons: Sequence[Daemon]) -> dict[str, DaemonState]:
        return {
            daemon.name: _state(daemon, holder_of(self._pid_file(daemon))) for daemon in daemons
        }

    def start(self, daemons: Sequence[Daemon]) -> None:
        place = layout.here()
        kept = {name: os.environ[name] for name in ("HOME", "USER", "TZ") if name in os.environ}
        for daemon in daemons:
            running_stamp(daemon).write_bytes(Path(place.etc, "stamps", daemon.name).read_bytes())
            files.delete(daemon.temporary)
            Path(daemon.temporary).mkdir(0o700)
            environment = {**kept, **daemon.environment, OWNER_VARIABLE: place.etc}
            spawn(daemon.argv, environment, self._pid_file(daemon), self._output_file(daemon))

    def stop(self, daemons: Sequence[Daemon], *, briefly: bool = False) -> None:
        for how in (signal.SIGTERM, signal.SIGKILL):
            deadline = time.monotonic() + STOP_SECONDS
            for state in self.states(daemons).values():
                if state.running:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(state.pid, how)
            while time.monotonic() < deadline:
                if not any(state.running for state in self.states(daemons).values()):
                    return
                time.sleep(0.03)

    def output(self, daemon: Daemon) -> str:
        return files.read(self._output_file(daemon)) or ""


def holder_of(pid_file: Path) -> int:
    """The pid of the process that `spawn` started with this file, or 0 once it has ended."""
    with contextlib.suppress(FileNotFoundError), pid_file.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(file.read() or 0)
    return 0


def spawn(argv: Sequence[str], environment: dict[str, str], pid_file: Path, output: Path) -> None:
    with pid_file.open("ab") as lock:
        for _ in range(20):  # someone who only asks holds it for an instant
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.01)
        else:
            return
        lock.truncate(0)
        with output.open("wb") as log:
            # The process writes its own pid, which `exec` keeps, so no interruption can lose it.
            script = 'printf %s "$$" >>"$0" && exec "$@"'
            process = subprocess.Popen(
                ["/bin/sh", "-c", script, str(pid_file), *argv],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                cwd=pid_file.parent,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
    while not pid_file.stat().st_size and process.poll() is None:
        time.sleep(0.001)


def supervisor() -> Systemd | Processes:
    return Processes() if layout.here().is_local else Systemd()


class Unit(files.File):
    """A unit file, enabled."""

    def _link(self, resource: Resource) -> Resource:
        unit = Path(resource.name)
        return Resource("link", f"{unit.parent}/multi-user.target.wants/{unit.name}", resource.name)

    def holds(self, summary: Resource) -> bool:
        return super().holds(summary) and files.Link().holds(self._link(summary))

    def apply(self, resource: Resource) -> None:
        super().apply(resource)
        files.Link().apply(self._link(resource))

    def remove(self, summary: Resource) -> None:
        programs.attempt(["systemctl", "stop", Path(summary.name).name])
        programs.attempt(["systemctl", "reset-failed", Path(summary.name).name])
        files.Link().remove(self._link(summary))
        super().remove(summary)
