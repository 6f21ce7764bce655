"""Files, links and folders that are wholly ours."""

from __future__ import annotations

import contextlib
import os
import pwd
import shutil
import stat
from pathlib import Path

from howdah.onhost.admin import programs
from howdah.onhost.admin.records import Resource, digest


def read(path: str | Path) -> str | None:
    try:
        return Path(path).read_bytes().decode("utf-8", "surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None


def sync_folder(folder: str | Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write(path: str | Path, content: str | bytes, mode: int = 0o644) -> None:
    """All or nothing, even across a power cut."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    with draft.open("wb") as out:
        os.fchmod(out.fileno(), mode)
        out.write(
            content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content
        )
        out.flush()
        os.fsync(out.fileno())
    draft.replace(path)
    sync_folder(path.parent)


def delete(path: str | Path) -> None:
    path = Path(path)
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def hand_over(folder: str, account: str) -> None:
    """Give a folder's contents away and then the folder, so that an interruption shows."""
    programs.run(["chown", "-hR", f"{account}:", folder], timeout=3600)


def park(folder: str) -> None:
    """Keep a folder from whichever account gets its owner's number next."""
    if os.geteuid() == 0 and Path(folder).is_dir():
        os.chown(folder, 0, 0)
        Path(folder).chmod(0o700)


class Kind:
    """How to check, make and take away one kind of resource."""

    def holds(self, summary: Resource) -> bool:
        raise NotImplementedError

    def apply(self, resource: Resource) -> None:
        raise NotImplementedError

    def remove(self, summary: Resource) -> None:
        delete(summary.name)

    def current(self, summary: Resource) -> str | None:
        """Its content now, for a diff or a way back. None where there is nothing to keep."""
        return None


class File(Kind):
    def current(self, summary: Resource) -> str | None:
        return read(summary.name)

    def holds(self, summary: Resource) -> bool:
        text = self.current(summary)
        return (
            text is not None
            and digest(text) == summary.content
            and stat.S_IMODE(Path(summary.name).stat().st_mode) == summary.mode
        )

    def apply(self, resource: Resource) -> None:
        write(resource.name, resource.content, resource.mode)


class Link(Kind):
    def current(self, summary: Resource) -> str | None:
        return os.readlink(summary.name) if Path(summary.name).is_symlink() else None

    def holds(self, summary: Resource) -> bool:
        return self.current(summary) == summary.content

    def apply(self, resource: Resource) -> None:
        draft = Path(resource.name + ".new")
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        draft.symlink_to(resource.content)
        draft.replace(resource.name)

    def remove(self, summary: Resource) -> None:
        if Path(summary.name).is_symlink():
            Path(summary.name).unlink()


class Folder(Kind):
    def _is_owned(self, resource: Resource) -> bool:
        with contextlib.suppress(KeyError):
            owner = pwd.getpwnam(resource.owner).pw_uid if resource.owner else os.geteuid()
            return Path(resource.name).stat().st_uid == owner
        return False

    def holds(self, summary: Resource) -> bool:
        path = Path(summary.name)
        return (
            path.is_dir()
            and stat.S_IMODE(path.stat().st_mode) == summary.mode
            and self._is_owned(summary)
        )

    def apply(self, resource: Resource) -> None:
        path = Path(resource.name)
        path.mkdir(resource.mode, parents=True, exist_ok=True)
        if not self._is_owned(resource):
            hand_over(resource.name, resource.owner or pwd.getpwuid(os.geteuid()).pw_name)
        path.chmod(resource.mode)


class Data(Folder):
    """A folder that only `destroy --data` deletes."""

    def remove(self, summary: Resource) -> None:
        park(summary.name)
