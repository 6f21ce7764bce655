"""A Pipe over one SSH channel."""

import contextlib
import time

import paramiko

from howdah.errors import HowdahError
from howdah.hosts.ssh_transport import LOST

_STDERR_KEPT = 64 << 10
_STATUS_SECONDS = 10


class ChannelPipe:
    """One thread may send while another receives.

    With a `marker`, whatever a login script printed before it is dropped from both streams.
    If the login shell ends without printing it, `receive` raises HowdahError.
    """

    def __init__(self, channel: paramiko.Channel, marker: bytes = b"", name: str = "") -> None:
        self._channel, self._marker, self._name = channel, marker, name
        self._in_noise = bool(marker)
        self._early = b""
        self.stderr = b""
        channel.settimeout(1)  # every wait is cut into slices, since both directions share this

    def send(self, data: bytes) -> None:
        size, offset = self._channel.out_max_packet_size, 0
        while offset < len(data):
            try:
                sent = self._channel.send(data[offset : offset + size])
            except TimeoutError:  # the program is busy; the transport notices a dead host
                continue
            except LOST:
                sent = 0
            if not sent:
                raise BrokenPipeError("The other end has gone.")
            offset += sent

    def receive(self, limit: int, timeout: float | None) -> bytes:
        while self._in_noise:
            data = self._receive(1 << 16, timeout)
            if not data:
                self._explain_early_end()
                return b""
            self._early = self._early[-2000:] + data
            if self._marker in self._early:
                self._early, self._in_noise = self._early.partition(self._marker)[2], False
        if self._early:
            data, self._early = self._early[:limit], self._early[limit:]
            return data
        return self._receive(limit, timeout)

    def _explain_early_end(self) -> None:
        status, stderr = self.outcome()
        if status >= 0:
            said = " ".join(f"{self._early.decode(errors='replace')} {stderr}".split())[-500:]
            raise HowdahError(
                f"The login shell on {self._name} runs no commands: {said or 'it just ends.'}",
                "Log in there with `ssh` to put that right.",
            )

    def _receive(self, limit: int, timeout: float | None) -> bytes:
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            try:
                if self._channel.recv_stderr_ready():  # unread, it would use up the window
                    self.read_stderr()
                if deadline is not None:
                    self._channel.settimeout(min(max(deadline - time.monotonic(), 0.01), 1))
                return self._channel.recv(limit)
            except TimeoutError:
                if deadline is not None and time.monotonic() >= deadline:
                    raise
            except LOST:
                return b""

    def read_stderr(self) -> bool:
        """Add to `stderr` what comes within a second. False at its end."""
        try:
            data = self._channel.recv_stderr(1 << 24)
        except TimeoutError:
            return True
        except LOST:
            return False
        self.stderr = (self.stderr + data)[-_STDERR_KEPT:]
        return bool(data)

    def end_input(self) -> None:
        with contextlib.suppress(*LOST):
            self._channel.shutdown_write()

    def outcome(self) -> tuple[int, str]:
        self._channel.status_event.wait(_STATUS_SECONDS)
        if self._channel.recv_stderr_ready():
            self.read_stderr()
        said = self.stderr.rpartition(self._marker)[2] if self._marker else self.stderr
        return self._channel.exit_status, said.decode(errors="replace")

    def close(self) -> None:
        with contextlib.suppress(*LOST):
            self._channel.close()
