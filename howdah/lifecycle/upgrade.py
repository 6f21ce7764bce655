"""Ends an upgrade of Hadoop, which `provision` begins when the inventory's version rises."""

from dataclasses import replace

from howdah.cluster.model import Cluster, Release
from howdah.errors import RequestError
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import operate, power, rostering
from howdah.lifecycle import survey as surveying
from howdah.lifecycle.provision import Provisioning, Wishes
from howdah.onhost.admin import name_folder
from howdah.progress import Progress


def _none_open() -> RequestError:
    return RequestError(
        "No upgrade is open on this cluster.",
        "To begin one, raise `hadoop:` in the inventory and run `provision`.",
    )


def finalize(cluster: Cluster, progress: Progress) -> str:
    """Returns the version that is now for good."""
    with operate.crew_of(cluster, progress) as (crew, survey):
        earlier, version = rostering.open_upgrade(survey), str(crew.roster.hadoop["version"])
        if not crew.roster.upgraded_from:
            raise _none_open()
        if survey.done(crew.roster.members[0].name, "upgraded") != version:
            raise RequestError("The upgrade was cut short.", "Run `provision` to finish it first.")
        if earlier:
            progress.confirm(f"Keep Hadoop {version}, with no way back to {earlier['version']}?")
        power.start_all(crew)
        crew.insist("An upgrade can be finalized only with every host up.")
        crew.lead.call(name_folder.finalize)
        return version


def roll_back(cluster: Cluster, progress: Progress) -> str:
    """Returns the version that runs again."""
    with Fleet(cluster, progress) as fleet:
        survey = surveying.take(fleet, cluster, locking=True)
        roster = surveying.provisioned(survey, cluster)
        earlier = roster.hadoop if roster.rolling_back else rostering.open_upgrade(survey)
        if not earlier:
            raise _none_open()
        release = Release(**earlier)
        wishes = Wishes(rollback=True)
        provisioning = Provisioning(
            fleet, replace(cluster, hadoop=release), progress, wishes, survey
        )
        progress.confirm(
            f"Go back to Hadoop {release.version}, and LOSE every change to HDFS since the upgrade?"
        )
        provisioning.run()
        return release.version
