"""Data folders: what they hold, and whose they are."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from howdah.onhost.admin import files, layout
from howdah.onhost.admin.records import Storage

MARK = ".howdah"
JOURNAL = "hdfs/journal/howdah/current"
SUBFOLDERS = ("hdfs", "yarn", "zookeeper")


def _cluster_id(storage: Path) -> str:
    # During an upgrade, `current` is for a moment called `previous.tmp`.
    for folder in ("current", "previous.tmp", "previous", "lastcheckpoint.tmp"):
        found = re.search("^clusterID=(.*)", files.read(storage / folder / "VERSION") or "", re.M)
        if found:
            return found[1]
    return ""


def _unmounted(folder: Path) -> str:
    def points(table: str) -> set[str]:
        rows = [line.split() for line in (files.read(table) or "").splitlines()]
        return {row[1].rstrip("/") for row in rows if len(row) > 2 and not row[0].startswith("#")}

    missing = points("/etc/fstab") - points("/proc/self/mounts")
    return next((str(above) for above in (folder, *folder.parents) if str(above) in missing), "")


def space_mb(folder: Path) -> tuple[int, int]:
    """Free and total, on the disk where the folder is or would be."""
    usage = shutil.disk_usage(next(filter(Path.exists, (folder, *folder.parents))))
    return usage.free >> 20, usage.total >> 20


def inspect(data_dir: str) -> Storage:
    folder = Path(data_dir)
    mark = (files.read(folder / MARK) or "").strip()
    name, data = folder / "hdfs/name", folder / "hdfs/data"
    free_mb, total_mb = space_mb(folder)
    return Storage(
        mark=mark,
        foreign=not mark and any(any((folder / sub).glob("*")) for sub in SUBFOLDERS),
        unmounted="" if layout.here().is_local else _unmounted(folder),
        namenode_id=_cluster_id(name),
        has_image=any(name.glob("*/fsimage_*")),
        has_previous=(name / "previous").is_dir(),
        journal=files.read(folder / JOURNAL / "VERSION") or "",
        datanode_id=_cluster_id(data),
        has_blocks=any(data.glob("current/BP-*/*/*/**/blk_*")),
        free_mb=free_mb,
        total_mb=total_mb,
    )


def claim(data_dir: str, cluster_id: str) -> None:
    if files.read(Path(data_dir, MARK)) is None:
        files.write(Path(data_dir, MARK), cluster_id + "\n")


def erase(data_dir: str, cluster_id: str) -> None:
    """Only what this cluster put there."""
    mark = Path(data_dir, MARK)
    if (files.read(mark) or "").strip() == cluster_id:
        for subfolder in SUBFOLDERS:
            files.delete(Path(data_dir, subfolder))
        mark.unlink()
