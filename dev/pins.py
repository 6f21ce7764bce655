"""Writes the hashed locks in requirements/ from pyproject.toml."""

from dev import checks, environment
from howdah.errors import HowdahError

# One lock for every system and Python, naming no index, so that each user's own settings apply.
_COMPILE = (
    *("pip", "compile", "--quiet", "--universal", "--python-version=3.10"),
    *("--generate-hashes", "--no-annotate", "--custom-compile-command=./inv lock"),
)


def refresh(*, upgrade: bool) -> None:
    environment.prepare("dev")
    newest = ["--upgrade"] if upgrade else []
    locks = {
        "run": ["pyproject.toml"],
        "dev": ["pyproject.toml", "--group=dev", "--constraint=requirements/run.txt"],
        "bench": ["--group=bench"],
    }
    for name, options in locks.items():
        if checks.tool(
            "uv", *_COMPILE, f"--output-file=requirements/{name}.txt", *options, *newest
        ):
            raise HowdahError("uv could not lock the Python packages, for the reason above.")
