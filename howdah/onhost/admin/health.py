"""Waits for the cluster as a whole, and proves that it works. Runs on a master."""

from __future__ import annotations

import os
import time
from typing import Callable, Mapping, Sequence

from howdah.errors import HowdahError
from howdah.onhost import site
from howdah.onhost.admin import layout, programs
from howdah.onhost.agent import note
from howdah.onhost.clients import namenode
from howdah.onhost.clients.hdfs import Hdfs, current_user
from howdah.onhost.clients.yarn import Yarn

PATIENCE_SECONDS = 60
"""How long to wait without any progress."""
_JOB_SECONDS = 240


def superuser() -> str:
    return current_user() if layout.here().is_local else "hdfs"


def _until_none(missing: Callable[[], dict[str, str]], what: str) -> dict[str, str]:
    """Ask until nothing is missing, or for too long nothing has changed."""
    last, since = None, time.monotonic()
    while True:
        now = missing()
        if now != last:
            last, since = now, time.monotonic()
        if not now or time.monotonic() > since + PATIENCE_SECONDS:
            return now
        note(f"waiting for {what}")
        time.sleep(0.05 if time.monotonic() < since + 5 else 0.5)


def await_datanodes(addresses: Mapping[str, str]) -> dict[str, str]:
    """Given addresses by host name, returns why for each host that has not reported."""

    def missing() -> dict[str, str]:
        live = {node.address for node in namenode.active().datanodes if node.is_live}
        reason = "Its DataNode runs, but has not reported to the NameNode."
        return {name: reason for name, address in addresses.items() if address not in live}

    return _until_none(missing, "the DataNodes to report")


def await_hdfs(addresses: Mapping[str, str]) -> dict[str, str]:
    """The same, once HDFS has left safe mode by itself."""
    absent = await_datanodes(addresses)
    await_safe_mode_off(namenode.active().address)
    return absent


def await_safe_mode_off(address: str) -> None:
    def reasons() -> dict[str, str]:
        reason = namenode.report(address).safe_mode
        if "manually" in reason or "Resources are low" in reason:
            raise _in_safe_mode(reason)
        return {"reason": reason} if reason else {}

    for reason in _until_none(reasons, "HDFS to leave safe mode").values():
        raise _in_safe_mode(reason)


def _in_safe_mode(reason: str) -> HowdahError:
    return HowdahError(f"HDFS is read-only. {reason}", "Run `doctor` for the cause and its cure.")


def await_nodemanagers(names: Sequence[str]) -> dict[str, str]:
    yarn = Yarn()
    unhealthy: dict[str, str] = {}

    def missing() -> dict[str, str]:
        nodes = yarn.nodes()
        running = {node.host for node in nodes if node.state == "RUNNING"}
        unhealthy.clear()
        for node in nodes:
            if node.state == "UNHEALTHY" and node.host in names:
                unhealthy[node.host] = f"Its NodeManager is unhealthy: {node.health_report}"
        reason = "Its NodeManager runs, but has not reported to the ResourceManager."
        return {name: reason for name in names if name not in running and name not in unhealthy}

    return {**_until_none(missing, "the NodeManagers to report"), **unhealthy}


def running_jobs() -> list[str]:
    try:
        return [app.name for app in Yarn(patience=0).apps(["ACCEPTED", "RUNNING"])]
    except HowdahError:
        return []


def prove() -> None:
    """Write a file, read it back, and have a container copy it."""
    hdfs, folder = Hdfs(superuser()), "/tmp/howdah-check"
    text = os.urandom(16).hex().encode() + b"\tcheck\n"
    note("writing a file and reading it back")
    hdfs.delete(folder, recursive=True)
    hdfs.write(f"{folder}/in", text)
    copies = [f"{folder}/in"]
    # On a cluster that others have filled, ours would queue, and theirs are the proof.
    metrics = Yarn().metrics()
    if (
        2 * metrics["allocatedMB"] + site.current().container_mb < metrics["totalMB"]
        or not (metrics["containersAllocated"])
    ):
        note("running a container")
        _copy_in_a_container(f"{folder}/in", f"{folder}/out")
        copies.append(f"{folder}/out/part-00000")
    for path in copies:
        if hdfs.read_bytes(path) != text:
            raise HowdahError(f"{path} did not read back as it was written.", "Run `doctor`.")
    hdfs.delete(folder, recursive=True)


def _copy_in_a_container(source: str, target: str) -> None:
    given = site.current().environment
    quick = "-XX:TieredStopAtLevel=1"
    settings = {
        "mapreduce.job.name": "howdah-check",
        "mapreduce.job.reduces": 0,
        "mapreduce.job.maps": 1,
        "mapreduce.am.max-attempts": 2,
        "yarn.app.mapreduce.am.command-opts": f"-Xmx200m {quick}",
    }
    argv = [f"{given['HADOOP_HOME']}/bin/hadoop", "jar", given["STREAMING_JAR"]]
    argv += [f"-D{key}={value}" for key, value in settings.items()]
    argv += ["-input", source, "-output", target, "-mapper", "/bin/cat"]
    environment = {**given, "HADOOP_CLIENT_OPTS": quick}
    done = programs.attempt(argv, account="hdfs", env=environment, timeout=_JOB_SECONDS)
    if done.returncode:
        raise HowdahError(
            f"The daemons run, but a test job failed:\n{programs.last_words(done.stdout, 15)}",
            "If you have changed `config:`, look there first. Otherwise run `doctor`.",
        )
