"""A cluster as its inventory describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

MASTER = "master"
WORKER = "worker"


@dataclass(frozen=True)
class Ssh:
    """How to log in. Whatever is None is left to the user's ssh config."""

    host: str
    user: str | None = None
    port: int | None = None
    key: Path | None = None
    jump: str | None = None
    known_hosts: Path | None = None


@dataclass(frozen=True)
class Host:
    name: str
    address: str
    """The IP address at which the other hosts reach this one."""
    ssh: Ssh
    roles: frozenset[str] | None = None
    """None leaves placement to Howdah. An empty set is a host that only submits jobs."""
    data_dirs: tuple[str, ...] = ()
    rack: str | None = None
    memory_mb: int | None = None
    cores: int | None = None


@dataclass(frozen=True)
class Release:
    version: str
    source: str = "slim"
    """`slim`, `apache`, the URL of a mirror or of a tarball, or a local tarball's absolute path."""
    sha512: str | None = None


@dataclass(frozen=True)
class User:
    name: str
    keys: tuple[str, ...] = ()
    """Lines for authorized_keys."""
    quota_bytes: int | None = None


@dataclass(frozen=True)
class Cluster:
    name: str
    hosts: tuple[Host, ...]
    inventory: Path | None = None
    """The file that describes it. None is the embedded local cluster."""
    hadoop: Release = Release("3.4.2")
    spark: Release = Release("3.5.10")
    java: int = 17
    config: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Overrides by file (`hdfs-site`, `spark-defaults`, ...), then by key."""
    config_lines: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """The inventory line of each (file, key), for messages."""
    trusted_networks: tuple[str, ...] = ()
    users: tuple[User, ...] = ()
    ha: bool = False
    unmade: tuple[str, ...] = ()
    """Vagrant's machines that do not exist yet."""

    @property
    def is_local(self) -> bool:
        return self.inventory is None


LOCAL = Cluster("local", (Host("localhost", "127.0.0.1", Ssh("localhost")),))
