"""Runs one step's client and follows it to its end, or to the first crash that would recur."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
import threading
import time
from typing import Any

from howdah.errors import HowdahError
from howdah.onhost import task
from howdah.onhost.clients.yarn import ACTIVE_STATES, Yarn
from howdah.onhost.runs import diagnosis, logs
from howdah.onhost.runs.client_log import ClientLog
from howdah.onhost.runs.commands import Command
from howdah.onhost.runs.journal import Journal
from howdah.onhost.runs.plan import Step
from howdah.onhost.runs.workspace import Tail

_TICK_SECONDS = 0.05
_CHECK_SECONDS = 1
_QUIET_SECONDS = 3
"""Without news for this long, a job may be waiting and a stack trace was not the end."""
_NO_YARN = "The program ran on one host, not on YARN. If it sets a master, leave that out."
_TOLERANCE = re.compile(r"mapreduce\.(map|reduce)\.(maxattempts|failures\.maxpercent)")


class Follower:
    def __init__(self, journal: Journal, step: Step, index: int, label: str) -> None:
        self._journal, self._step, self._label = journal, step, label
        self._tag = f"{journal.places.tag}-{index}"
        self._yarn = Yarn(patience=0)
        self._log = ClientLog()
        self._tails = Tail(journal.workspace.client_log), Tail(journal.workspace.stderr)
        # Whoever sets how often tasks may fail does not want a stop at the first failure.
        self._impatient = not any(map(_TOLERANCE.fullmatch, step.conf))
        self._last_progress = self._last_stderr = time.monotonic()
        self._waiting = ""
        self._said: set[str] = set()
        self._reports: dict[str, dict[str, Any]] = {}

    def run(self, command: Command) -> dict[str, dict[str, int]]:
        """Returns the step's counters."""
        workspace = self._journal.workspace
        for path in (workspace.client_log, workspace.stderr):
            path.write_bytes(b"")
        self._show("submitting")
        with workspace.hold("client") as lock, workspace.stdout.open("ab") as stdout:
            with workspace.stderr.open("ab") as stderr:
                client = subprocess.Popen(
                    command.argv,
                    cwd=workspace.files,
                    env=command.environment,
                    stdout=stderr if self._step.kind == "streaming" else stdout,
                    stderr=stderr,
                    pass_fds=[lock.fileno()],
                    start_new_session=True,
                )
            lock.write(b"%d" % client.pid)
        try:
            self._follow(client)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(client.pid, signal.SIGKILL)
            client.wait()
        while self._read(whole_lines=False):
            pass
        if client.returncode and self._step.kind == "java" and not self._log.failure:
            with contextlib.suppress(HowdahError):  # waitForCompletion(false) logs no failure
                self._note_outcome(self._yarn)
        if client.returncode or self._log.failure:
            raise self._explain(client.returncode)
        for line in self._log.release_trace():
            self._journal.say(line)
        if self._step.kind == "spark" and not self._log.applications:
            self._journal.say(_NO_YARN)
        if self._step.kind == "java":
            self.await_applications()  # a driver may submit its job and not wait for it
        return self._log.counters

    def await_applications(self) -> None:
        """Follow the step's applications with no client, through the ResourceManager."""
        yarn = Yarn(patience=600)
        while apps := [app for app in yarn.apps(tag=self._tag) if app.final_status == "UNDEFINED"]:
            self._journal.check()
            self._show(f"{apps[0].percent:.0f}%")
            self._check_reports()
            time.sleep(_CHECK_SECONDS / 2)
        self._note_outcome(yarn)
        if self._log.failure:
            raise self._explain(1)

    def _note_outcome(self, yarn: Yarn) -> None:
        for app in yarn.apps(tag=self._tag)[-1:]:
            if app.final_status not in ("SUCCEEDED", "UNDEFINED"):
                self._log.failure = f"{app.final_status}: {app.diagnostics}"
                self._log.applications.append(app.id)

    def _follow(self, client: subprocess.Popen[bytes]) -> None:
        waiter = threading.Thread(target=client.wait, daemon=True)
        waiter.start()
        checked = surveyed = time.monotonic()
        while waiter.is_alive():
            self._journal.check()
            self._read(whole_lines=True)
            now, log = time.monotonic(), self._log
            quiet = now - self._last_stderr
            if log.failed_attempts and quiet > 2 * _TICK_SECONDS and self._impatient:
                self._check_attempt()
            if log.trace and quiet > _QUIET_SECONDS and not log.failure:
                self._pass_trace_on()
            if now - checked > _CHECK_SECONDS:
                self._check_reports()
                checked = time.monotonic()
            if now - max(self._last_progress, surveyed) > _QUIET_SECONDS:
                self._survey()
                if self._impatient and log.applications and self._step.kind != "spark":
                    self._check_masters()
                surveyed = time.monotonic()
            waiter.join(_TICK_SECONDS)

    def _read(self, whole_lines: bool) -> bool:
        logged, said = (
            t.read(whole_lines=whole_lines).decode(errors="replace") for t in self._tails
        )
        log = self._log
        before = log.progress, len(log.applications)
        log.read_log(logged)
        if lines := log.read_stderr(said):
            self._journal.say("\n".join(lines))
        if said:
            self._last_stderr = time.monotonic()
        if (log.progress, len(log.applications)) != before:
            self._last_progress, self._waiting = time.monotonic(), ""
        known = self._journal.record.applications
        self._journal.update(applications=sorted({*known, *log.applications}))
        self._show(
            self._waiting or log.progress or ("starting" if log.applications else "submitting")
        )
        return bool(logged or said)

    def _show(self, text: str) -> None:
        self._journal.update(progress=self._label + text)

    def _pass_trace_on(self) -> None:
        retried = self._log.failed_attempts
        lines = self._log.release_trace()
        if retried:
            lines = [f"A task failed and is being tried again: {lines[0][:300]}"]
        self._journal.say("\n".join(lines))

    def _check_attempt(self) -> None:
        lines = list(self._log.trace)
        if message := diagnosis.overdraft("\n".join(lines)):
            raise self._error(message)
        if diagnosis.is_deterministic(lines):
            trace = re.sub(r"^Error: ", "", diagnosis.condense(lines))
            raise self._error(f"A task failed:\n{trace}")

    def _check_reports(self) -> None:
        self._fetch_reports()
        for report in self._reports.values():
            # A signal can be a worker's shutdown, or another job's appetite for memory.
            ended_by_others = report["status"] in (-signal.SIGKILL, -signal.SIGTERM, 137, 143)
            if self._impatient and not ended_by_others:
                raise self._error(task.describe(report))

    def _fetch_reports(self) -> None:
        if self._step.kind != "streaming":
            return
        hdfs = self._journal.brief
        with contextlib.suppress(HowdahError, ValueError):  # none yet, or one half written
            for entry in hdfs.list(self._journal.places.crashes):
                if entry.size and entry.name not in self._reports and len(self._reports) < 20:
                    report = json.loads(hdfs.read_bytes(entry.path))
                    if self._tag.endswith(f"-{report['step']}"):
                        self._reports[entry.name] = report

    def _survey(self) -> None:
        """The job has been still for a while: ask the ResourceManager why."""
        try:
            apps = self._yarn.apps(ACTIVE_STATES, self._tag)
            reason = diagnosis.why_waiting(apps[-1], self._yarn.nodes()) if apps else ""
        except HowdahError:
            apps, reason = [], "the ResourceManager does not answer. Run `doctor` if this lasts"
        self._waiting = f"waiting: {reason.split('. ')[0]}" if reason else ""
        is_running = apps and apps[-1].state == "RUNNING" and not reason
        if is_running and not self._log.progress and self._step.kind == "java":
            self._waiting = f"{apps[-1].percent:.0f}%"  # its driver does not ask for progress
        if reason and reason not in self._said:
            self._said.add(reason)
            self._journal.say(f"The job is waiting: {reason}.")

    def _check_masters(self) -> None:
        """In uber mode a task that outgrows its container takes the master with it."""
        endings = []
        with contextlib.suppress(HowdahError):
            endings = self._yarn.lost_masters(self._log.applications[-1])
        for message in filter(None, map(diagnosis.overdraft, endings)):
            raise self._error(message)

    def _explain(self, status: int) -> HowdahError:
        log = self._log
        self._fetch_reports()
        if self._reports:
            return self._error(task.describe(list(self._reports.values())[-1]))
        if log.failure.startswith("FAILED") and not log.failed_attempts and log.applications:
            # In uber mode, or with a quiet driver, only the master's log has the task's exception.
            syslog = logs.master_tail(self._yarn, log.applications[-1], "syslog")
            if trace := diagnosis.task_trace(syslog):
                return self._error(f"A task failed:\n{trace}")
        own = [line for line in log.trace if "Job failed!" not in line]
        parts = [diagnosis.condense(own), diagnosis.condense(log.failure.splitlines())]
        errors = [line for line in log.problems if line.startswith("ERROR")]
        detail = "\n".join(filter(None, parts)) or "\n".join(errors[-5:])
        what = "The job failed" if log.failure else f"The program exited with status {status}"
        if status < 0:
            what = f"The program was ended by signal {-status}"
        hints = [line for line in log.problems if "exit code" in line.lower()]
        return self._error(f"{what}:\n{detail}" if detail else f"{what}.", "\n".join(hints))

    def _error(self, message: str, hints: str = "") -> HowdahError:
        files = self._journal.workspace.files
        message = message.replace(f"{files.resolve()}/", "").replace(f"{files}/", "")
        more = (
            f"`logs {self._journal.record.id}` shows all its logs."
            if self._log.applications
            else ""
        )
        return HowdahError(self._label + message, diagnosis.cure(f"{message}\n{hints}") or more)
