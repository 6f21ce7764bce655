"""Files in the cache appear whole or not at all, and one process at a time makes each."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from howdah import places
from howdah.errors import HowdahError
from howdah.progress import Progress

CHUNK = 1 << 20


def folder(name: str) -> Path:
    return places.cache() / name


def digest(path: Path, algorithm: str) -> str:
    hasher = hashlib.new(algorithm)
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            hasher.update(chunk)
    return hasher.hexdigest()


@contextmanager
def turn(path: Path, progress: Progress) -> Iterator[None]:
    """Hold the right to make `path`. The kernel gives it back if the process dies."""
    import filelock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(path.with_name(f".{path.name}.lock"))
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            progress.update(path.name, "waiting for another Howdah, which is preparing it")
            lock.acquire()
            progress.finish(path.name)
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        raise HowdahError(
            f"Could not prepare {path}: {error}.",
            "Free some space there, or set HOWDAH_CACHE to a folder that you can write to.",
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` once it is complete and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def drop_drafts(path: Path) -> None:
    """Remove what killed processes left. Only for whoever holds the `turn` of `path`."""
    for draft in path.parent.glob(f".{path.name}.*.draft"):
        draft.unlink()
