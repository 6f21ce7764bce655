"""Takes away what Howdah installed, and the data only if asked."""

import shutil

from howdah.cluster import known
from howdah.cluster.model import Cluster
from howdah.errors import HowdahError
from howdah.hosts import local_place
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import local, operate, power, problems, safeguards
from howdah.lifecycle import survey as surveying
from howdah.lifecycle.crew import Crew
from howdah.onhost.admin import resources
from howdah.progress import Progress


def _ask(cluster: Cluster, progress: Progress, where: str, data: bool) -> None:
    fate = "DELETE ALL ITS DATA, for good" if data else "keep its data"
    progress.confirm(f"Remove the cluster {cluster.name} from {where}, and {fate}?")


def destroy(cluster: Cluster, progress: Progress, *, data: bool) -> None:
    if cluster.is_local:
        _destroy_local(cluster, progress, data)
        return
    if len(cluster.unmade) == len(cluster.hosts):  # `vagrant destroy` has done the rest
        known.forget(cluster)
        return
    with Fleet(cluster, progress) as fleet:
        survey = surveying.take(fleet, cluster, locking=True)
        if wrong := list(safeguards.identities(cluster, survey)):
            raise problems.together(wrong, "Nothing was changed.")
        roster = survey.roster
        found = [(name, facts.manifest) for name, facts in survey.facts.items()]
        ours = [name for name, each in found if roster and each and each.cluster_id == roster.id]
        failures = dict(survey.failures)
        if roster and ours:
            _ask(cluster, progress, problems.listed(ours), data)
            others = {
                each.name: HowdahError("") for each in roster.members if each.name not in ours
            }
            power.stop_all(Crew(fleet, roster, progress, others))

        def uninstall(name: str) -> None:
            fleet.session(name).call(resources.uninstall, data=data)
            progress.finish(name, "removed, with its data" if data else "removed")

        failures.update(
            {name: error for name, error in fleet.each(uninstall, ours).items() if error}
        )
    known.forget(cluster)
    if failures:
        left = (problems.about(name, error) for name, error in failures.items())
        raise problems.together(left, "The other hosts are done. Run this again for the rest.")


def _destroy_local(cluster: Cluster, progress: Progress, data: bool) -> None:
    _ask(cluster, progress, str(local_place.folder()), data)
    operate.stop(cluster, progress)
    with local.changing(progress):
        if data:
            shutil.rmtree(local_place.folder())
            return
        with Fleet(cluster, progress) as fleet:
            fleet.session("localhost").call(resources.uninstall, data=False)
