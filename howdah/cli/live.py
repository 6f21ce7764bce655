"""Progress on a terminal: lines that are redrawn in place."""

from collections import Counter

import rich.console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from howdah.cli.lines import Step

MOST_LINES = 20


class LiveLines:
    def __init__(self) -> None:
        self._terminal = rich.console.Console(stderr=True, force_terminal=True)
        self._steps: dict[str, Step] = {}
        self._spinner = Spinner(
            "line" if self._terminal.options.ascii_only else "dots", style="cyan"
        )
        self._live: Live | None = None

    def update(self, line: str, step: Step) -> None:
        self._steps[line] = step
        if self._live is None:
            self._live = Live(
                get_renderable=self._render,
                console=self._terminal,
                refresh_per_second=8,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start(refresh=True)

    def remove(self, line: str) -> None:
        self._steps.pop(line, None)
        if not self._steps:
            self.pause()

    def write(self, text: str) -> None:
        self._terminal.print(Text(text), soft_wrap=True)

    def pause(self) -> None:
        """Clear the lines until the next update."""
        if self._live:
            self._live.stop()
            self._live = None

    def _render(self) -> rich.console.RenderableType:
        steps = list(self._steps.copy().items())  # Rich calls this from a thread of its own.
        room = max(min(MOST_LINES, self._terminal.height - 3), 1)
        grid = Table.grid(padding=(0, 1))
        for line, step in steps[:room]:
            bar = ProgressBar(step.total, step.done or 0, width=20) if step.total else ""
            grid.add_row(
                self._spinner, _cell(line, "bold"), _cell(step.text), bar, _cell(step.amount)
            )
        if len(steps) <= room:
            return grid
        doing = Counter(step.text for _, step in steps[room:]).most_common(3)
        summary = ", ".join(f"{count} {text}" for text, count in doing)
        return rich.console.Group(grid, _cell(f"  and {len(steps) - room} more: {summary}", "dim"))


def _cell(text: str, style: str = "") -> Text:
    return Text(text, style, no_wrap=True, overflow="ellipsis")
