"""An encrypted connection to one sshd, which notices when its peer has gone."""

import contextlib
import logging
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable, Collection

import paramiko
from paramiko.common import MSG_GLOBAL_REQUEST, OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED

from howdah.errors import ContactLostError
from howdah.hosts.ssh_config import Route
from howdah.hosts.ssh_known_hosts import CERTIFICATE

LOST = (paramiko.SSHException, EOFError, OSError)
"""The ways in which Paramiko reports a broken connection."""

TICK_SECONDS = 1.0
PING_TICKS = 5
DEAD_TICKS = 30

_WINDOW = 16 << 20  # keeps a gigabit path full at 100 ms
_PACKET = 128 << 10
# GCM encrypts and authenticates in one pass of the processor's own instructions.
_CIPHERS = ("aes128-gcm@openssh.com", "aes256-gcm@openssh.com", "aes128-ctr", "aes256-ctr")

# With no handler, Python would print Paramiko's tracebacks on the user's terminal.
logging.getLogger("paramiko").addHandler(logging.NullHandler())
logging.getLogger("paramiko").propagate = False


def message(kind: int, *fields: str | bytes | bool | int) -> paramiko.Message:
    built = paramiko.Message()
    built.add_byte(bytes([kind]))
    for field in fields:
        if isinstance(field, bool):
            built.add_boolean(field)
        elif isinstance(field, int):
            built.add_int(field)
        else:
            built.add_string(field)
    return built


class _Line:
    """The socket that Paramiko sees: buffered, and with a limit on silence.

    Silence is counted in timeouts, not by the clock, so a stopped process (Ctrl-Z) loses nothing.
    """

    def __init__(self, peer: socket.socket | paramiko.Channel) -> None:
        self._peer = peer
        self._buffer, self._offset = b"", 0
        self._unheard = self._unsent = 0
        self._closed = False  # Paramiko reads this
        self.ping: Callable[[], None] | None = None
        self.on_close: Callable[[], None] = lambda: None

    def settimeout(self, _seconds: float) -> None:
        self._peer.settimeout(TICK_SECONDS)

    def recv(self, count: int) -> bytes:
        if self._offset >= len(self._buffer):
            try:
                self._buffer, self._offset = self._peer.recv(1 << 18), 0
            except TimeoutError:
                self._bear_silence()
                raise
            self._unheard = self._unsent = 0
        data = self._buffer[self._offset : self._offset + count]
        self._offset += len(data)
        return data

    def _bear_silence(self) -> None:
        if self.ping:  # before that, the silence may be the user's, at a password prompt
            self._unheard += 1
            if self._unheard >= DEAD_TICKS:
                raise EOFError
            if self._unheard % PING_TICKS == 0:
                self.ping()

    def send(self, data: bytes) -> int:
        try:
            sent = self._peer.send(data)
        except TimeoutError:
            self._unsent += 1
            if self._unsent >= DEAD_TICKS:
                self.close()
            raise
        self._unsent = 0
        return sent

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            with contextlib.suppress(*LOST):
                self._peer.shutdown(socket.SHUT_RDWR)  # wakes the thread that is reading
            with contextlib.suppress(*LOST):
                self._peer.close()
            self.on_close()


class Transport(paramiko.Transport):
    def __init__(self, line: _Line, expected_kinds: Collection[str]) -> None:
        super().__init__(line, default_window_size=_WINDOW, default_max_packet_size=_PACKET)  # type: ignore[arg-type]
        self._line, self._expected_kinds = line, expected_kinds
        self.farewell = ""
        self.get_security_options().ciphers = _CIPHERS

    @property
    def preferred_keys(self) -> tuple[str, ...]:
        def unexpected(name: str) -> bool:
            return ("ssh-rsa" if name.startswith("rsa-") else name) not in self._expected_kinds

        plain = sorted(self.get_security_options().key_types, key=unexpected)
        certified = [name + CERTIFICATE for name in plain if CERTIFICATE in self._expected_kinds]
        return (*certified, *plain)

    def post(self, request: paramiko.Message) -> None:
        """Send without waiting for a reply. Paramiko's own requests wait, with no deadline."""
        self._send_user_message(request)  # type: ignore[attr-defined]

    def watch(self) -> None:
        """From now on a silent peer is pinged, and given up for dead if it stays silent."""
        self._line.ping = self._ping

    def _ping(self) -> None:
        if self.clear_to_send.is_set():  # not during a key exchange
            self.post(message(MSG_GLOBAL_REQUEST, "keepalive@openssh.com", True))

    def _parse_disconnect(self, notice: paramiko.Message) -> None:
        notice.get_int()
        self.farewell = notice.get_binary().decode(errors="replace")


def open_transport(
    name: str, route: Route, through: Transport | None, kinds: Collection[str], timeout: float
) -> Transport:
    """Connect and exchange keys. The host key is not yet checked."""
    complaint: Callable[[], str] = str
    try:
        if through:
            target = (route.hostname, route.port)
            line = _Line(through.open_channel("direct-tcpip", target, ("", 0), timeout=timeout))
        elif route.proxy_command:
            line, complaint = _proxy(route.proxy_command)
        else:
            direct = socket.create_connection((route.hostname, route.port), timeout)
            direct.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            line = _Line(direct)
    except (*LOST, UnicodeError) as error:
        raise _unreachable(name, route, _cause(error, timeout)) from None
    transport = Transport(line, kinds)
    transport.banner_timeout = transport.handshake_timeout = timeout + TICK_SECONDS
    exchanged = threading.Event()
    transport.start_client(exchanged)
    in_time = exchanged.wait(timeout)
    if transport.is_active() and in_time:
        return transport
    failure = transport.farewell or transport.get_exception()
    transport.close()
    transport.packetizer.complete_handshake()  # its timer thread would delay our exit
    if not in_time:
        cause = f"no SSH server answered in {timeout:g} s"
    elif isinstance(failure, EOFError) or "protocol banner" in str(failure):
        cause = "the connection was closed before an SSH server answered"
    else:
        cause = f"the SSH handshake failed ({failure})"
    raise _unreachable(name, route, complaint() or cause)


def _proxy(command: str) -> tuple[_Line, Callable[[], str]]:
    """A line through a ProxyCommand, and a way to learn what that said once it is closed."""
    ours, theirs = socket.socketpair()
    stderr = tempfile.TemporaryFile()  # noqa: SIM115
    with theirs:
        process = subprocess.Popen(
            ["/bin/sh", "-c", f"exec {command}"],
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            stderr=stderr,
        )
    said, ended = "", threading.Event()

    def end() -> None:
        nonlocal said
        process.kill()
        process.wait()
        with stderr:
            stderr.seek(0)
            said = stderr.read(2000).decode(errors="replace").strip()
        ended.set()

    def complaint() -> str:
        ended.wait(TICK_SECONDS)
        return said and f"its ProxyCommand said: {said}"

    line = _Line(ours)
    line.on_close = end
    return line, complaint


def _cause(error: Exception, timeout: float) -> str:
    if isinstance(error, paramiko.ChannelException):
        prohibited = error.code == OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED
        return "the jump host forbids forwarding" if prohibited else "the connection failed"
    if isinstance(error, socket.gaierror | UnicodeError):
        return "that name does not resolve"
    if isinstance(error, TimeoutError) or "Timeout" in str(error):
        return f"no answer in {timeout:g} s"
    return (getattr(error, "strerror", None) or str(error)).lower().rstrip(".")


def _unreachable(name: str, route: Route, cause: str) -> ContactLostError:
    way = f" from {route.jump.hostname}" if route.jump else ""
    return ContactLostError(
        f"Cannot reach {name} ({route.address}){way}: {cause}.",
        "Check that it is switched on, that sshd runs there, and its address and port.",
    )
