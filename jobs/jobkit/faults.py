"""Input that cannot be read, and where it is."""

from __future__ import annotations

import sys
from types import TracebackType
from typing import NamedTuple

SKIP_CURE = "Correct it, or add --arg=bad-rows=skip to skip and count such rows."
SHOWN = 200


class InputError(Exception):
    """The input stops the job, even one that skips unreadable rows."""

    def __init__(self, message: str, cure: str) -> None:
        super().__init__(f"{message}\n{cure}")
        self.message = message
        self.cure = cure


class UnclearError(InputError):
    """The input can be read in more than one way, and the cure says how to choose."""


class Place(NamedTuple):
    file: str
    line: int = 1
    start: int = 0
    """Where the split begins. A task is not told how many lines came before that."""

    def __str__(self) -> str:
        after = f" after byte {self.start}" if self.start else ""
        return f"{self.file}, line {self.line}{after}"

    def down(self, lines: int) -> Place:
        return self._replace(line=self.line + lines)

    def explain(self, problem: object, text: str) -> str:
        shown = "".join(
            character if character.isprintable() or character == "\t" else repr(character)[1:-1]
            for character in text[:SHOWN]
        )
        return f"{self}: {problem}.\n    {shown}{'...' if len(text) > SHOWN else ''}"


def count_skipped(rows: int) -> None:
    if rows:
        print(f"reporter:counter:Howdah,Skipped rows,{rows}", file=sys.stderr)


def end_without_traceback() -> None:
    """Bad input is not a crash, so a task that meets some prints the message alone."""
    previous = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, InputError):
            print(error, file=sys.stderr)
        else:
            previous(kind, error, trace)

    sys.excepthook = hook
