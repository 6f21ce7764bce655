"""Disks that are absent or full, and data folders that are not this cluster's."""

import shlex
from collections.abc import Iterator, Mapping

from howdah.lifecycle import safeguards
from howdah.lifecycle.doctor.case import Case, Finding
from howdah.lifecycle.problems import listed
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin.records import Facts

FULL_MB = 256
"""Where a NodeManager stops taking work."""


def mounts(facts: Mapping[str, Facts]) -> Iterator[Finding]:
    """Needs no roster, which may itself be on the missing disk."""
    for name, each in facts.items():
        for point in sorted({disk.unmounted for disk in each.storage.values()} - {""}):
            yield Finding(
                "unmounted",
                name,
                f"{point} holds the data of {name} and is not mounted, though /etc/fstab lists it.",
                f"Run `shell --on={name} -- sudo mount {shlex.quote(point)}`, then `start`. If the "
                "disk is gone for good, take it out of /etc/fstab and run `provision --force`.",
            )


def space(case: Case) -> Iterator[Finding]:
    for name, examination in case.examined.items():
        for disk in examination.disks:
            what = f"The disk at {disk.mount} on {name}, which holds {listed(disk.folders)},"
            if disk.is_read_only:
                cure = (
                    f"Linux does that after disk errors: see {case.on(name, 'dmesg', root=True)}."
                )
                yield Finding("read-only", name, f"{what} is read-only.", cure)
            elif disk.free_mb < min(FULL_MB, disk.total_mb / 2) or not disk.has_inodes:
                lack = f"{disk.free_mb:,} MB free of {disk.total_mb:,}"
                unit = "-h" if disk.has_inodes else "--inodes"
                look = case.on(name, "du", "-x", unit, "-d", "2", disk.mount, root=True)
                yield Finding(
                    "full-disk",
                    name,
                    f"{what} is full: {lack if disk.has_inodes else 'it has no inodes left'}.",
                    f"Free some space. {look} shows what takes it. Never delete under hdfs/ there: "
                    "HDFS's share goes with `rm --skip-trash PATH`.",
                )


def contents(case: Case) -> Iterator[Finding]:
    roster = case.roster
    unmounted = {each.host for each in mounts(case.facts)}
    present = {name: facts for name, facts in case.facts.items() if name not in unmounted}
    for error in safeguards.namenode(roster, Survey(present, {}, roster)):
        yield Finding("no-image", roster.members[0].name, error.message, error.cure)
    for member in roster.members:
        if member.name in case.examined and member.name in present:
            for folder in member.data_dirs:
                yield from _folder(case, member.name, folder)


def _folder(case: Case, name: str, folder: str) -> Iterator[Finding]:
    disk, ours = case.facts[name].storage.get(folder), case.roster.id
    if disk is None:
        return
    if not disk.mark:
        cause = f"{folder} on {name} has lost its contents. Its disk may not be mounted."
        cure = "Mount it and run `start`. If the data is gone for good, run `provision --force`."
        yield Finding("unmounted", name, cause, cure)
    if disk.namenode_id not in ("", ours):
        yield Finding(
            "cluster-id",
            name,
            f"The NameNode on {name} was formatted again: it has the cluster id {disk.namenode_id}, "
            f"and the blocks belong to {ours}.",
            _after_a_format(case, name, folder),
        )
    if disk.datanode_id not in ("", ours):
        runs = case.serves(name, "datanode")  # on its other disks
        yield Finding(
            "cluster-id",
            name,
            f"{folder}/hdfs/data on {name} has the cluster id {disk.datanode_id}, and this "
            f"cluster's is {ours}, so the DataNode cannot use it.",
            f"If the wrong disk is mounted, mount the right one. Otherwise set it aside with "
            f"{_set_aside(case, name, f'{folder}/hdfs/data')}, then run "
            f"`{f'restart datanode --on={name}' if runs else 'start'}`. "
            "HDFS copies what the other workers have.",
        )


def _set_aside(case: Case, name: str, folder: str) -> str:
    return case.on(name, "mv", folder, f"{folder}.other", root=True)


def _after_a_format(case: Case, name: str, folder: str) -> str:
    if case.seen.cluster.is_local:
        return "Its files are lost. Start afresh with `destroy --hosts=local --data`."
    has_twin = any(
        disk.namenode_id == case.roster.id
        for facts in case.facts.values()
        for disk in facts.storage.values()
    )
    steps = f"Run `stop`, then {_set_aside(case, name, f'{folder}/hdfs/name')}, then"
    if has_twin:
        return f"{steps} `provision`, which copies the other NameNode's image."
    return (
        f"Leave the workers' data alone. {steps} `restore FILE` with your latest backup. "
        "To give the files up instead, run `destroy --data`."
    )
