"""A quick look at every host, which `status` shows and `doctor` starts from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from howdah.cluster.model import Cluster
from howdah.errors import HowdahError
from howdah.hosts import local_place
from howdah.hosts.fanout import Fleet
from howdah.onhost.admin.records import Roster
from howdah.onhost.clients.namenode import DataNode, Report
from howdah.onhost.clients.yarn import Node
from howdah.onhost.watch import glance
from howdah.onhost.watch.glance import ACTIVE, Glance, Scheduler

CONNECT_SECONDS = 4
_SILENCE_SECONDS = 8
_STALE_SECONDS = 15  # five of a DataNode's heartbeats


@dataclass(frozen=True)
class Sighting:
    cluster: Cluster
    glances: Mapping[str, Glance]
    failures: Mapping[str, HowdahError]

    @cached_property
    def roster(self) -> Roster | None:
        """The newest of the cluster that most hosts belong to."""
        found = [each.roster for each in self.glances.values() if each.roster]
        ours = [each for each in found if each.name == self.cluster.name]
        ids = [each.id for each in ours]
        return max(ours, key=lambda each: (ids.count(each.id), each.generation), default=None)

    @cached_property
    def members(self) -> dict[str, Glance]:
        """The hosts that answered and are part of that cluster."""
        ours = self.roster.id if self.roster else None
        return {k: v for k, v in self.glances.items() if v.roster and v.roster.id == ours}

    @cached_property
    def hdfs(self) -> tuple[str, Report] | None:
        """The active NameNode's host, and its report."""
        found = ((name, each.hdfs) for name, each in self.members.items() if each.hdfs)
        return next((pair for pair in found if pair[1].state == ACTIVE), None)

    @cached_property
    def yarn(self) -> tuple[str, Scheduler] | None:
        found = ((name, each.yarn) for name, each in self.members.items() if each.yarn)
        return next((pair for pair in found if pair[1].state == ACTIVE), None)

    @cached_property
    def is_stopped(self) -> bool:
        conditions = {each for host in self.members.values() for each in host.daemons.values()}
        return conditions == {glance.STOPPED}

    @cached_property
    def datanodes(self) -> dict[str, DataNode]:
        """By host, those that the active NameNode is hearing from."""
        members = self.roster.members if self.roster else []
        names = {member.address: member.name for member in members}
        return {
            names[node.address]: node
            for node in (self.hdfs[1].datanodes if self.hdfs else [])
            if node.address in names and node.is_live and node.silent_seconds < _STALE_SECONDS
        }

    @cached_property
    def nodemanagers(self) -> dict[str, Node]:
        """By host, those that the active ResourceManager is hearing from."""
        nodes = self.yarn[1].nodes if self.yarn else []
        present = ("RUNNING", "UNHEALTHY", "DECOMMISSIONING")
        return {node.host: node for node in nodes if node.state in present}

    def unheard(self, name: str) -> list[str]:
        """That member's daemons which run, yet of which their active master has no word."""
        masters = {
            "datanode": self.hdfs and name not in self.datanodes,
            "nodemanager": self.yarn and name not in self.nodemanagers,
        }
        daemons = self.members[name].daemons
        return [k for k, lacks in masters.items() if lacks and daemons.get(k) == glance.RUNNING]


def take(fleet: Fleet, cluster: Cluster, *, root: bool) -> Sighting:
    asleep = cluster.is_local and not local_place.is_open()

    def look(name: str) -> Glance:
        session = fleet.session(name, root=root)
        session.silence = _SILENCE_SECONDS
        return session.call(glance.take, asleep=asleep)

    outcomes = fleet.each(look, [host.name for host in cluster.hosts])
    return Sighting(
        cluster,
        {name: each for name, each in outcomes.items() if isinstance(each, Glance)},
        {name: each for name, each in outcomes.items() if isinstance(each, HowdahError)},
    )
