"""`--pipe`: a streaming job as `map | sort | reduce` on this machine, with no Java.

Commands run through the launcher that the cluster uses, and read and write what they would there.
"""

import codecs
import collections
import contextlib
import functools
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from howdah import places
from howdah.errors import HowdahError, RequestError
from howdah.onhost import task
from howdah.progress import Progress
from howdah.runs import reading
from howdah.runs.pipe_shuffle import Record, Shuffle
from howdah.runs.reading import Source
from howdah.runs.reading.source import UNPACKERS, chunks_of
from howdah.runs.spec import Job, Step, launcher_files
from jobkit import text
from jobkit.faults import InputError, Place

Split = tuple[str, Iterable[bytes]]
"""What one map task reads: a name and its bytes."""
LONGEST_LINE = 256 << 20
COUNTER = re.compile(r"reporter:counter:([^,]*),([^,]*),\s*(-?\d+)\s*")


def run(
    job: Job,
    sources: Sequence[Source],
    args: Sequence[str],
    conf: Mapping[str, str],
    reducers: int | None,
    encoding: str | None,
    progress: Progress,
    timeout: float | None = None,
) -> Iterator[bytes]:
    """The result. None of it comes until the whole job has succeeded."""
    if any(step.kind != "streaming" for step in job.steps):
        raise RequestError(
            f"--pipe runs only streaming jobs, and {job.name} needs Java.", "Run it without --pipe."
        )
    shuffles = [Shuffle({**job.conf, **step.conf, **conf}) for step in job.steps]
    splits: Iterable[Split] = ((source.name, _as_hadoop_reads(source)) for source in sources)
    extra: Mapping[str, bytes] = {}
    if job.input != "raw":
        prepared = reading.prepare(job, sources, [*args, "copy=yes"], encoding, progress)
        splits = ((part.name, part.chunks) for part in prepared.parts())
        args, extra = prepared.args, prepared.files
    (places.cache() / "pipe").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=places.cache() / "pipe") as folder:
        tasks = _Tasks(Path(folder), progress, timeout)
        tasks.install(job, args, extra, sum(source.size or 0 for source in sources))
        for index, (step, shuffle) in enumerate(zip(job.steps, shuffles, strict=True)):
            result = Path(folder, f"step-{index + 1}")
            try:
                with result.open("wb") as file:
                    records = _step(tasks, index, step, shuffle, splits, reducers)
                    file.writelines(shuffle.for_output(records))
            except InputError as error:
                raise HowdahError(error.message, error.cure) from None
            splits = [(result.name, _content(result))]
        for name, total in sorted(tasks.counters.items()):
            progress.note(f"{name}: {total:,}")
        yield from _content(result)


def _step(
    tasks: "_Tasks",
    index: int,
    step: Step,
    shuffle: Shuffle,
    splits: Iterable[Split],
    reducers: int | None,
) -> Iterator[Record]:
    def through(role: str, chunks: Iterable[bytes], name: str = "") -> Iterator[Record]:
        lines = tasks.run(role, index, chunks, name, shuffle.conf)
        return shuffle.records(lines, "map" if role == "map" else "reduce")

    records: Iterator[Record] = itertools.chain.from_iterable(
        through("map", chunks, name) for name, chunks in splits
    )
    if reducers is None:
        reducers = shuffle.number(
            "mapreduce.job.reduces", 1 if step.reducers is None else step.reducers
        )
    if not reducers:
        return records
    if step.combiner:
        ordered = next(shuffle.sorted(records, 1, tasks.folder))
        records = through("combine", shuffle.for_reducer(ordered))
    partitions = shuffle.sorted(records, reducers, tasks.folder)
    if step.reducer:
        partitions = (through("reduce", shuffle.for_reducer(each)) for each in partitions)
    return itertools.chain.from_iterable(partitions)


class _Tasks:
    """Runs one task at a time, in a folder laid out like a container's."""

    def __init__(self, folder: Path, progress: Progress, timeout: float | None) -> None:
        self.folder = folder
        self.progress = progress
        self.timeout = timeout
        self.started = time.monotonic()
        self.counters: collections.Counter[str] = collections.Counter()
        self.report = folder / "report.json"

    def install(self, job: Job, args: Sequence[str], extra: Mapping[str, bytes], size: int) -> None:
        libraries = ""
        if job.requirements or job.accelerators:
            from howdah.runs import requirements

            if archive := requirements.for_job(job, size, None, self.progress):
                libraries = "libraries"
                with zipfile.ZipFile(archive) as packed:
                    packed.extractall(self.folder / libraries)
        for file in launcher_files(job, args, extra, [str(self.report)], libraries=libraries):
            path = self.folder / "howdah" / file.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.read())
            path.chmod(file.mode)

    def run(
        self, role: str, step: int, chunks: Iterable[bytes], name: str, conf: Mapping[str, str]
    ) -> Iterator[bytes]:
        """The lines that the command writes, without their ends."""
        settings = {**conf, "mapreduce.map.input.file": name, "mapreduce.map.input.start": "0"}
        variables = {re.sub(r"[^A-Za-z0-9]", "_", key): value for key, value in settings.items()}
        with tempfile.TemporaryFile(dir=self.folder) as output:
            with subprocess.Popen(
                [sys.executable, "-IS", "howdah/task.py", role, str(step)],
                cwd=self.folder,
                env={**os.environ, **variables},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.PIPE,
                start_new_session=True,
            ) as process:
                self._feed(process, chunks)
            output.seek(0)
            place = Place(f"The {task.ROLES[role]}'s output")
            for _, block in text.whole_lines(text.pieces(output.read), place, LONGEST_LINE):
                yield from block.split(b"\n")[:-1]

    def _feed(self, process: "subprocess.Popen[bytes]", chunks: Iterable[bytes]) -> None:
        assert process.stdin
        said: collections.deque[str] = collections.deque(maxlen=200)
        listener = threading.Thread(target=self._listen, args=(process.stderr, said))
        listener.start()
        left = self.started + self.timeout - time.monotonic() if self.timeout else None
        timer = threading.Timer(left or threading.TIMEOUT_MAX, _kill, [process])
        timer.start()
        try:
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.writelines(chunks)
            process.wait()
        finally:
            timer.cancel()
            _kill(process)
            listener.join()
        if process.returncode == 0:
            for line in said:
                self.progress.note(line)
        elif self.report.exists():
            raise HowdahError(task.describe(json.loads(self.report.read_bytes())))
        elif self.timeout and time.monotonic() - self.started >= self.timeout:
            raise HowdahError(f"The job was stopped after {self.timeout:g} s.", "Raise --timeout.")
        else:
            raise HowdahError("\n".join([f"A task ended with status {process.returncode}.", *said]))

    def _listen(self, stderr: IO[bytes], said: "collections.deque[str]") -> None:
        for raw in iter(functools.partial(stderr.readline, 1 << 14), b""):
            line = raw.decode(errors="backslashreplace").rstrip("\n")
            if counter := COUNTER.fullmatch(line):
                self.counters[f"{counter[1]}: {counter[2]}"] += int(counter[3])
            elif not line.startswith("reporter:"):
                said.append(line)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _content(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from text.pieces(file.read)


def _as_hadoop_reads(source: Source) -> Iterator[bytes]:
    """Unpacked by its name, with any line end made LF and no byte order mark."""
    suffix = Path(source.name).suffix
    with source.open() as opened:
        stream = UNPACKERS[suffix][1](opened) if suffix in (".gz", ".bz2") else opened
        chunks = chunks_of(stream, source.name)
        for place, block in text.whole_lines(chunks, Place(source.name), LONGEST_LINE):
            yield block.removeprefix(codecs.BOM_UTF8) if place.line == 1 else block
