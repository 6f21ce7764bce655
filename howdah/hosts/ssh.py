"""Logs in to hosts as `ssh` would. Importing this loads Paramiko, so import it late."""

import threading
from concurrent.futures import Future

from howdah.cluster.model import Host
from howdah.errors import ContactLostError
from howdah.hosts import ssh_config, ssh_known_hosts
from howdah.hosts.link import Link
from howdah.hosts.ssh_config import Route
from howdah.hosts.ssh_keys import Keyring
from howdah.hosts.ssh_known_hosts import HostKeyChangedError
from howdah.hosts.ssh_launch import Sudo
from howdah.hosts.ssh_link import SshLink
from howdah.hosts.ssh_login import CutOffError, Login
from howdah.hosts.ssh_secrets import Secrets
from howdah.hosts.ssh_transport import Transport, open_transport
from howdah.progress import Progress

__all__ = ["Dialer", "HostKeyChangedError"]

_CONNECTIONS = 3  # for one login, when sshd limits the tries or the time that each may take


class Dialer:
    """One for all hosts and threads, so that they share answers, keys and jump hosts."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._secrets = Secrets(progress)
        self._keyring = Keyring(self._secrets)
        self._lock = threading.Lock()
        self._jumps: dict[Route, Future[Transport]] = {}
        self._transports: list[Transport] = []

    def connect(self, host: Host, timeout: float = 10) -> Link:
        """`timeout` bounds the connection and the handshake of each hop, but no prompt."""
        route = ssh_config.resolve(host.ssh)
        login = Login(host.name, route, self._keyring, self._secrets, group=route.user)
        transport = self._log_in(host.name, route, login, timeout)
        sudo = Sudo(host.name, route.user, self._secrets, login.password)
        return SshLink(host.name, route, transport, sudo)

    def close(self) -> None:
        """Ends every link too."""
        with self._lock:
            transports, self._transports = self._transports, []
            self._jumps.clear()
        for transport in reversed(transports):
            transport.close()

    def _log_in(self, name: str, route: Route, login: Login, timeout: float) -> Transport:
        connections = 0
        while True:
            transport = self._open(name, route, timeout)
            connections += 1
            try:
                login.run(transport)
            except BaseException as error:
                transport.close()
                if not isinstance(error, CutOffError) or connections == _CONNECTIONS:
                    raise
            else:
                transport.watch()
                return transport

    def _open(self, name: str, route: Route, timeout: float) -> Transport:
        """A connection whose host key has been checked."""
        through = self._jump(route.jump, timeout) if route.jump else None
        kinds = ssh_known_hosts.expected_kinds(route)
        transport = open_transport(name, route, through, kinds, timeout)
        try:
            key = transport.get_remote_server_key()
            certificate = key.public_blob.key_blob if key.public_blob else None
            if ssh_known_hosts.check(name, route, key.asbytes(), certificate):
                shown = ssh_known_hosts.fingerprint(key.asbytes())
                self._progress.note(f"Recorded the host key of {name}: {shown}")
        except BaseException:
            transport.close()
            raise
        with self._lock:
            self._transports = [*filter(Transport.is_active, self._transports), transport]
        return transport

    def _jump(self, route: Route, timeout: float) -> Transport:
        """The first thread to need a jump host connects; those waiting share the outcome."""
        with self._lock:
            shared = self._jumps.get(route)
            if mine := shared is None or _is_spent(shared):
                self._jumps[route] = Future()
            shared = self._jumps[route]
        if mine:
            name = f"the jump host {route.hostname}"
            # A group of its own: its password is not shown to the hosts behind it.
            login = Login(name, route, self._keyring, self._secrets, group=route.login)
            try:
                shared.set_result(self._log_in(name, route, login, timeout))
            except BaseException as error:
                shared.set_exception(error)
        return shared.result()


def _is_spent(jump: Future[Transport]) -> bool:
    """Whether to connect afresh. A refused login is not repeated: that gets an address banned."""
    if not jump.done():
        return False
    if error := jump.exception():
        return isinstance(error, ContactLostError)
    return not jump.result().is_active()
