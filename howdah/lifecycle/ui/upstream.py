"""One HTTP request to a daemon, over a Pipe."""

import http.client
import io
from collections.abc import Iterable, Mapping
from typing import Any

from howdah.hosts.link import Pipe

_SILENCE_SECONDS = 120  # Spark's history server replays a whole event log before it answers


class _PipeSocket(io.RawIOBase):
    """As much of a socket as http.client uses."""

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe

    def sendall(self, data: bytes) -> None:
        self._pipe.send(data)

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(_PipeSocket(self._pipe))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pipe.receive(len(buffer), _SILENCE_SECONDS)
        buffer[: len(data)] = data
        return len(data)


def request(
    pipe: Pipe, method: str, path: str, headers: Mapping[str, str], body: Iterable[bytes] | None
) -> http.client.HTTPResponse:
    """Neither body is held in memory. The caller closes the pipe."""
    connection = http.client.HTTPConnection("")
    connection.sock = _PipeSocket(pipe)
    connection.request(method, path, body, headers)
    response = connection.getresponse()
    connection.sock = None
    return response
