"""What provisioning says to a host and what the host remembers of it."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
from dataclasses import dataclass, field
from typing import Any

TEXT_KINDS = ("file", "unit", "block", "ufw")


@functools.lru_cache(maxsize=512)  # every host has the same long lists of members
def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogateescape")).hexdigest()[:20]


@dataclass(frozen=True)
class Resource:
    """One thing that Howdah owns on a host. `resources.KINDS` says what each kind means."""

    kind: str
    name: str
    content: str = ""
    owner: str = ""
    """Empty is whoever provisions: root, or the local cluster's owner."""
    mode: int = 0o644

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.name

    def summary(self) -> Resource:
        """The same with a digest for its text, which is all that comparing needs."""
        if self.kind not in TEXT_KINDS:
            return self
        return Resource(self.kind, self.name, digest(self.content), self.owner, self.mode)


@dataclass(frozen=True)
class Daemon:
    name: str
    service: str
    main_class: str
    account: str
    argv: list[str]
    environment: dict[str, str]
    ports: list[int]
    log: str
    temporary: str
    """Its java.io.tmpdir, emptied at every start."""
    ready_url: str = ""
    ready_text: str = ""
    """It is ready when the page at `ready_url` matches this, or with no page, when its ports answer."""
    reload: list[list[str]] = field(default_factory=list)
    """Commands that have it read again what follows from the list of workers."""
    farewell: list[str] = field(default_factory=list)
    """A command that has it tell its clients that it will be back, and then exit."""
    needs_hdfs: bool = False
    keeps_children: bool = False
    """Its containers outlive a kill, though not a polite stop."""
    stamp: str = ""
    """Changes when something that it reads only at its start does."""
    reload_stamp: str = ""

    @property
    def title(self) -> str:
        return self.main_class.rpartition(".")[2]


@dataclass(frozen=True)
class DaemonState:
    running: bool = False
    pid: int = 0
    crashes: int = 0
    """Automatic restarts since it was last started on purpose."""
    stamp: str = ""
    reload_stamp: str = ""
    looping: bool = False
    """It has just died, and the supervisor is about to try again."""


@dataclass(frozen=True)
class Member:
    name: str
    address: str
    roles: list[str]
    """The names of its daemons."""
    data_dirs: list[str]
    """The first holds the masters' metadata, and stays first."""
    rack: str
    memory_mb: int
    cores: int
    architecture: str
    libc: str
    ssh_host: str
    ssh_port: int | None
    ssh_user: str | None
    """With the two before it, how to reach it once it has left the inventory."""


@dataclass(frozen=True)
class Roster:
    """The cluster as a whole. Every host keeps a copy; the highest generation is the truth."""

    name: str
    id: str
    members: list[Member]
    """In the order in which they joined, the master first."""
    ports: dict[str, int]
    admins: list[str]
    hadoop: dict[str, Any]
    """The fields of a Release."""
    has_spark: bool
    history: dict[str, list[str]] = field(default_factory=dict)
    """For each part of the inventory: who last changed it, then digests of its values, oldest first."""
    leaving: list[str] = field(default_factory=list)
    """Workers that are handing their blocks and containers over."""
    epoch: int = 0
    """Rises when a member moves to another address or rack, which daemons notice only as they start."""
    upgraded_from: dict[str, Any] | None = None
    """The Release before an upgrade that has been neither finalized nor rolled back."""
    rolling_back: bool = False
    generation: int = 0

    def having(self, role: str) -> list[Member]:
        return [member for member in self.members if role in member.roles]

    def names(self, role: str) -> list[str]:
        return [member.name for member in self.having(role)]

    @property
    def is_highly_available(self) -> bool:
        return "zkfc" in self.members[0].roles

    def following(self, previous: Roster | None) -> Roster:
        """With the generation that comes after `previous`, unless nothing has changed."""
        same = dataclasses.replace(self, generation=previous.generation if previous else 0)
        return (
            same if same == previous else dataclasses.replace(same, generation=same.generation + 1)
        )


@dataclass(frozen=True)
class Manifest:
    """One host's part. It is written before the work that it describes, and outlives `destroy`."""

    cluster: str
    cluster_id: str
    host: str
    generation: int
    data_dirs: list[str]
    resources: list[Resource]
    """Summaries."""
    daemons: list[Daemon]
    done: dict[str, str] = field(default_factory=dict)
    """Cluster-wide steps that a master has seen through, each with the input it had."""


@dataclass(frozen=True)
class Storage:
    """What one data folder holds."""

    mark: str = ""
    """The id of the cluster that claimed the folder."""
    foreign: bool = False
    """Unclaimed, yet our subfolders have something in them."""
    unmounted: str = ""
    """The mount point above it that fstab lists and the kernel does not."""
    namenode_id: str = ""
    has_image: bool = False
    has_previous: bool = False
    """The NameNode keeps its state from before an upgrade."""
    journal: str = ""
    """The JournalNode's VERSION file."""
    datanode_id: str = ""
    has_blocks: bool = False
    free_mb: int = 0
    total_mb: int = 0


@dataclass(frozen=True)
class Facts:
    system: str = "ubuntu 24.04"
    platform: str = "linux"
    architecture: str = "x86_64"
    libc: str = "2.39"
    hostname: str = ""
    login: str = "ubuntu"
    memory_mb: int = 4096
    cores: int = 2
    python: str = "3.12"
    python_path: str = "/usr/bin/python3"
    has_setuptools: bool = False
    has_systemd: bool = True
    has_nft: bool = False
    ufw: str = ""
    """`active`, `inactive`, or empty when it is not installed."""
    java_home: str = ""
    """A JDK of the version asked for, if there is one."""
    path: str = ""
    """PATH as /etc/environment sets it without us."""
    owns_address: bool = True
    listeners: dict[str, str] = field(default_factory=dict)
    """The program behind each listening TCP port."""
    strangers: list[str] = field(default_factory=list)
    """Signs of a Hadoop or Spark that is not ours."""
    free_mb: int = 1 << 20
    storage: dict[str, Storage] = field(default_factory=dict)
    manifest: Manifest | None = None
    daemons: dict[str, DaemonState] = field(default_factory=dict)
    unsettled: bool = False
    """An earlier provision stopped between changing this host and finding it healthy."""

    @property
    def ssh_ports(self) -> list[int]:
        # systemd holds the port where sshd is socket-activated, as on Ubuntu 24.04.
        held = [port for port, name in self.listeners.items() if name in ("sshd", "systemd")]
        return sorted(int(port) for port in held)
