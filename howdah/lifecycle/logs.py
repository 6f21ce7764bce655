"""A daemon's log from the hosts that run it, or a job's from wherever it is."""

import re
from collections.abc import Iterator, Sequence

from howdah.cluster.model import Cluster
from howdah.errors import HowdahError, RequestError
from howdah.hosts import local_place
from howdah.lifecycle.gateway import open_gateway
from howdah.onhost.admin import manifests
from howdah.progress import Progress
from howdah.services import catalog
from howdah.spelling import suggest


def daemon_named(word: str) -> str | None:
    """None for what may be a run. A near miss of a daemon's name is refused."""
    if word.lower() in catalog.PROGRAMS:
        return word.lower()
    could_be_an_id = re.fullmatch(r"[0-9a-f]*|.*[-_].*\d.*|.*-[0-9a-f]{6}", word)
    if not could_be_an_id and (hint := suggest(word, catalog.PROGRAMS)):
        raise RequestError(
            f"There is no daemon named {word!r}.{hint}",
            f"The daemons are {', '.join(catalog.PROGRAMS)}. For a run, give its whole id.",
        )
    return None


def holders(cluster: Cluster, progress: Progress, daemon: str, on: Sequence[str]) -> list[str]:
    """The hosts of `on`, or of the cluster, that have the daemon. Starts nothing."""
    if cluster.is_local and not local_place.folder().exists():
        raise HowdahError("The local cluster has not run yet, so it has no logs.", "Run `start`.")
    if cluster.is_local or len(on) == 1:
        return list(on) or [cluster.hosts[0].name]
    with open_gateway(cluster, progress) as gateway:
        roster = gateway.session.call(manifests.roster)
    having = roster.names(daemon) if roster else []
    names = [name for name in on or [host.name for host in cluster.hosts] if name in having]
    if not names:
        where = f"None of {', '.join(on)}" if on else f"No host of {cluster.name}"
        raise RequestError(f"{where} runs a {daemon}.", "`status` shows what runs where.")
    return names


def of_job(cluster: Cluster, progress: Progress, run: str, follow: bool) -> Iterator[bytes]:
    from howdah.onhost.runs import logs

    with open_gateway(cluster, progress) as gateway:
        yield from gateway.session.stream(logs.read, run, follow)
