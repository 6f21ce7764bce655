"""Starts, stops and waits for this host's daemons. Names of daemons that it lacks are ignored."""

from __future__ import annotations

import contextlib
import re
import time
from pathlib import Path
from typing import Sequence
from urllib.parse import urlsplit

from howdah.errors import HowdahError
from howdah.onhost import site
from howdah.onhost.admin import files, layout, manifests, network, programs
from howdah.onhost.admin.records import Daemon, DaemonState
from howdah.onhost.admin.supervisors import running_stamp, supervisor
from howdah.onhost.agent import note
from howdah.onhost.clients import http

READY_SECONDS = 300
DIED = "stopped as it started"
_LOG_TAIL = 1 << 16
_RECORD = re.compile(r"^\d{4}-\d\d-\d\d \S+ ", re.MULTILINE)
# Not what a polite stop logs, nor what our own polling draws from a daemon that is starting.
_GRAVE = re.compile("FATAL|ERROR(?!.*(RECEIVED SIGNAL|ExpiredTokenRemover|JMXJsonServlet))")
_launched: set[str] = set()


def _chosen(names: Sequence[str]) -> list[Daemon]:
    manifest = manifests.manifest()
    return [daemon for daemon in (manifest.daemons if manifest else []) if daemon.name in names]


def states() -> dict[str, DaemonState]:
    return supervisor().states(manifests.installed().daemons)


def start(names: Sequence[str]) -> None:
    """Set going those that are not running."""
    daemons = _chosen(names)
    now = supervisor().states(daemons)
    stopped = [daemon for daemon in daemons if not now[daemon.name].running]
    if stopped:
        note(f"starting {_titles(stopped)}")
        _launch(stopped)


def _launch(daemons: Sequence[Daemon]) -> None:
    _launched.update(daemon.name for daemon in daemons)
    supervisor().start(daemons)


def stop(names: Sequence[str], *, briefly: bool = False) -> None:
    """`briefly` is for a restart: containers keep running, and writers wait for their DataNode."""
    daemons = _chosen(names)
    if not daemons:
        return
    note(f"stopping {_titles(daemons)}")
    for daemon in daemons:
        if briefly and daemon.farewell:
            _take_leave(daemon)
    supervisor().stop(daemons, briefly=briefly)


def _take_leave(daemon: Daemon) -> None:
    before = _state(daemon)
    with contextlib.suppress(HowdahError):  # it is stopped either way
        if before.running and is_ready(daemon):
            programs.run(daemon.farewell, account=daemon.account, timeout=30)
            deadline = time.monotonic() + 15
            while _state(daemon).pid == before.pid and time.monotonic() < deadline:
                time.sleep(0.1)


def _state(daemon: Daemon) -> DaemonState:
    return supervisor().states([daemon])[daemon.name]


def is_ready(daemon: Daemon) -> bool:
    if not daemon.ready_url:
        return all(
            network.knock(site.current().host, port) == network.OPEN for port in daemon.ports
        )
    url = urlsplit(daemon.ready_url)
    try:
        page = http.request(url.netloc, "GET", f"{url.path}?{url.query}").read()
    except http.DaemonError:
        return False
    return bool(re.search(daemon.ready_text, page.decode(errors="replace")))


def wait(names: Sequence[str]) -> None:
    """Return once they are all ready. One that dies meanwhile is reported in its own words."""
    daemons = waiting = _chosen(names)
    first = now = supervisor().states(daemons)
    began = looked = time.monotonic()
    while True:
        for daemon in daemons:
            if not now[daemon.name].running or now[daemon.name].pid != first[daemon.name].pid:
                if daemon.name in _launched:
                    raise _failure(daemon, DIED)
                _launch([daemon])  # that attempt began before we did, and before all was in place
                return wait(names)
        waiting = [daemon for daemon in waiting if not is_ready(daemon)]
        if not waiting:
            return None
        if time.monotonic() > began + READY_SECONDS:
            raise _failure(waiting[0], f"is not ready after {READY_SECONDS} s")
        note(f"waiting for {_titles(waiting)}")
        time.sleep(0.1)
        if time.monotonic() > looked + 0.5:  # asking systemd costs more than asking a port
            now, looked = supervisor().states(daemons), time.monotonic()


def reload(names: Sequence[str]) -> None:
    """Have running daemons read the lists of workers again, if those have changed."""
    for daemon in _chosen(names):
        state = _state(daemon)
        if state.running and daemon.reload and state.reload_stamp != daemon.reload_stamp:
            note(f"telling the {daemon.title} of the workers")
            wait([daemon.name])
            for command in daemon.reload:
                programs.run(command, account=daemon.account, timeout=120)
            files.write(running_stamp(daemon), f"{state.stamp} {daemon.reload_stamp}\n")


def last_error(daemon: Daemon) -> str:
    """Why it last stopped, or what it last complained of, as far as its log and output say."""
    text = ""
    with contextlib.suppress(OSError), Path(daemon.log).open("rb") as log:
        log.seek(max(0, log.seek(0, 2) - _LOG_TAIL))
        text = log.read().decode(errors="replace")
    # Each run starts with a banner. A supervisor's next try may have got no further than that.
    for run in text.split("STARTUP_MSG:   java")[:-3:-1]:
        records = _RECORD.split(run)[1:]
        grave = [each for each in records if _GRAVE.match(each)]
        if grave:
            return programs.last_words("".join(grave[-2:]), 6)
    complaints = [each for each in _RECORD.split(text)[-5:] if each.startswith("WARN")]
    return programs.last_words(supervisor().output(daemon) + "".join(complaints[-1:]), 6)


def _failure(daemon: Daemon, what: str) -> HowdahError:
    host = manifests.installed().host
    where = "" if layout.here().is_local else f" on {host}"
    return HowdahError(
        f"The {daemon.title}{where} {what}:\n{last_error(daemon)}",
        f"Its log is {daemon.log}; `doctor` looks for the usual causes.",
    )


def _titles(daemons: Sequence[Daemon]) -> str:
    return ", ".join(daemon.title for daemon in daemons)
