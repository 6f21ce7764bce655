"""The calls with which the controlling machine starts a run."""

from __future__ import annotations

import contextlib
import posixpath
import time
from dataclasses import dataclass, replace
from typing import Iterator

from howdah.errors import HowdahError
from howdah.onhost import site
from howdah.onhost.clients.hdfs import Hdfs
from howdah.onhost.clients.hdfs_errors import DeniedError, ExistsError, MissingError
from howdah.onhost.runs import inputs, launching, paths, record, results, transfer
from howdah.onhost.runs.record import Places, Record
from howdah.onhost.runs.workspace import Workspace


@dataclass(frozen=True)
class Survey:
    user: str
    found: list[inputs.Found]
    output: str
    libraries: list[str]
    """The archives of pip requirements that are in HDFS already."""


def survey(hdfs_inputs: list[str], output: str, overwrite: bool, libraries: bool) -> Survey:
    """Find the inputs and refuse a wrong output, before anything is sent."""
    hdfs = Hdfs()
    found = [item for text in hdfs_inputs for item in inputs.find(hdfs, text)]
    if output:
        output = paths.absolute(hdfs, output)
        results.check_target(hdfs, output, overwrite, [item.top.path for item in found])
        results.check_writable(hdfs, output)
    present = []
    with contextlib.suppress(MissingError):
        if libraries:
            present = [entry.name for entry in hdfs.list(Places(hdfs.user, "").libraries)]
    return Survey(hdfs.user, found, output, present)


def store_libraries(name: str, run: str, chunks: Iterator[bytes]) -> None:
    hdfs = Hdfs()
    folder = Places(hdfs.user, run).libraries
    _make_private(hdfs, folder)
    draft = f"{folder}/{run}.draft"
    try:
        hdfs.write(draft, chunks)
        with contextlib.suppress(ExistsError):  # replacing it would fail the jobs that use it
            hdfs.rename(draft, f"{folder}/{name}")
    finally:
        hdfs.delete(draft)


def start(first: Record, items: Iterator[transfer.Item]) -> None:
    """`items` is the job's archive, and then the inputs by their names in the working folder."""
    hdfs, workspace = Hdfs(), Workspace(first.id)
    places = Places(hdfs.user, first.id)
    _make_private(hdfs, places.folder)
    driver = launching.Handle(replace(first, host=site.current().host, started=time.time()))
    try:
        hdfs.mkdirs(places.work)
        files = transfer.split(_while_wanted(driver, items))
        with workspace.archive.open("wb") as arriving:
            arriving.writelines(next(files)[1])
        driver.tell(launching.READY)
        with workspace.archive.open("rb") as archive:

            def everything() -> Iterator[tuple[str, Iterator[bytes]]]:
                yield places.archive, iter(lambda: archive.read(1 << 20), b"")
                yield from ((posixpath.join(places.work, name), chunks) for name, chunks in files)

            transfer.store(hdfs, "/", everything())
        driver.tell(launching.READY)
    except BaseException as error:
        ended_by_itself = driver.has_ended()
        driver.close()
        driver.wait()
        hdfs.delete(places.staged, recursive=True)
        if not (ended_by_itself and isinstance(error, (HowdahError, OSError))):
            raise  # else the run's record has the real reason, for whoever watches
    finally:
        driver.close()


def _while_wanted(
    driver: launching.Handle, items: Iterator[transfer.Item]
) -> Iterator[transfer.Item]:
    for item in items:
        if driver.has_ended():
            raise HowdahError("The run ended during its upload.")
        yield item


def _make_private(hdfs: Hdfs, folder: str) -> None:
    try:
        hdfs.mkdirs(record.base(hdfs.home), 0o700)
    except DeniedError:
        raise DeniedError(
            f"{hdfs.user} has no home of its own in HDFS ({hdfs.home}).",
            "Add the account under `users:` in the inventory, and run `provision`.",
        ) from None
    hdfs.mkdirs(folder, 0o700)
