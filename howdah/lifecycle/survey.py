"""Looks at every host, and finds the cluster's roster among them."""

import getpass
import socket
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from howdah.cluster.model import Cluster, Host
from howdah.errors import HowdahError, RequestError
from howdah.hosts.fanout import Fleet
from howdah.onhost.admin import facts as host_facts
from howdah.onhost.admin import lock, manifests
from howdah.onhost.admin.records import Facts, Member, Roster, Storage


@dataclass(frozen=True)
class Survey:
    facts: Mapping[str, Facts]
    failures: Mapping[str, HowdahError]
    """Hosts that could not be looked at."""
    roster: Roster | None
    """As the cluster was last left. None if no host has been provisioned under this name."""

    def done(self, name: str, step: str) -> str:
        manifest = self.facts[name].manifest if name in self.facts else None
        return manifest.done.get(step, "") if manifest else ""

    def storage(self, member: Member) -> Storage:
        """Its first data folder, where the masters keep their state."""
        found = self.facts[member.name].storage if member.name in self.facts else {}
        return found.get(member.data_dirs[0], Storage())

    def is_running(self, name: str, daemon: str) -> bool:
        state = self.facts[name].daemons.get(daemon) if name in self.facts else None
        return bool(state and state.running)


def identity() -> str:
    return f"{getpass.getuser()}@{socket.gethostname()}"


def take(fleet: Fleet, cluster: Cluster, *, locking: bool, unlisted: bool = True) -> Survey:
    """With `locking`, nobody else changes the cluster until the fleet is closed.

    `unlisted` also looks at members that the inventory has dropped.
    """
    facts: dict[str, Facts] = {}
    failures: dict[str, HowdahError] = {}

    def look(name: str) -> None:
        session, host = fleet.session(name), fleet.hosts[name]
        if locking:
            session.call(lock.take, identity())
        facts[name] = session.call(host_facts.gather, host.address, [*host.data_dirs], cluster.java)

    def note_failures(outcomes: Mapping[str, object]) -> None:
        failures.update({k: v for k, v in outcomes.items() if isinstance(v, HowdahError)})

    def standing(names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in failures]

    listed = [host.name for host in cluster.hosts]
    if locking and len(listed) > 1:
        # Everyone takes the same host first, so no two can each hold half of the cluster.
        note_failures(fleet.each(lambda name: fleet.session(name).call(lock.prepare), listed))
        for name in sorted(standing(listed), key=lambda name: fleet.hosts[name].address):
            note_failures(
                fleet.each(lambda at: fleet.session(at).call(lock.take, identity()), [name])
            )
            if name not in failures:
                break
    note_failures(fleet.each(look, standing(listed)))
    roster = _newest_roster(fleet, cluster, facts)
    members = roster.members if roster and unlisted else []
    dropped = [
        member for member in members if member.name not in facts and member.name not in failures
    ]
    addresses = {host.address for host in cluster.hosts}
    for member in dropped:
        if member.address in addresses:
            failures[member.name] = HowdahError(f"Another host has the address of {member.name}.")
        else:
            fleet.add(_as_host(member, cluster))
    note_failures(fleet.each(look, standing(each.name for each in dropped), optional=True))
    order = [*listed, *(member.name for member in dropped)]
    return Survey({name: facts[name] for name in order if name in facts}, failures, roster)


def _as_host(member: Member, cluster: Cluster) -> Host:
    """It is logged in to like the first host, at the place where it last was."""
    ssh = replace(cluster.hosts[0].ssh, host=member.ssh_host, port=member.ssh_port)
    return Host(member.name, member.address, replace(ssh, user=member.ssh_user))


def _newest_roster(fleet: Fleet, cluster: Cluster, facts: Mapping[str, Facts]) -> Roster | None:
    found = [(name, each.manifest) for name, each in facts.items() if each.manifest]
    ours = [(name, manifest) for name, manifest in found if manifest.cluster == cluster.name]
    if not ours:
        return None
    [(commonest, _)] = Counter(manifest.cluster_id for _, manifest in ours).most_common(1)
    newest = max((each.generation, name) for name, each in ours if each.cluster_id == commonest)
    return fleet.session(newest[1]).call(manifests.roster)


def provisioned(survey: Survey, cluster: Cluster) -> Roster:
    """The roster, for tasks that need a cluster to be there already."""
    if survey.roster and any(
        each.manifest and each.manifest.daemons for each in survey.facts.values()
    ):
        return survey.roster
    if survey.failures:
        raise next(iter(survey.failures.values()))
    raise RequestError(
        f"{cluster.name} is not provisioned on these hosts.", "Run `provision` first."
    )
