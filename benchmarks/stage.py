"""The labs and clusters that rows share. One lab runs at a time, and each is made when first used."""

import contextlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.peers.apache import Apache
from benchmarks.shells import Shell
from benchmarks.site import WITH_JAVA, Site
from dev.lab import Lab
from howdah.progress import Progress

_JOBS_LAB = "bench"
# About 7 GB for YARN, where Apache's defaults give it 8 GB whatever the host has.
_JOBS_MEMORY = "12g"


class Stage:
    def __init__(self, progress: Progress, *, keep: bool) -> None:
        self._progress, self._keep = progress, keep
        self._ending = contextlib.ExitStack()
        self._site: Site | None = None
        self._apache: Apache | None = None

    def clear(self) -> None:
        self._site = self._apache = None
        self._ending.close()

    def hosts(self, count: int, preinstalled: Sequence[str] = ()) -> Site:
        """For provisioning, in whatever state the last row left them."""
        name = f"bench-{count}-{'java' if preinstalled else 'bare'}"

        def boot() -> Site:
            site = Site(self._ending.enter_context(Lab(name, count, preinstalled=preinstalled)))
            site.make_bare()
            return site

        return self._switch_to(name, boot)

    def cluster(self) -> Site:
        """Howdah's on one host, running, with its class-data archives made."""
        return self._switch_to(_JOBS_LAB, self._provision)

    def tuned(self) -> Shell:
        return Shell(self.cluster())

    def apache(self) -> Apache:
        """Newly formatted, and running beside Howdah's cluster."""
        site = self.cluster()
        if not self._apache:
            self._apache = Apache(site)
            self._ending.callback(self._apache.stop)
            self._apache.format()
            self._apache.start()
        return self._apache

    def _switch_to(self, name: str, make: Callable[[], Site]) -> Site:
        if not (self._site and self._site.lab.name == name):
            self.clear()
            self._progress.note(f"Preparing the lab {name}")
            self._site = make()
        return self._site

    def _provision(self) -> Site:
        lab = Lab(_JOBS_LAB, 1, preinstalled=WITH_JAVA)
        site = Site(lab if lab.is_running else lab.up())
        self._ending.callback((lambda: site.howdah("stop")) if self._keep else lab.down)
        site.introduce(_JOBS_MEMORY)
        site.howdah("provision", "--yes")
        began = time.monotonic()
        site.master.run("while systemctl -q is-active howdah-classes; do sleep 0.5; done")
        self._progress.note(f"Waited {time.monotonic() - began:.0f} s for the class-data archives")
        site.place(Path(__file__).with_name("tutorial"))
        return site
