"""Takes workers out of a cluster without losing a block."""

from howdah.errors import HowdahError, RequestError
from howdah.lifecycle.crew import Crew
from howdah.lifecycle.problems import listed
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin import decommission, hdfs_setup
from howdah.onhost.clients import namenode
from howdah.services.view import Whole

_KEEP = "Nothing was changed."


def _gigabytes(size: float) -> str:
    return f"{size / 2**30:.1f} GB"


def check(crew: Crew, whole: Whole, survey: Survey, *, force: bool) -> list[str]:
    """Refuse a removal that cannot end well, and say what else it will do."""
    if not any(survey.is_running(name, "namenode") for name in crew.having("namenode")):
        raise RequestError(
            "Workers can be removed only while the cluster runs.", f"Run `start` first. {_KEEP}"
        )
    staying, copies = len(whole.workers), whole.replication
    before = int(survey.done(crew.lead.name, "replication") or copies)
    if copies > staying:
        raise RequestError(
            f"dfs.replication is {copies}, and only {staying} workers would be left.",
            f"Lower it in `config:`, or add a worker. {_KEEP}",
        )
    if demanding := crew.lead.call(hdfs_setup.needing_more_than, staying, before):
        raise RequestError(
            f"Only {staying} workers would be left, and some files ask for more copies: "
            f"{', '.join(demanding)}.",
            f"Lower them with `hdfs dfs -setrep {staying} PATH`, or add a worker. {_KEEP}",
        )
    report = crew.lead.call(namenode.active)
    nodes = {node.address: node for node in report.datanodes if node.is_live}
    room = sum(
        nodes[each.address].used + nodes[each.address].free
        if each.address in nodes
        else _new_room(survey, each.name, each.data_dirs)
        for each in whole.workers
    )
    needed = report.used * min(1, copies / before)
    if needed > room:
        raise RequestError(
            f"HDFS needs {_gigabytes(needed)}, and the workers that stay hold {_gigabytes(room)}.",
            f"Delete some files and empty the trash, or add a worker or a disk. {_KEEP}",
        )
    if report.missing_blocks and not force:
        raise _lost_blocks(report.missing_blocks)
    lowered = f"Files that have {before} copies of each block will have {copies}."
    return [lowered] if copies < before else []


def _new_room(survey: Survey, name: str, folders: list[str]) -> int:
    disks = survey.facts[name].storage if name in survey.facts else {}
    return sum(disks[folder].free_mb << 20 for folder in folders if folder in disks) * 7 // 8


def _lost_blocks(count: int) -> HowdahError:
    return RequestError(
        f"{count} blocks have no copy on any worker that answers.",
        "Bring the dead host back, so that it can hand them over. If it is gone for good, add "
        "--force; `hdfs fsck /` names the files that are lost.",
    )


def question(removed: list[str], leaving: list[str], survey: Survey, more: list[str]) -> str:
    alive = [name for name in leaving if name in survey.facts]
    dead = [name for name in removed if name not in survey.facts]
    cleaned = [name for name in removed if name in survey.facts]
    steps = {
        f"The blocks on {listed(alive)} will be copied to the other workers.": alive,
        f"Howdah will be removed from {listed(cleaned)}, leaving the data folders.": cleaned,
        f"{listed(dead)} cannot be reached, and will be dropped as it is.": dead,
    }
    return "\n".join([*(text for text, names in steps.items() if names), *more, "Go on?"])


def drain(crew: Crew, *, force: bool) -> None:
    roster = crew.roster
    leaving = {each.name: each.address for each in roster.members if each.name in roster.leaving}
    missing = crew.lead.call(decommission.wait, leaving)
    if missing and not force:
        raise _lost_blocks(missing)
