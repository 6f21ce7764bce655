"""The Link to the embedded cluster: plain processes on this machine."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from typing import IO

from howdah.hosts import local_place
from howdah.hosts.link import Pipe

_PASS_A_SOCKET = """
import socket, sys
connection = socket.create_connection((sys.argv[1], int(sys.argv[2])), 10)
socket.send_fds(socket.socket(fileno=0), [b"."], [connection.fileno()])
"""


class SocketPipe:
    """A connection, or a socket that is a program's stdin and stdout."""

    def __init__(
        self, peer: socket.socket, program: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None
    ) -> None:
        self._peer, self._program = peer, program
        peer.setblocking(True)

    def send(self, data: bytes) -> None:
        self._peer.sendall(data)

    def receive(self, limit: int, timeout: float | None) -> bytes:
        with contextlib.suppress(ConnectionError, ValueError):
            if not select.select([self._peer], [], [], timeout)[0]:
                raise TimeoutError
            return self._peer.recv(limit)
        return b""

    def end_input(self) -> None:
        with contextlib.suppress(OSError):
            self._peer.shutdown(socket.SHUT_WR)

    def outcome(self) -> tuple[int, str]:
        if not self._program:
            return 0, ""
        process, stderr = self._program
        status = process.wait()
        stderr.seek(0)
        return max(status, -1), stderr.read().decode(errors="replace")

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._peer.shutdown(socket.SHUT_RDWR)
        self._peer.close()
        if self._program:
            self._program[1].close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._program[0].wait(0.2)


class LocalLink:
    name = "localhost"

    def start(self, argv: Sequence[str], *, root: bool = False) -> Pipe:
        program = [local_place.PYTHON if argv[0] == "python3" else argv[0], *argv[1:]]
        ours, theirs = socket.socketpair()
        stderr = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            process = subprocess.Popen(
                local_place.inside(program),
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=stderr,
                env=local_place.environment(),
                cwd="/",
                start_new_session=True,  # Ctrl-C must not cut a step short
            )
        return SocketPipe(ours, (process, stderr))

    def dial(self, host: str, port: int) -> Pipe:
        argv = [local_place.PYTHON, "-IS", "-c", _PASS_A_SOCKET, host, str(port)]
        ours, theirs = socket.socketpair()
        with ours, theirs:
            argv = local_place.inside(argv)
            if subprocess.call(argv, stdin=theirs.fileno(), stderr=subprocess.DEVNULL):
                raise ConnectionError(f"{host}:{port} does not answer.")
            return SocketPipe(socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0]))

    def terminal(self, command: str | None) -> int:
        shell = [os.environ.get("SHELL") or "/bin/sh", *(["-c", command] if command else [])]
        etc = local_place.layout().etc
        argv = ["/bin/sh", "-c", '. "$0" && exec "$@"', f"{etc}/profile.sh", *shell]
        process = subprocess.Popen(local_place.inside(argv))
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the shell's
        try:
            status = process.wait()
        finally:
            signal.signal(signal.SIGINT, before)
        return status if status >= 0 else 128 - status

    def close(self) -> None:
        """There is no connection."""
