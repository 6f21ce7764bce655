"""What a row works with: the options, the races and where figures go."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from benchmarks.figures import Figure
from benchmarks.stage import Stage
from benchmarks.trials import Trial
from howdah.errors import HowdahError, RequestError
from howdah.progress import Progress

Attempt = Callable[[], Trial]


@dataclass(frozen=True)
class Options:
    runs: int
    peer_runs: int
    megabytes: int

    def __post_init__(self) -> None:
        if min(self.runs, self.peer_runs, self.megabytes) < 1:
            raise RequestError("--runs, --peer-runs and --size must each be at least 1.")

    @property
    def size(self) -> int:
        return self.megabytes * 10**6


@dataclass(frozen=True)
class Peer:
    name: str
    attempt: Attempt
    target: float | None


@dataclass(frozen=True)
class Bench:
    row: str
    options: Options
    stage: Stage
    progress: Progress
    record: Callable[[Figure], None]
    only_peers: Collection[str] = ()
    load: float = field(default_factory=lambda: os.getloadavg()[0])

    def report(self, work: str, values: list[float], unit: str, most: float | None = None) -> None:
        self.record(Figure(self.row, work, values, unit, target=most, load=self.load))

    def compare(
        self,
        work: str,
        ours: list[float],
        peer: str,
        theirs: list[float],
        unit: str,
        target: float | None = None,
    ) -> None:
        self.record(Figure(self.row, work, ours, unit, peer, theirs, target, self.load))

    def time(
        self, work: str, attempt: Attempt, most: float | None = None, expected: str | None = None
    ) -> list[Trial]:
        """Howdah alone."""
        trials = [self._try(work, "howdah", attempt) for _ in range(self.options.runs)]
        if expected is not None:
            _insist_on(expected, work, {"howdah": trials})
        self.report(work, _seconds(trials), "s", most)
        return trials

    def race(self, work: str, ours: Attempt, *peers: Peer) -> list[Trial]:
        """They take turns, Howdah last. No figure is reported unless all results agree."""
        chosen = [peer for peer in peers if peer.name in (self.only_peers or [peer.name])]
        known = [peer.name for peer in peers]
        if strange := [name for name in self.only_peers if name not in known]:
            raise HowdahError(f"It has no peer named {strange[0]}, only {', '.join(known)}.")
        sides = [(peer.name, peer.attempt, self.options.peer_runs) for peer in chosen]
        sides.append(("howdah", ours, self.options.runs))
        trials: dict[str, list[Trial]] = {name: [] for name, _, _ in sides}
        for turn in range(max(runs for _, _, runs in sides)):
            for name, attempt, runs in sides:
                if turn < runs:
                    trials[name].append(self._try(work, name, attempt))
        _insist_on(trials["howdah"][0].result, work, trials)
        for peer in chosen:
            mine, theirs = _seconds(trials["howdah"]), _seconds(trials[peer.name])
            self.compare(work, mine, peer.name, theirs, "s", peer.target)
        return trials["howdah"]

    def _try(self, work: str, name: str, attempt: Attempt) -> Trial:
        trial = attempt()
        self.progress.note(f"{work}: {name} took {trial.seconds:.2f} s")
        return trial


def _seconds(trials: list[Trial]) -> list[float]:
    return [trial.seconds for trial in trials]


def _insist_on(expected: str, work: str, trials: dict[str, list[Trial]]) -> None:
    for name, own in trials.items():
        for trial in own:
            if trial.result != expected:
                raise HowdahError(f"{work}: {name} gave {trial.result!r}, not {expected!r}.")
