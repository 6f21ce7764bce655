"""A run's record, and where its files are. Records are in HDFS, so any member can read them."""

from __future__ import annotations

import json
import os
import posixpath
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from howdah.errors import RequestError
from howdah.onhost import site
from howdah.onhost.clients.hdfs import Entry, Hdfs
from howdah.onhost.clients.hdfs_errors import MissingError

FORMAT = 1
STAGING, RUNNING = "staging", "running"
SUCCEEDED, FAILED, KILLED = "succeeded", "failed", "killed"
ID = re.compile(r"[a-z0-9][a-z0-9-]*")


@dataclass(frozen=True)
class Record:
    id: str
    job: str
    output: str = ""
    """The HDFS path asked for, if any."""
    inputs: list[str] = field(default_factory=list)
    """The HDFS inputs, which no result may replace."""
    state: str = STAGING
    host: str = ""
    generation: int = 1
    """Rises each time another driver picks the run up."""
    step: int = 0
    progress: str = ""
    started: float = 0.0
    ended: float = 0.0
    applications: list[str] = field(default_factory=list)
    counters: dict[str, dict[str, int]] = field(default_factory=dict)
    result: str = ""
    """The HDFS folder that holds it. Empty if the job left nothing."""
    error: str = ""
    cure: str = ""

    @property
    def is_active(self) -> bool:
        return self.state in (STAGING, RUNNING)

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode()

    @classmethod
    def from_json(cls, data: bytes) -> Record:
        fields = json.loads(data)
        if fields.pop("format") > FORMAT:
            raise RequestError("A newer Howdah started this run.", "Upgrade Howdah to follow it.")
        return cls(**fields)


def base(home: str) -> str:
    return f"{home}/.howdah"


def scratch() -> Path:
    return Path(os.path.expanduser(site.current().scratch)) / "runs"


class Places:
    """One run's paths: strings are in HDFS, and `Path`s are on the driver's host."""

    def __init__(self, user: str, run: str) -> None:
        self.user = user
        ours = base(f"/user/{user}")
        self.record = f"{ours}/records/{run}"
        self.libraries = f"{ours}/libraries"
        self.folder = f"{ours}/runs/{run}"
        self.result = f"{self.folder}/result"
        self.kill = f"{self.folder}/kill"
        self.staged = f"{self.folder}/staged"
        """Goes when the run ends, with all that follows."""
        self.archive = f"{self.staged}/job.zip"
        self.crashes = f"{self.staged}/crashes"
        self.homes = f"{self.staged}/work"
        self.work = f"{self.homes}/{user}"
        """Hadoop takes this for the user's home, so bare paths lead here."""
        self.tag = f"howdah-{run}"

    def step_output(self, index: int) -> str:
        return f"{self.staged}/step-{index + 1}"

    def claim(self, generation: int) -> str:
        return f"{self.folder}/driver-{generation}"


def save(hdfs: Hdfs, record: Record) -> None:
    path = Places(hdfs.user, record.id).record
    draft = f"{path}.{record.generation}"
    hdfs.write(draft, record.to_json(), overwrite=True, permission=0o600)
    hdfs.rename(draft, path, overwrite=True)


def load(hdfs: Hdfs, run: str) -> Record:
    return Record.from_json(hdfs.read_bytes(Places(hdfs.user, run).record))


def stored(hdfs: Hdfs) -> list[Entry]:
    """The files of all records, the one last written or touched first."""
    try:
        entries = list(hdfs.list(posixpath.dirname(Places(hdfs.user, "").record)))
    except MissingError:
        return []
    return sorted((e for e in entries if ID.fullmatch(e.name)), key=lambda e: -e.modified_ms)


def identify(hdfs: Hdfs, text: str) -> str:
    """The run that `text` names: its id, either end of its id, or nothing for the latest."""
    names = [entry.name for entry in stored(hdfs)]
    found = [name for name in names if name.startswith(text) or name.endswith(text)]
    if text in found or (found and not text) or len(found) == 1:
        return text if text in found else found[0]
    if found:
        raise RequestError(f"Several runs match {text}: {', '.join(found[:8])}.", "Name one.")
    message = f"{hdfs.user} has no run named {text}." if text else f"{hdfs.user} has no runs."
    raise MissingError(message, "`runs` lists them.")
