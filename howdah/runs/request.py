"""What `run-job` was asked for, checked before any cluster is touched."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from howdah.errors import RequestError
from howdah.runs.spec import Job

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MOST_REDUCERS = 100_000
_LONGEST_WORD = 100_000  # Linux takes 128 KiB for one argument or variable


@dataclass(frozen=True)
class Request:
    job: Job
    inputs: Sequence[str] = ()
    args: Sequence[str] = ()
    conf: Mapping[str, str] = field(default_factory=dict)
    reducers: int | None = None
    encoding: str | None = None
    timeout: float | None = None
    output: str = ""
    overwrite: bool = False

    def __post_init__(self) -> None:
        first = self.job.steps[0]
        if not self.inputs and (first.kind == "streaming" or self.job.input != "raw"):
            raise RequestError(f"{self.job.name} needs input.", "Give it with --input.")
        if list(self.inputs).count("-") > 1:
            raise RequestError("Standard input can be read only once.", "Give one --input=-.")
        if self.encoding and self.job.input == "raw":
            raise RequestError(
                f"{self.job.name} gets its input's bytes untouched, so --encoding has no effect.",
                "Leave it out, or convert the file first with `iconv`.",
            )
        if self.timeout is not None and not self.timeout > 0:
            raise RequestError("--timeout must be more than 0 seconds.")
        if self.overwrite and not self.output:
            raise RequestError("--overwrite has no effect without --output.")
        if any(len(word.encode(errors="replace")) > _LONGEST_WORD for word in self.args):
            message = f"An argument is at most {_LONGEST_WORD:,} bytes long."
            raise RequestError(message, "Put the text in a file of the job's.")
        self._check_reducers()

    def _check_reducers(self) -> None:
        if self.reducers is None:
            return
        if not 0 <= self.reducers <= _MOST_REDUCERS:
            raise RequestError(f"--reducers takes a number from 0 to {_MOST_REDUCERS:,}.")
        if self.reducers == 0 and (self.job.bundled or any(s.reducer for s in self.job.steps)):
            raise RequestError(
                f"With --reducers=0 the reducer of {self.job.name} would never run.",
                "Ask for one or more. A job with no reducer is map-only already.",
            )


def pairs(flag: str, words: Sequence[str]) -> dict[str, str]:
    """The NAME=VALUE words of `--conf` or `--env`."""
    pattern = r"[A-Za-z_][A-Za-z0-9_]*" if flag == "--env" else r"\S+"
    values = {}
    for word in words:
        name, equals, values[name] = word.partition("=")
        if not (equals and re.fullmatch(pattern, name)):
            raise RequestError(f"{flag} takes NAME=VALUE, and {word!r} is not that.")
        if _NOT_IN_XML.search(word) or len(word.encode()) > _LONGEST_WORD:
            raise RequestError(
                f"Hadoop cannot carry the value of {flag} {name!r}: it has a control character, "
                f"is not UTF-8 or is over {_LONGEST_WORD:,} bytes.",
                "Put it in a file of the job's.",
            )
    return values


def with_environment(job: Job, words: Sequence[str]) -> Job:
    return replace(job, env={**job.env, **pairs("--env", words)})
