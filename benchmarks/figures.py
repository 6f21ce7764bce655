"""Measurements, their ratios and targets, and how they are printed."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    row: str
    work: str
    ours: Sequence[float]
    unit: str = "s"
    peer: str = ""
    theirs: Sequence[float] = ()
    target: float | None = None
    """With a peer, the least ratio. Without one, the most that `ours` may be."""
    load: float = 0
    """The machine's load average as the row began."""

    @property
    def ratio(self) -> float:
        return median(self.theirs) / median(self.ours)

    @property
    def spread(self) -> tuple[float, float]:
        """The ratios of the least and the most favourable pair of runs."""
        return min(self.theirs) / max(self.ours), max(self.theirs) / min(self.ours)

    @property
    def is_met(self) -> bool | None:
        if self.target is None:
            return None
        return self.ratio >= self.target if self.peer else median(self.ours) <= self.target


def table(figures: Sequence[Figure]) -> str:
    """In Markdown, with its columns lined up."""
    rows = [["Work", "Howdah", "Beside", "Theirs", "Ratio", "Target"], *map(_cells, figures)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)


def _cells(figure: Figure) -> list[str]:
    ratio = target = ""
    if figure.peer:
        low, high = figure.spread
        ratio = f"{_number(figure.ratio)}x" + f" ({_number(low)}-{_number(high)})" * (low < high)
    if figure.target is not None:
        bound = f"{figure.target:g}x" if figure.peer else f"at most {figure.target:g} {figure.unit}"
        target = f"{bound}: {'met' if figure.is_met else 'MISSED'}"
    ours, theirs = (_runs(values, figure.unit) for values in (figure.ours, figure.theirs))
    return [figure.work, ours, figure.peer, theirs, ratio, target]


def _runs(values: Sequence[float], unit: str) -> str:
    if not values:
        return ""
    spread = f" ({_number(min(values))}-{_number(max(values))}, n={len(values)})"
    return f"{_number(median(values))} {unit}{spread * (len(values) > 1)}"


def _number(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 2 else 2}f}"
