"""Readies the NameNodes' storage: a first format, a restore, high availability or an upgrade.

Each step goes by what is on the disks, so one that was cut off is simply done again.
"""

from pathlib import Path

from howdah.lifecycle import power
from howdah.lifecycle.crew import Crew
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin import backups, manifests, name_folder
from howdah.onhost.admin.records import Roster
from howdah.onhost.clients import namenode
from howdah.services import catalog
from howdah.services.service import QUORUM


def _journals_are_filled(roster: Roster, survey: Survey) -> bool:
    masters = roster.having("namenode")
    marked = any(survey.done(master.name, "journals") for master in masters)
    return marked or any(survey.storage(master).has_image for master in masters[1:])


def _is_upgrading(roster: Roster, survey: Survey) -> bool:
    applied = survey.done(roster.members[0].name, "upgraded") == roster.hadoop["version"]
    return bool(roster.upgraded_from) and not applied


def needs_full_stop(roster: Roster, survey: Survey) -> str:
    """The change, if any, that no daemon can run through."""
    masters = [name for name in roster.names("namenode") if name in survey.facts]
    if roster.rolling_back:
        return "Rolling the upgrade back"
    if _is_upgrading(roster, survey):
        return f"Upgrading to Hadoop {roster.hadoop['version']}"
    if roster.is_highly_available and not _journals_are_filled(roster, survey):
        return "Converting to high availability"
    if roster.epoch > max(int(survey.done(name, "epoch") or 0) for name in masters):
        return "Changing a member's address or rack"
    return ""


def prepare(crew: Crew, survey: Survey, backup: Path | None) -> None:
    roster = crew.roster
    masters = [each for each in roster.having("namenode") if each.name in crew.names]
    lacking = [each.name for each in masters if not survey.storage(each).has_image]
    if len(lacking) == len(masters):
        if roster.is_highly_available:
            crew.insist()
        _make_image(crew, backup)
        lacking = lacking[1:]
    if roster.is_highly_available:
        _prepare_journals(crew, survey)
    if roster.rolling_back or _is_upgrading(roster, survey):
        crew.insist()
        crew.lead.call(name_folder.roll_back if roster.rolling_back else name_folder.upgrade)
        lacking = [each.name for each in masters[1:]]
        crew.each(lambda session: session.call(name_folder.discard_copy), lacking)
        crew.insist()
        version = "" if roster.rolling_back else roster.hadoop["version"]
        crew.lead.call(manifests.mark_done, "upgraded", version)
    if lacking:
        [source] = [each.name for each in masters if each.name not in lacking]
        power.start_and_wait(crew, ["namenode", "zkfc"], [source])
        if source not in crew.names:
            crew.insist()
        crew.fleet.session(source).call(namenode.active)
        crew.each(lambda session: session.call(name_folder.copy_from_peer), lacking)


def _make_image(crew: Crew, backup: Path | None) -> None:
    if not backup:
        crew.lead.call(name_folder.format_new, crew.roster.id, crew.roster.is_highly_available)
        return
    with backup.open("rb") as file:
        crew.lead.call(backups.unpack, iter(lambda: file.read(1 << 18), b""))


def _prepare_journals(crew: Crew, survey: Survey) -> None:
    quorum = [each for each in crew.roster.having("journalnode") if each.name in crew.names]
    versions = {each.name: survey.storage(each).journal for each in quorum}
    is_filled = _journals_are_filled(crew.roster, survey)
    if is_filled and (version := max(versions.values())):
        blank = [name for name in versions if not versions[name]]
        crew.each(lambda session: session.call(name_folder.seed_journal, version), blank)
    power.start_and_wait(crew, catalog.in_stage(QUORUM))
    if not is_filled:
        crew.insist()
        crew.lead.call(name_folder.share_edits)
    if not survey.done(crew.lead.name, "election"):
        crew.lead.call(name_folder.prepare_election)
