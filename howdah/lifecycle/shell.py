"""A shell on one host, or a command on many."""

import contextlib
import shlex
from collections.abc import Callable, Iterator, Sequence

from howdah.cluster.model import Cluster
from howdah.errors import HowdahError, RequestError
from howdah.hosts import local_place
from howdah.hosts.fanout import Fleet
from howdah.hosts.link import Link
from howdah.hosts.session import Session
from howdah.lifecycle.gateway import open_gateway
from howdah.onhost import shell
from howdah.progress import Progress
from howdah.spelling import suggest

ALL = "all"


def chosen_hosts(cluster: Cluster, on: Sequence[str]) -> list[str]:
    """The hosts that `--on` names, in the inventory's order."""
    known = [host.name for host in cluster.hosts]
    named = [name.strip() for value in on for name in value.split(",")]
    for name in named:
        if name not in (*known, ALL):
            raise RequestError(
                f"{cluster.name} has no host named {name!r}.{suggest(name, known)}",
                f"--on takes `{ALL}`, or names from the inventory, such as {known[0]}.",
            )
    return [name for name in known if name in named or (ALL in named and ALL not in known)]


def command_line(words: Sequence[str]) -> str | None:
    """One word is a line for the shell, pipes and all. Several each arrive whole."""
    if not words:
        return None
    return words[0] if len(words) == 1 else shlex.join(words)


@contextlib.contextmanager
def one_link(cluster: Cluster, progress: Progress, name: str | None) -> Iterator[Link]:
    """To that host, whatever state it is in, or else to the first member that answers."""
    if name is None or (cluster.is_local and not local_place.is_open()):
        with open_gateway(cluster, progress, spark=True) as gateway:
            gateway.session.close()
            yield gateway.session.link
    else:
        with Fleet(cluster, progress) as fleet:
            yield fleet.link(name)


def run_on_each(
    cluster: Cluster,
    progress: Progress,
    names: Sequence[str],
    program: Callable[[Session], Iterator[shell.Lines | int]],
    show: Callable[[str, shell.Lines], None],
    ended: Callable[[str, int | HowdahError], None],
) -> None:
    """`ended` gets each host's exit status, or what kept it from giving one. Many threads call back."""

    def run(name: str) -> None:
        try:
            with contextlib.closing(Session(fleet.link(name))) as session:
                for item in program(session):
                    if isinstance(item, int):
                        ended(name, item)
                    elif item.text:
                        show(name, item)
        except HowdahError as error:
            ended(name, error)  # now, since on the other hosts it may never end

    with Fleet(cluster, progress) as fleet:
        # All logins come first, so that a changed host key stops the command on every host.
        links = fleet.each(fleet.link, names)
        for name, link in links.items():
            if isinstance(link, HowdahError):
                ended(name, link)
        fleet.each(run, [name for name in names if not isinstance(links[name], HowdahError)])
