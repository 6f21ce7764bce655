"""Reads a job folder and its job.yml."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator, model_validator

from howdah import places
from howdah.cluster import document
from howdah.errors import RequestError
from howdah.runs.spec import java, scripts
from howdah.runs.spec.model import Job, Step
from howdah.runs.spec.shipping import MOST_FILES, too_much

NOT_SHIPPED = {"job.yml", "expected.txt", "__pycache__"}


class StepSpec(document.Section):
    mapper: scripts.Typed | None = None
    combiner: scripts.Typed | None = None
    reducer: scripts.Typed | None = None
    reducers: Annotated[int, Field(ge=1)] | Literal["auto"] | None = None
    spark: str | None = None
    java: str | None = None
    main_class: str = ""
    args: list[str] = Field(default_factory=list)
    conf: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> "StepSpec":
        streaming = self.mapper or self.combiner or self.reducer
        if [bool(streaming), bool(self.spark), bool(self.java)].count(True) != 1:
            raise ValueError("A step has either `mapper` and `reducer`, or `spark`, or `java`.")
        if streaming and self.reducers and not self.reducer:
            raise ValueError("`reducers` needs a `reducer`. `cat` is one that only sorts.")
        if self.main_class and not (self.java or (self.spark or "").endswith(".jar")):
            raise ValueError("`main_class` goes with a .jar or .java file.")
        return self


class JobSpec(document.Section):
    description: str = ""
    steps: Annotated[list[StepSpec], Field(min_length=1)]
    input: Literal["raw", "text", "table"] = "raw"
    sample: str | None = None
    requirements: list[str] = Field(default_factory=list)
    accelerators: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    conf: dict[str, str] = Field(default_factory=dict)

    @field_validator("env")
    @classmethod
    def _has_plain_names(cls, env: dict[str, str]) -> dict[str, str]:
        """YARN writes the names into a shell script as they are."""
        for name in env:
            if not (name.isascii() and name.isidentifier()):
                raise ValueError(f"{name!r} cannot name a variable. Use letters, digits and _.")
        return env


def load(folder: Path) -> Job:
    spec = document.read(folder / "job.yml", JobSpec)
    sample = (_existing(folder, spec.sample),) if spec.sample else ()
    files = _files(folder, leave=sample)
    if spec.input != "raw":
        kit = _files(places.bundled("jobs") / "jobkit")
        files |= {f"jobkit/{name}": path for name, path in kit.items()}
    if spec.input == "table":
        _existing(folder, "columns.json")
    return Job(
        name=folder.resolve().name,
        description=spec.description,
        steps=tuple(_step(step, folder, files) for step in spec.steps),
        files=files,
        input=spec.input,
        sample=sample,
        requirements=tuple(spec.requirements),
        accelerators=tuple(spec.accelerators),
        env=spec.env,
        conf=spec.conf,
        bundled=folder.resolve().parent == places.bundled("jobs").resolve(),
    )


def _step(spec: StepSpec, folder: Path, files: dict[str, Path]) -> Step:
    if program := spec.spark or spec.java:
        path = _existing(folder, program)
        name = next((name for name, known in files.items() if known == path), path.name)
        scripts.add(files, name, path)
        step = _program(spec, path, name, files)
    else:
        step = scripts.streaming_step(spec.mapper, spec.combiner, spec.reducer, folder, files)
    if spec.reducers:
        step = replace(step, reducers=None if spec.reducers == "auto" else spec.reducers)
    return replace(step, args=tuple(spec.args), conf=spec.conf)


def _program(spec: StepSpec, path: Path, name: str, files: Mapping[str, Path]) -> Step:
    if path.suffix == ".jar":
        step = java.jar_step(path, name, spec.main_class)
        return replace(step, kind="spark" if spec.spark else "java")
    if spec.spark and path.suffix == ".py":
        return Step("spark", script=name)
    if spec.java and path.suffix == ".java":
        sources = {name: path for name, path in files.items() if name.endswith(".java")}
        step = java.sources_step(sources, path)
        return replace(step, main_class=spec.main_class or step.main_class)
    raise RequestError(
        f"A step of job.yml cannot run {path}.",
        "`spark` takes a .py or .jar file, and `java` a .java or .jar file.",
    )


def _existing(folder: Path, name: str) -> Path:
    if not (folder / name).exists():
        raise RequestError(f"{folder / 'job.yml'} needs {name}, and there is no {folder / name}.")
    return folder / name


def _files(folder: Path, leave: tuple[Path, ...] = ()) -> dict[str, Path]:
    """Hidden files stay behind: they are where people keep secrets and version history."""

    def wanted(path: Path) -> bool:
        unwanted = path.name.startswith(".") or path.name in NOT_SHIPPED or path in leave
        return (
            not unwanted and not (path / "pyvenv.cfg").exists() and not (path / "_SUCCESS").exists()
        )

    files = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if wanted(Path(parent, name)))
        for path in (Path(parent, name) for name in sorted(names)):
            if wanted(path) and path.is_file():
                files[path.relative_to(folder).as_posix()] = path
        if len(files) > MOST_FILES:
            raise too_much(f"{folder} holds more than {MOST_FILES:,} files")
    return files
