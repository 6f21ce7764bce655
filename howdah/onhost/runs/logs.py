"""The logs of a job's containers."""

from __future__ import annotations

import re
import time
from typing import Iterator

from howdah.errors import HowdahError, RequestError
from howdah.onhost.clients.hdfs import Hdfs
from howdah.onhost.clients.http import DaemonError
from howdah.onhost.clients.yarn import LogFile, Yarn
from howdah.onhost.runs import record

APPLICATION = re.compile(r"(?:application|job)(_\d+_\d+)")
_BOILERPLATE = ("directory.info", "launch_container.sh", "prelaunch.out")
_AGGREGATION_SECONDS = 20


def read(run_or_application_id: str, follow: bool = False) -> Iterator[bytes]:
    """Each log under a heading. With `follow`, also what is added until the job has ended."""
    yarn, hdfs = Yarn(), Hdfs()
    named = APPLICATION.fullmatch(run_or_application_id)
    run = "" if named else record.identify(hdfs, run_or_application_id)
    sent: dict[tuple[str, str], int] = {}
    last = None
    while True:
        if named:
            ids, running = [f"application{named[1]}"], False
        else:
            latest = record.load(hdfs, run)
            tagged = [app.id for app in yarn.apps(tag=record.Places(hdfs.user, run).tag)]
            ids, running = sorted({*latest.applications, *tagged}), latest.is_active
        apps = [yarn.app(application) for application in ids]
        running = running or any(app and app.is_active for app in apps)
        for application in ids:
            if not running:
                wait_for_aggregation(yarn, application)
            for log in yarn.log_files(application):
                key = log.container, log.name
                if log.name not in _BOILERPLATE and log.size > sent.get(key, 0):
                    if key != last:
                        yield f"\n==> {log.container}/{log.name} <==\n".encode()
                    last = key
                    yield from _rest(yarn, log, sent, tolerant=running)
        if not (follow and running):
            break
        time.sleep(1)
    if not sent and named and not any(apps):
        raise RequestError(f"There is no {ids[0]}.", "`runs` lists your runs.")
    if not sent:
        message = f"{run or ids[0]} has no container logs: none has started, or they have expired."
        raise HowdahError(message, f"`attach {run}` shows the run's own messages." if run else "")


def _rest(
    yarn: Yarn, log: LogFile, sent: dict[tuple[str, str], int], tolerant: bool
) -> Iterator[bytes]:
    key = log.container, log.name
    try:
        for chunk in yarn.read_log(log, sent.get(key, 0)):
            sent[key] = sent.get(key, 0) + len(chunk)
            yield chunk
    except DaemonError:
        if not tolerant:  # else it is on its way from the NodeManager to HDFS
            raise


def wait_for_aggregation(yarn: Yarn, application: str) -> None:
    deadline = time.monotonic() + _AGGREGATION_SECONDS
    while time.monotonic() < deadline:
        app = yarn.app(application)
        if not app or not (app.is_active or app.aggregating):
            return
        time.sleep(0.1)


def master_tail(yarn: Yarn, application: str, name: str) -> str:
    """The end of one log of the application's master, from wherever it is just now."""
    for _ in range(20):
        try:
            found = [log for log in yarn.log_files(application) if log.name == name]
            for log in [log for log in found if log.container.endswith("_000001")][-1:]:
                return b"".join(yarn.read_log(log, log.size - (1 << 18))).decode(errors="replace")
        except DaemonError:
            pass
        time.sleep(0.25)
    return ""
