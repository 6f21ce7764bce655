"""Bounds what runs leave behind. Each driver sweeps for its user when its own run has ended."""

from __future__ import annotations

import contextlib
import dataclasses
import posixpath
import shutil
import time

from howdah.errors import HowdahError
from howdah.onhost.clients.hdfs import Entry, Hdfs
from howdah.onhost.runs import files, record
from howdah.onhost.runs.record import Places
from howdah.onhost.runs.workspace import Workspace

KEPT_RECORDS = 200
KEPT_LIBRARIES = 20
RESULT_DAYS = 7
_DAY = 86_400
_SETTLED_SECONDS = 3600
"""No living driver is silent for so long, whatever the hosts' clocks say."""


def run(hdfs: Hdfs) -> None:
    now, nobody = time.time(), Places(hdfs.user, "")
    stored = {entry.name: entry for entry in record.stored(hdfs)}
    folders = {entry.name: entry for entry in _listed(hdfs, nobody.folder.rstrip("/"))}
    for name, folder in folders.items():
        age = now - stored.get(name, folder).modified_ms / 1000
        if age > _SETTLED_SECONDS:
            with contextlib.suppress(HowdahError):  # a newer Howdah's run is left to that one
                _settle(hdfs, name, name in stored, expired=age > RESULT_DAYS * _DAY)
    for name in list(stored)[KEPT_RECORDS:]:
        if name not in folders:
            hdfs.delete(stored[name].path)
    drafts = [e for e in _listed(hdfs, posixpath.dirname(nobody.record)) if "." in e.name]
    libraries = sorted(_listed(hdfs, nobody.libraries), key=lambda entry: -entry.modified_ms)
    for entry in [*drafts, *libraries[KEPT_LIBRARIES:]]:
        if now - entry.modified_ms / 1000 > _DAY:
            hdfs.delete(entry.path)
    _sweep_host(now, set(folders))


def _listed(hdfs: Hdfs, folder: str) -> list[Entry]:
    return list(hdfs.list(folder)) if hdfs.status(folder) else []


def _settle(hdfs: Hdfs, run: str, has_record: bool, expired: bool) -> None:
    places = Places(hdfs.user, run)
    latest = record.load(hdfs, run) if has_record else None
    abandoned = latest is None or latest.state == record.STAGING
    if expired and hdfs.status(places.result):
        files.to_trash(hdfs, places.result, known_as=f"{hdfs.home}/{run}")
    if expired or abandoned:
        hdfs.delete(places.folder, recursive=True)
        if latest and latest.is_active:
            error = "Its driver died, and nobody picked it up."
            ended = dataclasses.replace(latest, state=record.FAILED, error=error, ended=time.time())
            record.save(hdfs, ended)
    elif latest and not latest.is_active:
        hdfs.delete(places.staged, recursive=True)  # a killed task's last words, perhaps


def _sweep_host(now: float, in_hdfs: set[str]) -> None:
    with contextlib.suppress(FileNotFoundError):  # another driver is sweeping too
        for folder in record.scratch().iterdir():
            workspace = Workspace(folder.name)
            settled = now - folder.stat().st_mtime > _SETTLED_SECONDS
            if settled and folder.name not in in_hdfs and not workspace.is_held("driver"):
                workspace.remove()
        for path in record.scratch().with_name("built").iterdir():
            if now - path.stat().st_mtime > 30 * _DAY:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
