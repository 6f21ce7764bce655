"""Takes a job's steps in order, each reading what the one before it wrote."""

from __future__ import annotations

import contextlib
import os
import tempfile
import time
from pathlib import Path
from typing import Iterator

from howdah.errors import HowdahError
from howdah.onhost.clients.hdfs import Entry
from howdah.onhost.clients.yarn import ACTIVE_STATES, Yarn
from howdah.onhost.runs import commands, inputs, paths, record, results, transfer, workspace
from howdah.onhost.runs.following import Follower
from howdah.onhost.runs.journal import Journal
from howdah.onhost.runs.plan import NAME, Plan, Step
from howdah.onhost.runs.tuning import Load

_BY_PRODUCTS = ("__pycache__", "spark-warehouse", "metastore_db", "derby.log", "hs_err_pid")


def prepare(journal: Journal) -> Plan:
    """What can be done before the input is there, so that a mistake in the job shows at once."""
    workspace.unpack(journal.workspace.archive, journal.workspace.job)
    plan = Plan.from_json((journal.workspace.job / NAME).read_bytes())
    for step in plan.steps:
        _jar(journal, step)
    return plan


def run_all(journal: Journal, plan: Plan) -> None:
    hdfs, places = journal.hdfs, journal.places
    resumed = journal.record.generation > 1
    shipped = set(_local_files(journal))
    if plan.copies and journal.record.step == 0 and not journal.record.applications:
        journal.update(progress=f"copying {len(plan.copies):,} of the input files")
        inputs.copy(hdfs, plan.copies, places.work)
    for index in range(journal.record.step, len(plan.steps)):
        if index > journal.record.step:
            journal.save(step=index)
            dismiss_masters(places.tag)
        step = plan.steps[index]
        label = f"step {index + 1} of {len(plan.steps)}: " if len(plan.steps) > 1 else ""
        follower = Follower(journal, step, index, label)
        if resumed and _pick_up(journal, plan, index):
            follower.await_applications()
        else:
            _run(journal, plan, index, follower)
        resumed = False
    journal.listen()
    journal.check()
    _collect(journal, plan, shipped)


def kill_applications(tag: str) -> None:
    """Returns when they have ended, so that nothing writes to the run's folder any more."""
    yarn, deadline = Yarn(), time.monotonic() + 60
    while apps := yarn.apps(ACTIVE_STATES, tag):
        undecided = [app for app in apps if app.final_status == "UNDEFINED"]
        if not undecided:
            return
        if time.monotonic() > deadline:
            raise HowdahError(f"{apps[0].id} does not stop.", f"Run `kill {apps[0].id}`.")
        for app in undecided:
            yarn.kill(app.id)
        time.sleep(0.05)


def dismiss_masters(tag: str) -> None:
    """A MapReduce master sleeps for 5 s after its job has ended, and other jobs wait for its place."""
    yarn = Yarn(patience=0)
    with contextlib.suppress(HowdahError):  # then they go by themselves
        for app in yarn.apps(tag=tag):
            if app.kind == "MAPREDUCE" and app.final_status != "UNDEFINED" and app.containers > 0:
                yarn.end_master(app.id)


def _run(journal: Journal, plan: Plan, index: int, follower: Follower) -> None:
    hdfs, places, step = journal.hdfs, journal.places, plan.steps[index]
    written = (places.step_output(earlier) for earlier in reversed(range(index)))
    previous = next(filter(hdfs.status, written), "")
    present = {entry.name for entry in hdfs.list(places.work)}
    given = [*(f"{places.work}/{name}" for name in plan.staged if name in present), *plan.in_place]
    sources = [previous] if previous else given
    files = _files(journal, [previous] if previous else [places.work, *plan.in_place])
    load = Load.of(files, step)
    output = _output(journal, plan, index)
    submission = commands.Submission(
        plan, index, journal.record.id, places, journal.workspace, sources, output, load
    )
    libraries = _libraries(journal, plan) if step.kind == "spark" else None
    counters = follower.run(submission.command(_jar(journal, step), libraries))
    prefix = f"Step {index + 1}: " if len(plan.steps) > 1 else ""
    named = {prefix + group: values for group, values in counters.items()}
    journal.update(counters={**journal.record.counters, **named})


def _files(journal: Journal, sources: list[str]) -> list[Entry]:
    listed = transfer.in_parallel(lambda at: list(journal.hdfs.list(at, recursive=True)), sources)
    return [e for entries in listed for e in entries if not (e.is_dir or paths.is_marker(e.name))]


def _output(journal: Journal, plan: Plan, index: int) -> str:
    if index < len(plan.steps) - 1 or plan.steps[index].kind == "streaming":
        return journal.places.step_output(index)
    return f"{journal.places.work}/{inputs.safe_name('output', plan.staged)}"


def _pick_up(journal: Journal, plan: Plan, index: int) -> bool:
    """Whether the step that a dead driver left can be followed. If not, it is cleared away."""
    hdfs, places = journal.hdfs, journal.places
    apps = Yarn().apps(tag=f"{places.tag}-{index}")
    alive = apps and apps[-1].final_status in ("UNDEFINED", "SUCCEEDED")
    if plan.steps[index].kind == "streaming" and alive:
        journal.update(applications=sorted({*journal.record.applications, apps[-1].id}))
        return True
    journal.say("The step that was running starts again, since its program died with the driver.")
    kill_applications(places.tag)
    leftovers = [e.path for e in hdfs.list(places.work) if e.name not in plan.staged and index == 0]
    for path in (*leftovers, _output(journal, plan, index), places.crashes, places.result):
        hdfs.delete(path, recursive=True)
    return False


def _collect(journal: Journal, plan: Plan, shipped: set[str]) -> None:
    hdfs, places, last = journal.hdfs, journal.places, len(plan.steps) - 1
    if plan.steps[last].kind != "streaming":
        # What a program writes with plain file calls lands on this host, and would be lost.
        for name in sorted(set(_local_files(journal)) - shipped):
            with (journal.workspace.files / name).open("rb") as file:
                place = "/".join([places.work, inputs.safe_name(name, plan.staged)])
                hdfs.write(place, iter(lambda: file.read(1 << 20), b""))
        results.gather(hdfs, places.work, plan.staged, places.result)
    elif not hdfs.status(places.result):  # else a driver that died just here has moved it
        hdfs.rename(places.step_output(last), places.result)
    if hdfs.status(places.result):
        results.seal(hdfs, places.result)
        journal.update(result=places.result)


def _local_files(journal: Journal) -> Iterator[str]:
    for folder, _, names in os.walk(journal.workspace.files):
        for name in names:
            path = Path(folder, name).relative_to(journal.workspace.files)
            if not any(part.startswith(_BY_PRODUCTS) for part in path.parts):
                yield path.as_posix()


def _jar(journal: Journal, step: Step) -> Path | None:
    if step.kind != "java":
        return None
    if not step.sources:
        return journal.workspace.files / step.program
    from howdah.onhost.runs import compiling

    journal.update(progress="compiling")
    return compiling.jar_of(journal.workspace.files, step.sources, commands.base_environment())


def _libraries(journal: Journal, plan: Plan) -> Path | None:
    """The job's pip requirements, unpacked for a Spark driver."""
    if not plan.libraries:
        return None
    folder = record.scratch().with_name("built") / Path(plan.libraries).stem
    if not folder.exists():
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            archive = Path(draft, "archive")
            with archive.open("wb") as file:
                file.writelines(journal.hdfs.read(f"{journal.places.libraries}/{plan.libraries}"))
            workspace.unpack(archive, Path(draft, "unpacked"))
            try:
                Path(draft, "unpacked").rename(folder)
            except OSError:
                if not folder.exists():  # else another run was quicker
                    raise
    os.utime(folder)  # the sweep goes by age
    return folder
