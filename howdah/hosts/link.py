"""What a transport offers. `ssh` and `local` are the two there are."""

from collections.abc import Sequence
from typing import Protocol


class Pipe(Protocol):
    """The stdin and stdout of a program on a host, or a TCP connection made from that host."""

    def send(self, data: bytes) -> None:
        """Write all of it. Raises OSError once the other end is gone."""

    def receive(self, limit: int, timeout: float | None) -> bytes:
        """Up to `limit` bytes, or none at the end. Raises TimeoutError after `timeout` of silence."""

    def end_input(self) -> None:
        """Close the program's stdin."""

    def outcome(self) -> tuple[int, str]:
        """After the end of its output: the program's exit status (-1 if lost) and its stderr."""

    def close(self) -> None: ...


class Link(Protocol):
    """One connection to one host."""

    name: str

    def start(self, argv: Sequence[str], *, root: bool = False) -> Pipe:
        """Start a program. Each word arrives whole; `root` runs it under sudo."""

    def dial(self, host: str, port: int) -> Pipe:
        """Connect to a port as this host would."""

    def terminal(self, command: str | None) -> int:
        """Give the user's stdin, stdout and stderr to a login shell, or to their shell command."""

    def close(self) -> None: ...
