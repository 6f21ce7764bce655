"""What runs on a host with no controlling machine: `start-all.sh` and its kin, `jps`, the boot step."""

from __future__ import annotations

import os
import sys

from howdah.errors import HowdahError
from howdah.onhost.admin import class_archives, control, health, host_names, layout, manifests

STOPPED = 3  # as in LSB init scripts


def main() -> None:
    action, *words = sys.argv[1:]
    try:
        if action == "hosts":
            host_names.refresh()
        elif action == "classes":
            class_archives.make()
        elif action == "jps":
            _list(long="-l" in words)
        else:
            sys.exit(_act(action, words[0]))
    except HowdahError as error:
        sys.exit(f"ERROR: {error}")


def _list(*, long: bool) -> None:
    states = control.states()
    for daemon in manifests.installed().daemons:
        if states[daemon.name].running:
            name = daemon.main_class if long else daemon.title
            sys.stdout.write(f"{states[daemon.name].pid} {name}\n")


def _act(action: str, group: str) -> int:
    manifest, roster, states = manifests.installed(), manifests.roster(), control.states()
    daemons = [each for each in manifest.daemons if group in ("all", each.service, each.name)]
    names = [daemon.name for daemon in daemons]
    is_one = group not in ("all", "hdfs", "yarn")
    if is_one and not daemons:
        raise HowdahError(f"{manifest.host} runs no {group}.", "`invoke status` shows who does.")
    if action == "status":
        return 0 if all(states[name].running for name in names) else STOPPED
    has_work = any(states[name].running != (action == "start") for name in names)
    if has_work and os.geteuid() and not layout.here().is_local:
        os.execvp("sudo", ["sudo", sys.executable, "-I", *sys.argv])
    is_alone = roster is not None and len(roster.members) == 1
    if action == "stop":
        for later in (True, False):
            control.stop([each.name for each in daemons if (each.service != "hdfs") == later])
    else:
        _start(names, [each.name for each in daemons if each.needs_hdfs], is_alone and not is_one)
    for daemon in daemons:
        sys.stdout.write(f"{daemon.title} is {'running' if action == 'start' else 'stopped'}.\n")
    if not (is_alone or is_one):
        sys.stderr.write(
            f"That covers {manifest.host} alone. For the whole cluster, run `invoke {action}` "
            "on the machine that provisioned it.\n"
        )
    return 0


def _start(names: list[str], after_hdfs: list[str], wait: bool) -> None:
    first = [name for name in names if name not in after_hdfs]
    control.start(first)
    if wait:  # with more hosts, a daemon may be waiting for one elsewhere
        control.wait(first)
        if control.states()["namenode"].running:
            health.await_hdfs({})
    control.start(after_hdfs)
    if wait and control.states()["namenode"].running:
        control.wait(after_hdfs)
