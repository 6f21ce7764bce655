"""Keeps what Howdah owns inside HDFS up to date: folders, quotas and the default replication."""

import json

from howdah.lifecycle.crew import Crew
from howdah.lifecycle.problems import listed
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin import backups, hdfs_setup, health, manifests
from howdah.onhost.admin.records import digest
from howdah.services import desired
from howdah.services.view import Whole


def _recorded(crew: Crew, survey: Survey, step: str) -> str:
    return next(filter(None, (survey.done(name, step) for name in crew.having("namenode"))), "")


def _record(crew: Crew, survey: Survey, step: str, value: str) -> None:
    behind = [name for name in crew.having("namenode") if survey.done(name, step) != value]
    crew.each(lambda session: session.call(manifests.mark_done, step, value), behind)


def prepare(crew: Crew, whole: Whole, survey: Survey) -> None:
    """Once the DataNodes have reported, and before the daemons that need folders start."""
    if crew.lead.call(manifests.installed).done.get("restoring"):
        _finish_restore(crew)
    crew.lead.call(health.await_hdfs, {})
    crew.lead.call(hdfs_setup.make_folders, desired.hdfs_folders(whole))


def _finish_restore(crew: Crew) -> None:
    crew.insist("Every worker must report before a restore can say what is missing.")
    newer = crew.lead.call(backups.leave_safe_mode)
    damaged = crew.lead.call(backups.damaged_files)
    if newer:
        crew.progress.note(
            f"{newer:,} bytes of blocks were written after the backup. Their files are lost."
        )
    if damaged:
        crew.progress.note(
            f"{len(damaged):,} files have lost blocks, having been deleted since the backup or "
            f"kept on the master alone: {listed(damaged)}\n`hdfs fsck /` lists them all. Delete "
            "them with `hdfs fsck / -delete`, or HDFS will wait for them at its next start."
        )
    else:
        crew.progress.note("Every file in the backup is whole.")
    crew.lead.call(manifests.mark_done, "restoring", "")


def adjust(crew: Crew, whole: Whole, survey: Survey) -> None:
    copies, before = whole.replication, _recorded(crew, survey, "replication")
    # A quota counts every copy, and the inventory's counts one.
    quotas = {
        f"/user/{user.name}": user.quota_bytes and user.quota_bytes * copies
        for user in whole.cluster.users
    }
    stamp = digest(json.dumps(quotas))
    is_lowering = bool(before) and copies < int(before)
    if is_lowering:
        crew.lead.call(hdfs_setup.change_replication, int(before), copies)
    if quotas and stamp != survey.done(crew.lead.name, "quotas"):
        crew.lead.call(hdfs_setup.set_quotas, quotas)
    if before and copies > int(before):
        crew.lead.call(hdfs_setup.change_replication, int(before), copies)
    _record(crew, survey, "quotas", stamp)
    _record(crew, survey, "replication", str(copies))
    _record(crew, survey, "epoch", str(crew.roster.epoch))
