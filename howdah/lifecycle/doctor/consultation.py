"""Looks at the cluster, and runs every check on what it saw."""

import contextlib
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from howdah.cluster.model import Cluster
from howdah.cluster.roles import WORKER_DAEMONS
from howdah.errors import HowdahError, RequestError
from howdah.hosts import local_place
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import sighting
from howdah.lifecycle.doctor import connections, daemons, disks, hdfs, members
from howdah.lifecycle.doctor.case import Case, Clock, Finding, Knock
from howdah.lifecycle.sighting import Sighting
from howdah.onhost.admin import facts as host_facts
from howdah.onhost.admin import network
from howdah.onhost.admin.records import Facts, Roster
from howdah.onhost.watch import examination, namespace
from howdah.progress import Progress
from howdah.services import catalog

T = TypeVar("T")

# Causes come before their effects, which is the order in which to cure them.
CHECKS: tuple[Callable[[Case], Iterable[Finding]], ...] = (
    disks.space,
    disks.contents,
    members.clocks,
    members.pythons,
    connections.ports,
    daemons.taken_ports,
    connections.names,
    members.membership,
    members.alterations,
    daemons.conditions,
    daemons.masters,
    hdfs.safe_mode,
    hdfs.room,
    hdfs.blocks,
    hdfs.checkpoints,
    members.upgrade,
)
_NEIGHBOURS = 8  # how many other workers each worker knocks at, so that knocks grow linearly
_LOOPBACK_ONLY = ("zookeeper_web",)


def consult(cluster: Cluster, progress: Progress) -> tuple[list[Finding], int]:
    """The findings, and the exit code."""
    with Fleet(cluster, progress, timeout=sighting.CONNECT_SECONDS) as fleet:
        visit = _Visit(fleet, sighting.take(fleet, cluster, root=True))
        facts = visit.each(visit.facts, visit.seen.glances)
        roster = visit.seen.roster
        case = visit.case(roster, facts) if roster else None
    seen = visit.seen
    findings = [*members.reach(seen), *disks.mounts(facts)]
    if case:
        findings += [finding for check in CHECKS for finding in check(case)]
    elif not (findings or cluster.is_local):
        raise RequestError(f"{cluster.name} is not provisioned on these hosts.", "Run `provision`.")
    if cluster.is_local and not local_place.is_open():
        findings = [each for each in findings if each.kind != "stopped"]
        cure = "`start` starts it, and so does any job."
        findings.append(Finding("stopped", None, "The local cluster is stopped.", cure, False))
    if not seen.glances:
        return findings, max(error.exit_code for error in seen.failures.values())
    return findings, int(any(each.is_problem for each in findings))


class _Visit:
    def __init__(self, fleet: Fleet, seen: Sighting) -> None:
        self._fleet, self.seen = fleet, seen

    def each(self, work: Callable[[str], T], names: Iterable[str]) -> dict[str, T]:
        """A host that fails is noted, and asked nothing more."""
        results, failures = {}, dict(self.seen.failures)
        for name, outcome in self._fleet.each(
            work, [n for n in names if n not in failures]
        ).items():
            if isinstance(outcome, HowdahError):
                failures[name] = outcome
            else:
                results[name] = outcome
        self.seen = replace(self.seen, failures=failures)
        return results

    def facts(self, name: str) -> Facts:
        host, java = self._fleet.hosts[name], self.seen.cluster.java
        return self._fleet.session(name).call(
            host_facts.gather, host.address, [*host.data_dirs], java
        )

    def case(self, roster: Roster, facts: dict[str, Facts]) -> Case:
        def examine(name: str) -> examination.Examination:
            names = [*(member.name for member in roster.members), facts[name].hostname]
            asked = [] if self.seen.cluster.is_local else names
            conditions = self.seen.members[name].daemons
            return self._fleet.session(name).call(examination.examine, conditions, asked)

        examined = self.each(examine, self.seen.members)
        case = Case(self.seen, roster, facts, examined, self.each(self._clock, examined))
        knocks = self.each(lambda name: self._knock(case, name), examined)
        if self.seen.hdfs and self.seen.hdfs[0] in examined:
            master, report = self.seen.hdfs
            with contextlib.suppress(HowdahError):  # what keeps it from answering is found anyway
                found = self._fleet.session(master).call(namespace.inspect, report)
                case = replace(case, namespace=found)
        return replace(case, knocks=[each for some in knocks.values() for each in some])

    def _clock(self, name: str) -> Clock:
        before = time.time()
        there = self._fleet.session(name).call(examination.clock)
        after = time.time()
        return Clock(there - (before + after) / 2, (after - before) / 2)

    def _knock(self, case: Case, source: str) -> list[Knock]:
        addresses = {member.name: member.address for member in case.roster.members}
        knocks = list(_doors(case, source))
        answers = self._fleet.session(source).call(
            network.knock_all, [addresses[k.target] for k in knocks], [k.port for k in knocks]
        )
        return [replace(k, answer=answer) for k, answer in zip(knocks, answers, strict=True)]


def _doors(case: Case, source: str) -> Iterable[Knock]:
    """The ports that are listening on other members, and that `source` must reach."""
    names = [member.name for member in case.roster.members if member.name in case.examined]
    at = names.index(source) if source in names else 0
    others = [name for name in names[at:] + names[:at] if name != source]
    is_master = source in case.roster.names("namenode")
    for distance, target in enumerate(others):
        for daemon in case.seen.members[target].daemons:
            is_far = daemon in WORKER_DAEMONS and distance >= _NEIGHBOURS and not is_master
            if case.serves(target, daemon) and not is_far:
                for key in catalog.PROGRAMS[daemon].ports:
                    port = case.roster.ports[key]
                    if key not in _LOOPBACK_ONLY and str(port) in case.facts[target].listeners:
                        yield Knock(source, target, daemon, port, "")
