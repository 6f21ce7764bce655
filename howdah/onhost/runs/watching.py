"""The calls with which any member follows, lists and ends runs."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from typing import Generator, Iterator, Union

from howdah.errors import HowdahError, RequestError
from howdah.onhost import site
from howdah.onhost.clients.hdfs import Entry, Hdfs
from howdah.onhost.clients.hdfs_errors import ExistsError, MissingError
from howdah.onhost.clients.yarn import Yarn
from howdah.onhost.runs import launching, paths, record, results, transfer
from howdah.onhost.runs.record import Places, Record
from howdah.onhost.runs.workspace import Tail, Workspace

News = Union[Record, str, bytes]
"""The record whenever it changes, a message, or a piece of the program's stdout."""

LOST = "lost"
"""Shown for a run whose driver has died. Never stored."""
SILENCE_SECONDS = 20
_NEAR_SECONDS, _FAR_SECONDS = 0.025, 0.5
_MOST_PICK_UPS = 3


def identify(text: str) -> str:
    return record.identify(Hdfs(), text)


def current(run: str) -> Record:
    """The record of a run that was started on this host, once its driver has all it needs."""
    hdfs, workspace = Hdfs(), Workspace(run)
    while workspace.is_held("driver") and (latest := workspace.read()):
        if latest.state != record.STAGING:
            break
        time.sleep(_NEAR_SECONDS)
    return workspace.read() or record.load(hdfs, run)


def watch(run: str) -> Iterator[News]:
    """Follow a run to its end, and give it a new driver here if its own has died."""
    hdfs, workspace = Hdfs(patience=600), Workspace(run)
    tails = Tail(workspace.messages), Tail(workspace.stdout)
    for _ in range(_MOST_PICK_UPS):
        local = yield from _near(workspace, tails)
        if local and not local.is_active:
            return
        latest = yield from _far(hdfs, run, local)
        if not latest.is_active:
            yield from _kept_output(hdfs, run)
            yield latest
            return
        yield f"The run's driver on {latest.host} is gone, so {site.current().host} takes over."
        _pick_up(hdfs, latest)
    raise HowdahError(f"The driver of {run} dies again and again.", "Run `doctor`.")


def _near(workspace: Workspace, tails: tuple[Tail, Tail]) -> Generator[News, None, Record | None]:
    """Follow a driver on this host. Returns its last record, if there has been one here."""
    shown = None
    while True:
        alive, latest = workspace.is_held("driver"), workspace.read()
        if latest is None:
            return None
        while message := tails[0].read(whole_lines=True):
            yield message.decode(errors="replace")
        yield from iter(tails[1].read, b"")
        if latest != shown and (alive or not latest.is_active):
            yield (shown := latest)
        if not (alive and latest.is_active):
            return latest
        time.sleep(_NEAR_SECONDS if time.time() - latest.started < 30 else 0.1)


def _far(hdfs: Hdfs, run: str, dead: Record | None) -> Generator[News, None, Record]:
    """Follow the record in HDFS until the run ends or its driver falls silent."""
    shown, stamp, silent_polls = None, 0, 0
    while True:
        entry, latest = hdfs.status(Places(hdfs.user, run).record), record.load(hdfs, run)
        if not latest.is_active:
            return latest
        if dead and dead.generation >= latest.generation:
            return dead
        if latest != shown:
            yield (shown := latest)
        # Counted in polls, so that neither another host's clock nor an outage of HDFS matters.
        touched = entry.modified_ms if entry else 0
        stamp, silent_polls = touched, silent_polls + 1 if touched == stamp else 0
        if silent_polls * _FAR_SECONDS >= SILENCE_SECONDS:
            return latest
        time.sleep(_FAR_SECONDS)


def _kept_output(hdfs: Hdfs, run: str) -> Iterator[News]:
    folder = Places(hdfs.user, run).folder
    with contextlib.suppress(MissingError):
        yield from (chunk.decode(errors="replace") for chunk in hdfs.read(f"{folder}/messages"))
    with contextlib.suppress(MissingError):
        yield from hdfs.read(f"{folder}/stdout")


def _pick_up(hdfs: Hdfs, latest: Record) -> None:
    places, generation = Places(hdfs.user, latest.id), latest.generation + 1
    while claim := hdfs.status(places.claim(generation)):
        if time.time() - claim.modified_ms / 1000 < SILENCE_SECONDS:
            time.sleep(2)  # another watcher has just done it
            return
        generation += 1
    with contextlib.suppress(ExistsError):
        hdfs.write(places.claim(generation), b"")
        first = dataclasses.replace(latest, generation=generation, host=site.current().host)
        launching.Handle(first).close()


def kill(run: str) -> Record | None:
    """Returns once the run has ended, one way or another. None if it never began."""
    hdfs, workspace = Hdfs(), Workspace(run)
    if workspace.is_held("driver"):
        workspace.kill.touch()
    elif not hdfs.status(Places(hdfs.user, run).record):
        return None
    elif record.load(hdfs, run).is_active:
        places, yarn = Places(hdfs.user, run), Yarn()
        hdfs.mkdirs(places.kill)
        for app in yarn.apps(tag=places.tag):  # at once, even if its driver proves to be dead
            yarn.kill(app.id)
    return [news for news in watch(run) if isinstance(news, Record)][-1]


def kill_application(application: str) -> None:
    yarn = Yarn()
    if not yarn.app(application):
        raise RequestError(f"There is no {application}.", "`status` lists running applications.")
    for _ in range(600):
        yarn.kill(application)
        if not ((app := yarn.app(application)) and app.is_active):
            return
        time.sleep(0.1)
    raise HowdahError(f"{application} does not stop.", "Run `doctor`.")


def recent(limit: int) -> list[Record]:
    """The newest first."""
    hdfs = Hdfs()

    def read(entry: Entry) -> Record:
        workspace = Workspace(entry.name)
        alive, local = workspace.is_held("driver"), workspace.read()
        if local and alive:
            return local
        try:
            latest = record.load(hdfs, entry.name)
        except RequestError as error:
            return Record(entry.name, "", state="unknown", error=error.message, cure=error.cure)
        died_here = local is not None and local.generation >= latest.generation
        silent = time.time() - entry.modified_ms / 1000 > 3 * SILENCE_SECONDS
        return (
            dataclasses.replace(latest, state=LOST)
            if latest.is_active and (died_here or silent)
            else latest
        )

    found = transfer.in_parallel(read, record.stored(hdfs)[:limit])
    return sorted(found, key=lambda each: -each.started)


def move_result(run: str, output: str, overwrite: bool) -> Record:
    """Give a kept result its place in HDFS."""
    hdfs = Hdfs()
    latest, target = record.load(hdfs, run), paths.absolute(hdfs, output)
    if latest.result == target:
        return latest
    if latest.result == latest.output:
        raise RequestError(
            f"The result is in hdfs://{latest.result} already.", "Leave out --output."
        )
    results.publish(hdfs, latest.result, target, overwrite, latest.inputs)
    latest = dataclasses.replace(latest, result=target, output=target, error="")
    record.save(hdfs, latest)
    release(run)
    return latest


def release(run: str) -> None:
    """The user has what the run left. Only its record stays."""
    hdfs = Hdfs()
    hdfs.delete(Places(hdfs.user, run).folder, recursive=True)
    Workspace(run).remove()
