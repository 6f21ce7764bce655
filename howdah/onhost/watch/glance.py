"""One host's daemons and, on a master, what they say of the cluster. Needs no sudo.

Each master speaks for itself, so nobody waits on one that is off.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Callable, TypeVar

from howdah.errors import HowdahError
from howdah.onhost.admin import control, manifests
from howdah.onhost.admin.records import Daemon, DaemonState, Roster
from howdah.onhost.clients import http, namenode, yarn

T = TypeVar("T")

RUNNING, STOPPED, CRASHING, SILENT = "running", "stopped", "crashing", "not answering"
ACTIVE = "active"
PATIENCE_SECONDS = 4


@dataclass(frozen=True)
class Scheduler:
    """What a ResourceManager says. A standby knows nothing but its state."""

    state: str
    metrics: dict[str, int] = field(default_factory=dict)
    nodes: list[yarn.Node] = field(default_factory=list)
    jobs: list[yarn.Application] = field(default_factory=list)


@dataclass(frozen=True)
class Glance:
    roster: Roster | None = None
    """None on a host where Howdah is not installed."""
    daemons: dict[str, str] = field(default_factory=dict)
    """RUNNING, STOPPED, CRASHING or, for a master, SILENT."""
    hdfs: namenode.Report | None = None
    yarn: Scheduler | None = None


def take(*, asleep: bool = False) -> Glance:
    """`asleep` is for a local cluster with no network, where its ports would be someone else's."""
    manifest, roster = manifests.manifest(), manifests.roster()
    if not (manifest and manifest.resources and roster):
        return Glance()
    if asleep:
        return Glance(roster, {daemon.name: STOPPED for daemon in manifest.daemons})
    states = control.states()

    def ask(name: str, question: Callable[[str], T], port: str) -> T | None:
        if name not in states or not states[name].running:
            return None
        try:
            return question(f"localhost:{roster.ports[port]}")
        except HowdahError:
            return None

    with ThreadPoolExecutor(len(states) + 2) as pool:
        hdfs = pool.submit(ask, "namenode", _report, "namenode_web")
        scheduler = pool.submit(ask, "resourcemanager", _scheduler, "yarn_web")
        daemons = dict(zip(states, pool.map(_condition, manifest.daemons, states.values())))
    for name, answer in (("namenode", hdfs), ("resourcemanager", scheduler)):
        if daemons.get(name) == RUNNING and answer.result() is None:
            daemons[name] = SILENT
    return Glance(roster, daemons, hdfs.result(), scheduler.result())


def _condition(daemon: Daemon, state: DaemonState) -> str:
    # Between two crashes it runs for some seconds, without ever becoming ready.
    if state.looping or (state.running and state.crashes and not control.is_ready(daemon)):
        return CRASHING
    return RUNNING if state.running else STOPPED


def _report(address: str) -> namenode.Report:
    return namenode.report(address, PATIENCE_SECONDS)


def _scheduler(address: str) -> Scheduler:
    info = http.get_json(address, "/ws/v1/cluster/info", PATIENCE_SECONDS)["clusterInfo"]
    state = info["haState"].lower()
    if state != ACTIVE:
        return Scheduler(state)
    client = yarn.Yarn(patience=0)
    metrics = {key: value for key, value in client.metrics().items() if isinstance(value, int)}
    return Scheduler(state, metrics, client.nodes(), client.apps(yarn.ACTIVE_STATES))
