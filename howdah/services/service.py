"""What a service states about itself. Each module listed in `catalog` defines one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from howdah.onhost.admin.hdfs_setup import Folder
from howdah.onhost.admin.records import Resource
from howdah.services.templating import Files

EVERYTHING = ""
# Only the masters decide who is an administrator.
CORE = {"hadoop/core-site.xml": r"(?!hadoop\.user\.group\.static)", "hadoop/hadoop-env.sh": ""}
MASTERS_CORE = {**CORE, "hadoop/core-site.xml": EVERYTHING}

# A daemon starts once those of the earlier stages are ready.
QUORUM, MAIN, AFTER_HDFS = range(3)


@dataclass(frozen=True)
class Program:
    """A kind of daemon. Commands and addresses are format strings of `layout` and `ports`."""

    name: str
    main_class: str
    account: str
    command: str
    options_variable: str
    """Where its launcher looks for JVM options."""
    ports: Mapping[str, int]
    reads: Mapping[str, str]
    """The files that it reads as it starts, each with a pattern for the keys that concern it."""
    stage: int = MAIN
    ready_url: str = ""
    ready_text: str = ""
    reload: tuple[str, ...] = ()
    farewell: str = ""
    moves_data: bool = False
    """It works hard enough to repay the optimising compiler even on a small host."""


@dataclass(frozen=True)
class Service:
    name: str
    programs: tuple[Program, ...]
    resources: Callable[[Files], Iterable[Resource]]
    hdfs_folders: tuple[Folder, ...] = field(default=())
