"""A run's folder on the driver's host, through which a watcher on that host follows it."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import signal
import zipfile
from pathlib import Path
from typing import IO

from howdah.onhost.runs import record
from howdah.onhost.runs.record import Record


class Workspace:
    def __init__(self, run: str) -> None:
        self.folder = record.scratch() / run
        self.stdout = self.folder / "stdout"
        self.messages = self.folder / "messages"
        self.kill = self.folder / "kill"
        self.job = self.folder / "job"
        """Goes when the run ends, with all that follows."""
        self.archive = self.job / "job.zip"
        self.files = self.job / "files"
        self.conf = self.job / "conf"
        self.stderr = self.job / "stderr"
        self.client_log = self.job / "client.log"

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.files.mkdir(parents=True, exist_ok=True)

    def publish(self, latest: Record) -> None:
        draft = self.folder / "record.new"
        draft.write_bytes(latest.to_json())
        draft.replace(self.folder / "record")

    def read(self) -> Record | None:
        try:
            return Record.from_json((self.folder / "record").read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut can leave it empty
            return None

    def hold(self, role: str) -> IO[bytes]:
        """A lock that lasts as long as any process has the returned file open."""
        file = (self.folder / f"{role}.lock").open("ab", buffering=0)
        fcntl.flock(file, fcntl.LOCK_EX)
        file.truncate(0)
        return file

    def is_held(self, role: str) -> bool:
        try:
            with (self.folder / f"{role}.lock").open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False

    def end_client(self) -> None:
        """End a client that outlived its driver. Its lock proves that the id is still its own."""
        if self.is_held("client"):
            with contextlib.suppress(ProcessLookupError, ValueError):
                os.killpg(int((self.folder / "client.lock").read_bytes()), signal.SIGKILL)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def driven_here() -> int:
    """How many of the user's runs have their driver on this host."""
    return sum(Workspace(name).is_held("driver") for name in os.listdir(record.scratch()))


def unpack(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as members:
        for member in members.infolist():
            path = members.extract(member, folder)
            if member.external_attr >> 16 & 0o100:
                os.chmod(path, 0o755)


class Tail:
    """What has been added to a file since the last look."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.position = 0

    def read(self, *, whole_lines: bool = False) -> bytes:
        try:
            with self._path.open("rb") as file:
                file.seek(self.position)
                data = file.read(1 << 20)
        except FileNotFoundError:
            return b""
        if whole_lines and len(data) < 1 << 20:
            data = data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]
        self.position += len(data)
        return data
