"""Applies plans, and brings the cluster up on them."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from howdah.errors import ContactLostError, HowdahError
from howdah.hosts.session import Session
from howdah.lifecycle import contents, delivery, first_start, plan, power
from howdah.lifecycle.crew import Crew
from howdah.lifecycle.plan import Plan
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin import class_archives, control, health, manifests, resources
from howdah.services import catalog, desired
from howdah.services.service import QUORUM
from howdah.services.view import Whole


def make_plans(crew: Crew, whole: Whole, survey: Survey) -> dict[str, Plan]:
    wanted = desired.of_hosts(whole, {name: survey.facts[name] for name in crew.names})

    def compare(session: Session) -> Plan:
        facts = survey.facts[session.name]
        asked = plan.questions(wanted[session.name], facts)
        answers = session.call(resources.holding, asked)
        held = {summary for summary, holds in zip(asked, answers, strict=True) if holds}
        found = plan.of_host(wanted[session.name], facts, held, whole.layout.etc)
        # A NodeManager that is leaving would not be let back in.
        return replace(found, restarts=[]) if session.name in crew.roster.leaving else found

    plans = crew.each(compare)
    crew.check()
    return plans


class Convergence:
    def __init__(self, crew: Crew, whole: Whole, survey: Survey, plans: Mapping[str, Plan]) -> None:
        self._crew, self._whole, self._survey, self._plans = crew, whole, survey, plans
        self._touched = {name: each for name, each in plans.items() if each.touches_files}

    def run(self, *, prove: bool, backup: Path | None = None) -> None:
        crew, survey = self._crew, self._survey
        has_work = not all(each.is_empty for each in self._plans.values())
        has_work = has_work or bool(first_start.needs_full_stop(crew.roster, survey))
        is_proven = not has_work and bool(survey.done(crew.lead.name, "verified"))
        if has_work:
            self._change(backup is not None)
        try:
            first_start.prepare(crew, survey, backup)
            power.start_all(crew, lambda: contents.prepare(crew, self._whole, survey))
        finally:
            self._roll_back_failed_starts()
        crew.each(self._commit, self._touched)
        contents.adjust(crew, self._whole, survey)
        if prove and not is_proven:
            crew.lead.call(health.prove)
            crew.lead.call(manifests.mark_done, "verified", "yes")
        crew.each(lambda session: session.call(class_archives.begin))

    def _change(self, is_restoring: bool) -> None:
        crew, survey, plans = self._crew, self._survey, self._plans
        loads = delivery.obtain(self._whole, plans, crew.progress)
        reason = first_start.needs_full_stop(crew.roster, survey)
        is_up = all(
            any(survey.is_running(name, daemon) for name in crew.having(daemon))
            for daemon in ("namenode", "resourcemanager")
        )
        if reason:
            crew.insist(f"{reason} needs every host. Nothing was changed.")
            if is_up and (jobs := crew.lead.call(health.running_jobs)):
                crew.progress.confirm(f"{reason} stops the cluster, and {len(jobs)} jobs. Go on?")
        rolls = is_up and not (reason or is_restoring)
        if rolls:
            self._check_quorum()
        if survey.done(crew.lead.name, "verified"):
            crew.lead.call(manifests.mark_done, "verified", "")
        delivery.deliver(crew, self._touched, loads)
        rolled = self._roll() if rolls else []
        if not rolls:
            stale = {daemon for each in plans.values() for daemon in each.restarts}
            power.stop_all(crew, catalog.PROGRAMS if reason or is_restoring else stale)
        crew.each(self._apply, [name for name in self._touched if name not in rolled])
        for name in crew.having("namenode"):  # one at a time, as both may reach the same daemon
            crew.each(lambda s: s.call(control.reload, plans[s.name].reloads), [name])
        crew.check()

    def _apply(self, session: Session) -> None:
        if each := self._touched.get(session.name):
            session.call(resources.apply, each.manifest, each.changes, each.edited)

    def _commit(self, session: Session) -> None:
        session.call(resources.commit, self._plans[session.name].manifest.resources)

    def _check_quorum(self) -> None:
        crew, vital = self._crew, {"namenode", *catalog.in_stage(QUORUM)}
        if any(vital.intersection(each.restarts) for each in self._plans.values()):
            for member in crew.roster.having("journalnode"):
                if not self._survey.storage(member).journal:
                    raise HowdahError(
                        f"With {member.name} down or blank, restarting the others would stop HDFS.",
                        "Provision with the inventory as it was until that host is back, and then "
                        "make this change. Nothing was changed.",
                    )

    def _roll(self) -> list[str]:
        """A host at a time, so that HDFS stays readable and a bad setting reaches only one."""
        crew, plans = self._crew, self._plans
        due = [name for name in crew.names if plans[name].restarts]
        quorum = crew.having("journalnode")
        due.sort(key=lambda name: not (name in quorum and plans[name].starts))
        for name in due:
            session = crew.fleet.session(name)
            # With one of the quorum's daemons stopped, the next host's restart would lose it.
            daemons = plans[name].restarts + plans[name].starts * (name in quorum)
            try:
                self._apply(session)
                power.restart_host(session, crew, daemons)
            except ContactLostError as error:
                crew.drop(name, error)
                if name in quorum:
                    crew.insist()
                crew.check()
            except HowdahError as error:
                raise self._rolled_back(session, error, daemons) from None
            crew.progress.update(name, "restarted")
        return due

    def _rolled_back(self, session: Session, error: HowdahError, daemons: list[str]) -> HowdahError:
        if not session.call(resources.roll_back):
            return error
        outcome = f"{session.name} is back on its earlier configuration"
        try:
            power.restart_host(session, self._crew, daemons)
        except HowdahError:
            outcome += ", and fails with that too"
        cure = "Correct the inventory and run `provision` again."
        return HowdahError(error.message, f"{outcome}. The change went no further. {cure}")

    def _roll_back_failed_starts(self) -> None:
        """A daemon that was not running gave no warning, so its host is put back afterwards."""
        crew = self._crew
        for name, error in list(crew.failures.items()):
            each = self._touched.get(name)
            if each and control.DIED in error.message and not crew.roster.upgraded_from:
                with contextlib.suppress(HowdahError):
                    session = crew.fleet.session(name)
                    if not first_start.needs_full_stop(crew.roster, self._survey) and (
                        session.call(resources.roll_back)
                    ):
                        session.call(control.stop, each.starts + each.restarts)
                        session.call(control.start, each.starts + each.restarts)
                        crew.progress.note(f"{name} is back on its earlier configuration.")
