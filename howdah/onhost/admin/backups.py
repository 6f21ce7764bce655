"""Packs a NameNode's metadata without pausing it, and puts such a pack back."""

from __future__ import annotations

import io
import re
import tarfile
import tempfile
import time
from pathlib import Path
from typing import Iterator

from howdah.errors import HowdahError
from howdah.onhost.admin import files, layout, manifests, name_folder, storage
from howdah.onhost.agent import note
from howdah.onhost.clients import namenode

ABOUT = "backup.json"
PART = re.compile(r"VERSION|seen_txid|fsimage_\d+(\.md5)?|edits_\d+-\d+")
_CHUNK = 1 << 20


def _parts() -> tuple[list[Path], int]:
    """The newest image and every edit since, and the number of the last."""
    current = name_folder.here() / "current"
    image = max(current.glob("fsimage_*.md5")).with_suffix("")
    reached = int(image.name.partition("_")[2])
    # A NameNode writes edits only while it is active. Its host's JournalNode has the others.
    folders = (current, Path(manifests.installed().data_dirs[0], storage.JOURNAL))
    segments = {path.name: path for folder in folders for path in folder.glob("edits_*-*")}
    parts = [current / "VERSION", image, image.with_suffix(".md5")]
    for name in sorted(filter(PART.fullmatch, segments)):
        first, last = map(int, re.findall(r"\d+", name))
        if first > reached + 1:
            raise HowdahError(
                f"Edits {reached + 1} to {first - 1} have not reached this host yet.",
                "Try again in two minutes.",
            )
        if last > reached:
            parts.append(segments[name])
            reached = last
    return parts, reached


def pack(about: bytes) -> Iterator[bytes]:
    """A gzipped tar. Call this on the active NameNode's host."""
    note("closing the current edit log")
    name_folder.roll_edits()
    parts, reached = _parts()
    with tempfile.TemporaryFile(dir=layout.here().data) as packed:
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
            for name, data in ((ABOUT, about), ("seen_txid", b"%d\n" % reached)):
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
            for path in parts:
                tar.add(path, path.name)
        packed.seek(0)
        yield from iter(lambda: packed.read(_CHUNK), b"")


def unpack(chunks: Iterator[bytes]) -> None:
    note("putting the NameNode's metadata back")
    manifests.mark_done("restoring", "yes")
    with name_folder.drafting() as draft, tempfile.TemporaryFile(dir=layout.here().data) as packed:
        packed.writelines(chunks)
        packed.seek(0)
        (draft / "current").mkdir(parents=True)
        with tarfile.open(fileobj=packed) as tar:
            for entry in tar:
                if entry.isfile() and PART.fullmatch(entry.name):
                    tar.makefile(entry, str(draft / "current" / entry.name))
        if not layout.here().is_local:
            files.hand_over(str(draft), "hdfs")


def leave_safe_mode() -> int:
    """Once every DataNode has reported. Returns the bytes in blocks newer than the backup.

    The NameNode would wait for ever for blocks that were deleted after the backup.
    """
    note("waiting for the block reports")
    last, address = None, namenode.active().address
    while last != (now := namenode.report(address).safe_mode.partition("Safe mode will")[0]):
        last = now
        time.sleep(4)  # a DataNode reports within a heartbeat of registering
    newer = int(namenode.bean(address, "NameNodeStatus")["BytesWithFutureGenerationStamps"])
    name_folder.hdfs("dfsadmin", "-fs", _own_namenode(address), "-safemode", "forceExit")
    return newer


def _own_namenode(web_address: str) -> str:
    roster = manifests.roster()
    assert roster
    return f"hdfs://{web_address.rpartition(':')[0]}:{roster.ports['namenode']}"


def damaged_files() -> list[str]:
    """Those with a block that no DataNode has."""
    note("checking every file")
    report = name_folder.hdfs("fsck", "/", also_fine=1, timeout=3600)
    return sorted(set(re.findall(r"^\.*(/.*): MISSING \d+ blocks", report, re.MULTILINE)))
