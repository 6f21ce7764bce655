"""Requests to Hadoop's daemons: never through a proxy, always with a deadline."""

from __future__ import annotations

import contextlib
import http.client
import json
import queue
import threading
import time
from typing import Any, Callable, Iterable, Iterator, Sequence, TypeVar

from howdah.errors import HowdahError
from howdah.onhost import agent, site

T = TypeVar("T")

CONNECT_SECONDS = 3.0
CHUNK = 1 << 20
_CURE = "Run `doctor` to find the cause, or `start` if the cluster is stopped."
_FAILURES = (OSError, http.client.HTTPException)


class DaemonError(HowdahError):
    """A daemon refused a request, or could not be asked. `status` is 0 if it gave no answer."""

    def __init__(self, message: str, cure: str = "", status: int = 0) -> None:
        super().__init__(message, cure)
        self.status = status


class UnavailableError(DaemonError):
    """A daemon is down, starting, on standby or in safe mode. Asking again may succeed."""


class _Idle(threading.local):
    """Each thread's open connections, by address."""

    def __init__(self) -> None:
        self.connections: dict[str, http.client.HTTPConnection] = {}


_idle = _Idle()


class Response:
    """An answer whose body must be read, with `read` or `chunks`."""

    def __init__(self, address: str, connection: http.client.HTTPConnection) -> None:
        self._address, self._connection = address, connection
        self._answer = connection.getresponse()
        self.status = self._answer.status
        self.location = self._answer.getheader("Location", "")

    def chunks(self) -> Iterator[bytes]:
        complete = False
        try:
            yield from iter(lambda: self._answer.read(CHUNK), b"")
            if self._answer.length:  # a sized read does not report a short body by itself
                raise http.client.IncompleteRead(b"", self._answer.length)
            complete = True
        except _FAILURES as error:
            raise _unavailable(self._address, error) from None
        finally:
            reusable = complete and not self._answer.will_close
            if reusable and self._address not in _idle.connections:
                _idle.connections[self._address] = self._connection
            else:
                self._answer.close()
                self._connection.close()

    def read(self) -> bytes:
        return b"".join(self.chunks())


def _unavailable(address: str, error: Exception) -> UnavailableError:
    reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return UnavailableError(f"{address} does not answer ({reason}).", _CURE)


def request(
    address: str,
    method: str,
    path: str,
    body: bytes | Iterable[bytes] | None = None,
    *,
    timeout: float = 10,
    content_type: str = "application/json",
) -> Response:
    """Send one request, following no redirect. `timeout` bounds each silence of the daemon."""
    headers = {"Accept": "application/json, */*;q=0.1", **site.current().http_headers}
    if body is not None:
        headers["Content-Type"] = content_type
    # The daemon may have closed an idle connection, so only what can be sent again uses one.
    kept = _idle.connections.pop(address, None) if isinstance(body, (bytes, type(None))) else None
    while True:
        connection = kept or http.client.HTTPConnection(
            address, timeout=min(timeout, CONNECT_SECONDS)
        )
        try:
            if not kept:
                connection.connect()
            connection.sock.settimeout(timeout)
            # A daemon that refuses an upload hangs up early, and its answer holds the reason.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, path, body, headers)
            return Response(address, connection)
        except BaseException as error:
            connection.close()
            if not isinstance(error, _FAILURES):
                raise
            if not (kept and isinstance(error, ConnectionError)):
                raise _unavailable(address, error) from None
            kept = None


def get_json(address: str, path: str, timeout: float = 10) -> Any:
    """The JSON at `path` of the daemon at `address` (host:port)."""
    return json_of(address, request(address, "GET", path, timeout=timeout))


def json_of(address: str, response: Response) -> Any:
    """The body of a successful answer. Any other answer raises DaemonError."""
    body = response.read()
    if response.status < 300:
        with contextlib.suppress(ValueError):
            return json.loads(body)
    text = " ".join(body[:400].decode(errors="replace").split())
    # A standby ResourceManager redirects, and a daemon that is starting says 503.
    kind = UnavailableError if response.status in (307, 503) else DaemonError
    raise kind(f"{address} answered {response.status}: {text}", _CURE, response.status)


class Failover:
    """Sends work to whichever of a service's masters is active, and waits while none is."""

    def __init__(
        self, name: str, addresses: Sequence[str], is_active: Callable[[str], bool], patience: float
    ) -> None:
        self._name, self._addresses, self._is_active = name, addresses, is_active
        self._patience = patience
        self._active = addresses[0] if len(addresses) == 1 else None

    def run(self, work: Callable[[str], T]) -> T:
        """Call `work(address)` until it stops raising UnavailableError, or patience ends."""
        first_failure, pause, noted = None, 0.05, False
        while True:
            try:
                address = self._active = self._active or self._find_active()
                return work(address)
            except UnavailableError as error:
                if len(self._addresses) > 1:
                    self._active = None
                first_failure = first_failure or time.monotonic()
                waited = time.monotonic() - first_failure
                if waited >= self._patience:
                    message = f"{self._name} is not available: {error.message}"
                    raise UnavailableError(message, error.cure, error.status) from None
                if waited > 1 and not noted:
                    noted = True
                    agent.note(
                        f"Waiting up to {self._patience:g} s for {self._name}: {error.message}"
                    )
                time.sleep(pause)
                pause = min(1.0, pause * 1.5)

    def _find_active(self) -> str:
        """Ask all at once, so that a master whose host is off costs no time."""
        answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()

        def ask(address: str) -> None:
            active = False
            try:
                with contextlib.suppress(DaemonError):
                    active = self._is_active(address)
            finally:
                answers.put(address if active else None)
                for connection in _idle.connections.values():
                    connection.close()

        for address in self._addresses:
            threading.Thread(target=ask, args=(address,), daemon=True).start()
        for _ in self._addresses:
            found = answers.get()
            if found:
                return found
        raise UnavailableError(f"none of {', '.join(self._addresses)} is active.", _CURE)
