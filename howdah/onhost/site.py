"""What any account on a host may know about its cluster. Provision writes it as site.json."""

from __future__ import annotations

import functools
import json
import os
from dataclasses import dataclass
from pathlib import Path

from howdah.errors import RequestError

FORMAT = 1
SYSTEM_ETC = "/etc/howdah"


@dataclass(frozen=True)
class Worker:
    name: str
    memory_mb: int
    """What YARN may hand out there."""
    cores: int
    architecture: str
    """As `uname -m` says it."""


@dataclass(frozen=True)
class Site:
    cluster: str
    host: str
    hadoop_version: str
    java: int
    python: str
    """The workers' version, such as `3.11`."""
    platform: str
    """The workers' `sys.platform`."""
    libc: str
    """The oldest glibc among the workers, such as `2.31`. Empty on macOS."""
    has_spark: bool
    environment: dict[str, str]
    """JAVA_HOME, PYTHON_BIN, STREAMING_JAR, and the HOME and CONF_DIR of HADOOP and SPARK."""
    namenodes: list[str]
    """HTTP addresses, as host:port, like the next three."""
    resourcemanagers: list[str]
    job_history: str
    spark_history: str
    http_headers: dict[str, str]
    """To be sent with every HTTP request to a daemon."""
    workers: list[Worker]
    container_mb: int
    """The default size of a MapReduce task or application master."""
    replication: int
    """The default. A daemon keeps the one that it started with, so clients say it."""
    scratch: str
    """A folder for runs' working files. It may start with `~`."""


def etc() -> Path:
    """The folder of Howdah's configuration. The local transport moves it."""
    return Path(os.environ.get("HOWDAH_ETC", SYSTEM_ETC))


def current_or_none() -> Site | None:
    return current() if (etc() / "site.json").exists() else None


@functools.lru_cache(maxsize=None)
def current() -> Site:
    try:
        fields = json.loads((etc() / "site.json").read_bytes())
    except FileNotFoundError:
        raise RequestError(
            "This host is not part of a cluster.", "Run `provision` first."
        ) from None
    if fields.pop("format") > FORMAT:
        raise RequestError("A newer Howdah provisioned this host.", "Upgrade Howdah.")
    fields["workers"] = [Worker(**worker) for worker in fields["workers"]]
    return Site(host=(etc() / "host").read_text().strip(), **fields)
