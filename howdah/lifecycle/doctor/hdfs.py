"""What keeps HDFS from taking, keeping or giving back files."""

from collections.abc import Iterator

from howdah.lifecycle.doctor.case import Case, Finding
from howdah.lifecycle.problems import listed
from howdah.onhost.watch.examination import Examination
from howdah.services.hdfs import block_bytes

_MISSED_CHECKPOINTS = 3


def _absent(case: Case) -> list[str]:
    return [name for name in case.roster.names("datanode") if name not in case.seen.datanodes]


def _full(case: Case) -> list[str]:
    block = block_bytes(case.seen.cluster)
    return [name for name, node in case.seen.datanodes.items() if node.free < block]


def safe_mode(case: Case) -> Iterator[Finding]:
    if not case.seen.hdfs or not case.seen.hdfs[1].safe_mode:
        return
    master, reason = case.seen.hdfs[0], case.seen.hdfs[1].safe_mode
    leave = case.on(master, "hdfs", "dfsadmin", "-safemode", "leave")
    if "Resources are low" in reason:
        why, cure = f"the disk of {master} ran full.", f"Free some space there, then run {leave}."
    elif "manually" in reason:
        why, cure = "someone switched it on.", f"Unless they still need it, run {leave}."
    else:
        why = f"it is waiting for blocks. {reason.removeprefix('Safe mode is ON. ')}"
        cure = (
            "It ends by itself once the DataNodes have reported. If their blocks are gone for "
            f"good, run {leave}, and `doctor` then names the files that are lost."
        )
        if absent := _absent(case):
            cure = f"Bring back the DataNode of {listed(absent)}. {cure}"
    yield Finding("safe-mode", master, f"HDFS is in safe mode, and so read-only: {why}", cure)


def room(case: Case) -> Iterator[Finding]:
    if full := _full(case):
        yield Finding(
            "hdfs-full",
            full[0] if len(full) == 1 else None,
            f"HDFS has no room for another block on {listed(full)}. It leaves part of each disk "
            "for logs and shuffles.",
            f"Delete files with `rm --skip-trash PATH`, empty your trash with "
            f"{case.on(full[0], 'hdfs', 'dfs', '-expunge', '-immediate')}, or add a disk or a host "
            "to the inventory.",
        )


def blocks(case: Case) -> Iterator[Finding]:
    if not case.seen.hdfs:
        return
    master, report = case.seen.hdfs
    absent, lost = _absent(case), case.namespace.lost
    if report.missing_blocks:
        cure = f"No worker has them any more. {case.on(master, 'hdfs', 'fsck', '/')} lists the "
        cure += f"files, and {case.on(master, 'hdfs', 'fsck', '/', '-delete')} deletes them all. "
        cure += "Then put them again from their source."
        if absent:
            cure = f"Delete nothing yet: they may be on {listed(absent)}. Bring that DataNode back."
        files = f", of {listed(lost)}" if lost else ""
        cause = f"HDFS has no good copy of {_count(report.missing_blocks)}{files}."
        yield Finding("missing-blocks", None, cause, cure)
    # The NameNode counts the missing among the under-replicated.
    if (short := report.under_replicated - report.missing_blocks) > 0:
        yield _too_few_copies(case, master, f"HDFS has too few copies of {_count(short)}")


def _too_few_copies(case: Case, master: str, what: str) -> Finding:
    kind, workers = "under-replicated", len(case.roster.names("datanode"))
    if greedy := [path for path, copies in case.namespace.short.items() if copies > workers]:
        # To a path in a command, these characters are a pattern.
        path = "".join(f"\\{each}" if each in "\\*?[]{}" else each for each in greedy[0])
        lower = case.on(master, "hdfs", "dfs", "-setrep", str(workers), path)
        cause = f"{what}. More are asked for than the {workers} that fit, by {listed(greedy)}."
        return Finding(
            kind, None, cause, f"Add workers, or run {lower}{' and so on' * (len(greedy) > 1)}."
        )
    if unable := [*_absent(case), *_full(case)]:
        cure = "Put that right, and HDFS makes the copies by itself."
        return Finding(kind, None, f"{what}, and {listed(unable)} can take none.", cure)
    cure = "It is making them. `status` shows the number falling."
    return Finding(kind, None, f"{what}.", cure, is_problem=False)


def _count(blocks: int) -> str:
    return f"{blocks:,} block{'s' * (blocks != 1)}"


def checkpoints(case: Case) -> Iterator[Finding]:
    if not case.seen.hdfs:
        return
    standbys = [name for name in case.roster.names("namenode") if name != case.seen.hdfs[0]]
    daemon = "namenode" if standbys else "secondarynamenode"
    unsaved = case.namespace
    for name in standbys or case.roster.names(daemon):
        period = case.examined.get(name, Examination()).checkpoint_seconds
        if unsaved.unsaved_edits > 1 and unsaved.unsaved_seconds > _MISSED_CHECKPOINTS * period:
            yield Finding(
                "checkpoint",
                name,
                f"The {daemon} on {name} should make a checkpoint every {period:,} s, and has made "
                f"none for {unsaved.unsaved_seconds:,.0f} s. The NameNode's next start must replay "
                f"{unsaved.unsaved_edits:,} edits.",
                f"It must run, and reach the active NameNode outside safe mode. If nothing above "
                f"explains this, see `logs {daemon} --on={name}`.",
            )
