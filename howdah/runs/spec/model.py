"""A job and its steps. Steps refer to files by the names they are shipped under."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from howdah.errors import RequestError

Command = tuple[str, ...]


@dataclass(frozen=True)
class Step:
    kind: Literal["streaming", "spark", "java"]
    mapper: Command = ()
    combiner: Command = ()
    reducer: Command = ()
    reducers: int | None = None
    """0 is map-only. None leaves the number to be fitted to the cluster."""
    script: str = ""
    jar: str = ""
    sources: tuple[str, ...] = ()
    main_class: str = ""
    main_in_manifest: bool = False
    """`hadoop jar` then takes a class name for the program's first argument."""
    java: int = 0
    """The Java release that the jar needs."""
    args: tuple[str, ...] = ()
    conf: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    name: str
    steps: tuple[Step, ...]
    files: Mapping[str, Path] = field(default_factory=dict)
    description: str = ""
    input: Literal["raw", "text", "table"] = "raw"
    sample: tuple[Path, ...] = ()
    requirements: tuple[str, ...] = ()
    accelerators: tuple[str, ...] = ()
    """Requirements that the job can do without, and that only large inputs repay."""
    env: Mapping[str, str] = field(default_factory=dict)
    conf: Mapping[str, str] = field(default_factory=dict)
    bundled: bool = False


def check_java(job: Job, release: int) -> None:
    """Refuse a jar that the cluster's Java could not load."""
    for step in job.steps:
        if step.java > release:
            raise RequestError(
                f"{step.jar} was built for Java {step.java}, and the cluster runs Java {release}.",
                f"Build it again with `javac --release {release}` (in Maven, "
                f"maven.compiler.release={release}), or give `run-job` the .java file.",
            )
