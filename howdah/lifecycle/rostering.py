"""The roster that an inventory asks for, given what the hosts hold."""

import uuid
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from howdah.cluster import roles
from howdah.cluster.model import Cluster, Host
from howdah.errors import RequestError
from howdah.lifecycle import history
from howdah.lifecycle.survey import Survey, identity
from howdah.onhost.admin.layout import Layout
from howdah.onhost.admin.records import Facts, Member, Roster
from howdah.services import catalog


def wanted(
    cluster: Cluster, survey: Survey, layout: Layout, *, spark: bool, rolling_back: bool = False
) -> Roster:
    """As it will be once the workers that are leaving have left."""
    previous, hosts = survey.roster, {host.name: host for host in cluster.hosts}
    before = {member.name: member for member in previous.members} if previous else {}
    placement = {name: member.roles for name, member in before.items()} or _from_storage(survey)
    has_spark = spark or bool(previous and previous.has_spark)
    members = [
        _member(hosts[name], daemons, survey.facts.get(name), before.get(name), layout)
        for name, daemons in roles.place(cluster, placement, spark=has_spark).items()
    ]
    moved = any(
        (each.address, each.rack) != (before[each.name].address, before[each.name].rack)
        for each in members
        if each.name in before
    )
    logins = [survey.facts[name].login for name in hosts if name in survey.facts]
    return Roster(
        name=cluster.name,
        id=previous.id if previous else _cluster_id(survey),
        members=members,
        ports=previous.ports if previous else catalog.PORTS,
        admins=[*dict.fromkeys([*(previous.admins if previous else []), *logins])] or [Facts.login],
        hadoop=asdict(cluster.hadoop),
        has_spark=has_spark,
        history=history.extended(previous.history if previous else {}, cluster, identity()),
        epoch=(previous.epoch if previous else 0) + moved,
        upgraded_from=None if rolling_back else _upgraded_from(cluster, survey),
        rolling_back=rolling_back,
    )


def with_leavers(roster: Roster, previous: Roster | None) -> Roster:
    """The same, but that workers it has dropped are still there to hand their blocks over."""
    staying = set(roster.names("datanode"))
    workers = previous.having("datanode") if previous else []
    leavers = {each.name: each for each in workers if each.name not in staying}
    members = {member.name: member for member in roster.members}
    for name, member in leavers.items():
        kept = members.get(name, replace(member, roles=[]))
        members[name] = replace(kept, roles=[*kept.roles, *roles.WORKER_DAEMONS])
    return replace(roster, members=list(members.values()), leaving=list(leavers))


def _from_storage(survey: Survey) -> Mapping[str, list[str]]:
    """The placement, when the systems were reinstalled and only the data disks are left."""
    found = {}
    for name, facts in survey.facts.items():
        disks = facts.storage.values()
        signs = {
            "namenode": any(disk.has_image for disk in disks),
            "datanode": any(disk.datanode_id for disk in disks),
            "journalnode": any(disk.journal for disk in disks),
        }
        signs["zookeeper"] = signs["zkfc"] = signs["journalnode"]
        if any(signs.values()):
            found[name] = [daemon for daemon, present in signs.items() if present]
    return found


def _cluster_id(survey: Survey) -> str:
    marks = [disk.mark for facts in survey.facts.values() for disk in facts.storage.values()]
    return next(filter(None, marks), f"CID-{uuid.uuid4()}")


def _member(
    host: Host, daemons: list[str], facts: Facts | None, before: Member | None, layout: Layout
) -> Member:
    if before and not facts:
        return replace(before, roles=daemons, address=host.address)
    facts = facts or Facts()
    images = [folder for folder, disk in facts.storage.items() if disk.has_image or disk.journal]
    firsts = [*images, *(before.data_dirs[:1] if before else [])]
    folders = list(host.data_dirs) or [layout.data]
    first = next(folder for folder in [*firsts, *folders] if folder in folders)
    # On a laptop, half is left for everything else.
    own = max(2048, facts.memory_mb // 2) if layout.is_local else facts.memory_mb
    memory_mb = host.memory_mb or own
    if before and not host.memory_mb and abs(before.memory_mb - memory_mb) < 64:
        memory_mb = before.memory_mb  # each kernel keeps a little more or less for itself
    login = (host.ssh.host, host.ssh.port, host.ssh.user)
    if before and before.address == host.address:  # a colleague's aliases are no change
        login = (before.ssh_host, before.ssh_port, before.ssh_user)
    return Member(
        host.name,
        host.address,
        daemons,
        [first, *(folder for folder in folders if folder != first)],
        host.rack or "",
        memory_mb,
        host.cores or facts.cores,
        facts.architecture,
        facts.libc,
        *login,
    )


def open_upgrade(survey: Survey) -> dict[str, Any] | None:
    """The release from before an upgrade that can still be rolled back."""
    roster = survey.roster
    if not roster or not roster.upgraded_from:
        return None
    master = roster.members[0]
    is_applied = survey.done(master.name, "upgraded") == roster.hadoop["version"]
    return None if is_applied and not survey.storage(master).has_previous else roster.upgraded_from


def _upgraded_from(cluster: Cluster, survey: Survey) -> dict[str, Any] | None:
    previous, pending = survey.roster, open_upgrade(survey)
    if not previous:
        return None
    if previous.rolling_back:
        raise RequestError("A rollback was cut short.", "Run `upgrade --rollback` to finish it.")
    old, new = previous.hadoop["version"], cluster.hadoop.version
    if old == new:
        return pending
    if pending:
        raise RequestError(
            f"The upgrade from Hadoop {pending['version']} to {old} is still open.",
            f"`upgrade --rollback` goes back to {pending['version']}, and `upgrade --finalize` "
            f"keeps {old}. Do one of those before changing the version again.",
        )
    masters = previous.having("namenode")
    if all(each.name in survey.facts and not survey.storage(each).has_image for each in masters):
        return None
    was, wish = ([int(number) for number in version.split(".")] for version in (old, new))
    if wish[:2] < was[:2]:
        raise RequestError(
            f"This cluster's data is in Hadoop {old}'s format, which {new} cannot read.",
            f"Put `hadoop: {old}` in the inventory. To use {new}, copy the data to a new cluster.",
        )
    return previous.hadoop if wish > was else None
