"""Sends a job and its input to the cluster, where a driver takes over."""

import contextlib
import functools
import re
import secrets
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING
from urllib.parse import quote, urlencode

from howdah.errors import RequestError
from howdah.hosts.session import Session
from howdah.lifecycle.gateway import Gateway
from howdah.onhost.runs import inputs as naming
from howdah.onhost.runs import plan, spark_worker, starting
from howdah.onhost.runs.record import Places, Record
from howdah.onhost.runs.transfer import File, Item
from howdah.progress import Progress
from howdah.runs import inputs, local_files
from howdah.runs.inputs import LocalInput
from howdah.runs.request import Request
from howdah.runs.spec import Shipped, Step, check_java, launcher_files

if TYPE_CHECKING:
    from howdah.runs.reading import Source

_PREPARED = "input"


@dataclass(frozen=True)
class _Staging:
    layout: inputs.Layout
    files: Iterator[tuple[str, Iterator[bytes]]]
    total: int | None
    args: Sequence[str]
    extra: Mapping[str, bytes] = field(default_factory=dict)


def new_id(job: str) -> str:
    slug = "-".join(re.findall(r"[a-z0-9]+", job.lower()))[:24].strip("-")
    return f"{slug or 'job'}-{secrets.token_hex(3)}"


def local_sources(local: Sequence[LocalInput]) -> list["Source"]:
    from howdah.runs.reading import Source

    return [Source(str(file.path), file.size, file.open) for item in local for file in item.files]


def submit(
    gateway: Gateway, run: str, request: Request, local: Sequence[LocalInput], progress: Progress
) -> None:
    """When this returns, the run goes on whatever becomes of this machine."""
    job, session = request.job, gateway.session
    check_java(job, gateway.site.java)
    if not gateway.site.has_spark and any(step.kind == "spark" for step in job.steps):
        raise RequestError("This cluster has no Spark.", "Run `provision` to install it.")
    survey = session.call(
        starting.survey,
        [text for text in request.inputs if inputs.is_hdfs(text)],
        request.output if inputs.is_hdfs(request.output) else "",
        request.overwrite,
        bool(job.requirements or job.accelerators),
    )
    size = sum(file.size or 0 for item in local for file in item.files)
    size += sum(file.size for found in survey.found for file in found.files)
    libraries = _libraries(gateway, run, request, size, survey, progress)
    # HDFS input is read through an agent of its own, since the first is busy with the upload.
    with contextlib.closing(Session(session.link)) as reader, tempfile.TemporaryFile() as archive:
        if job.input == "raw":
            staging = _untouched(request, local, survey, progress)
        else:
            staging = _prepared(request, local, survey, reader, progress)
        _pack(archive, _job_files(gateway, Places(survey.user, run), request, staging, libraries))

        def items() -> Iterator[Item]:
            yield File("job.zip")
            yield from iter(lambda: archive.read(local_files.CHUNK), b"")
            yield from local_files.metered(_flat(staging), progress, "Sending input", staging.total)

        first = Record(run, job.name, survey.output, [found.top.path for found in survey.found])
        session.call(starting.start, first, items())


def _flat(staging: _Staging) -> Iterator[Item]:
    for name, chunks in staging.files:
        yield File(name)
        yield from chunks


def _libraries(
    gateway: Gateway,
    run: str,
    request: Request,
    size: int,
    survey: starting.Survey,
    progress: Progress,
) -> str:
    if not (request.job.requirements or request.job.accelerators):
        return ""
    from howdah.runs import requirements

    path = requirements.for_job(request.job, size, gateway.site, progress)
    if path and path.name not in survey.libraries:
        [file] = local_files.walk(str(path))
        chunks = local_files.metered(file.chunks(), progress, "Sending libraries", file.size)
        gateway.session.call(starting.store_libraries, path.name, run, chunks)
    return path.name if path else ""


def _untouched(
    request: Request, local: Sequence[LocalInput], survey: starting.Survey, progress: Progress
) -> _Staging:
    layout = inputs.lay_out(local, survey.found, by_name=request.job.steps[0].kind != "streaming")
    if layout.renamed:
        shown = [f"{old!r} as {new!r}" for old, new in list(layout.renamed.items())[:3]]
        more = f", and {len(layout.renamed) - 3} more likewise" if len(layout.renamed) > 3 else ""
        progress.note(f"So that Hadoop reads every input, the job sees {', '.join(shown)}{more}.")
    files = ((name, file.chunks()) for name, file in layout.uploads.items())
    if request.inputs and not (layout.staged or layout.in_place):  # only empty folders
        layout.staged.append("empty")
        files = ((name, iter([b""])) for name in layout.staged)
    sizes = [file.size for file in layout.uploads.values()]
    return _Staging(
        layout, files, None if None in sizes else sum(filter(None, sizes)), request.args
    )


def _prepared(
    request: Request,
    local: Sequence[LocalInput],
    survey: starting.Survey,
    reader: Session,
    progress: Progress,
) -> _Staging:
    from howdah.runs.reading import Source, prepare

    entries = [file for found in survey.found for file in found.files]
    opener, sources = inputs.HdfsFiles(reader, entries), local_sources(local)
    for index, entry in enumerate(entries):
        awkward = naming.is_misread(entry.path) or naming.is_skipped(entry.name)
        opens = functools.partial(opener.open, index)
        sources.append(
            Source(f"hdfs://{entry.path}", entry.size, opens, "" if awkward else entry.path)
        )
    reading = prepare(request.job, sources, request.args, request.encoding, progress)

    def files() -> Iterator[tuple[str, Iterator[bytes]]]:
        return ((f"{_PREPARED}/{part.name}", part.chunks) for part in reading.parts())

    layout = inputs.Layout([_PREPARED], in_place=list(reading.in_place))
    return _Staging(layout, files(), None, reading.args, reading.files)


def _step(step: Step, request: Request, args: Sequence[str]) -> plan.Step:
    # In a chain, a map-only step stays one.
    keeps_own = request.reducers is None or (step.reducers == 0 and len(request.job.steps) > 1)
    return plan.Step(
        step.kind,
        {**request.job.conf, **step.conf, **request.conf},
        [*step.args, *args],
        step.reducers if keeps_own else request.reducers,
        bool(step.combiner),
        bool(step.reducer),
        step.script or step.jar,
        list(step.sources),
        "" if step.main_in_manifest and step.kind == "java" else step.main_class,
    )


def _job_files(
    gateway: Gateway, places: Places, request: Request, staging: _Staging, libraries: str
) -> list[Shipped]:
    job, layout = request.job, staging.layout
    orders = plan.Plan(
        [_step(step, request, staging.args) for step in job.steps],
        dict(job.env),
        job.bundled or job.input != "raw",
        layout.staged,
        layout.in_place,
        layout.copies,
        libraries,
        request.overwrite,
        request.timeout,
    )
    query = urlencode({"op": "CREATE", "user.name": places.user, "overwrite": "true"})
    path = f"/webhdfs/v1{quote(places.crashes)}/{{attempt}}?{query}"
    urls = [f"http://{namenode}{path}" for namenode in gateway.site.namenodes]
    link = plan.LIBRARIES if libraries else ""
    return [
        *launcher_files(job, staging.args, staging.extra, urls, gateway.site.http_headers, link),
        Shipped(plan.NAME, orders.to_json()),
        Shipped("spark_worker.py", Path(spark_worker.__file__)),
    ]


def _pack(archive: IO[bytes], files: Sequence[Shipped]) -> None:
    with zipfile.ZipFile(archive, "w") as members:
        for file in files:
            member = zipfile.ZipInfo(file.name)
            member.external_attr = (0o100000 | file.mode) << 16
            with members.open(member, "w") as stream:
                if isinstance(file.content, bytes):
                    stream.write(file.content)
                else:
                    stream.writelines(local_files.walk(str(file.content))[0].chunks())
    archive.seek(0)
