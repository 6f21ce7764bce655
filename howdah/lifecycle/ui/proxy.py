"""Gives each daemon that is visited a port of its own on loopback."""

import queue
import socketserver
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn

from howdah.cluster.model import Cluster
from howdah.errors import RequestError
from howdah.hosts.link import Link, Pipe
from howdah.lifecycle.ui import front_page
from howdah.lifecycle.ui.door import LOOPBACK, Door
from howdah.lifecycle.ui.links import Endpoint, Links
from howdah.lifecycle.ui.relay import Relay
from howdah.onhost.site import Site


class Origin(socketserver.ThreadingTCPServer):
    """One port, which stands for one daemon, or with no endpoint for the front page."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 64

    def __init__(self, proxy: "Proxy", endpoint: Endpoint | None, port: int = 0) -> None:
        super().__init__((LOOPBACK, port), Relay)
        self.proxy, self.endpoint = proxy, endpoint
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """Browsers hang up all the time. Anything else ends `wait`."""
        error = sys.exc_info()[1]
        if isinstance(error, Exception) and not isinstance(error, OSError):
            self.proxy.failures.put(error)

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


class Proxy:
    """Serves from the moment it is made until `close`."""

    def __init__(self, cluster: Cluster, link: Link, site: Site, user: str, port: int = 0) -> None:
        self._link, self.site, self.user = link, site, user
        self.links = Links(_members(cluster))
        self.door = Door()
        self.failures: queue.SimpleQueue[Exception] = queue.SimpleQueue()
        self.on_admit: Callable[[], None] = lambda: None
        self._lock = threading.Lock()
        self._origins: dict[Endpoint | None, Origin] = {}
        try:
            self._origins[None] = Origin(self, None, port)
        except (OSError, OverflowError) as error:
            raise RequestError(
                f"Cannot listen on port {port}: {getattr(error, 'strerror', 'no such port')}.",
                "Leave out --port to get a free one.",
            ) from None

    @property
    def invitation(self) -> str:
        """The address that lets one browser in. It changes once it has been used."""
        return f"{self.origin(None).url}/?token={self.door.token}"

    def pages(self) -> dict[front_page.Page, bool]:
        return front_page.pages(self.site, self.dial)

    def wait(self) -> NoReturn:
        """Until the link fails."""
        raise self.failures.get()

    def close(self) -> None:
        with self._lock:
            origins = list(self._origins.values())
        with ThreadPoolExecutor(len(origins)) as pool:
            list(pool.map(Origin.stop, origins))

    def admit(self, token: str) -> str | None:
        if cookie := self.door.redeem(token):
            self.on_admit()
        return cookie

    def dial(self, endpoint: Endpoint) -> Pipe:
        return self._link.dial(self.links.members.get(endpoint.host, endpoint.host), endpoint.port)

    def origin(self, endpoint: Endpoint | None) -> Origin:
        with self._lock:
            if endpoint not in self._origins:
                self._origins[endpoint] = Origin(self, endpoint)
            return self._origins[endpoint]

    def urls(self) -> set[str]:
        with self._lock:
            return {origin.url for origin in self._origins.values()}


def _members(cluster: Cluster) -> dict[str, str]:
    return {
        (f"[{name}]" if ":" in name else name).lower(): host.address
        for host in cluster.hosts
        for name in (host.name, host.address)
    }
