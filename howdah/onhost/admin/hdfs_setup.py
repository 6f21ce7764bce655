"""The folders, quotas and replication that Howdah keeps in HDFS."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Iterator, Mapping, Sequence

from howdah.onhost.admin.health import superuser
from howdah.onhost.agent import note
from howdah.onhost.clients.hdfs import Entry, Hdfs
from howdah.onhost.clients.hdfs_errors import MissingError


@dataclass(frozen=True)
class Folder:
    path: str
    owner: str
    group: str
    permission: int
    is_home: bool = False
    """Its owner may change its permission."""


def make_folders(folders: Sequence[Folder]) -> None:
    hdfs = Hdfs(superuser())
    for folder in folders:
        found = hdfs.status(folder.path)
        if not found:
            hdfs.mkdirs(folder.path)
        is_owned = found and found.owner == folder.owner
        if not (found and is_owned and (folder.is_home or found.permission == folder.permission)):
            hdfs.set_permission(folder.path, folder.permission)
            hdfs.set_owner(folder.path, folder.owner, folder.group)


def set_quotas(space: Mapping[str, int | None]) -> None:
    hdfs = Hdfs(superuser())
    for path, size in space.items():
        hdfs.set_quota(path, size)


def _files(hdfs: Hdfs, path: str = "/") -> Iterator[Entry]:
    with contextlib.suppress(MissingError):  # jobs go on deleting meanwhile
        for entry in hdfs.list(path):
            yield from _files(hdfs, entry.path) if entry.is_dir else [entry]


def change_replication(old: int, new: int) -> None:
    """Files on the old default follow the new one."""
    hdfs = Hdfs(superuser())
    note(f"changing the files that have {old} of each block to {new}")
    for entry in _files(hdfs):
        if entry.replication == old:
            with contextlib.suppress(MissingError):
                hdfs.set_replication(entry.path, new)


def needing_more_than(copies: int, default: int) -> list[str]:
    """Some files whose owners have asked for more copies than that."""
    found = []
    for entry in _files(Hdfs(superuser())):
        if copies < entry.replication != default:
            found.append(f"{entry.path} ({entry.replication} copies)")
            if len(found) == 5:
                break
    return found
