"""The machine that carries the labs: its folders, commands, packages and mounts."""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import BaseFileLock, FileLock

from howdah.errors import HowdahError

STATE = Path("/var/lib/howdah-lab")
CACHE = Path("/var/cache/howdah-lab")

Result = subprocess.CompletedProcess[str]


def run(*argv: object, input: str | None = None, check: bool = True) -> Result:
    """Run a command to its end. A failure carries the command's output."""
    words = [str(word) for word in argv]
    result = subprocess.run(
        words, input=input or "", capture_output=True, text=True, errors="replace", check=False
    )
    if check and result.returncode:
        output = (result.stdout + result.stderr)[-4000:]
        raise HowdahError(f"`{shlex.join(words)}` exited with {result.returncode}:\n{output}")
    return result


def lock(name: str) -> BaseFileLock:
    """A lock shared by every process on this machine. It dies with its holder."""
    return FileLock(STATE / "locks" / name, thread_local=False)


def install(packages: Mapping[str, str]) -> None:
    """Given commands and their Debian packages, install those whose command is missing."""
    with lock("packages"):
        missing = sorted({name for tool, name in packages.items() if not shutil.which(tool)})
        if not missing:
            return
        if not shutil.which("apt-get"):
            raise HowdahError("Test hosts need Debian or Ubuntu.", "Run them in such a VM.")
        # One unreachable third-party source must not stop us; the install says what is missing.
        run("apt-get", "update", check=False)
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=300"]
        run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise HowdahError(f"Waited {seconds:.0f} s for {what}.")
        time.sleep(0.02)


def mounts_under(folder: Path) -> list[Path]:
    """Mount points at or below `folder`, newest first."""
    lines = Path("/proc/self/mounts").read_bytes().splitlines()
    # The kernel writes spaces in octal.
    points = [Path(line.split()[1].decode("unicode_escape")) for line in reversed(lines)]
    return [point for point in points if point.is_relative_to(os.path.realpath(folder))]


def remove(folder: Path) -> None:
    """Unmount whatever is in `folder`, then delete it."""
    for point in mounts_under(folder):
        run("umount", "--lazy", point)
    run("rm", "-rf", "--one-file-system", folder)
