"""Decides which inputs are read where they are, and joins the others into a few clean parts."""

import contextlib
import itertools
import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from howdah.errors import HowdahError, RequestError
from howdah.progress import Progress
from howdah.runs.reading.source import Decoded, Source
from howdah.runs.reading.tables import Tables
from howdah.runs.spec import Job
from howdah.spelling import suggest
from jobkit import columns, options
from jobkit.faults import InputError, UnclearError
from jobkit.layout import Layout

LARGE_BYTES = 8 << 20
"""A smaller file is copied faster than a task of its own would start."""
PART_BYTES = 4 << 30
# Hadoop reads commas and brackets in a path as syntax, and skips names that start with _ or a dot.
SAFE_PATH = re.compile(r"(/[\w.=@+-]+)*/[A-Za-z0-9][\w.=@+-]*", re.ASCII)
# Hadoop picks a decompressor by the name alone.
HADOOP_SUFFIXES = (".gz", ".bz2", ".deflate", ".lz4", ".snappy", ".zst", ".passthrough")


@dataclass(frozen=True)
class Part:
    name: str
    chunks: Iterator[bytes]


class Reading:
    """How one run reads its inputs."""

    def __init__(
        self,
        job: Job,
        sources: Sequence[Source],
        args: Sequence[str],
        encoding: str | None,
        progress: Progress,
    ) -> None:
        self._encoding = _known_encoding(encoding)
        self._progress = progress
        self._noted: set[str] = set()
        wanted = _columns(job)
        self._options, rest = options.split(args, wanted)
        if rest and job.bundled:
            names = list(options.known(wanted))
            raise RequestError(
                f"{job.name} does not take --arg={rest[0]}."
                + suggest(rest[0].partition("=")[0], names),
                f"It takes NAME=VALUE, where NAME is one of {', '.join(names)}.",
            )
        self._skipping = self._options.get("bad-rows") == "skip"
        self._tables = Tables(wanted, self._options, self._note) if wanted else None
        self._layouts: dict[str, Layout | None] = {}
        self._copied = [source for source in sources if not self._keep_in_place(source)]
        self.args = tuple(rest)
        """The arguments that are not about reading."""
        self.in_place = tuple(self._layouts)
        """HDFS paths that need no copy."""
        orders = {"options": self._options, "layouts": self._layouts}
        self.files = {"reading.json": json.dumps(orders).encode()} if wanted else {}
        """To be shipped with the job."""

    def parts(self) -> Iterator[Part]:
        """What must be uploaded. Each part has to be used up before the next is asked for."""
        chunks = self._chunks()
        for index in itertools.count():
            first = next(chunks, b"")
            if not first and (index or self.in_place):
                return
            yield Part(f"howdah-{index:05}.txt", _up_to(PART_BYTES, first, chunks))

    def _chunks(self) -> Iterator[bytes]:
        with _explained():
            for source in self._copied:
                decoded = Decoded(source, self._encoding, self._skipping)
                if self._tables:
                    yield from self._tables.packed(decoded)
                else:
                    yield from (block for _, block in decoded.blocks())
                    if decoded.skipped:
                        self._progress.note(f"{source.name}: Skipped rows: {decoded.skipped:,}")
                if decoded.codec == "cp1252" and not self._encoding:
                    self._note(source.name, "read as Windows-1252; --encoding names another")

    def _keep_in_place(self, source: Source) -> bool:
        path = source.hdfs_path
        if (source.size or 0) < LARGE_BYTES or not SAFE_PATH.fullmatch(path):
            return False
        # Lines that cannot be decoded are skipped while copying, since Java jobs could not.
        if self._options.get("copy") == "yes" or (self._skipping and not self._tables):
            return False
        decoded = Decoded(source, self._encoding, self._skipping)
        with contextlib.closing(decoded.blocks()) as blocks:
            first = next(blocks, None)
        suffix = posixpath.splitext(path)[1]
        if (
            first is None
            or path in self._layouts
            or decoded.skipped
            or decoded.packing != (suffix if suffix in HADOOP_SUFFIXES else "")
            or decoded.codec != "utf-8"
        ):
            return False
        layout = self._tables.layout_in_place(*first) if self._tables else None
        if layout or not self._tables:
            self._layouts[path] = layout
        return path in self._layouts

    def _note(self, file: str, text: str) -> None:
        """Said once, however many files it is true of."""
        if text not in self._noted:
            self._noted.add(text)
            self._progress.note(f"{file}: {text}.")


def prepare(
    job: Job,
    sources: Sequence[Source],
    args: Sequence[str],
    encoding: str | None,
    progress: Progress,
) -> Reading:
    """Reads only the openings of large files in HDFS. The rest is read as the parts are used."""
    with _explained():
        return Reading(job, sources, args, encoding, progress)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        kind = RequestError if isinstance(error, UnclearError) else HowdahError
        raise kind(error.message, error.cure) from None


def _up_to(limit: int, first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    size = 0
    for chunk in itertools.chain([first] if first else [], rest):
        yield chunk
        size += len(chunk)
        if size >= limit:
            return


def _known_encoding(encoding: str | None) -> str | None:
    try:
        b" ".decode(encoding or "ascii", "ignore")
    except (LookupError, UnicodeError):
        raise RequestError(
            f"There is no encoding named {encoding}.",
            "Use one of Python's names, such as utf-8, utf-16, windows-1252 or shift_jis.",
        ) from None
    return encoding


def _columns(job: Job) -> list[columns.Column]:
    if job.input != "table":
        return []
    path = job.files["columns.json"]
    try:
        return columns.load(path.read_bytes())
    except (ValueError, TypeError) as error:
        raise RequestError(f"{path} is not valid: {error}.") from None
