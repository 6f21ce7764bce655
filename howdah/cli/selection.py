"""Which cluster a task acts on."""

import os
import shlex
from pathlib import Path

from howdah.cluster import known
from howdah.cluster.model import LOCAL, Cluster
from howdah.errors import RequestError


def select(hosts: str | None) -> Cluster:
    """`--hosts`, else HOWDAH_HOSTS, else the one provisioned cluster, else the local one."""
    if hosts == "":  # `--hosts=$UNSET` must not quietly pick another cluster.
        raise RequestError("--hosts is empty.", "Give --hosts=FILE or --hosts=local.")
    if hosts:
        return _load(hosts)
    if from_environment := os.environ.get("HOWDAH_HOSTS"):
        try:
            return _load(from_environment)
        except RequestError as error:
            raise RequestError(error.message, f"{error.cure}\nHOWDAH_HOSTS chose it.") from error
    return _only_known()


def describe(cluster: Cluster) -> str:
    if cluster.is_local:
        return "Cluster: local (this machine)"
    count = len(cluster.hosts)
    return f"Cluster: {cluster.name} ({count} host{'s' * (count != 1)}, {cluster.inventory})"


def _load(hosts: str) -> Cluster:
    if hosts == "local":
        return LOCAL
    from howdah.cluster.inventory import load

    return load(Path(os.path.expanduser(hosts)))


def _only_known() -> Cluster:
    entries = known.entries()
    if not entries:
        return LOCAL
    if len(entries) > 1:
        choices = [f"  --hosts={shlex.quote(each.inventory)}  ({each.name})" for each in entries]
        raise RequestError(
            f"You have provisioned {len(entries)} clusters, and did not say which one you mean.",
            "\n".join(["Add one of these, or set HOWDAH_HOSTS:", *choices, "  --hosts=local"]),
        )
    (entry,) = entries
    if not os.path.exists(entry.inventory):
        raise RequestError(
            f"The inventory of your cluster {entry.name} is gone: {entry.inventory}",
            "Give its new place with --hosts=FILE, or use --hosts=local. "
            f"If the cluster is gone too, delete {known.file()}",
        )
    return _load(entry.inventory)
