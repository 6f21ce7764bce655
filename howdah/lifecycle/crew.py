"""The members that a task still works on. A worker that fails is noted, and the rest carry on."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from howdah.errors import ContactLostError, HowdahError
from howdah.hosts.fanout import Fleet
from howdah.hosts.session import Session
from howdah.lifecycle import problems
from howdah.onhost.admin.records import Roster
from howdah.progress import Progress

T = TypeVar("T")


class Crew:
    def __init__(
        self, fleet: Fleet, roster: Roster, progress: Progress, absent: Mapping[str, HowdahError]
    ) -> None:
        self.fleet, self.roster, self.progress = fleet, roster, progress
        self._members = [member.name for member in roster.members]
        self.failures = {k: problems.about(k, v) for k, v in absent.items() if k in self._members}

    @property
    def names(self) -> list[str]:
        return [name for name in self._members if name not in self.failures]

    def having(self, *daemons: str) -> list[str]:
        holders = [each.name for each in self.roster.members if set(daemons) & set(each.roles)]
        return [name for name in holders if name not in self.failures]

    @property
    def lead(self) -> Session:
        """A master, for the steps that concern the whole cluster."""
        self.check()
        return self.fleet.session(self.having("namenode")[0])

    def each(
        self, work: Callable[[Session], T], names: Iterable[str] | None = None
    ) -> dict[str, T]:
        """The results of the hosts that succeeded."""

        def on(name: str) -> T:
            began = time.monotonic()
            result = work(self.fleet.session(name))
            if len(chosen) > 1 and time.monotonic() > began + 1:
                self.progress.update(name, "waiting for the others")
            return result

        chosen = [
            name for name in (self.names if names is None else names) if name not in self.failures
        ]
        results = {}
        for name, outcome in self.fleet.each(on, chosen).items():
            if isinstance(outcome, HowdahError):
                self.drop(name, outcome)
            else:
                results[name] = outcome
        return results

    def drop(self, name: str, error: HowdahError) -> None:
        self.failures[name] = problems.about(name, error)
        if name not in self.roster.leaving:
            self.progress.finish(name, "failed")

    def check(self) -> None:
        """Raise unless enough hosts are left to make a cluster."""
        quorum = len(self.having("journalnode")) >= 2 or not self.roster.is_highly_available
        if not (quorum and self.having("namenode") and self.having("datanode")):
            self.insist()

    def insist(self, outcome: str = "Once that is put right, run the same command again.") -> None:
        """Raise if any host has failed. One that is leaving may be dead."""
        found = [error for name, error in self.failures.items() if name not in self.roster.leaving]
        if (
            len(found) == 1
            and isinstance(found[0], ContactLostError)
            and not self.having("namenode")
        ):
            raise found[0]
        if found:
            raise problems.together(found, outcome)
