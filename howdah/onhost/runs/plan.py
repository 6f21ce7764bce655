"""What the driver of a run is asked to do. It travels in the job's archive."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

NAME = "plan.json"
LIBRARIES = "howdah-libraries"
"""The name under which containers see the job's pip requirements."""


@dataclass(frozen=True)
class Step:
    kind: str
    """streaming, spark or java."""
    conf: dict[str, str]
    args: list[str]
    reducers: int | None = None
    has_combiner: bool = False
    has_reducer: bool = False
    program: str = ""
    """A script or jar among the job's files."""
    sources: list[str] | None = None
    main_class: str = ""


@dataclass(frozen=True)
class Plan:
    steps: list[Step]
    env: dict[str, str]
    bundled: bool
    staged: list[str]
    """The names of the inputs in the working folder."""
    in_place: list[str]
    """HDFS inputs that are read where they are."""
    copies: dict[str, str]
    """HDFS files that the driver copies to the working folder, by the name they get there."""
    libraries: str = ""
    """The name of the archive of pip requirements."""
    overwrite: bool = False
    timeout: float | None = None

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def from_json(cls, data: bytes) -> Plan:
        fields = json.loads(data)
        return cls(**{**fields, "steps": [Step(**step) for step in fields["steps"]]})
