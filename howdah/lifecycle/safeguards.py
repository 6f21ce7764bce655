"""Refuses an inventory that would lose data or take over what is not this cluster's."""

from collections.abc import Iterator

from howdah.cluster.model import Cluster
from howdah.errors import RequestError
from howdah.lifecycle import history
from howdah.lifecycle.problems import listed
from howdah.lifecycle.survey import Survey, identity
from howdah.onhost.admin.records import Facts, Member, Roster


def identities(cluster: Cluster, survey: Survey) -> Iterator[RequestError]:
    """Each listed host is either new, or the member that it was."""
    for host in cluster.hosts:
        manifest = survey.facts[host.name].manifest if host.name in survey.facts else None
        if not manifest:
            continue
        if not survey.roster or manifest.cluster_id != survey.roster.id:
            which = "the" if manifest.cluster != cluster.name else "another"
            yield RequestError(
                f"{host.name} belongs to {which} cluster named {manifest.cluster}.",
                f"If that is this cluster, put `name: {manifest.cluster}` back: a cluster cannot "
                "be renamed. If not, leave the host out, or free it with `destroy --data` on an "
                "inventory of that name.",
            )
        elif manifest.host != host.name and manifest.resources:
            yield RequestError(
                f"{host.address} is the member {manifest.host}, and the inventory calls it {host.name}.",
                "Put its name or address back. To rename a worker, remove it and add it again.",
            )


def data(roster: Roster, survey: Survey, *, force: bool) -> Iterator[RequestError]:
    for member in roster.members:
        if member.name in survey.facts:
            yield from _folders(member, survey.facts[member.name], roster.id, force)


def _folders(member: Member, facts: Facts, cluster_id: str, force: bool) -> Iterator[RequestError]:
    claimed = facts.manifest.done.get("claimed", "").split() if facts.manifest else []
    disks, name = facts.storage, member.name
    was_moved = any(disks[each].mark for each in member.data_dirs if each not in claimed)
    for folder, disk in disks.items():
        is_wanted, where = folder in member.data_dirs, f"{folder} on {name}"
        others = {disk.mark, disk.namenode_id, disk.datanode_id} - {"", cluster_id}
        if disk.unmounted and (is_wanted or folder in claimed):
            yield RequestError(
                f"{disk.unmounted} is not mounted on {name}, though /etc/fstab lists it.",
                "Mount the disk. If it is gone for good, take it out of /etc/fstab.",
            )
        elif is_wanted and (others or disk.foreign):
            owner = f"the cluster with the id {min(others)}" if others else "something else"
            yield RequestError(
                f"{where} holds the data of {owner}. This cluster's id is {cluster_id}.",
                "Name another folder in `data_dirs`, or move that data away.",
            )
        elif not is_wanted and disk.mark == cluster_id and (disk.has_blocks or disk.has_image):
            yield RequestError(
                f"{where} holds HDFS data, and is no longer among its `data_dirs`.",
                "List it again; more folders may be added. To move it, run `stop`, move the whole "
                "folder with `mv`, and then name the new place.",
            )
        elif folder in claimed and not (disk.mark or force or (was_moved and not is_wanted)):
            yield RequestError(
                f"{where} has lost its contents. Its disk may not be mounted.",
                "Mount the disk. If the data is gone for good, add --force, and HDFS copies the "
                "blocks from the other workers.",
            )


def namenode(roster: Roster, survey: Survey) -> Iterator[RequestError]:
    """With no image on any master, provisioning formats one. That is right only the first time."""
    masters = roster.having("namenode")
    if any(survey.storage(master).has_image for master in masters):
        return
    if any(master.name not in survey.facts for master in masters):
        return  # which is reported as such
    signs = [
        name
        for name, facts in survey.facts.items()
        if survey.done(name, "formatted")
        or any(d.datanode_id or d.namenode_id or d.journal for d in facts.storage.values())
    ]
    if signs:
        yield RequestError(
            f"The master, {masters[0].name}, has no NameNode image, yet HDFS has run on "
            f"{listed(signs)}. Formatting a new one would lose every file.",
            "Bring the master's disk back, or run `restore` with a backup. To start afresh, "
            "run `destroy --data` first.",
        )


def staleness(cluster: Cluster, previous: Roster | None) -> Iterator[RequestError]:
    if previous and not cluster.is_local:
        undone = history.undone(previous.history, cluster, identity())
        if undone:
            yield RequestError(
                f"This inventory looks older than the cluster. It would undo: {'; '.join(undone)}.",
                "Get the current inventory from them. If you mean to undo that, add --force.",
            )
