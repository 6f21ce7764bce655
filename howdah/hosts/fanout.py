"""Connections to a cluster's hosts, and work on many of them at once."""

import queue
import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from howdah.cluster import vagrant
from howdah.cluster.model import Cluster, Host
from howdah.errors import HowdahError, StopAllError
from howdah.hosts.link import Link
from howdah.hosts.local import LocalLink
from howdah.hosts.session import Session
from howdah.onhost import wire
from howdah.progress import Progress

if TYPE_CHECKING:
    from howdah.hosts.ssh import Dialer

T = TypeVar("T")

MOST_AT_ONCE = 64


class Fleet:
    """Connects to a host when it is first asked for, and only once."""

    def __init__(self, cluster: Cluster, progress: Progress, *, timeout: float = 10) -> None:
        # Until Vagrant has made a machine, whatever answers at its address is a stranger's.
        if cluster.inventory and cluster.unmade:
            raise vagrant.not_created(cluster.inventory, cluster.unmade)
        self.hosts = {host.name: host for host in cluster.hosts}
        self._progress, self._timeout = progress, timeout
        self._links: dict[str, Link] = {}
        self._sessions: dict[tuple[str, bool], Session] = {}
        self._closed = threading.Event()
        self._dialer: Dialer | None = None
        if not cluster.is_local:
            from howdah.hosts import ssh

            self._dialer = ssh.Dialer(progress)

    def __enter__(self) -> "Fleet":
        threading.Thread(target=self._keep_leases, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        for (name, _root), session in list(self._sessions.items()):
            session.close()
            self._progress.finish(name)
        if self._dialer:
            self._dialer.close()

    def add(self, host: Host) -> None:
        """A member that the inventory no longer lists."""
        self.hosts[host.name] = host

    def link(self, name: str) -> Link:
        if name not in self._links:
            dialer, host = self._dialer, self.hosts[name]
            self._links[name] = dialer.connect(host, self._timeout) if dialer else LocalLink()
        return self._links[name]

    def session(self, name: str, *, root: bool = True) -> Session:
        """What its agent says it is doing goes to the host's live line."""
        if (name, root) not in self._sessions:
            session = Session(self.link(name), root=root)
            session.on_note = lambda text: self._progress.update(name, text)
            self._sessions[name, root] = session
        return self._sessions[name, root]

    def each(
        self, work: Callable[[str], T], names: Iterable[str], *, optional: bool = False
    ) -> dict[str, T | HowdahError]:
        """Each host's result or failure. Hosts are begun in the order given.

        A changed host key stops everything, unless these hosts are `optional`.
        """
        waiting: queue.SimpleQueue[str] = queue.SimpleQueue()
        ended: queue.SimpleQueue[tuple[str, T | BaseException]] = queue.SimpleQueue()

        def serve() -> None:
            while not self._closed.is_set():
                try:
                    name = waiting.get_nowait()
                except queue.Empty:
                    return
                try:
                    ended.put((name, work(name)))
                except BaseException as error:  # whatever ends this thread, its caller must hear
                    ended.put((name, error))

        order = list(names)
        for name in order:
            waiting.put(name)
        # Not a pool, whose threads would hold up Ctrl-C until every host had answered.
        for _ in order[:MOST_AT_ONCE]:
            threading.Thread(target=serve, daemon=True).start()
        outcomes: dict[str, T | HowdahError] = {}
        for _ in order:
            name, outcome = ended.get()
            if isinstance(outcome, BaseException) and not isinstance(outcome, HowdahError):
                raise outcome
            if isinstance(outcome, StopAllError) and not optional:
                raise outcome
            outcomes[name] = outcome
        return {name: outcomes[name] for name in order}

    def _keep_leases(self) -> None:
        while not self._closed.wait(wire.LEASE_SECONDS / 6):
            for session in list(self._sessions.values()):
                session.beat()
