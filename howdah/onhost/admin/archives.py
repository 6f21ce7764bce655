"""Takes in Hadoop's and Spark's archives, and passes each on to other hosts while it arrives."""

from __future__ import annotations

import contextlib
import hashlib
import hmac
import os
import socket
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from howdah.errors import HowdahError
from howdah.onhost.admin import files, programs
from howdah.onhost.admin.records import Resource
from howdah.onhost.agent import note

CHUNK = 1 << 20
STALL_SECONDS = 60


@dataclass(frozen=True)
class Parcel:
    folder: str
    sha256: str
    size: int


@dataclass(frozen=True)
class Source:
    address: str
    port: int
    token: str


class _Relay:
    """An archive on its way in. Its file has no name, so an interruption leaves nothing behind."""

    def __init__(self, parcel: Parcel, address: str) -> None:
        self.parcel = parcel
        Path(parcel.folder).parent.mkdir(parents=True, exist_ok=True)
        self.file = tempfile.TemporaryFile(dir=Path(parcel.folder).parent)  # noqa: SIM115
        self.arrived = 0
        self.broken = False
        self.news = threading.Condition()
        self.server = socket.create_server((address, 0))
        self.source = Source(address, self.server.getsockname()[1], os.urandom(16).hex())
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(
                    target=self._serve, args=self.server.accept()[:1], daemon=True
                ).start()

    def _serve(self, peer: socket.socket) -> None:
        token, sent = self.source.token.encode(), 0
        with peer, contextlib.suppress(OSError, ValueError):
            peer.settimeout(STALL_SECONDS)
            if not hmac.compare_digest(peer.recv(len(token)), token):
                return
            while sent < self.parcel.size and not self.broken:
                with self.news:
                    if sent >= self.arrived and not self.news.wait(STALL_SECONDS):
                        return
                data = os.pread(self.file.fileno(), max(0, min(CHUNK, self.arrived - sent)), sent)
                peer.sendall(data)
                sent += len(data)

    def fill(self, chunks: Iterator[bytes]) -> None:
        checksum, whole = hashlib.sha256(), False
        self.arrived = self.file.seek(0)
        self.file.truncate()
        try:
            for chunk in chunks:
                self.file.write(chunk)
                self.file.flush()
                checksum.update(chunk)
                with self.news:
                    self.arrived += len(chunk)
                    self.news.notify_all()
                if self.arrived > self.parcel.size:
                    break
            whole = checksum.hexdigest() == self.parcel.sha256
        finally:
            with self.news:
                self.broken = self.broken or not whole
                self.news.notify_all()
        if not whole:
            name = Path(self.parcel.folder).name
            raise HowdahError(
                f"{name} arrived with the wrong SHA-256.", "Run the same command again."
            )


_relays: dict[str, _Relay] = {}


def expect(parcel: Parcel, address: str) -> Source:
    """Get ready for an archive, and say where other hosts can fetch it."""
    _relays[parcel.folder] = _Relay(parcel, address)
    return _relays[parcel.folder].source


def receive(parcel: Parcel, chunks: Iterator[bytes]) -> None:
    _relays[parcel.folder].fill(chunks)


def fetch(parcel: Parcel, source: Source) -> bool:
    """Whether the archive came whole from another host."""
    try:
        with socket.create_connection((source.address, source.port), timeout=3) as peer:
            peer.settimeout(STALL_SECONDS)
            peer.sendall(source.token.encode())
            receive(parcel, iter(lambda: peer.recv(CHUNK), b""))
    except (OSError, HowdahError):
        return False
    return True


def unpack(parcel: Parcel) -> None:
    folder, draft = Path(parcel.folder), Path(parcel.folder + ".new")
    note(f"unpacking {folder.name}")
    files.delete(draft)
    draft.mkdir()
    archive = _relays[parcel.folder].file
    archive.seek(0)
    programs.run(["tar", "--no-same-owner", "-xf", "-", "-C", str(draft)], stdin=archive)
    draft.chmod(0o755)
    # The folder's name says that it is whole, so its content must reach the disk first.
    programs.run(["sync", "-f", str(draft)] if sys.platform == "linux" else ["sync"])
    draft.replace(folder)


def close_relays() -> None:
    while _relays:
        relay = _relays.popitem()[1]
        with contextlib.suppress(OSError):
            relay.server.shutdown(socket.SHUT_RDWR)
        relay.server.close()
        relay.file.close()


class Archive(files.Kind):
    """Named by its folder, whose name says what is in it."""

    def holds(self, summary: Resource) -> bool:
        return Path(summary.name).is_dir()

    def apply(self, resource: Resource) -> None:
        if not self.holds(resource):
            raise HowdahError(
                f"{resource.name} was never delivered.", "Run the same command again."
            )

    def remove(self, summary: Resource) -> None:
        doomed = Path(summary.name + ".new")
        files.delete(doomed)
        if self.holds(summary):
            Path(summary.name).replace(doomed)
            files.delete(doomed)
