"""From what the user typed after `run-job` to a Job."""

import os
import re
from pathlib import Path

from howdah import places
from howdah.errors import RequestError
from howdah.runs.spec import java, scripts
from howdah.runs.spec.model import Job, Step
from howdah.spelling import suggest


def bundled() -> list[Job]:
    return [_load(folder) for folder in _bundled_folders().values()]


def resolve(
    job: str | None,
    mapper: str | None = None,
    reducer: str | None = None,
    combiner: str | None = None,
) -> Job:
    if (mapper, reducer, combiner) == (None, None, None):
        if not job:
            raise RequestError("Name a job, or give --mapper and --reducer.", _choices())
        return _named(job)
    if job:
        raise RequestError(
            f"The job {job} cannot be combined with --mapper, --reducer or --combiner.",
            "Give one or the other.",
        )
    files: dict[str, Path] = {}
    step = scripts.streaming_step(mapper, combiner, reducer, Path(), files)
    return Job(Path(next(iter(files), step.mapper[0])).stem, (step,), files)


def _named(job: str) -> Job:
    folders = _bundled_folders()
    jar = re.fullmatch(r"(.+\.jar):([\w.$]+)", job)
    path = Path(os.path.expanduser(jar[1] if jar else job))
    if job in folders:
        if (path / "job.yml").exists() and not path.samefile(folders[job]):
            raise RequestError(
                f"{job} is both a bundled job and a job folder here.",
                f"Write ./{job} for yours, or {folders[job]} for the bundled one.",
            )
        return _load(folders[job])
    if not path.exists():
        raise RequestError(
            f"There is no job or file named {job}.{suggest(job, folders)}", _choices()
        )
    if path.name == "job.yml" or (path / "job.yml").exists():
        return _load(path if path.is_dir() else path.parent)
    if path.is_dir():
        raise RequestError(f"{path} has no job.yml.", "`new-job NAME` makes a folder with one.")
    return _program(path, jar[2] if jar else "")


def _program(path: Path, main_class: str) -> Job:
    files = {path.name: path}
    scripts.head(path)  # Names an unreadable file before anything else trips on it.
    if path.suffix == ".jar":
        step = java.jar_step(path, path.name, main_class)
    elif path.suffix == ".java":
        files = java.related_sources(path)
        step = java.sources_step(files, path)
    elif path.suffix == ".py":
        scripts.add_imports(path, files)
        if not any(b"spark" in file.read_bytes().lower() for file in files.values()):
            raise RequestError(
                f"A lone .py file runs on Spark, and {path} does not use Spark.",
                f"For a streaming job, write --mapper={path} and add --reducer.",
            )
        step = Step("spark", script=path.name)
    else:
        raise RequestError(f"Cannot tell how to run {path}.", _choices())
    return Job(path.stem, (step,), files)


def _bundled_folders() -> dict[str, Path]:
    specs = sorted(places.bundled("jobs").glob("*/job.yml"))
    return {spec.parent.name: spec.parent for spec in specs}


def _choices() -> str:
    return (
        f"A job is one of {', '.join(_bundled_folders())}; a folder with a job.yml; "
        "or a .py, .jar or .java file."
    )


def _load(path: Path) -> Job:
    from howdah.runs.spec import folder  # pydantic is slow to import.

    return folder.load(path)
