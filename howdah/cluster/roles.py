"""Which daemons each host runs. A placement, once made, is kept."""

from collections.abc import Mapping, Sequence

from howdah.cluster.model import MASTER, WORKER, Cluster, Host
from howdah.errors import RequestError

WORKER_DAEMONS = ("datanode", "nodemanager")
DEDICATED_MASTER_FROM = 8
"""In a cluster that starts with this many hosts, the master runs no containers."""


def place(
    cluster: Cluster, before: Mapping[str, Sequence[str]], *, spark: bool = True
) -> dict[str, list[str]]:
    """Daemons by host: the master, then the hosts of `before` in its order, then the new ones."""
    hosts = {host.name: host for host in cluster.hosts}
    master = _master(cluster, before)
    placed: dict[str, list[str]] = {name: [] for name in (master, *before, *hosts) if name in hosts}
    others = [name for name in placed if name != master and hosts[name].roles != frozenset()]

    def holders(daemon: str, count: int) -> list[str]:
        return sorted(others, key=lambda name: daemon not in before.get(name, ()))[:count]

    masters, history = [master], master
    if cluster.ha:
        _keep_quorum(before, [master, *others])
        masters += holders("namenode", 1)
        # On neither master, so that losing one costs no job its history.
        history = next(name for name in holders("zookeeper", 2) if name not in masters)
        for name in (*masters, history):
            placed[name] += ["zookeeper", "journalnode"]
    elif any("zkfc" in daemons for daemons in before.values()):
        raise RequestError(
            "This cluster is highly available, and its inventory no longer says so.",
            "Put `ha: true` back. To do without, copy the data to a new cluster.",
        )
    elif not cluster.is_local:  # whose NameNode makes a checkpoint as it starts
        stays = "secondarynamenode" in before.get(master, ()) or not others
        placed[master if stays else holders("secondarynamenode", 1)[0]].append("secondarynamenode")
    for name in masters:
        placed[name] += ["namenode", *["zkfc"] * cluster.ha, "resourcemanager"]
    placed[history] += ["historyserver", *["sparkhistory"] * spark]

    is_large = len(hosts) >= DEDICATED_MASTER_FROM
    workers = [name for name in placed if _works(hosts[name], name in masters, before, is_large)]
    for name in workers or masters:
        placed[name] += WORKER_DAEMONS
    return placed


def _works(host: Host, is_master: bool, before: Mapping[str, Sequence[str]], large: bool) -> bool:
    if host.roles is not None:
        return WORKER in host.roles
    if not is_master:
        return True
    return "datanode" in before[host.name] if host.name in before else not large


def _master(cluster: Cluster, before: Mapping[str, Sequence[str]]) -> str:
    named = [host.name for host in cluster.hosts if host.roles and MASTER in host.roles]
    free = [host.name for host in cluster.hosts if host.roles is None]
    current = next((name for name, daemons in before.items() if "namenode" in daemons), None)
    if current is None:
        return (named or free)[0]
    if current not in (named or free):
        raise RequestError(
            f"{current} is this cluster's master, and the inventory no longer has it as that. "
            "Its NameNode knows where every block of every file is.",
            f"Keep {current} as the master. To replace the machine, run `backup`, give the new "
            f"machine the name {current} in the inventory, and run `restore`.",
        )
    return current


def _keep_quorum(before: Mapping[str, Sequence[str]], eligible: Sequence[str]) -> None:
    for name, daemons in before.items():
        if "journalnode" in daemons and name not in eligible:
            raise RequestError(
                f"{name} is one of the three hosts that keep this cluster highly available.",
                f"Keep it in the inventory. To replace the machine, give the new one the name "
                f"{name}, and `provision` rebuilds it from the other two.",
            )
