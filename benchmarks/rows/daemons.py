"""What the daemons cost: CPU and memory while idle, and the time they take to start."""

import contextlib
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from benchmarks import inputs
from benchmarks.bench import Bench, Peer
from benchmarks.peers.apache import FOLDER
from benchmarks.site import HOWDAH
from benchmarks.trials import Trial, measured
from dev.lab import LabHost, machine
from howdah.errors import HowdahError

_SETTLING_SECONDS, _WINDOW_SECONDS = 10, 5
_LISTING = "hdfs dfs -test -d / && { hdfs dfs -cat '/*.txt' | cksum || true; }"


def _cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(each.cpu_times().user + each.cpu_times().system for each in processes)


def _jvms_of(host: LabHost) -> list[psutil.Process]:
    """By namespace, since what is started at the console joins no control group of the lab."""
    namespace = host.run("readlink /proc/self/ns/pid").stdout.strip()
    found = []
    for process in psutil.process_iter(["name"]):
        with contextlib.suppress(OSError):
            is_java = process.info["name"] == "java"
            if is_java and os.readlink(f"/proc/{process.pid}/ns/pid") == namespace:
                found.append(process)
    return found


def idle(bench: Bench) -> None:
    """Howdah's seven daemons and the tutorial's five, which lack the two history servers."""
    site = bench.stage.apache().shell.site
    time.sleep(_SETTLING_SECONDS)
    ours: list[psutil.Process] = []
    theirs: list[psutil.Process] = []
    for process in _jvms_of(site.master):
        is_theirs = process.environ()["HADOOP_CONF_DIR"].endswith(FOLDER)
        (theirs if is_theirs else ours).append(process)
    if not (ours and theirs):
        raise HowdahError(f"Found {len(ours)} of Howdah's daemons and {len(theirs)} of Apache's.")
    cpu: list[list[float]] = [[], []]
    memory: list[list[float]] = [[], []]
    for _ in range(bench.options.runs):
        before = [_cpu_seconds(ours), _cpu_seconds(theirs)]
        time.sleep(_WINDOW_SECONDS)
        for side, processes in enumerate((ours, theirs)):
            # Never zero, which has no ratio: the kernel counts in hundredths of a second.
            used = max(0.01, _cpu_seconds(processes) - before[side])
            cpu[side].append(100 * used / _WINDOW_SECONDS)
            memory[side].append(sum(each.memory_full_info().pss for each in processes) / 1e6)
    daemons = f"{len(ours)} daemons beside {len(theirs)}"
    bench.compare(f"Idle CPU, {daemons}", cpu[0], "defaults", cpu[1], "% of a core")
    bench.compare(f"Idle memory, {daemons}", memory[0], "defaults", memory[1], "MB")


def local_start(bench: Bench) -> None:
    """Apache's defaults run on the test host, with Howdah's daemons there stopped."""
    apache, text = bench.stage.apache(), inputs.file(inputs.zipf, 170_000)
    site = apache.shell.site
    site.howdah("stop")
    apache.format()

    def theirs() -> Trial:
        trial = apache.start()
        listed = apache.shell(_LISTING).result
        apache.stop()
        return trial.giving(listed)

    with tempfile.TemporaryDirectory() as home:

        def local(task: str, *words: object) -> Trial:
            return measured("env", f"HOWDAH_HOME={home}", *HOWDAH, task, "--hosts=local", *words)

        def ours() -> Trial:
            trial = local("start")
            listed = local("shell", "--", _LISTING).result
            local("stop")
            return trial.giving(listed)

        try:
            local("start")
            stamp = Path(home, "local/opt/hadoop.jsa.stamp")
            machine.wait_until(stamp.exists, "the class-data archive", seconds=600)
            local("stop")
            bench.race("Local start, HDFS empty", ours, Peer("defaults", theirs, 2))
            local("put", text, "/")
            local("stop")
            apache.start()
            apache.shell(f"hdfs dfs -put {site.place(text)} /")
            apache.stop()
            bench.race("Local start, HDFS holding a file", ours, Peer("defaults", theirs, 2))
        finally:
            local("stop")
            bench.stage.clear()
