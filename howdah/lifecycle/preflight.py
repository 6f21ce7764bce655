"""What would keep a host from working as a member. It is all found before anything is changed."""

import re
from collections.abc import Iterator

from howdah.cluster import sizing
from howdah.cluster.model import Cluster
from howdah.errors import HowdahError, RequestError
from howdah.hosts.fanout import Fleet
from howdah.lifecycle.problems import listed
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin import network
from howdah.onhost.admin.records import Facts, Member, Roster
from howdah.services import catalog
from howdah.services.hdfs import block_bytes

OLDEST = {"ubuntu": (20, 4), "debian": (12,)}
ARCHITECTURES = ("x86_64", "aarch64")
SOFTWARE_MB = 2048
DATA_MB = 1024
LEAST_QUOTA_BLOCKS = 4


def _is_installed(facts: Facts) -> bool:
    return bool(facts.manifest and facts.manifest.daemons) or bool(
        facts.manifest and facts.manifest.resources and not facts.unsettled
    )


def hosts(cluster: Cluster, roster: Roster, survey: Survey) -> Iterator[HowdahError]:
    names = {member.name for member in roster.members}
    for member in roster.members:
        if facts := survey.facts.get(member.name):
            yield from _room(member, facts)
            if not cluster.is_local:
                yield from _system(member, facts)
                yield from _network(member, facts, roster, names)
    yield from _pythons(roster, survey)
    least = LEAST_QUOTA_BLOCKS * block_bytes(cluster)
    for user in cluster.users:
        if user.quota_bytes and user.quota_bytes < least:
            yield RequestError(
                f"{user.name}'s quota is too small to run a job: HDFS counts a whole block for "
                "each file that is being written.",
                f"Make it {least >> 20}m or more, or lower dfs.blocksize.",
            )


def _system(member: Member, facts: Facts) -> Iterator[HowdahError]:
    name, (system, _, version) = member.name, facts.system.partition(" ")
    numbers = tuple(map(int, re.findall(r"\d+", version)))
    if system not in OLDEST or numbers < OLDEST[system]:
        cure = "Install Ubuntu 20.04, 22.04 or 24.04, or Debian 12."
        yield HowdahError(f"{name} runs {facts.system}, which Howdah does not support.", cure)
    if facts.architecture not in ARCHITECTURES:
        yield HowdahError(f"{name} has a {facts.architecture} processor.", "Use amd64 or arm64.")
    if not facts.has_systemd:
        cure = "Boot it with systemd. Under WSL, that is `systemd=true` in /etc/wsl.conf."
        yield HowdahError(f"{name} is not running systemd.", cure)
    if facts.strangers:
        yield HowdahError(
            f"{name} has a Hadoop or Spark that Howdah did not install: {'; '.join(facts.strangers)}.",
            "Stop it and move it away, or use another host. Howdah will not touch it.",
        )


def _room(member: Member, facts: Facts) -> Iterator[HowdahError]:
    name, least = member.name, sizing.least_memory_mb(member.roles)
    if member.roles and member.memory_mb <= least - 256:
        cure = "Give it more, or use `roles` to give it less to do."
        yield HowdahError(f"{name} has {member.memory_mb} MB of memory and needs {least}.", cure)
    if member.memory_mb > max(2048, facts.memory_mb * 1.25):
        yield HowdahError(
            f"The inventory gives {name} {member.memory_mb} MB, and it has {facts.memory_mb}.",
            "Lower its `memory`, or leave that out.",
        )
    is_begun = facts.manifest and facts.manifest.resources
    if not is_begun and facts.free_mb < SOFTWARE_MB:
        message = (
            f"{name} has {facts.free_mb} MB of disk free, and the software needs {SOFTWARE_MB}."
        )
        yield HowdahError(message, "Free some space there.")
    for folder in member.data_dirs:
        disk = facts.storage[folder]
        if member.roles and not disk.mark and disk.free_mb < DATA_MB:
            message = f"{folder} on {name} has {disk.free_mb} MB free, and needs {DATA_MB}."
            yield HowdahError(
                message, "Free some space there, or name another disk in `data_dirs`."
            )


def _network(
    member: Member, facts: Facts, roster: Roster, names: set[str]
) -> Iterator[HowdahError]:
    name, hostname = member.name, facts.hostname.lower()
    if not facts.owns_address:
        yield HowdahError(
            f"{name} has no interface with the address {member.address}.",
            "Put what `ip -4 address` shows there in `address`, and where to log in in `ssh.host`.",
        )
    if hostname != name and (hostname in names or hostname.startswith("localhost")):
        yield HowdahError(
            f"{name} calls itself {facts.hostname}, so Hadoop would take it for that host.",
            f"Run `sudo hostnamectl set-hostname {name}` there.",
        )
    ours = {role for role, state in facts.daemons.items() if state.running or state.looping}
    for role in set(member.roles) - ours:
        for port in (roster.ports[each] for each in catalog.PROGRAMS[role].ports):
            if holder := facts.listeners.get(str(port)):
                yield HowdahError(
                    f"Port {port} on {name}, which its {role} needs, is in use by {holder}.",
                    "Stop that program, or move it to another port.",
                )


def _pythons(roster: Roster, survey: Survey) -> Iterator[HowdahError]:
    """A cluster that has drifted is left to `doctor`, so that it can still be managed."""
    known = {
        each.name: survey.facts[each.name] for each in roster.members if each.name in survey.facts
    }
    by_version: dict[str, list[str]] = {}
    for name, facts in known.items():
        by_version.setdefault(facts.python, []).append(name)
    settled = {facts.python for facts in known.values() if _is_installed(facts)}
    if len(by_version) > max(1, len(settled)):
        versions = "; ".join(f"{key} on {listed(names)}" for key, names in by_version.items())
        yield HowdahError(
            f"The hosts have different Pythons, and PySpark refuses a mix: {versions}.",
            "Use the same release of Ubuntu or Debian on all of them.",
        )


def connections(fleet: Fleet, roster: Roster, survey: Survey) -> Iterator[HowdahError]:
    """Whether each new host and a master can reach each other."""
    before = (
        {(each.name, each.address) for each in survey.roster.members} if survey.roster else set()
    )
    usable = [each for each in roster.members if each.name in survey.facts]
    usable = [each for each in usable if survey.facts[each.name].owns_address]
    new = [each for each in usable[1:] if (each.name, each.address) not in before]

    def port(member: Member) -> int:
        """A closed port of ours refuses at once, unless a firewall that we shall open drops it."""
        facts = survey.facts[member.name]
        if facts.manifest and facts.manifest.resources:
            return next(iter(facts.ssh_ports), 0)
        return 0 if facts.ufw == "active" else roster.ports["datanode"]

    targets = {each.name: usable[:1] for each in new} | {hub.name: new for hub in usable[:1] if new}
    targets = {name: [each for each in to if port(each)] for name, to in targets.items()}

    def knock(name: str) -> list[str]:
        addresses, ports = [each.address for each in targets[name]], [*map(port, targets[name])]
        return fleet.session(name).call(network.knock_all, addresses, ports)

    for name, answers in fleet.each(knock, targets).items():
        if isinstance(answers, HowdahError):
            yield answers
            continue
        for target, answer in zip(targets[name], answers, strict=True):
            if answer not in (network.OPEN, network.REFUSED):
                yield HowdahError(
                    f"{name} cannot reach {target.name} at {target.address}:{port(target)} ({answer}).",
                    "Check each `address`, and let all TCP traffic pass between the hosts.",
                )
