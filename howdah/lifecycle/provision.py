"""From an inventory to a working cluster: survey, check, plan, apply, prove."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from howdah.cluster import known
from howdah.cluster.model import Cluster
from howdah.errors import HowdahError, RequestError
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import local_facts, preflight, problems, removal, rostering, safeguards
from howdah.lifecycle import survey as surveying
from howdah.lifecycle.converge import Convergence, make_plans
from howdah.lifecycle.crew import Crew
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin import resources
from howdah.onhost.admin.layout import Layout
from howdah.onhost.admin.records import Roster
from howdah.progress import Progress
from howdah.services.view import Whole

UNCHANGED = "Nothing was changed."


@dataclass(frozen=True)
class Wishes:
    force: bool = False
    spark: bool = True
    prove: bool = True
    rollback: bool = False
    backup: Path | None = None
    """To stand in for a NameNode that is lost."""


@dataclass(frozen=True)
class Outcome:
    roster: Roster
    changed: bool
    restarted: list[str]
    """As `host daemon`."""


def whole_of(cluster: Cluster, roster: Roster, survey: Survey) -> Whole:
    roster = roster.following(survey.roster)
    if cluster.is_local:
        return local_facts.whole_of(cluster, roster, survey)
    workers = [survey.facts[name] for name in roster.names("datanode") if name in survey.facts]
    pythons = Counter(facts.python for facts in workers or survey.facts.values())
    return Whole(cluster, roster, Layout(), max(sorted(pythons), key=pythons.__getitem__))


class Provisioning:
    """One look at the hosts, checked, and what follows from it."""

    def __init__(
        self, fleet: Fleet, cluster: Cluster, progress: Progress, wishes: Wishes, survey: Survey
    ) -> None:
        self.fleet, self.cluster, self.progress, self.wishes = fleet, cluster, progress, wishes
        self.survey = local_facts.completed(survey, progress) if cluster.is_local else survey
        self.roster = self._checked_roster()
        before = survey.roster.members if survey.roster else []
        listed = {host.name for host in cluster.hosts}
        self.removed = [member.name for member in before if member.name not in listed]
        self.whole = whole_of(
            cluster, rostering.with_leavers(self.roster, survey.roster), self.survey
        )
        gone = {
            name: HowdahError("It has left.") for name in self.removed if not self._is_ours(name)
        }
        self.crew = Crew(fleet, self.whole.roster, progress, {**survey.failures, **gone})

    def _is_ours(self, name: str) -> bool:
        """Whether a removed member's address still leads to it, with something left to remove."""
        manifest = self.survey.facts[name].manifest if name in self.survey.facts else None
        return bool(manifest and manifest.cluster_id == self.roster.id and manifest.resources)

    def _checked_roster(self) -> Roster:
        cluster, survey, wishes = self.cluster, self.survey, self.wishes
        found = list(safeguards.identities(cluster, survey))
        if found or not survey.facts:
            raise problems.together([*found, *self._unreachable(None)], UNCHANGED)
        layout = local_facts.layout() if cluster.is_local else Layout()
        roster = rostering.wanted(
            cluster, survey, layout, spark=wishes.spark, rolling_back=wishes.rollback
        )
        if cluster.is_local:
            roster = replace(roster, ports=local_facts.ports(self.fleet, survey))
        if trouble := list(self._problems(roster)):
            raise problems.together(trouble, UNCHANGED)
        if cluster.config:
            from howdah.dist.defaults import check_overrides

            check_overrides(cluster, self.progress, roster.members[0].architecture)
        return roster

    def _problems(self, roster: Roster) -> Iterator[HowdahError]:
        cluster, survey, previous = self.cluster, self.survey, self.survey.roster
        yield from self._unreachable(roster)
        yield from safeguards.data(roster, survey, force=self.wishes.force)
        if not self.wishes.backup:
            yield from safeguards.namenode(roster, survey)
        if not (self.wishes.force or self.wishes.rollback):
            yield from safeguards.staleness(cluster, previous)
        if previous and cluster.ha and not previous.is_highly_available and roster.upgraded_from:
            yield RequestError(
                "A cluster cannot become highly available during an upgrade.",
                "Leave `ha` out until `upgrade --finalize` has ended it.",
            )
        yield from preflight.hosts(cluster, roster, survey)
        yield from preflight.connections(self.fleet, roster, survey)

    def _unreachable(self, roster: Roster | None) -> Iterator[HowdahError]:
        """Once HDFS exists, a member that is down does not hold up the rest."""
        survey = self.survey
        masters = roster.having("namenode") if roster else []
        has_hdfs = any(survey.storage(master).has_image for master in masters)
        members = {each.name for each in survey.roster.members} if survey.roster else set()
        for host in self.cluster.hosts:
            error = survey.failures.get(host.name)
            if error and (
                isinstance(error, RequestError) or not (has_hdfs and host.name in members)
            ):
                yield problems.about(host.name, error)

    def removal_question(self) -> str:
        """What removing hosts will do. Empty if none is leaving."""
        leaving, force = self.whole.roster.leaving, self.wishes.force
        if not (leaving or self.removed):
            return ""
        more = removal.check(self.crew, self.whole, self.survey, force=force) if leaving else []
        return removal.question(self.removed, leaving, self.survey, more)

    def run(self) -> Outcome:
        crew, wishes, roster = self.crew, self.wishes, self.whole.roster
        plans = make_plans(crew, self.whole, self.survey)
        if question := self.removal_question():
            self.progress.confirm(question)
        known.remember(self.cluster)
        is_halfway = bool(roster.leaving or roster.rolling_back)
        # Hosts that are not workers go first: afterwards no roster would remember them.
        self._uninstall([name for name in self.removed if name not in roster.leaving])
        convergence = Convergence(crew, self.whole, self.survey, plans)
        convergence.run(prove=wishes.prove and not is_halfway, backup=wishes.backup)
        if roster.leaving:
            removal.drain(crew, force=wishes.force)
            self._uninstall([name for name in self.removed if name in roster.leaving])
        if is_halfway:
            self._finish()
        crew.insist("The other hosts are done. Run `provision` again once that is put right.")
        restarted = [f"{name} {daemon}" for name, plan in plans.items() for daemon in plan.restarts]
        return Outcome(self.roster, not all(plan.is_empty for plan in plans.values()), restarted)

    def _uninstall(self, names: list[str]) -> None:
        def uninstall(name: str) -> None:
            self.fleet.session(name).call(resources.uninstall, data=False)

        for name, error in self.fleet.each(uninstall, filter(self._is_ours, names)).items():
            if error:
                raise problems.about(name, error)
            self.progress.finish(name, "removed")

    def _finish(self) -> None:
        """The second pass, in which the roster forgets the leavers, or the rollback."""
        self.crew.insist()
        survey = surveying.take(self.fleet, self.cluster, locking=True, unlisted=False)
        roster = replace(self.roster, rolling_back=False)
        whole = whole_of(self.cluster, roster, survey)
        self.crew = crew = Crew(self.fleet, whole.roster, self.progress, survey.failures)
        Convergence(crew, whole, survey, make_plans(crew, whole, survey)).run(
            prove=self.wishes.prove
        )
        crew.insist()


def provision(cluster: Cluster, progress: Progress, wishes: Wishes) -> Outcome:
    with Fleet(cluster, progress) as fleet:
        survey = surveying.take(fleet, cluster, locking=True)
        return Provisioning(fleet, cluster, progress, wishes, survey).run()
