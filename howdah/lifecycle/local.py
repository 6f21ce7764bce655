"""Starts and stops the embedded cluster. Many commands may want it at once."""

import contextlib
import json
import socket
from collections.abc import Iterator
from pathlib import Path

from howdah import places
from howdah.cluster.model import LOCAL
from howdah.errors import HowdahError
from howdah.hosts import local_place
from howdah.onhost.admin.records import digest
from howdah.onhost.admin.supervisors import holder_of
from howdah.progress import Progress

_PATIENCE_MINUTES = 30  # it may be downloading Spark


def _marker() -> Path:
    return local_place.folder() / "ready.json"


def _version() -> str:
    """Changes with anything that could change the cluster's files, and is quick to work out."""
    folders = [places.bundled("templates")]
    folders += [
        places.PACKAGE / name for name in ("cluster", "services", "dist/locks", "onhost/admin")
    ]
    paths = sorted(
        path for folder in folders for path in folder.rglob("*") if path.suffix != ".pyc"
    )
    sizes = [(str(path), path.stat().st_mtime_ns) for path in paths if path.is_file()]
    return digest(repr([sizes, socket.gethostname(), local_place.PYTHON]))


def is_ready(*, spark: bool = False) -> bool:
    try:
        marker = json.loads(_marker().read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    run = local_place.folder() / "run"
    return (
        marker["version"] == _version()
        and local_place.is_open()
        and (marker["spark"] or not spark)
        and all(holder_of(run / f"{daemon}.pid") for daemon in marker["daemons"])
    )


@contextlib.contextmanager
def changing(progress: Progress) -> Iterator[None]:
    """One command at a time."""
    from filelock import FileLock, Timeout

    local_place.folder().mkdir(0o700, parents=True, exist_ok=True)
    lock = FileLock(places.home() / "local.lock")
    with contextlib.suppress(Timeout):
        lock.acquire(blocking=False)
    if not lock.is_locked:
        progress.update("localhost", "waiting for another command to finish with the local cluster")
        try:
            lock.acquire(timeout=_PATIENCE_MINUTES * 60)
        except Timeout:
            raise HowdahError(
                f"Another command has been changing the local cluster for {_PATIENCE_MINUTES} minutes.",
                "If it is suspended or stuck, end it, and run this again.",
            ) from None
        progress.finish("localhost")
    try:
        yield
    finally:
        lock.release()


def start(progress: Progress, *, spark: bool = False, prove: bool = False) -> None:
    if not prove and is_ready(spark=spark):
        return
    from howdah.lifecycle.provision import Wishes, provision

    with changing(progress):
        if not prove and is_ready(spark=spark):
            return
        _marker().unlink(missing_ok=True)
        local_place.open_network()
        roster = provision(LOCAL, progress, Wishes(spark=spark, prove=prove)).roster
        marker = {"version": _version(), "spark": roster.has_spark}
        _marker().write_text(json.dumps({**marker, "daemons": roster.members[0].roles}))
