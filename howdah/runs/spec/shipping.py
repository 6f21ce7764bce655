"""The files that go to the cluster with a job."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from howdah.errors import RequestError
from howdah.onhost import task
from howdah.runs.spec import scripts
from howdah.runs.spec.model import Job

MOST_BYTES = 1 << 30
MOST_FILES = 10_000


@dataclass(frozen=True)
class Shipped:
    name: str
    content: bytes | Path
    mode: int = 0o644

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()


def too_much(what: str) -> RequestError:
    return RequestError(
        f"{what}, and a job ships at most {MOST_FILES:,} files and {MOST_BYTES >> 30} GiB.",
        "Move the data out of the job's folder and pass it with --input.",
    )


def shipped_files(job: Job, extra: Mapping[str, bytes] | None = None) -> list[Shipped]:
    """The job's files. Scripts are made fit to run on the workers; data goes untouched."""
    sizes = {path: path.stat().st_size for path in job.files.values()}
    if (total := sum(sizes.values())) > MOST_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise too_much(f"The files of {job.name} take {total >> 20:,} MiB, {largest} the most")
    programs = {
        _program(command)
        for step in job.steps
        for command in (step.mapper, step.combiner, step.reducer)
        if command
    }
    files = [_prepared(name, path, name in programs) for name, path in job.files.items()]
    return files + [Shipped(name, content) for name, content in (extra or {}).items()]


def launcher_files(
    job: Job,
    args: Sequence[str] = (),
    extra: Mapping[str, bytes] | None = None,
    report_urls: Sequence[str] = (),
    report_headers: Mapping[str, str] | None = None,
    libraries: str = "",
) -> list[Shipped]:
    """Everything that the streaming steps need: the launcher, its orders and the job's files."""
    steps = [
        {
            # To `cat`, which only passes lines on, an argument would be a file to read instead.
            role: [*command, *(() if command == ("cat",) else (*step.args, *args))]
            for role, command in zip(
                task.ROLES, (step.mapper, step.combiner, step.reducer), strict=True
            )
            if command
        }
        for step in job.steps
    ]
    orders = {
        "steps": steps,
        "env": dict(job.env),
        "libraries": libraries,
        "report_urls": list(report_urls),
        "report_headers": dict(report_headers or {}),
    }
    return [
        Shipped("task.py", Path(task.__file__)),
        Shipped("task.json", json.dumps(orders).encode()),
        *(replace(file, name=f"files/{file.name}") for file in shipped_files(job, extra)),
    ]


def _program(command: Sequence[str]) -> str:
    for interpreter in scripts.INTERPRETERS.values():
        if tuple(command[: len(interpreter)]) == interpreter and len(command) > len(interpreter):
            return command[len(interpreter)]
    return command[0].removeprefix("./")


def _prepared(name: str, path: Path, is_program: bool) -> Shipped:
    start = scripts.head(path)
    is_source = path.suffix.lower() in (*scripts.INTERPRETERS, ".java") or start.startswith(b"#!")
    if (is_program or is_source) and b"\0" not in start:
        return Shipped(name, scripts.repair(path.read_bytes()), 0o755)
    return Shipped(name, path, 0o755 if is_program or path.stat().st_mode & 0o100 else 0o644)
