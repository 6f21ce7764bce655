"""Settings that fit one step to its input and to the cluster. Pure, and any can be overridden."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable, Mapping

from howdah.onhost.clients.hdfs import Entry
from howdah.onhost.runs.paths import COMPRESSED
from howdah.onhost.runs.plan import Step
from howdah.onhost.site import Site

MB = 1 << 20
SMALL_BYTES = 16 * MB
"""One core gets through this in about the time that more containers would take to start."""
_LARGEST_SPLIT = 1024 * MB  # what is lost with a worker, and must be done again
_BYTES_PER_REDUCER = 64 * MB
_UBER_MAPS_PER_SLOT = 1 / 15  # a map inside the master costs about this much of a container's start
_POLLS = ("progressmonitor", "completion")
QUICK_JVM = "-XX:TieredStopAtLevel=1"
"""Starts faster and computes slower, so it is for small inputs only."""
_PROMPT_COMMIT = {  # saves a second in uber mode, as templates/classes/PromptCommitter.java explains
    "mapred.output.committer.class": "howdah.PromptCommitter",
    "mapreduce.outputcommitter.factory.class": "howdah.PromptCommitter$Factory",
    "mapreduce.fileoutputcommitter.algorithm.version": "1",
}


@dataclass(frozen=True)
class Load:
    files: int
    size: int
    work: int
    """The size, with compressed files counted as they may be when unpacked."""
    is_heavy: bool = False
    """The user says that there is much to compute, whatever the size."""

    @classmethod
    def of(cls, files: Iterable[Entry], step: Step) -> Load:
        sizes = [(file.size, 5 if file.path.endswith(COMPRESSED) else 1) for file in files]
        size, work = sum(size for size, _ in sizes), sum(size * k for size, k in sizes)
        return cls(len(sizes), size, work, step.conf.get("howdah.small-input") == "false")

    @property
    def is_small(self) -> bool:
        """A job with no input makes its own work, and there is no telling how much."""
        return self.files > 0 and self.work <= SMALL_BYTES and not self.is_heavy


def slots(site: Site) -> int:
    """How many tasks can run at once, each with a core, beside their application master."""
    fitting = [worker.memory_mb // site.container_mb for worker in site.workers]
    with_cores = sum(min(count, worker.cores) for count, worker in zip(fitting, site.workers))
    return max(1, min(with_cores, sum(fitting) - 1))


def _parts(size: int, most_each: int) -> int:
    return max(1, -(-size // most_each))


def _quick(defaults: Mapping[str, str], keys: Iterable[str]) -> dict[str, str]:
    return {key: f"{defaults.get(key, '')} {QUICK_JVM}".strip() for key in keys}


def for_mapreduce(
    step: Step, load: Load, site: Site, bundled: bool, defaults: Mapping[str, str]
) -> dict[str, str]:
    """`defaults` is the cluster's mapred-site."""
    conf: dict[str, object] = {}
    count = slots(site)
    # A user's Java may keep state in statics, which maps that share a JVM would share too.
    can_share_jvm = bundled or step.kind == "streaming"
    if load.is_small:
        conf.update({key: defaults.get(key, ours) for key, ours in _PROMPT_COMMIT.items()})
        conf["mapreduce.job.maps"] = 1  # the old API otherwise halves even a tiny file
        conf["mapreduce.task.io.sort.mb"] = 8 + 4 * load.work // MB  # it is zeroed for each map
        jvms = [f"mapreduce.admin.{task}.child.java.opts" for task in ("map", "reduce")]
        conf.update(_quick(defaults, [*jvms, "yarn.app.mapreduce.am.admin-command-opts"]))
        if can_share_jvm and (load.files <= 30 or count * _UBER_MAPS_PER_SLOT < 1):
            conf["mapreduce.job.ubertask.maxmaps"] = load.files
            conf["mapreduce.job.ubertask.maxbytes"] = SMALL_BYTES
    elif load.files:
        conf["mapreduce.job.ubertask.enable"] = "false"
        if can_share_jvm:
            # Whole waves of equal splits, so that no core idles while the last one ends.
            waves = _parts(load.size, count * (_LARGEST_SPLIT if bundled else 256 * MB))
            maps = min(count * waves, _parts(load.size, SMALL_BYTES // 2))
            conf["mapreduce.job.maps"] = maps
            for bound in ("minsize", "maxsize"):
                conf[f"mapreduce.input.fileinputformat.split.{bound}"] = _parts(load.size, maps)
    if step.reducers is not None:
        conf["mapreduce.job.reduces"] = step.reducers
    elif can_share_jvm:
        conf["mapreduce.job.reduces"] = min(count, _parts(load.work, _BYTES_PER_REDUCER))
    return {key: str(value) for key, value in conf.items()}


def polling(load: Load, runs: int) -> dict[str, str]:
    """How often a client asks for news. With `runs` on one host, that can crowd out the work."""
    pause = min(1000, (50 if load.is_small else 250) * runs)
    return {f"mapreduce.client.{key}.pollinterval": str(pause) for key in _POLLS}


def for_spark(step: Step, load: Load, defaults: Mapping[str, str]) -> dict[str, str]:
    """`defaults` is the cluster's spark-defaults."""
    conf = {}
    if load.is_small:
        jvms = [f"spark.{jvm}.defaultJavaOptions" for jvm in ("driver", "executor")]
        conf.update(_quick(defaults, jvms))
    if step.reducers:
        for key in ("spark.default.parallelism", "spark.sql.shuffle.partitions"):
            conf[key] = str(step.reducers)
    return conf
