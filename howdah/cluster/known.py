"""The remote clusters that this user has provisioned."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from howdah import places
from howdah.cluster.model import Cluster
from howdah.errors import RequestError


@dataclass(frozen=True)
class Entry:
    name: str
    inventory: str
    addresses: list[str]


def file() -> Path:
    return places.home() / "clusters.json"


def entries() -> list[Entry]:
    try:
        return [Entry(**each) for each in json.loads(file().read_bytes())]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError) as error:
        raise RequestError(
            f"The list of your clusters is damaged: {file()}",
            "Delete it, and give --hosts=FILE. The next provision writes it again.",
        ) from error


def remember(cluster: Cluster) -> None:
    _replace(cluster, keep=True)


def forget(cluster: Cluster) -> None:
    _replace(cluster, keep=False)


def _replace(cluster: Cluster, *, keep: bool) -> None:
    if cluster.inventory is None:
        return
    from filelock import FileLock

    addresses = sorted(host.address for host in cluster.hosts)
    new = Entry(cluster.name, str(cluster.inventory.absolute()), addresses)
    file().parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file().with_suffix(".lock")):
        kept = [each for each in entries() if not _same_cluster(each, new)] + [new] * keep
        draft = file().with_suffix(".new")
        with draft.open("w", encoding="utf-8") as stream:
            json.dump([asdict(each) for each in kept], stream, indent=2)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file())


def _same_cluster(old: Entry, new: Entry) -> bool:
    """Names alone do not tell: half the world's clusters are called `lab`."""
    moved = old.name == new.name and not set(old.addresses).isdisjoint(new.addresses)
    return moved or old.inventory == new.inventory
