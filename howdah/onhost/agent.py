"""Serves the controlling machine's calls on stdin and stdout, one at a time."""

from __future__ import annotations

import collections.abc
import contextlib
import os
import signal
import sys
import threading
import time
import traceback
from typing import Any, Iterator

from howdah.errors import HowdahError
from howdah.onhost import wire

_channel: _Channel | None = None


class _Channel:
    def __init__(self) -> None:
        # Private copies, so that no child program or stray print can disturb the frames.
        self._in = os.fdopen(os.dup(0), "rb")
        self._out = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "r+b") as nothing:
            os.dup2(nothing.fileno(), 0)
            os.dup2(nothing.fileno(), 1)
        self._lock = threading.Lock()
        self.busy = False
        self.waiting_since: float | None = None

    def send(self, data: bytes) -> None:
        with self._lock:
            self._out.write(data)
            self._out.flush()

    def read_exactly(self, count: int) -> bytes:
        self.waiting_since = time.monotonic()
        data = self._in.read(count)
        self.waiting_since = None
        if len(data) < count:
            raise SystemExit  # the caller has gone; `finally` blocks still run
        return data

    def beat(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                time.sleep(wire.HEARTBEAT_SECONDS)
                if self.busy:
                    self.send(wire.frame(wire.HEARTBEAT))

    def feed(self) -> Iterator[Any]:
        while True:
            kind, body = wire.read_frame(self.read_exactly)
            if kind == wire.END:
                return
            if kind == wire.ABORT:
                raise HowdahError("The sender broke off.")
            if kind != wire.HEARTBEAT:
                yield body if kind == wire.BYTES else wire.decode(body)


def note(text: str) -> None:
    """Tell the user what the current call is doing. Outside an agent this does nothing."""
    if _channel:
        with contextlib.suppress(OSError):  # work in hand is finished even if nobody watches
            _channel.send(wire.frame(wire.NOTE, wire.encode(text)))


def exit_when_abandoned() -> None:
    """From now on, end if the caller falls silent. A cut connection can stay open for hours."""

    def watch(channel: _Channel, main: int) -> None:
        while time.monotonic() - (channel.waiting_since or time.monotonic()) < wire.LEASE_SECONDS:
            time.sleep(1)
        signal.pthread_kill(main, signal.SIGUSR1)

    if _channel:
        signal.signal(signal.SIGUSR1, lambda *_: sys.exit(1))
        threading.Thread(target=watch, args=(_channel, threading.get_ident()), daemon=True).start()


def _answer(channel: _Channel, request: bytes) -> bytes:
    try:
        name, args, kwargs, feed_at = wire.decode(request)
        if feed_at is not None:
            args[feed_at] = channel.feed()
        result = wire.resolve(name)(*args, **kwargs)
        if isinstance(result, collections.abc.Iterator):
            for item in result:
                channel.send(wire.item_frame(item))
            result = None
        return wire.frame(wire.RESULT, wire.encode(result))
    except HowdahError as error:
        failure = [error.exit_code, error.message, error.cure, ""]
    except Exception as error:
        failure = [1, f"{type(error).__name__}: {error}", "", traceback.format_exc()]
    return wire.frame(wire.ERROR, wire.encode(failure))


def serve() -> None:
    global _channel  # noqa: PLW0603
    _channel = channel = _Channel()
    channel.send(wire.GREETING)
    threading.Thread(target=channel.beat, daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        while True:
            kind, body = wire.read_frame(channel.read_exactly)
            if kind == wire.CALL:  # not a heartbeat, or the rest of a feed whose call has ended
                channel.busy = True
                channel.send(_answer(channel, body))
                channel.busy = False
