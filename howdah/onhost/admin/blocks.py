"""Our marked blocks in files that others write too."""

from __future__ import annotations

import contextlib
import os
import pwd
import re
from pathlib import Path
from typing import Iterator

from howdah.onhost.admin import files
from howdah.onhost.admin.records import Resource, digest

BEGIN = "# BEGIN howdah: `provision` rewrites this block\n"
END = "# END howdah\n"
_BLOCK = re.compile(f"^{re.escape(BEGIN)}(.*?)^{re.escape(END)}", re.DOTALL | re.MULTILINE)


def inside(text: str) -> str | None:
    found = _BLOCK.search(text)
    return found[1] if found else None


def without(text: str) -> str:
    return _BLOCK.sub("", text)


def appended(text: str, block: str) -> str:
    rest = without(text)
    return rest + ("\n" if rest and not rest.endswith("\n") else "") + BEGIN + block + END


def rewrite(path: Path, text: str, mode: int = 0o644) -> None:
    """In place, since the file may be a bind mount or a link, and its owner and mode are not ours."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NONBLOCK, mode), "wb") as out:
        out.write(text.encode("utf-8", "surrogateescape"))
        out.truncate()
        os.fsync(out.fileno())


@contextlib.contextmanager
def _as_owner(resource: Resource) -> Iterator[Path]:
    """A user's file is touched with that user's rights, wherever its links may lead."""
    if not resource.owner:
        yield Path(resource.name)
        return
    account = pwd.getpwnam(resource.owner)
    os.setegid(account.pw_gid)
    os.seteuid(account.pw_uid)
    try:
        yield Path(resource.name).expanduser()
    finally:
        os.seteuid(0)
        os.setegid(0)


class Block(files.Kind):
    def current(self, summary: Resource) -> str | None:
        with contextlib.suppress(KeyError, PermissionError), _as_owner(summary) as path:
            return inside(files.read(path) or "") if path.is_file() else None
        return None

    def holds(self, summary: Resource) -> bool:
        text = self.current(summary)
        return text is not None and digest(text) == summary.content

    def apply(self, resource: Resource) -> None:
        with _as_owner(resource) as path:
            path.parent.mkdir(0o700, exist_ok=True)
            text = files.read(path) if path.is_file() else None
            rewrite(path, appended(text or "", resource.content), resource.mode)

    def remove(self, summary: Resource) -> None:
        if self.current(summary) is not None:
            with _as_owner(summary) as path:
                rewrite(path, without(files.read(path) or ""))
