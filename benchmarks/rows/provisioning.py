"""Provisioning, beside Ansible and pyinfra."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Peer
from benchmarks.peers.provisioners import ansible, pyinfra
from benchmarks.peers.state import State
from benchmarks.site import WITH_JAVA, Site
from benchmarks.trials import Trial, fingerprint
from howdah.errors import HowdahError

Provisioner = Callable[[Site, Path], Trial]


def _howdah(site: Site, hosts: Path) -> Trial:
    return site.howdah("provision", "--yes")


def bare(bench: Bench) -> None:
    site = bench.stage.hosts(3)

    def attempt(provision: Provisioner) -> Trial:
        site.make_bare()
        state = State(site, bench.progress)
        return provision(site, state.export(site.lab.folder / "state")).giving(state.reached())

    # Whoever went first would otherwise fill the lab's apt cache for the others.
    site.make_bare()
    fetch = f"apt-get install -y --download-only --no-install-recommends {' '.join(WITH_JAVA)}"
    site.master.run(f"apt-get update; {fetch}")
    site.master.wipe()
    trials = bench.race(
        "Provision 3 bare hosts",
        partial(attempt, _howdah),
        Peer("ansible", partial(attempt, ansible), 2),
        Peer("pyinfra", partial(attempt, pyinfra), 2),
    )
    bench.report("Peak memory of that", [trial.peak_mb for trial in trials], "MB", 200)


def _no_op(bench: Bench, count: int, preinstalled: Sequence[str]) -> None:
    site = bench.stage.hosts(count, preinstalled)
    site.howdah("provision", "--yes")
    state = State(site, bench.progress)
    hosts = state.export(site.lab.folder / "state")

    def attempt(provision: Provisioner) -> Trial:
        before = state.daemons()
        trial = provision(site, hosts)
        if state.daemons() != before:
            raise HowdahError(f"{provision.__name__} restarted a daemon.")
        return trial.giving(fingerprint(before.values()))

    trials = bench.race(
        f"Provision with nothing to do, {count} hosts",
        partial(attempt, _howdah),
        Peer("ansible", partial(attempt, ansible), 10),
        Peer("pyinfra", partial(attempt, pyinfra), 2),
    )
    state.reached()
    bench.report("Peak memory of that", [trial.peak_mb for trial in trials], "MB", 200)


no_op_3 = partial(_no_op, count=3, preinstalled=())
no_op_20 = partial(_no_op, count=20, preinstalled=WITH_JAVA)
