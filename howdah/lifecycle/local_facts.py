"""What the local cluster takes from this machine, where a host would have it installed."""

from dataclasses import replace

from howdah.cluster.model import LOCAL, Cluster
from howdah.dist import jdk
from howdah.hosts import local_place
from howdah.hosts.fanout import Fleet
from howdah.hosts.local_place import layout
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin import network
from howdah.onhost.admin.records import Roster
from howdah.progress import Progress
from howdah.services import catalog
from howdah.services.view import Whole

__all__ = ["completed", "layout", "ports", "whole_of"]

HOST = LOCAL.hosts[0].name


def completed(survey: Survey, progress: Progress) -> Survey:
    if HOST not in survey.facts:
        raise survey.failures[HOST]
    facts = replace(survey.facts[HOST], java_home=str(jdk.find(LOCAL.java, progress)))
    return replace(survey, facts={HOST: facts})


def ports(fleet: Fleet, survey: Survey) -> dict[str, int]:
    """Hadoop's usual ones where they are free. They stay put while any daemon runs."""
    if survey.roster and any(state.running for state in survey.facts[HOST].daemons.values()):
        return survey.roster.ports
    return fleet.session(HOST).call(network.free_ports, catalog.PORTS)


def whole_of(cluster: Cluster, roster: Roster, survey: Survey) -> Whole:
    facts = survey.facts[HOST]
    hostname = "" if local_place.shares_network() else facts.hostname
    return Whole(cluster, roster, layout(), facts.python, facts.platform, hostname)
