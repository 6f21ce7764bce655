"""What a service and its templates see of the cluster and of one kind of host."""

from dataclasses import dataclass
from functools import cached_property

from howdah.cluster import sizing
from howdah.cluster.model import Cluster
from howdah.dist import archives
from howdah.onhost.admin.layout import Layout
from howdah.onhost.admin.records import Facts, Member, Roster, digest

NAMESERVICE = "howdah"
_OPENED = ("java.lang", "java.util", "java.util.zip")


def capacity(member: Member) -> sizing.Capacity:
    return sizing.Capacity(sizing.left_for_yarn(member.roles, member.memory_mb), member.cores)


@dataclass(frozen=True)
class Whole:
    """The same for every host."""

    cluster: Cluster
    roster: Roster
    layout: Layout
    python: str
    platform: str = "linux"
    hostname: str = ""
    """The local cluster's machine, when its JVMs are to know no other name."""

    @cached_property
    def workers(self) -> list[Member]:
        """Without those that are leaving."""
        leaving = self.roster.leaving
        return [each for each in self.roster.having("datanode") if each.name not in leaving]

    @cached_property
    def masters(self) -> list[str]:
        return self.roster.names("namenode")

    @cached_property
    def quorum(self) -> list[str]:
        return self.roster.names("journalnode")

    @cached_property
    def sizes(self) -> sizing.JobSizes:
        return sizing.for_jobs([capacity(worker) for worker in self.workers])

    @cached_property
    def most_executors(self) -> int:
        return sum(worker.cores // self.sizes.executor_cores for worker in self.workers)

    @cached_property
    def has_racks(self) -> bool:
        return any(member.rack for member in self.roster.members)

    @cached_property
    def releases(self) -> dict[str, str]:
        """The folder of each product that is installed."""
        names = {"hadoop": archives.identify("hadoop", self.cluster.hadoop)}
        if self.roster.has_spark:
            names["spark"] = archives.identify("spark", self.cluster.spark)
        return {product: f"{self.layout.opt}/{name}" for product, name in names.items()}

    @property
    def replication(self) -> int:
        chosen = self.cluster.config.get("hdfs-site", {}).get("dfs.replication", "")
        return int(chosen) if chosen.isdecimal() else min(3, len(self.workers))

    @property
    def heartbeat_ms(self) -> int:
        """Quick for a few workers. The ResourceManager hears 100 a second until there are 100."""
        return max(100, min(1000, 10 * len(self.workers)))

    @property
    def filesystem(self) -> str:
        authority = NAMESERVICE if self.cluster.ha else self.at("namenode", "namenode")
        return f"hdfs://{authority}"

    @property
    def secret_header(self) -> str:
        """A web page can neither guess this nor send it without leave."""
        return f"X-Howdah-{digest(self.roster.id + 'header')}"

    def at(self, daemon: str, port: str) -> str:
        return f"{self.roster.names(daemon)[0]}:{self.roster.ports[port]}"

    def on(self, hosts: list[str], port: str) -> list[str]:
        return [f"{host}:{self.roster.ports[port]}" for host in hosts]

    def java_options(self, classes: str) -> str:
        """For every JVM. `classes` is `hadoop` or `spark`."""
        options = ["-Djava.net.preferIPv4Stack=true"]
        if self.hostname:
            options.append(f"-Djdk.net.hosts.file={self.layout.etc}/names")
        if self.cluster.java > 8 and classes == "hadoop":  # Spark opens its own
            options += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED]
        if self.shares_classes:
            options += [f"-XX:SharedArchiveFile={self.layout.opt}/{classes}.jsa", "-Xlog:disable"]
        return " ".join(options)

    @property
    def shares_classes(self) -> bool:
        """Whether JVMs start from class-data archives. The class lists are Java 17's."""
        return self.cluster.java == 17


@dataclass(frozen=True)
class Profile:
    """All that sets one host's files apart from another's, but for its name."""

    roles: tuple[str, ...]
    data_dirs: tuple[str, ...]
    memory_mb: int
    cores: int
    architecture: str
    java_home: str
    python_path: str
    path: str
    has_ufw: bool
    ssh_ports: tuple[int, ...]
    packages: tuple[str, ...]

    @classmethod
    def of(cls, member: Member, facts: Facts, cluster: Cluster) -> "Profile":
        processor = "arm64" if member.architecture == "aarch64" else "amd64"
        owned = facts.manifest.resources if facts.manifest else []
        needs = {
            f"openjdk-{cluster.java}-jdk-headless": not facts.java_home,
            "nftables": not facts.has_nft,
            # PySpark 3.5 imports distutils, which Python 3.12 leaves to setuptools.
            "python3-setuptools": int(facts.python[2:]) >= 12 and not facts.has_setuptools,
        }
        # Once ours it stays listed, so that an installation that was cut off is finished.
        ours = {each.name for each in owned if each.kind == "package"}
        return cls(
            tuple(member.roles),
            tuple(member.data_dirs),
            member.memory_mb,
            member.cores,
            member.architecture,
            facts.java_home or f"/usr/lib/jvm/java-{cluster.java}-openjdk-{processor}",
            facts.python_path,
            facts.path,
            bool(facts.ufw),
            tuple(facts.ssh_ports),
            tuple(name for name, lacking in needs.items() if lacking or name in ours),
        )

    @property
    def yarn_mb(self) -> int:
        return sizing.left_for_yarn(self.roles, self.memory_mb)

    @property
    def has_leveldb(self) -> bool:
        """Hadoop's leveldbjni has no library for arm64."""
        return self.architecture == "x86_64"

    def under_each(self, folder: str) -> list[str]:
        return [f"{data_dir}/{folder}" for data_dir in self.data_dirs]
