"""Everything that the doctor has seen, and the form of what it finds."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from howdah.lifecycle.sighting import Sighting
from howdah.onhost.admin.records import Facts, Roster
from howdah.onhost.watch.examination import Examination
from howdah.onhost.watch.glance import RUNNING
from howdah.onhost.watch.namespace import Namespace


@dataclass(frozen=True)
class Finding:
    kind: str
    """A fixed word, for scripts."""
    host: str | None
    cause: str
    cure: str
    is_problem: bool = True


@dataclass(frozen=True)
class Clock:
    ahead: float
    """Of the controlling machine's, in seconds."""
    error: float


@dataclass(frozen=True)
class Knock:
    source: str
    target: str
    daemon: str
    port: int
    answer: str


@dataclass(frozen=True)
class Case:
    seen: Sighting
    roster: Roster
    facts: Mapping[str, Facts]
    """Of every host that answered."""
    examined: Mapping[str, Examination]
    """Of those that are members, like the next."""
    clocks: Mapping[str, Clock] = field(default_factory=dict)
    knocks: list[Knock] = field(default_factory=list)
    namespace: Namespace = field(default_factory=Namespace)

    def serves(self, host: str, daemon: str) -> bool:
        is_running = self.seen.members[host].daemons.get(daemon) == RUNNING
        return is_running and daemon not in self.examined[host].unready

    def on(self, host: str, *words: str, root: bool = False) -> str:
        """The task that runs a command there, ready to be quoted in a cure."""
        sudo = ["sudo"] * (root and not self.seen.cluster.is_local)
        return f"`shell --on={host} -- {shlex.join([*sudo, *words])}`"
