"""The static checks, run with the locked tools in .venv."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from dev.environment import CHECKOUT, PYTHON, VENV
from howdah.progress import Progress

USUAL = "not (faults or long)"
QUICK = f"{USUAL} and not (slow or lab or local_cluster)"

_SHEBANG = re.compile(rb"#!.*\b(ba|da)?sh\b")


def tool(module: str, *arguments: str | Path) -> int:
    return _run(PYTHON, "-m", module, *arguments)


def lint(progress: Progress) -> list[str]:
    """Run every check, and name those that failed."""
    failed = []
    for name, argv in _checks():
        progress.note(name)
        if _run(*argv):
            failed.append(name)
    return failed


def _checks() -> Iterator[tuple[str, list[str | Path]]]:
    yield "ruff check", [PYTHON, "-m", "ruff", "check", "--quiet"]
    yield "ruff format", [PYTHON, "-m", "ruff", "format", "--check", "--quiet"]
    yield "shellcheck", [VENV / "bin/shellcheck", "--external-sources", *_shell_scripts()]
    mypy: list[str | Path] = [PYTHON, "-m", "mypy", "--no-error-summary"]
    benchmarks = ["benchmarks"] if any(CHECKOUT.glob("benchmarks/*.py")) else []
    yield "mypy", [*mypy, "howdah", "dev", "tasks.py", *benchmarks]
    # Every job has a mapper.py, so no two fit in one run.
    for job in sorted((CHECKOUT / "jobs").iterdir()):
        if sources := sorted(job.glob("*.py")):
            yield f"mypy jobs/{job.name}", [*mypy, *sources]


def _shell_scripts() -> Iterator[Path]:
    for folder, subfolders, names in os.walk(CHECKOUT):
        subfolders[:] = [name for name in subfolders if name == ".ci" or name[0] not in "._"]
        for path in (Path(folder, name) for name in sorted(names)):
            # A template is not a script until it is rendered.
            if path.is_file() and path.suffix != ".j2":
                with path.open("rb") as file:
                    if path.suffix == ".sh" or _SHEBANG.match(file.readline(100)):
                        yield path.relative_to(CHECKOUT)


def _run(*argv: str | Path) -> int:
    process = subprocess.Popen(argv, cwd=CHECKOUT)
    try:
        return process.wait()
    finally:
        # Ctrl-C reaches pytest too. Killing it now would leave its clusters running.
        process.wait()
