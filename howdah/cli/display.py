"""What a task shows: its result on stdout, and everything else on stderr."""

import contextlib
import dataclasses
import enum
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, TextIO

from howdah.cli.lines import PlainLines, Step
from howdah.cli.text import columns, harmless, one_line
from howdah.errors import RequestError

if TYPE_CHECKING:
    from howdah.cli.live import LiveLines
    from howdah.cluster.model import Cluster


class OutputClosedError(BaseException):
    """Nobody reads stdout any more. Like Ctrl-C, it passes the handlers meant for failures."""


class Console:
    """A task's view of the user. Implements `howdah.progress.Progress`."""

    def __init__(self, *, yes: bool = False, debug: bool = False) -> None:
        self.yes = yes
        self.debug = debug
        self._lock = threading.RLock()
        self._asking = threading.RLock()
        self._lines: PlainLines | LiveLines = PlainLines()
        self._redraws = _is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb"
        self._held: list[str] | None = None
        self._mid_line = False

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._lines.pause()
            self._redraws, self._lines = False, PlainLines()

    def cluster(self, hosts: str | None) -> "Cluster":
        """The cluster that `--hosts` means, which is named on stderr."""
        from howdah.cli.selection import describe, select

        cluster = select(hosts)
        self.note(describe(cluster))
        return cluster

    def update(
        self, line: str, text: str, done: int | None = None, total: int | None = None
    ) -> None:
        with self._lock:
            if self._held is not None or self._mid_line:
                return
            if self._redraws and isinstance(self._lines, PlainLines):
                from howdah.cli.live import LiveLines

                self._lines = LiveLines()
            self._lines.update(one_line(line), Step(one_line(text), done, total))

    def finish(self, line: str, text: str = "") -> None:
        with self._lock:
            self._lines.remove(one_line(line))
            if text:
                self.note(f"{one_line(line)}: {text}")

    def note(self, text: str) -> None:
        text = harmless(text).removesuffix("\n")
        with self._lock:
            if self._held is not None:
                self._held.append(text)
                return
            self._lines.write("\n" * self._mid_line + text)
            self._mid_line = False

    def error(self, message: str, cure: str = "") -> None:
        self.note(f"Error: {message}\n{cure}")

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Lend the terminal to a question or another program. Notes wait until it is back."""
        with self._asking:
            with self._lock:
                outer, self._held = self._held, []
                self._lines.pause()
            try:
                yield
            finally:
                with self._lock:
                    held, self._held = self._held, outer
                    for text in held:
                        self.note(text)

    def secret(self, prompt: str) -> str:
        import getpass

        question = harmless(prompt).rstrip(": ")
        try:
            # With no terminal, getpass would take a line of the job's input for the password.
            os.close(os.open("/dev/tty", os.O_RDWR | os.O_NOCTTY))
            with self.paused():
                return getpass.getpass(f"{question}: ")
        except (OSError, EOFError):
            raise RequestError(
                f"Nobody answered the prompt `{question}`.",
                "Run this in a terminal, or use ssh-agent and sudo without a password.",
            ) from None

    def confirm(self, question: str) -> None:
        if self.yes:
            return
        if not (_is_terminal(sys.stdin) and _is_terminal(sys.stderr)):
            raise RequestError(question, "There is no terminal to ask on. Add --yes to agree.")
        with self.paused():
            print(f"{harmless(question)} [y/N] ", end="", file=sys.stderr, flush=True)
            answer = sys.stdin.readline()
        if answer.strip().lower() not in ("y", "yes"):
            raise RequestError("Stopped, as the answer was not yes.")

    def out(self, data: bytes | str) -> None:
        """Write part of the result exactly as given: no newline is added, and text is UTF-8."""
        if isinstance(data, str):
            data = data.encode(errors="surrogateescape")
        if not data:
            return
        if not _is_terminal(sys.stdout):
            _write(data)  # Unlocked, so that a slow reader does not hold up other threads.
            return
        with self._lock:
            self._lines.pause()
            _write(data)
            self._mid_line = self._redraws and not data.endswith(b"\n")

    def json(self, value: object) -> None:
        import json

        self.out(json.dumps(value, indent=2, default=_jsonable) + "\n")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Aligned columns on stdout. An empty header is left out."""
        self.out(columns([header, *rows] if header else rows))


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _write(data: bytes) -> None:
    if sys.stdout is None:
        raise OutputClosedError
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes stdout again at exit, and would complain of the same bytes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise OutputClosedError from None
        raise


def _jsonable(value: object) -> object:
    import datetime

    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} has no JSON form")
