"""Archives to 20 hosts and to one, over a slow link: that step of `provision`, alone."""

import time
from statistics import median

from benchmarks.bench import Bench
from benchmarks.site import WITH_JAVA
from howdah.cli.display import Console
from howdah.cluster import inventory
from howdah.errors import HowdahError
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import delivery, survey
from howdah.lifecycle.converge import make_plans
from howdah.lifecycle.provision import Provisioning, Wishes

_MBIT = 100


class _Arrivals(Console):
    """Notes when each host turns from receiving to its last unpacking."""

    def __init__(self) -> None:
        super().__init__()
        self.moments: dict[str, float] = {}

    def update(
        self, line: str, text: str, done: int | None = None, total: int | None = None
    ) -> None:
        if text.startswith("unpacking spark"):
            self.moments.setdefault(line, time.perf_counter())


def _deliver(bench: Bench, count: int) -> float:
    site = bench.stage.hosts(count, WITH_JAVA)
    site.make_bare()
    cluster, arrivals = inventory.load(site.inventory), _Arrivals()
    with Fleet(cluster, arrivals) as fleet:
        found = survey.take(fleet, cluster, locking=True)
        provisioning = Provisioning(fleet, cluster, arrivals, Wishes(), found)
        plans = make_plans(provisioning.crew, provisioning.whole, found)
        loads = delivery.obtain(provisioning.whole, plans, bench.progress)
        site.lab.limit_uplink(_MBIT)
        began = time.perf_counter()
        delivery.deliver(provisioning.crew, plans, loads)
        seconds = time.perf_counter() - began
        site.lab.limit_uplink(None)
    for host in site.lab.hosts:
        for folder in provisioning.whole.releases.values():
            if not (host.root / folder.lstrip("/") / "bin").is_dir():
                raise HowdahError(f"{host.name} did not get {folder}.")
    unpacking = max(arrivals.moments.values()) - began
    bench.progress.note(
        f"Archives to {count} hosts took {seconds:.1f} s; the last began Spark's at {unpacking:.1f} s"
    )
    return seconds


def uplink(bench: Bench) -> None:
    one, many = ([_deliver(bench, n) for _ in range(bench.options.peer_runs)] for n in (1, 20))
    bench.report(f"Archives to 1 host at {_MBIT} Mbit/s", one, "s")
    bench.report(f"Archives to 20 hosts at {_MBIT} Mbit/s", many, "s")
    bench.report("20 hosts against 1", [each / median(one) for each in many], "times", 1.5)
