"""Starts and stops the whole cluster in order, and restarts it a host at a time."""

from collections.abc import Callable, Iterable, Sequence

from howdah.cluster.roles import WORKER_DAEMONS
from howdah.errors import HowdahError
from howdah.hosts.session import Session
from howdah.lifecycle.crew import Crew
from howdah.onhost.admin import control, health, name_folder
from howdah.services import catalog
from howdah.services.hdfs import SERVICE as HDFS
from howdah.services.service import AFTER_HDFS, MAIN, QUORUM


def start_and_wait(crew: Crew, daemons: Sequence[str], hosts: Iterable[str] | None = None) -> None:
    chosen = set(crew.names if hosts is None else hosts)

    def call(step: Callable[[Sequence[str]], object], names: Sequence[str]) -> None:
        # A NodeManager that is leaving exits by itself.
        lasting, leaving = [name for name in names if name != "nodemanager"], crew.roster.leaving
        holders = [name for name in crew.having(*names) if name in chosen]
        crew.each(lambda s: s.call(step, lasting if s.name in leaving else names), holders)
        crew.check()

    leading = [name for name in daemons if name not in WORKER_DAEMONS]
    call(control.start, daemons)
    # Workers would wait in vain for a master that has failed, so the masters are heard first.
    call(control.wait, leading)
    call(control.wait, [name for name in daemons if name not in leading])


def start_all(crew: Crew, in_between: Callable[[], None] = lambda: None) -> None:
    """Returns once every daemon is healthy. `in_between` runs when the DataNodes have reported."""
    for stage in (QUORUM, MAIN):
        start_and_wait(crew, catalog.in_stage(stage))
    leaving = crew.roster.leaving
    addresses = {each.name: each.address for each in crew.roster.members}

    def workers() -> list[str]:
        return [name for name in crew.having("datanode") if name not in leaving]

    absent = crew.lead.call(health.await_datanodes, {name: addresses[name] for name in workers()})
    _drop(crew, absent)
    in_between()
    crew.lead.call(health.await_hdfs, {})
    start_and_wait(crew, catalog.in_stage(AFTER_HDFS))
    _drop(crew, crew.lead.call(health.await_nodemanagers, workers()))


def _drop(crew: Crew, reasons: dict[str, str]) -> None:
    for name, reason in reasons.items():
        crew.drop(name, HowdahError(reason, "Run `doctor` to find the cause."))
    crew.check()


def stop_all(crew: Crew, daemons: Iterable[str] = catalog.PROGRAMS) -> None:
    """YARN goes first, while HDFS can still take its logs, and the quorum last."""
    chosen = list(daemons)
    hdfs = [program.name for program in HDFS.programs if program.stage == MAIN]
    quorum = catalog.in_stage(QUORUM)
    for step in ([name for name in chosen if name not in (*hdfs, *quorum)], hdfs, quorum):
        _stop(crew, [name for name in step if name in chosen])


def _stop(crew: Crew, daemons: list[str]) -> None:
    if daemons:
        crew.each(lambda session: session.call(control.stop, daemons))


def restart_host(session: Session, crew: Crew, daemons: Sequence[str]) -> None:
    """Returns once the cluster could bear to lose the next host."""
    [member] = [each for each in crew.roster.members if each.name == session.name]
    session.call(control.stop, daemons, briefly=True)
    for stage in (QUORUM, MAIN, AFTER_HDFS):
        if due := [name for name in catalog.in_stage(stage) if name in daemons]:
            session.call(control.start, due)
            session.call(control.wait, due)
        if stage == MAIN and "namenode" in daemons:
            web = f"{member.name}:{crew.roster.ports['namenode_web']}"
            session.call(health.await_safe_mode_off, web)
    if "journalnode" in daemons:  # it is written to again only from the next segment
        session.call(name_folder.roll_edits)
    if "nodemanager" in daemons:
        for reason in session.call(health.await_nodemanagers, [member.name]).values():
            raise HowdahError(reason, "Run `doctor` to find the cause.")
