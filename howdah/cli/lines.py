"""Progress where there is no terminal to redraw: a pipe, a log, CI."""

import contextlib
import re
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from howdah.cli.text import size

REPEAT_SECONDS = 5.0
LINES_PER_SECOND = 20


@dataclass(frozen=True)
class Step:
    """What one live line says at the moment."""

    text: str
    done: int | None = None
    total: int | None = None

    @property
    def amount(self) -> str:
        if self.done is None:
            return ""
        return f"{size(self.done)} of {size(self.total)}" if self.total else size(self.done)


class PlainLines:
    """A new step is printed at once, and one whose numbers alone moved only now and then."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._shown: dict[str, tuple[Step, float]] = {}
        self._recent: deque[float] = deque(maxlen=LINES_PER_SECOND)

    def update(self, line: str, step: Step) -> None:
        now = self._clock()
        if line in self._shown:
            last, when = self._shown[line]
            if step == last or (now - when < REPEAT_SECONDS and _wording(step) == _wording(last)):
                return
        if len(self._recent) == LINES_PER_SECOND and now - self._recent[0] < 1:
            return
        self._recent.append(now)
        self._shown[line] = step, now
        self.write(f"{line}: {step.text}" + (f" ({step.amount})" if step.amount else ""))

    def remove(self, line: str) -> None:
        self._shown.pop(line, None)

    def write(self, text: str) -> None:
        # Losing the reader of our messages is no reason to abandon a provision halfway.
        with contextlib.suppress(OSError):
            if sys.stderr:
                sys.stderr.write(text + "\n")
                sys.stderr.flush()

    def pause(self) -> None:
        """Nothing is redrawn, so nothing is in the way."""


def _wording(step: Step) -> str:
    return re.sub(r"[\d.,]+", "", step.text)
