"""The cluster at a glance. These records are also what `status --json` prints."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from howdah.cluster.model import Cluster
from howdah.errors import ContactLostError, RequestError
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import problems, sighting
from howdah.lifecycle.sighting import Sighting
from howdah.onhost.watch.glance import RUNNING, SILENT
from howdah.progress import Progress

HEALTHY, DEGRADED, STOPPED, UNREACHABLE = "healthy", "degraded", "stopped", "unreachable"
_UP, _OUTSIDE = "up", "not provisioned"


@dataclass(frozen=True)
class HostStatus:
    name: str
    address: str
    state: str
    daemons: dict[str, str]
    """A master of a highly available cluster is `active` or `standby` in place of `running`."""


@dataclass(frozen=True)
class HdfsStatus:
    active: str
    capacity_bytes: int
    used_bytes: int
    free_bytes: int
    datanodes: int
    missing_blocks: int
    under_replicated_blocks: int
    safe_mode: bool


@dataclass(frozen=True)
class YarnStatus:
    active: str
    memory_mb: int
    used_memory_mb: int
    cores: int
    containers: int
    nodemanagers: int


@dataclass(frozen=True)
class Job:
    id: str
    name: str
    user: str
    kind: str
    state: str
    percent: int
    seconds: int


@dataclass(frozen=True)
class Status:
    cluster: str
    state: str
    hadoop: str | None
    upgrading_from: str | None
    workers: int
    hosts: list[HostStatus]
    hdfs: HdfsStatus | None
    yarn: YarnStatus | None
    jobs: list[Job] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return {HEALTHY: 0, UNREACHABLE: ContactLostError.exit_code}.get(self.state, 1)


def take(cluster: Cluster, progress: Progress) -> Status:
    with Fleet(cluster, progress, timeout=sighting.CONNECT_SECONDS) as fleet:
        return summarize(sighting.take(fleet, cluster, root=False))


def summarize(seen: Sighting) -> Status:
    cluster, roster = seen.cluster, seen.roster
    if not (roster or seen.failures or cluster.is_local):
        raise RequestError(f"{cluster.name} is not provisioned on these hosts.", "Run `provision`.")
    found = list(_problems(seen))
    if not seen.glances:
        state = UNREACHABLE
    elif seen.is_stopped or (cluster.is_local and not roster):
        state = STOPPED
    else:
        state = DEGRADED if found else HEALTHY
    return Status(
        cluster=cluster.name,
        state=state,
        hadoop=roster.hadoop["version"] if roster else None,
        upgrading_from=roster.upgraded_from["version"] if roster and roster.upgraded_from else None,
        workers=len(roster.names("datanode")) if roster else 0,
        hosts=[_host(seen, host.name, host.address) for host in cluster.hosts],
        hdfs=_hdfs(seen),
        yarn=_yarn(seen),
        jobs=[
            Job(
                app.id,
                app.name,
                app.user,
                app.kind,
                app.state,
                int(app.percent),
                app.elapsed_ms // 1000,
            )
            for app in (seen.yarn[1].jobs if seen.yarn else [])
        ],
        problems=found,
    )


def _host(seen: Sighting, name: str, address: str) -> HostStatus:
    if name not in seen.members:
        return HostStatus(name, address, UNREACHABLE if name in seen.failures else _OUTSIDE, {})
    glance = seen.members[name]
    daemons = {**glance.daemons, **dict.fromkeys(seen.unheard(name), SILENT)}
    if seen.roster and seen.roster.is_highly_available:
        for daemon, report in (("namenode", glance.hdfs), ("resourcemanager", glance.yarn)):
            if report:
                daemons[daemon] = report.state
    return HostStatus(name, address, _UP, daemons)


def _hdfs(seen: Sighting) -> HdfsStatus | None:
    if not seen.hdfs:
        return None
    name, report = seen.hdfs
    return HdfsStatus(
        active=name,
        capacity_bytes=report.capacity,
        used_bytes=report.used,
        free_bytes=report.free,
        datanodes=len(seen.datanodes),
        missing_blocks=report.missing_blocks,
        under_replicated_blocks=report.under_replicated,
        safe_mode=bool(report.safe_mode),
    )


def _yarn(seen: Sighting) -> YarnStatus | None:
    if not seen.yarn:
        return None
    name, metrics = seen.yarn[0], seen.yarn[1].metrics
    return YarnStatus(
        active=name,
        memory_mb=metrics["totalMB"],
        used_memory_mb=metrics["allocatedMB"],
        cores=metrics["totalVirtualCores"],
        containers=metrics["containersAllocated"],
        nodemanagers=metrics["activeNodes"],
    )


def _problems(seen: Sighting) -> Iterator[str]:
    for name, error in seen.failures.items():
        yield problems.about(name, error).message
    if not seen.cluster.is_local:
        yield from (f"{name} is {_OUTSIDE}." for name in seen.glances if name not in seen.members)
    if not seen.members or seen.is_stopped:
        return
    for name, glance in seen.members.items():
        for daemon, condition in glance.daemons.items():
            if condition != RUNNING:
                yield f"The {daemon} on {name} is {condition}."
        for daemon in seen.unheard(name):
            yield f"The {daemon} on {name} runs, but does not report to its master."
    yield from _service_problems(seen)


def _service_problems(seen: Sighting) -> Iterator[str]:
    if not seen.hdfs:
        yield "No host that answered has an active NameNode."
    else:
        report = seen.hdfs[1]
        if report.safe_mode:
            yield "HDFS is in safe mode, so it is read-only."
        if report.missing_blocks:
            yield f"HDFS is missing {report.missing_blocks:,} of its blocks."
    if not seen.yarn:
        yield "No host that answered has an active ResourceManager."
    for name, node in seen.nodemanagers.items():
        if node.state == "UNHEALTHY":
            yield f"The nodemanager on {name} is unhealthy, and takes no work."
