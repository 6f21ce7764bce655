"""Tasks that exist only in a checkout."""

import os
import sys
from collections.abc import Sequence

from howdah.cli.command import command
from howdah.cli.display import Console
from howdah.errors import HowdahError, RequestError

_LAB_NAME = "Labs with different names run side by side."


@command(
    help={
        "paths": "Run only these tests, and no lint or type check.",
        "match": "Run only tests whose names match, as with pytest's -k.",
        "quick": "Leave out tests that need a cluster, a download or root.",
        "faults": "Run the fault-injection suite, which is otherwise left out.",
        "long": "Run the other tests that are left out to save time.",
        "pytest": "More arguments for pytest.",
    },
    name="test",
    rest="pytest",
)
def run_tests(
    console: Console,
    paths: Sequence[str] = (),
    *,
    match: str = "",
    quick: bool = False,
    faults: bool = False,
    long: bool = False,
    pytest: list[str],
) -> int:
    """Run ruff, mypy, shellcheck and the tests."""
    from dev import checks, environment

    suites = [name for name, on in (("faults", faults), ("long", long)) if on]
    if quick and suites:
        raise RequestError(f"No test of --{suites[0]} is quick.", "Give one of the two.")
    environment.prepare("dev")
    selection = [*map(os.path.abspath, paths), *(["-k", match] if match else [])]
    failed = [] if selection or suites else checks.lint(console)
    markers = checks.QUICK if quick else " or ".join(suites) or checks.USUAL
    status = checks.tool("pytest", "-m", markers, *selection, *pytest)
    if failed:
        raise HowdahError(f"Failed before the tests: {', '.join(failed)}.", "See the top.")
    return 1 if status else 0


@command(
    help={
        "upgrade": "Move the Python packages to their newest versions.",
        "classes": "Instead, record the classes that go into the class-data archives.",
    }
)
def lock(console: Console, *, upgrade: bool = False, classes: bool = False) -> None:
    """Pin the Python packages, Hadoop's jars and Spark by hash."""
    from dev import class_lists, pins
    from howdah.dist import locking

    if classes:
        class_lists.refresh(console)
        return
    pins.refresh(upgrade=upgrade)
    locking.refresh(console)


@command(
    help={
        "name": _LAB_NAME,
        "count": "How many hosts.",
        "suite": "A Debian or Ubuntu release, such as noble. Default: this machine's.",
        "install": "A package that the hosts have from the start.",
    }
)
def lab_up(
    console: Console, *, name: str = "dev", count: int = 3, suite: str = "", install: list[str]
) -> None:
    """Boot bare test hosts on this machine, and print the path of their inventory."""
    from dev.lab import Lab

    _require_root()
    lab = Lab(name, count, suite or None, install)
    inventory = lab.folder / "inventory.yml"
    if lab.is_running and inventory.exists():
        console.note(f"The lab {name} is up already. `./inv lab-down --name={name}` removes it.")
    else:
        console.update(name, "booting; the first time also builds an image")
        lab.up().inventory(inventory)
        console.finish(name, ", ".join(f"{host.name} {host.address}" for host in lab.hosts))
    console.out(f"{inventory}\n")


@command(help={"name": _LAB_NAME})
def lab_down(console: Console, *, name: str = "dev") -> None:
    """Remove the test hosts, with all that is on them."""
    from dev.lab import Lab

    _require_root()
    Lab(name).down()
    console.note(f"The lab {name} is gone.")


@command(
    help={
        "only": "A row, or ROW:PEER, or several with commas between. docs/performance.md lists them.",
        "runs": "How many times to time each piece of work.",
        "peer_runs": "The same for the peers, which take far longer. Default: --runs.",
        "size": "Megabytes of input for the large jobs and copies.",
        "save": "Write the figures to this file as JSON, as they come.",
        "keep": "Leave the jobs' test host up, with its daemons stopped, for the next run.",
    }
)
def bench(
    console: Console,
    *,
    only: list[str],
    runs: int = 3,
    peer_runs: int | None = None,
    size: int = 1000,
    save: str = "",
    keep: bool = False,
) -> None:
    """Time Howdah beside its peers on test hosts, and print the ratios. All rows take hours."""
    from benchmarks import catalog, figures
    from benchmarks.bench import Options

    chosen = catalog.select(only)
    options = Options(runs, runs if peer_runs is None else peer_runs, size)
    _require_root()
    found, failed = catalog.run(chosen, options, console, save=save, keep=keep)
    console.out(figures.table(found))
    if failed:
        raise HowdahError(f"These rows failed, as said above: {', '.join(failed)}.")


def _require_root() -> None:
    if sys.platform != "linux" or os.geteuid() != 0:
        raise RequestError(
            "Test hosts need root on Linux.", "Use sudo, or make machines with `vagrant up`."
        )


TASKS = (run_tests, bench, lock, lab_up, lab_down)
