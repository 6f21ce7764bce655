"""Files on the controlling machine, on their way to the cluster."""

import contextlib
import hashlib
import os
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar

from howdah.errors import HowdahError, RequestError
from howdah.progress import Progress

T = TypeVar("T")

CHUNK = 1 << 20
STDIN = "-"
_UNANNOUNCED_SECONDS = 0.3


@dataclass(frozen=True)
class LocalFile:
    path: Path
    name: str
    """Relative to what the user named, and empty for that itself."""
    is_dir: bool
    size: int | None
    """None for a folder, a pipe or standard input."""
    modified_ns: int

    @contextlib.contextmanager
    def open(self) -> Iterator[BinaryIO]:
        is_stdin = self.size is None and str(self.path) == STDIN
        with (
            readable(self.path),
            open(0 if is_stdin else self.path, "rb", closefd=not is_stdin) as f,
        ):
            yield f

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(lambda: stream.read(CHUNK), b"")
            now = os.fstat(stream.fileno())
        if self.size is not None and (now.st_size, now.st_mtime_ns) != (
            self.size,
            self.modified_ns,
        ):
            cure = "Run the same command again when nothing is writing to it."
            raise HowdahError(f"{self.path} changed while it was being sent.", cure)


@contextlib.contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise RequestError(f"{path} does not exist on this machine.", "Check the path.") from None
    except OSError as error:
        raise RequestError(f"Cannot read {path}: {error.strerror}.") from None


def walk(text: str, *, skip_hidden_folders: bool = False) -> list[LocalFile]:
    """What `text` names, then everything under it in order. Links are followed."""
    if text == STDIN:
        return [LocalFile(Path(STDIN), "", False, None, 0)]

    def visit(path: Path, name: str, above: tuple[tuple[int, int], ...]) -> Iterator[LocalFile]:
        with readable(path):
            info = path.stat()
            is_dir, is_file = stat.S_ISDIR(info.st_mode), stat.S_ISREG(info.st_mode)
            if name and is_dir and skip_hidden_folders and path.name.startswith("."):
                return
            children = sorted(os.listdir(path)) if is_dir else []
        if (info.st_dev, info.st_ino) in above:
            raise RequestError(f"{path} links to a folder that holds it.", "Remove the link.")
        if name and not (is_dir or is_file):
            raise RequestError(f"{path} is neither a file nor a folder.", "Move it elsewhere.")
        yield LocalFile(path, name, is_dir, info.st_size if is_file else None, info.st_mtime_ns)
        for child in children:
            inside = f"{name}/{child}" if name else child
            yield from visit(path / child, inside, (*above, (info.st_dev, info.st_ino)))

    return list(visit(Path(os.path.expanduser(text)), "", ()))


def digest(path: Path) -> str:
    total = hashlib.sha256()
    with readable(path), path.open("rb") as stream:
        for chunk in iter(lambda: stream.read(CHUNK), b""):
            total.update(chunk)
    return total.hexdigest()


def metered(items: Iterable[T], progress: Progress, text: str, total: int | None) -> Iterator[T]:
    """Pass items on, showing on a live line how many bytes have gone by, unless it is over at once."""
    done, shown = 0, time.monotonic() + _UNANNOUNCED_SECONDS
    try:
        for item in items:
            done += len(item) if isinstance(item, bytes) else 0
            if time.monotonic() - shown > 0.05:
                shown = time.monotonic()
                progress.update("transfer", text, done, total)
            yield item
    finally:
        progress.finish("transfer")
