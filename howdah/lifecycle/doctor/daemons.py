"""Daemons that are stopped, crashing, or running to no effect."""

from collections.abc import Iterator

from howdah.lifecycle.doctor import connections
from howdah.lifecycle.doctor.case import Case, Finding
from howdah.lifecycle.problems import listed
from howdah.onhost.admin.network import OPEN
from howdah.onhost.admin.supervisors import unit_of
from howdah.onhost.watch.glance import CRASHING, SILENT, STOPPED
from howdah.services import catalog

_OURS = "java"


def taken_ports(case: Case) -> Iterator[Finding]:
    for name in case.examined:
        for daemon in case.seen.members[name].daemons:
            for port in (case.roster.ports[key] for key in catalog.PROGRAMS[daemon].ports):
                holder = case.facts[name].listeners.get(str(port), _OURS)
                # One that was closed as the host was looked at has no name.
                if holder not in (_OURS, "another program"):
                    cause = (
                        f"Port {port} on {name}, which its {daemon} needs, is in use by {holder}."
                    )
                    yield Finding("port-taken", name, cause, "Stop that program, then run `start`.")


def conditions(case: Case) -> Iterator[Finding]:
    seen = case.seen
    if seen.is_stopped and not seen.cluster.is_local:
        yield Finding("stopped", None, f"{seen.cluster.name} is stopped.", "Run `start`.")
        return
    for name in case.examined:
        daemons = seen.members[name].daemons
        stopped = [daemon for daemon, condition in daemons.items() if condition == STOPPED]
        if seen.cluster.is_local:  # where nothing restarts a daemon, so it may have crashed
            for daemon in stopped:
                cause = f"The {daemon} is not running.{_last_words(case, name, daemon)}"
                yield Finding("stopped", name, cause, "Run `start`.")
        elif stopped:
            yield Finding("stopped", name, f"Stopped on {name}: {listed(stopped)}.", "Run `start`.")
        for daemon in (daemon for daemon in daemons if daemons[daemon] == CRASHING):
            yield Finding(
                "crashing",
                name,
                f"The {daemon} on {name} crashes again and again.{_last_words(case, name, daemon)}",
                f"Remove the cause, then run `start`. `logs {daemon} --on={name}` shows more.",
            )
        yield from _useless(case, name)


def _useless(case: Case, name: str) -> Iterator[Finding]:
    """Those that run, and that no cause found elsewhere keeps from their work."""
    seen = case.seen
    silent = [each for each, state in seen.members[name].daemons.items() if state == SILENT]
    is_cut_off = connections.wrong_names(case, name) or any(
        knock.source == name and knock.answer != OPEN for knock in case.knocks
    )
    if seen.hdfs and not is_cut_off and name not in case.roster.leaving:
        silent += [*case.examined[name].unready, *seen.unheard(name)]
    for daemon in dict.fromkeys(silent):
        yield Finding(
            "silent",
            name,
            f"The {daemon} on {name} runs, but does not answer.{_last_words(case, name, daemon)}",
            f"If it has only just started, wait. Otherwise see `logs {daemon} --on={name}`, "
            f"and run {_restart(case, name, daemon)}.",
        )


def _restart(case: Case, name: str, daemon: str) -> str:
    """`restart` would first wait for this very daemon to be healthy."""
    if case.seen.cluster.is_local:
        return "`restart`"
    return case.on(name, "systemctl", "restart", unit_of(daemon), root=True)


def _last_words(case: Case, name: str, daemon: str) -> str:
    words = case.examined[name].last_words.get(daemon, "")
    return f" It last said:\n{words}" if words else ""


def masters(case: Case) -> Iterator[Finding]:
    seen = case.seen
    glances = seen.members.values()
    standing_by = {
        "NameNode": not seen.hdfs and any(each.hdfs for each in glances),
        "ResourceManager": not seen.yarn and any(each.yarn for each in glances),
    }
    for title in (title for title, is_so in standing_by.items() if is_so):
        cure = "A failover or a start takes some seconds, so look again."
        if quorum := case.roster.names("zookeeper"):
            cure += (
                f" An election needs two of {listed(quorum)}: `start` starts what is stopped there."
            )
        yield Finding("no-master", None, f"No {title} that answers is active.", cure)
    for name, node in seen.nodemanagers.items():
        if node.state == "UNHEALTHY":
            cause = f"The nodemanager on {name} takes no work: {node.health_report}"
            cure = "Free or repair that disk. It takes work again within seconds."
            yield Finding("unhealthy", name, cause, cure)
