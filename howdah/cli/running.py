"""What the job tasks do and say, from the request to the delivered result."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

from howdah.cli.command import INTERRUPTED
from howdah.cli.display import Console
from howdah.cluster.model import Cluster
from howdah.errors import ContactLostError, HowdahError, RequestError
from howdah.hosts.session import Session
from howdah.lifecycle.gateway import Gateway, open_gateway
from howdah.onhost.runs import record, results, watching
from howdah.onhost.runs.record import Record
from howdah.runs import download, follow, inputs, output, submit
from howdah.runs.output import LocalOutput
from howdah.runs.request import Request


def _local_sides(request: Request) -> tuple[list[inputs.LocalInput], LocalOutput | None]:
    local = inputs.find_local(request.inputs)
    if not request.output or inputs.is_hdfs(request.output):
        return local, None
    read = [file.path for item in local for file in (item.top, *item.files)]
    return local, LocalOutput.of(request.output, request.overwrite, read)


def in_a_pipe(console: Console, request: Request) -> int:
    from howdah.runs import pipe

    if any(map(inputs.is_hdfs, (*request.inputs, request.output))):
        raise RequestError("--pipe uses no cluster, so it cannot reach HDFS.", "Use `get` first.")
    local, folder = _local_sides(request)
    result = pipe.run(
        request.job,
        submit.local_sources(local),
        request.args,
        dict(request.conf),
        request.reducers,
        request.encoding,
        console,
        timeout=request.timeout,
    )
    if folder is None:
        for chunk in result:
            console.out(chunk)
        return 0
    with folder.replacing() as draft, (draft / "part-00000").open("wb") as part:
        part.writelines(result)
        part.close()
        (draft / results.SUCCESS).touch()
    console.note(f"The result is in {folder.path}.")
    return 0


@dataclass(frozen=True)
class Watcher:
    console: Console
    cluster: Cluster
    hosts: str | None
    as_json: bool

    def run(self, request: Request, detach: bool) -> int | None:
        local, folder = _local_sides(request)
        run = submit.new_id(request.job.name)
        spark = any(step.kind == "spark" for step in request.job.steps)
        with open_gateway(self.cluster, self.console, spark=spark) as gateway:
            session = gateway.session
            if folder:
                output.remember(run, folder)
            with self._contact(run):
                try:
                    self._submit(gateway, run, request, local)
                    if detach:
                        self._detach(session, run)
                        return None
                    ended = self._watch(session, run)
                except KeyboardInterrupt:
                    return self._interrupt(session, run)
                if ended.state != record.SUCCEEDED:
                    self._release(session, run)
                self._deliver(session, ended, folder, keep_printed=False)
        return None

    def attach(self, text: str, target: str, overwrite: bool) -> int | None:
        to_hdfs = inputs.is_hdfs(target)
        folder = LocalOutput.of(target, overwrite) if target and not to_hdfs else None
        with open_gateway(self.cluster, self.console) as gateway:
            session = gateway.session
            run = session.call(watching.identify, text)
            remembered = output.recall(run)
            if remembered and (not target or (folder and folder.path == remembered.path)):
                folder = replace(remembered, overwrite=overwrite or remembered.overwrite)
            with self._contact(run):
                try:
                    ended = self._watch(session, run)
                except KeyboardInterrupt:
                    self.console.note(f"Run {run} goes on. {self._ways_back(run)}")
                    return INTERRUPTED
                if to_hdfs and ended.result and ended.state == record.SUCCEEDED:
                    ended = session.call(watching.move_result, run, target, overwrite)
                self._deliver(session, ended, folder, keep_printed=True)
        return None

    def kill(self, text: str) -> None:
        with open_gateway(self.cluster, self.console) as gateway:
            if text.startswith("application_"):
                gateway.session.call(watching.kill_application, text)
                self.console.note(f"{text} has stopped.")
            elif text:
                self._kill(gateway.session, gateway.session.call(watching.identify, text))
            else:
                raise RequestError("`kill` needs a run's id.", "`runs` lists them.")

    def _submit(
        self, gateway: Gateway, run: str, request: Request, local: list[inputs.LocalInput]
    ) -> None:
        try:
            submit.submit(gateway, run, request, local, self.console)
        except HowdahError as error:
            if not isinstance(error, ContactLostError):
                self._release(gateway.session, run)
            raise

    def _task(self, name: str, run: str, more: str = "") -> str:
        hosts = f" --hosts={shlex.quote(self.hosts)}" if self.hosts else ""
        return f"`{name} {run}{more}{hosts}`"

    def _ways_back(self, run: str) -> str:
        return f"{self._task('attach', run)} follows it, and {self._task('kill', run)} stops it."

    @contextlib.contextmanager
    def _contact(self, run: str) -> Iterator[None]:
        try:
            yield
        except ContactLostError as error:
            cure = f"Run {run} may still be running. {self._ways_back(run)}"
            raise ContactLostError(error.message, cure) from None

    def _watch(self, session: Session, run: str) -> Record:
        def aside(data: bytes) -> None:
            self.console.note(data.decode(errors="replace"))

        return follow.watch(session, run, aside if self.as_json else self.console.out, self.console)

    def _detach(self, session: Session, run: str) -> None:
        latest = session.call(watching.current, run)
        follow.raise_if_unsuccessful(latest)
        self.console.json(latest) if self.as_json else self.console.out(f"{run}\n")
        self.console.note(f"Run {run} has started. {self._ways_back(run)}")

    def _interrupt(self, session: Session, run: str) -> int:
        self.console.note(f"Stopping run {run}. Press Ctrl-C again to leave without waiting.")
        try:
            session.close()  # an upload in progress ends with it
            if self._kill(session, run) != record.SUCCEEDED:
                self._release(session, run)
        except KeyboardInterrupt:
            self.console.note(f"Run {run} may still be running. {self._ways_back(run)}")
        return INTERRUPTED

    def _kill(self, session: Session, run: str) -> str:
        """Returns the state in which it ended."""
        self.console.update(run, "stopping")
        ended = session.call(watching.kill, run)
        self.console.finish(run)
        if ended is None:
            self.console.note("The job had not started, and nothing is running.")
        elif ended.state != record.KILLED:
            self.console.note(f"Run {run} is not running: it has {ended.state}. {ended.error}")
        elif ended.error:
            raise HowdahError(ended.error, ended.cure)
        else:
            self.console.note(f"Run {run} was killed, and nothing of it is running.")
        return ended.state if ended else record.KILLED

    def _deliver(
        self, session: Session, ended: Record, folder: LocalOutput | None, keep_printed: bool
    ) -> None:
        console = self.console
        if self.as_json and ended.state != record.SUCCEEDED:
            console.json(ended)
        follow.raise_if_unsuccessful(ended)
        console.note(follow.summary(ended))
        if not ended.result:
            if folder or ended.output:
                console.note("The program left no files, so nothing was written to --output.")
        elif folder:
            self._save(session, ended, folder)
            ended = replace(ended, result=str(folder.path))
        elif ended.result == ended.output:
            console.note(f"The result is in hdfs://{ended.result}.")
        elif ended.output:
            raise self._kept(ended, ended.error)
        elif not self.as_json:
            self._print(session, ended)
        if self.as_json:
            console.json(ended)
        if folder or not keep_printed:
            self._release(session, ended.id)

    def _save(self, session: Session, ended: Record, folder: LocalOutput) -> None:
        files = follow.result_files(session, ended)
        names = {file.path[len(ended.result) + 1 :]: file for file in files}
        try:
            with folder.replacing() as draft:
                places = {download.inside(draft, name): file for name, file in names.items()}
                download.save(session, places, "the result", self.console)
        except ContactLostError:
            raise
        except HowdahError as error:
            raise self._kept(ended, error.message) from None
        self.console.note(f"The result is in {folder.path}.")

    def _print(self, session: Session, ended: Record) -> None:
        files = follow.printable(follow.result_files(session, ended))
        if sys.stdout.isatty() and any(map(follow.is_binary, files)):
            raise self._kept(ended, "The result is not text, so it was not printed.")
        for chunk in download.concatenated(session, files):
            self.console.out(chunk)

    def _kept(self, ended: Record, message: str) -> HowdahError:
        fetch = self._task("attach", ended.id, " --output=FOLDER")
        return HowdahError(message, f"The result is still on the cluster, and {fetch} saves it.")

    def _release(self, session: Session, run: str) -> None:
        output.forget(run)
        with contextlib.suppress(HowdahError):  # a later run's sweep does it then
            session.call(watching.release, run)
