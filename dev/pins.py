"""Writes the hashed locks in requirements/ from pyproject.toml."""

from dev import checks, environment
from howdah.errors import HowdahError

# One lock for every system and Python, naming no index, so that each user's own settings apply.
_COMPILE = (
    *("pip", "compile", "pyproject.toml", "--quiet", "--universal", "--python-version=3.10"),
    *("--generate-hashes", "--no-annotate", "--custom-compile-command=./inv lock"),
)


def refresh(*, upgrade: bool) -> None:
    environment.prepare("dev")
    newest = ["--upgrade"] if upgrade else []
    for options in (
        ["--output-file=requirements/run.txt"],
        ["--output-file=requirements/dev.txt", "--group=dev", "--constraint=requirements/run.txt"],
    ):
        if checks.tool("uv", *_COMPILE, *options, *newest):
            raise HowdahError("uv could not lock the Python packages, for the reason above.")
