"""The Link to a host that has been logged in to."""

import contextlib
from collections.abc import Iterator, Sequence

import paramiko
from paramiko.common import MSG_CHANNEL_REQUEST, OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED

from howdah.errors import ContactLostError, HowdahError
from howdah.hosts import ssh_launch, ssh_terminal
from howdah.hosts.link import Pipe
from howdah.hosts.ssh_config import Route
from howdah.hosts.ssh_pipe import ChannelPipe
from howdah.hosts.ssh_transport import LOST, Transport, message

_OPEN_SECONDS = 30
_DIAL_SECONDS = 10


class SshLink:
    """Safe to use from many threads."""

    def __init__(self, name: str, route: Route, transport: Transport, sudo: ssh_launch.Sudo):
        self.name = name
        self._route, self._transport, self._sudo = route, transport, sudo

    def start(self, argv: Sequence[str], *, root: bool = False) -> Pipe:
        launch = self._sudo.start if root else ssh_launch.as_user
        return launch(self._execute, argv)

    def dial(self, host: str, port: int) -> Pipe:
        """Raises OSError if nothing answers there."""
        try:
            channel = self._transport.open_channel(
                "direct-tcpip", (host, port), ("", 0), timeout=_DIAL_SECONDS
            )
        except LOST as error:
            if not self._transport.is_active():
                raise self._lost() from None
            if getattr(error, "code", 0) == OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED:
                raise HowdahError(
                    f"sshd on {self.name} forbids forwarding.",
                    "Set `AllowTcpForwarding local` in its sshd_config, and reload it.",
                ) from None
            raise ConnectionError(f"{host}:{port} does not answer {self.name}.") from None
        return ChannelPipe(channel)

    def terminal(self, command: str | None) -> int:
        import fabric

        connection = fabric.Connection(
            self._route.hostname,
            user=self._route.user,
            config=fabric.Config(lazy=True),  # `ssh -G` has read the config already
            forward_agent=self._route.forward_agent,
        )
        connection.transport = self._transport
        with self._reporting():
            status = ssh_terminal.attach(connection.create_session(), command)
        if status < 0 and not self._transport.is_active():
            raise self._lost()
        return status if status >= 0 else 255  # ended by a signal; ssh says the same

    def close(self) -> None:
        self._transport.close()

    def _execute(self, line: str, marker: bytes) -> ChannelPipe:
        with self._reporting():
            channel = self._transport.open_session(timeout=_OPEN_SECONDS)
            # Input may follow at once. A refusal closes the channel, which the reader sees.
            request = message(MSG_CHANNEL_REQUEST, channel.remote_chanid, "exec", True, line)
            self._transport.post(request)
        return ChannelPipe(channel, marker, self.name)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except paramiko.ChannelException:
            raise HowdahError(
                f"sshd on {self.name} refuses to start another program.",
                "Raise `MaxSessions` in its sshd_config; the default of 10 is enough.",
            ) from None
        except LOST:
            raise self._lost() from None

    def _lost(self) -> ContactLostError:
        return ContactLostError(
            f"The connection to {self.name} was lost.",
            "Check that it is up and reachable, then run the same command again.",
        )
