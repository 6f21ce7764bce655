"""The two ways in: `namespace` for a checkout's tasks.py, and `main` for the `howdah` command."""

import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from invoke.collection import Collection


def namespace() -> Collection:
    """Every task of the `*_task.py` and `*_tasks.py` modules beside this one."""
    # Invoke turns .pyc files off, which would compile the whole package again on every run.
    # Our own modules are imported below this line for that reason.
    sys.dont_write_bytecode = bool(sys.flags.dont_write_bytecode)
    from howdah.cli.command import Command

    tasks = Collection()
    for file in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        if file.stem.endswith(("_task", "_tasks")):
            for value in vars(import_module(f"howdah.cli.{file.stem}")).values():
                if isinstance(value, Command):
                    tasks.add_task(value)
    return tasks


def main() -> NoReturn:
    from howdah.cli.command import guarded, no_such_task
    from howdah.cli.display import Console
    from howdah.cli.usage import overview

    tasks = namespace().tasks
    console = Console()

    def dispatch(first: str = "--help", *words: str) -> int | None:
        if first in tasks:
            return int(tasks[first].run(words))
        if first in ("--help", "-h", "help", "--dry", "--debug") and words:
            return dispatch(words[0], "--help" if first == "help" else first, *words[1:])
        if first in ("--help", "-h", "help", "--list", "-l"):
            console.out(overview({name: task.__doc__ or "" for name, task in tasks.items()}))
        elif first in ("--version", "-V"):
            console.out(f"howdah {_version()}\n")
        else:
            raise no_such_task(first, tasks)
        return None

    sys.exit(guarded(console, lambda: dispatch(*sys.argv[1:])))


def _version() -> str:
    from importlib import metadata

    try:
        return metadata.version("howdah")
    except metadata.PackageNotFoundError:
        return "(not installed)"
