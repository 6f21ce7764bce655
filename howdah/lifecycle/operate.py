"""`start`, `stop` and `restart`. They act on the cluster as it was last provisioned."""

import contextlib
from collections.abc import Iterator, Sequence

from howdah.cluster.model import Cluster
from howdah.errors import HowdahError, RequestError
from howdah.hosts import local_place
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import local, power, problems, safeguards
from howdah.lifecycle import survey as surveying
from howdah.lifecycle.crew import Crew
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin import control
from howdah.progress import Progress
from howdah.services import catalog
from howdah.spelling import suggest

_REST_DONE = "The other hosts are done."


@contextlib.contextmanager
def crew_of(cluster: Cluster, progress: Progress) -> Iterator[tuple[Crew, Survey]]:
    """Every member of a provisioned cluster, locked."""
    with Fleet(cluster, progress) as fleet:
        survey = surveying.take(fleet, cluster, locking=True)
        if wrong := list(safeguards.identities(cluster, survey)):
            raise problems.together(wrong, "Nothing was changed.")
        roster, absent = surveying.provisioned(survey, cluster), dict(survey.failures)
        for name, facts in survey.facts.items():
            manifest = facts.manifest
            if not (manifest and manifest.resources and manifest.cluster_id == roster.id):
                absent[name] = HowdahError(f"{name} is not provisioned.", "Run `provision`.")
        yield Crew(fleet, roster, progress, absent), survey


def start(cluster: Cluster, progress: Progress) -> None:
    if cluster.is_local:
        local.start(progress)
        return
    with crew_of(cluster, progress) as (crew, _):
        power.start_all(crew)
        crew.insist(_REST_DONE)


def stop(cluster: Cluster, progress: Progress) -> None:
    if not cluster.is_local:
        with crew_of(cluster, progress) as (crew, _):
            power.stop_all(crew)
            crew.insist(_REST_DONE)
        return
    with local.changing(progress):
        try:
            if local_place.is_open():
                with Fleet(cluster, progress) as fleet:
                    # What YARN holds is lost at a stop in any case, so only HDFS is asked politely.
                    fleet.session("localhost").call(control.stop, ["namenode", "datanode"])
        finally:
            local_place.end_processes()


def restart(
    cluster: Cluster, progress: Progress, daemons: Sequence[str], on: Sequence[str]
) -> None:
    """A host at a time. With no daemons or hosts named, all of them."""
    for daemon in daemons:
        if daemon not in catalog.PROGRAMS:
            raise RequestError(
                f"There is no daemon named {daemon!r}.{suggest(daemon, catalog.PROGRAMS)}",
                f"The daemons are {', '.join(catalog.PROGRAMS)}.",
            )
    if cluster.is_local and not (daemons and local.is_ready()):
        stop(cluster, progress)
        start(cluster, progress)
        return
    with crew_of(cluster, progress) as (crew, _):
        if crew.roster.is_highly_available and len(crew.having("journalnode")) < 3:
            crew.insist("Restarting another host now would stop HDFS, so nothing was restarted.")
        power.start_all(crew)
        for member in crew.roster.members:
            due = [role for role in member.roles if role in daemons or not daemons]
            if due and member.name in crew.names and (member.name in on or not on):
                power.restart_host(crew.fleet.session(member.name), crew, due)
                progress.finish(member.name, f"restarted {', '.join(due)}")
        crew.insist(_REST_DONE)
