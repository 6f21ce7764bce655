"""One member of a cluster, through which jobs and data reach it without sudo."""

import contextlib
import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from howdah.cluster.model import Cluster
from howdah.errors import ContactLostError, HowdahError, RequestError
from howdah.hosts.fanout import Fleet
from howdah.hosts.session import Session
from howdah.lifecycle import local
from howdah.onhost import site
from howdah.onhost.site import Site
from howdah.progress import Progress

_HEAD_START_SECONDS = 1.5
_MOST_TRIED = 8


@dataclass(frozen=True)
class Gateway:
    session: Session
    site: Site


@contextlib.contextmanager
def open_gateway(cluster: Cluster, progress: Progress, *, spark: bool = False) -> Iterator[Gateway]:
    """The first host that answers. The local cluster is started, with Spark if that is asked for."""
    if cluster.is_local:
        local.start(progress, spark=spark)
    with Fleet(cluster, progress) as fleet:
        gateway = _first_to_answer(fleet, cluster)
        gateway.session.on_note = progress.note
        yield gateway


def _first_to_answer(fleet: Fleet, cluster: Cluster) -> Gateway:
    """Each host gets a head start on the next, so that one which is off costs little time."""
    answers: queue.SimpleQueue[Gateway | Exception] = queue.SimpleQueue()

    def ask(name: str) -> None:
        try:
            session = fleet.session(name, root=False)
            found = session.call(site.current_or_none)
            if found and found.cluster == cluster.name:
                answers.put(Gateway(session, found))
            elif found:
                answers.put(RequestError(f"{name} belongs to the cluster {found.cluster}."))
            else:
                answers.put(_NotProvisionedError(f"{name} is not provisioned.", "Run `provision`."))
        except Exception as error:
            answers.put(error)

    waiting, pending = [host.name for host in cluster.hosts[:_MOST_TRIED]], 0
    failures: list[HowdahError] = []
    while waiting or pending:
        if waiting:
            threading.Thread(target=ask, args=(waiting.pop(0),), daemon=True).start()
            pending += 1
        with contextlib.suppress(queue.Empty):
            answer = answers.get(timeout=_HEAD_START_SECONDS if waiting else None)
            pending -= 1
            if isinstance(answer, Gateway):
                return answer
            if not isinstance(answer, (ContactLostError, _NotProvisionedError)):
                raise answer
            failures.append(answer)
    raise failures[0]


class _NotProvisionedError(RequestError):
    """It may have been added to the inventory a moment ago, so the next host is asked."""
