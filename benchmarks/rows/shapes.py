"""`wordcount` from local files to a printed result: on awkward inputs, and at ten times the size."""

import gzip
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.bench import Bench
from benchmarks.trials import Trial, fingerprint


def _count(bench: Bench, source: Path) -> Trial:
    return bench.stage.cluster().howdah("run-job", "wordcount", f"--input={source}")


def _counted_here(source: Path) -> str:
    counts = Counter[str]()
    for path in source.iterdir() if source.is_dir() else [source]:
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8") as file:
            while lines := file.readlines(1 << 20):
                counts.update("".join(lines).split())
    return fingerprint(f"{word}\t{count}" for word, count in counts.items())


def shapes(bench: Bench) -> None:
    """At a tenth of the size, as this process must hold every distinct word to check the result."""
    size, peaks = bench.options.size // 10, list[float]()
    label = f"{size / 1e6:g} MB"

    def attempt(source: Path) -> Trial:
        trial = _count(bench, source)
        return trial.giving(fingerprint(trial.result.splitlines()))

    for what, source in {
        f"{label} of Zipf text": inputs.file(inputs.zipf, size),
        f"{label} of prose": inputs.file(inputs.prose, size),
        f"{label} of unique words": inputs.file(inputs.unique, size),
        f"{label} of non-Latin text": inputs.file(inputs.non_latin, size),
        f"{label} with one hot key": inputs.file(inputs.hot_key, size),
        f"{label} in gzip": inputs.file(inputs.zipf, size, ".gz"),
        "5,000 small files": inputs.small_files(5000),
    }.items():
        trials = bench.time(
            f"`wordcount`, {what}", partial(attempt, source), expected=_counted_here(source)
        )
        peaks += [trial.peak_mb for trial in trials]
    bench.report("Highest peak memory of those", [max(peaks)], "MB", 200)


def growth(bench: Bench) -> None:
    def attempt(source: Path) -> Trial:
        trial = _count(bench, source)
        total = sum(int(line.rpartition("\t")[2]) for line in trial.result.splitlines())
        return trial.giving(f"{total} words")

    def at(size: int) -> list[Trial]:
        source = inputs.file(inputs.zipf, size)
        with source.open("rb") as file:
            lines = sum(chunk.count(b"\n") for chunk in iter(partial(file.read, 1 << 20), b""))
        work = f"`wordcount`, {size / 1e6:g} MB, upload included"
        return bench.time(
            work, partial(attempt, source), expected=f"{lines * inputs.WORDS_PER_LINE} words"
        )

    tenth = median(trial.seconds for trial in at(bench.options.size // 10))
    whole = at(bench.options.size)
    bench.report("Ten times the size", [trial.seconds / tenth for trial in whole], "times", 10)
    bench.report("Peak memory at that size", [trial.peak_mb for trial in whole], "MB", 200)
