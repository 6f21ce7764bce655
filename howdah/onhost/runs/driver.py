"""The process that takes a run through its steps. It lives on the cluster, apart from any login."""

from __future__ import annotations

import contextlib
import os
import queue
import shutil
import threading
import time
from typing import Iterator

from howdah.errors import HowdahError
from howdah.onhost.runs import record, results, steps, sweep
from howdah.onhost.runs.journal import Journal, KilledError, ReplacedError
from howdah.onhost.runs.plan import Plan
from howdah.onhost.runs.record import Record

_KEPT_OUTPUT = ("stdout", "messages")


def drive(first: Record, news: Iterator[str]) -> None:
    journal = Journal(first)
    with contextlib.suppress(ReplacedError, HowdahError):  # `attach` picks up what is unfinished
        _end(journal, *_outcome(journal, news))
        steps.dismiss_masters(journal.places.tag)
        os.nice(10)
        sweep.run(journal.hdfs)
    os._exit(0)  # a thread may still be reading `news`


def _outcome(journal: Journal, news: Iterator[str]) -> tuple[str, HowdahError | None]:
    try:
        plan = _stage(journal, news) if journal.record.generation == 1 else _resume(journal)
        if journal.record.step < len(plan.steps):
            steps.run_all(journal, plan)
        _deliver(journal, plan)
    except KilledError:
        return record.KILLED, None
    except ReplacedError:
        raise
    except HowdahError as error:
        return record.FAILED, error
    except Exception as error:
        return record.FAILED, HowdahError(
            f"The run's driver failed: {type(error).__name__}: {error}"
        )
    return record.SUCCEEDED, None


def _stage(journal: Journal, news: Iterator[str]) -> Plan:
    """Get ready while the input is still arriving."""
    heard: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        try:
            for item in news:
                heard.put(item)
        finally:
            heard.put("")

    def wait() -> None:
        while True:
            journal.check()
            with contextlib.suppress(queue.Empty):
                if heard.get(timeout=0.2):
                    return
                raise _broken_upload()

    threading.Thread(target=listen, daemon=True).start()
    journal.save()
    wait()
    plan = steps.prepare(journal)
    wait()
    journal.update(state=record.RUNNING, started=time.time())
    journal.timeout = plan.timeout
    threading.Thread(target=journal.save_if_possible, daemon=True).start()
    return plan


def _broken_upload() -> HowdahError:
    return HowdahError("The upload of its input broke off.", "Run the job again.")


def _resume(journal: Journal) -> Plan:
    journal.workspace.end_client()
    journal.save()
    journal.listen()
    journal.check()
    if journal.record.state == record.STAGING:
        raise _broken_upload()
    shutil.rmtree(journal.workspace.job)
    journal.workspace.create()
    with journal.workspace.archive.open("wb") as archive:
        archive.writelines(journal.hdfs.read(journal.places.archive))
    plan = steps.prepare(journal)
    journal.timeout = plan.timeout
    return plan


def _deliver(journal: Journal, plan: Plan) -> None:
    hdfs, result, target = journal.hdfs, journal.places.result, journal.record.output
    if not target:
        return
    if journal.record.step < len(plan.steps):
        journal.save(step=len(plan.steps))  # so that a later driver does not run the job again
    if journal.record.result and hdfs.status(result):
        try:
            results.publish(hdfs, result, target, plan.overwrite, journal.record.inputs)
        except HowdahError as error:
            journal.update(error=error.message)  # the result is kept, for `attach --output`
            return
    journal.update(result=target if journal.record.result else "")


def _end(journal: Journal, state: str, error: HowdahError | None) -> None:
    hdfs, places, workspace = journal.hdfs, journal.places, journal.workspace
    order = journal.listen()
    if order is ReplacedError:
        return
    if state == record.FAILED and order is KilledError:
        state, error = record.KILLED, None
    if state != record.SUCCEEDED:
        journal.update(progress="stopping", result="")
        try:
            steps.kill_applications(places.tag)
        except HowdahError as failure:
            doubt = f"Its applications may still be running: {failure.message}"
            error = HowdahError(f"{error.message}\n{doubt}" if error else doubt, failure.cure)
    for name in _KEPT_OUTPUT:
        with contextlib.suppress(FileNotFoundError, HowdahError), (workspace.folder / name).open(
            "rb"
        ) as file:
            if os.fstat(file.fileno()).st_size:
                chunks = iter(lambda: file.read(1 << 20), b"")
                hdfs.write(f"{places.folder}/{name}", chunks, overwrite=True)
    if error:
        journal.update(error=error.message, cure=error.cure)

    def clean_up() -> None:
        hdfs.delete(places.staged, recursive=True)
        shutil.rmtree(workspace.job, ignore_errors=True)

    journal.finish(state, clean_up)
