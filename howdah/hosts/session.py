"""Calls the functions of `howdah.onhost` on a host, as if they were here."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

from howdah.errors import ContactLostError, HowdahError, RequestError
from howdah.hosts.link import Link, Pipe
from howdah.onhost import sources, wire

P = ParamSpec("P")
T = TypeVar("T")

SILENCE_SECONDS = 30  # a working agent sends heartbeats far more often
_ERRORS = {kind.exit_code: kind for kind in (HowdahError, RequestError, ContactLostError)}


class _Feeder(threading.Thread):
    """Sends an iterator argument while the caller reads replies, so that neither side blocks."""

    def __init__(self, send: Callable[[bytes], None], items: Iterator[object]) -> None:
        super().__init__(daemon=True)
        self._send, self._items = send, items
        self.unwanted = False
        self.failure: Exception | None = None

    def _frames(self) -> Iterator[bytes]:
        try:
            for item in self._items:
                if self.unwanted:
                    break
                yield wire.item_frame(item)
        except Exception as error:
            self.failure = error
        yield wire.frame(wire.ABORT if self.failure else wire.END)

    def run(self) -> None:
        with contextlib.suppress(OSError):  # the reader reports a lost host
            for frame in self._frames():
                self._send(frame)


class Session:
    """One agent on one host, started at the first call. Use it from one thread at a time."""

    def __init__(self, link: Link, *, root: bool = False) -> None:
        self.link = link
        self.name = link.name
        self.on_note: Callable[[str], None] = lambda text: None
        self.silence: float = SILENCE_SECONDS
        self._root = root
        self._pipe: Pipe | None = None
        self._buffer = bytearray()
        self._sending = threading.Lock()

    def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run it there. One positional argument may be an iterator, which is streamed."""
        result: T
        [(_, result)] = self._exchange(function, args, kwargs)
        return result

    def stream(
        self, function: Callable[P, Iterator[T]], *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[T]:
        """Run a generator there. Leaving it early ends the agent; the next call starts another."""
        for kind, item in self._exchange(function, args, kwargs):
            if kind != wire.RESULT:
                yield item

    def beat(self) -> None:
        """Tell a running agent that its caller is still there. Any thread may call this."""
        pipe = self._pipe
        if pipe and self._sending.acquire(blocking=False):  # if not, it hears from us anyway
            with contextlib.suppress(OSError):
                pipe.send(wire.frame(wire.HEARTBEAT))
            self._sending.release()

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()
        self._pipe = None
        self._buffer.clear()

    def _exchange(
        self, function: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]
    ) -> Iterator[tuple[bytes, Any]]:
        words = list(args)
        feed_at, feeder, kind = None, None, b""
        try:
            pipe = self._pipe or self._start()
            send = functools.partial(self._send, pipe)
            for index, word in enumerate(args):
                if isinstance(word, Iterator):
                    feed_at, feeder, words[index] = index, _Feeder(send, word), None
            request = [wire.address(function), words, kwargs, feed_at]
            with contextlib.suppress(OSError):  # the read that follows finds the reason
                send(wire.frame(wire.CALL, wire.encode(request)))
            if feeder:
                feeder.start()
            while kind not in (wire.RESULT, wire.ERROR):
                kind, body = wire.read_frame(lambda count: self._read(pipe, count))
                if kind == wire.NOTE:
                    self.on_note(wire.decode(body))
                elif kind in (wire.BYTES, wire.ITEM):
                    yield kind, body if kind == wire.BYTES else wire.decode(body)
        finally:
            if feeder:
                feeder.unwanted = True
            if kind not in (wire.RESULT, wire.ERROR):
                self.close()
        if feeder:
            feeder.join()
            if feeder.failure:
                raise feeder.failure
        if kind == wire.ERROR:
            code, message, cure, trace = wire.decode(body)
            error = _ERRORS[code](f"{self.name}: {message}" if trace else message, cure)
            raise error from (RuntimeError(trace) if trace else None)
        yield kind, wire.decode(body)

    def _start(self) -> Pipe:
        argv = ["python3", "-I", "-X", "utf8", "-c", sources.LOADER]
        pipe = self.link.start(argv, root=self._root)
        with contextlib.suppress(OSError):
            pipe.send(sources.package())
        self._pipe = pipe
        while wire.GREETING not in self._buffer:
            self._fill(pipe)
        del self._buffer[: self._buffer.index(wire.GREETING) + len(wire.GREETING)]
        return pipe

    def _send(self, pipe: Pipe, data: bytes) -> None:
        with self._sending:
            pipe.send(data)

    def _read(self, pipe: Pipe, count: int) -> bytes:
        while len(self._buffer) < count:
            self._fill(pipe)
        data = bytes(memoryview(self._buffer)[:count])
        del self._buffer[:count]
        return data

    def _fill(self, pipe: Pipe) -> None:
        cure = "Check that it is up and reachable, then run the same command again."
        try:
            data = pipe.receive(1 << 20, self.silence)
        except TimeoutError:
            silent = f"{self.name} has not answered for {self.silence:g} s."
            raise ContactLostError(silent, cure) from None
        if data:
            self._buffer += data
            return
        status, stderr = pipe.outcome()
        if status == 127:
            raise HowdahError(
                f"{self.name} has no python3.", "Run `sudo apt install python3` there."
            )
        if status > 0:
            raise HowdahError(f"Howdah's agent failed on {self.name}: {stderr.strip()[-2000:]}")
        raise ContactLostError(f"The connection to {self.name} was lost.", cure)
