"""A driver's hold on its run: it keeps the record, shows that it lives, and hears when to stop."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
import time
from typing import Any, Callable

from howdah.errors import HowdahError
from howdah.onhost.clients.hdfs import Hdfs
from howdah.onhost.clients.hdfs_errors import MissingError
from howdah.onhost.runs import record
from howdah.onhost.runs.record import Places, Record
from howdah.onhost.runs.workspace import Workspace

BEAT_SECONDS = 2
PATIENCE_SECONDS = 600  # a job outlasts a NameNode's restart, and so must its driver
_SAVE_SECONDS = 4


class KilledError(Exception):
    """Somebody ran `kill`."""


class ReplacedError(Exception):
    """Another driver has picked the run up, and this one must touch nothing more."""


class Journal:
    def __init__(self, first: Record) -> None:
        self.record = first
        self.hdfs = Hdfs(patience=PATIENCE_SECONDS)
        self.places = Places(self.hdfs.user, first.id)
        self.workspace = Workspace(first.id)
        self.timeout: float | None = None
        self.brief = Hdfs(patience=0)
        self._saved: Record | None = None
        self._saving = threading.Lock()
        self._order: type[Exception] | None = None
        # Apart, because a write can stall on a dead DataNode and a heartbeat must not.
        for work, pause in ((self._beat, BEAT_SECONDS), (self.save_if_possible, _SAVE_SECONDS)):
            threading.Thread(target=self._repeat, args=(work, pause), daemon=True).start()

    def update(self, **changes: Any) -> None:
        """Tell watchers on this host at once, and the others within seconds."""
        latest = dataclasses.replace(self.record, **changes)
        if latest != self.record:
            self.record = latest
            self.workspace.publish(latest)

    def save(self, **changes: Any) -> None:
        """Like `update`, for what a later driver must know."""
        with self._saving:
            self.record = dataclasses.replace(self.record, **changes)
            record.save(self.hdfs, self.record)
            self._saved = self.record
        self.workspace.publish(self.record)

    def save_if_possible(self) -> None:
        with self._saving, contextlib.suppress(HowdahError):  # the next round tries again
            latest = self.record
            if latest != self._saved and self.listen(self.brief) is not ReplacedError:
                record.save(self.brief, latest)
                self._saved = latest

    def finish(self, state: str, clean_up: Callable[[], None]) -> None:
        """The outcome is stored before the means to reach it again go, and shown only after."""
        with self._saving:
            self.record = dataclasses.replace(
                self.record, state=state, progress="", ended=time.time()
            )
            self._saved = self.record
            try:
                record.save(self.hdfs, self.record)
                clean_up()
            finally:
                self.workspace.publish(self.record)

    def say(self, text: str) -> None:
        with self.workspace.messages.open("ab") as file:
            file.write(text.encode(errors="backslashreplace") + b"\n")

    def check(self) -> None:
        """Raise if the run must stop. Cheap enough to call many times a second."""
        if self._order:
            raise self._order
        if self.workspace.kill.exists():
            raise KilledError
        if self.timeout and time.time() > self.record.started + self.timeout:
            raise HowdahError(
                f"The job was stopped at its time limit of {self.timeout:g} s.",
                "Give it a longer --timeout.",
            )

    def listen(self, hdfs: Hdfs | None = None) -> type[Exception] | None:
        """Look in HDFS, now, for a reason to stop."""
        hdfs, generation = hdfs or self.hdfs, self.record.generation
        try:
            present = {entry.path for entry in hdfs.list(self.places.folder)}
        except MissingError:  # a later driver has finished the run, or the user has removed it
            stored = hdfs.status(self.places.record) and record.load(hdfs, self.record.id)
            self._order = (
                ReplacedError if stored and stored.generation > generation else KilledError
            )
            return self._order
        if self.places.claim(generation + 1) in present:
            self._order = ReplacedError
        elif self.places.kill in present:
            self._order = KilledError
        return self._order

    def _repeat(self, work: Callable[[], None], pause: float) -> None:
        time.sleep(pause)
        while self._order is not ReplacedError and self.record.is_active:
            work()
            time.sleep(pause)

    def _beat(self) -> None:
        with contextlib.suppress(HowdahError):
            if self.listen(self.brief) is not ReplacedError:
                self.brief.set_modified(self.places.record, int(time.time() * 1000))
