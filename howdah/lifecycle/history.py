"""Tells a stale inventory from a deliberate edit, by remembering who changed each part of it."""

from collections.abc import Mapping

from howdah.cluster.model import Cluster
from howdah.onhost.admin.records import digest

_VALUES_KEPT = 10
History = Mapping[str, list[str]]


def _parts(cluster: Cluster) -> dict[str, str]:
    """Without logins and the paths of tarballs, which differ between colleagues."""
    parts: dict[str, object] = {
        "hadoop": cluster.hadoop.version,
        "spark": cluster.spark.version,
        "java": cluster.java,
    }
    parts.update({f"trusted network {each}": True for each in cluster.trusted_networks})
    for host in cluster.hosts:
        roles = None if host.roles is None else sorted(host.roles)
        sizes = (host.memory_mb, host.cores)
        parts[f"host {host.name}"] = (host.address, roles, host.data_dirs, host.rack, sizes)
    parts.update({f"user {user.name}": (user.keys, user.quota_bytes) for user in cluster.users})
    for file, settings in cluster.config.items():
        parts.update({f"{file} {key}": value for key, value in settings.items()})
    return {part: digest(repr(value))[:8] for part, value in parts.items()}


def extended(history: History, cluster: Cluster, author: str) -> dict[str, list[str]]:
    parts, found = _parts(cluster), dict(history)
    for part in {**history, **parts}:
        values = history.get(part, ["", ""] if history else [])[1:]
        if values[-1:] != [parts.get(part, "")]:
            found[part] = [author, *values[-_VALUES_KEPT:], parts.get(part, "")]
    return found


def undone(history: History, cluster: Cluster, author: str) -> list[str]:
    """The changes by others that this inventory would take back."""
    parts = _parts(cluster)
    return [
        f"{part}, which {who} {'removed' if not now else 'changed' if part in parts else 'added'}"
        for part, (who, *earlier, now) in history.items()
        if who != author and now != parts.get(part, "") in earlier
    ]
