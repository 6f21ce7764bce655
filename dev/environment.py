"""Makes .venv from a hashed lock in requirements/. `inv` runs this with a bare Python."""

import fcntl
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
VENV = CHECKOUT / ".venv"
PYTHON = VENV / "bin" / "python"
PEERS = VENV / "peers"
"""A second environment, for the tools that the benchmarks compare Howdah with."""

_WHEELS = "usr/share/python-wheels"

_HOWDAH = """#!/bin/sh
exec "$(dirname "$0")/python" "$(dirname "$0")/.main/howdah" "$@"
"""


def prepare(name: str, venv: Path = VENV) -> None:
    """Install requirements/NAME.txt, unless `venv` holds the copy that says it is installed."""
    requirements = CHECKOUT / "requirements" / f"{name}.txt"
    receipt, python = venv / requirements.name, venv / "bin" / "python"
    with (CHECKOUT / "inv").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        wanted = requirements.read_bytes()
        if python.exists() and receipt.exists() and receipt.read_bytes() == wanted:
            return
        print(f"Installing requirements/{requirements.name} into {venv}", file=sys.stderr)
        if not python.exists():
            # By its real name, so that an upgraded python3 breaks the link, not the packages.
            base = os.path.realpath(sys.executable)
            _run(base, "-I", "-m", "venv", "--clear", "--without-pip", venv)
        interrupted = receipt.exists() and not receipt.read_bytes()
        receipt.write_bytes(b"")
        _install(venv, requirements, interrupted, lock.fileno())
        if venv == VENV:
            _link_checkout()
        receipt.write_bytes(wanted)


def _install(venv: Path, requirements: Path, interrupted: bool, lock: int) -> None:
    options = ["--quiet", "--disable-pip-version-check", "--no-warn-script-location"]
    options += ["--no-user", "--require-hashes", "--no-deps", f"--requirement={requirements}"]
    if interrupted:
        # pip takes a half-written package for a whole one, and may be half-written itself.
        options.append("--ignore-installed")
    with tempfile.TemporaryDirectory() as scratch:
        has_pip = not interrupted and any(venv.glob("lib/*/site-packages/pip"))
        pip = ["-m", "pip"] if has_pip else [str(_pip_wheel(Path(scratch)) / "pip")]
        # pip shares the lock, in case it outlives us.
        _run(venv / "bin" / "python", "-I", *pip, "install", *options, keep=(lock,))


def _pip_wheel(scratch: Path) -> Path:
    """Any pip, to install the locked one. Debian and Ubuntu ship Python without."""
    folders = [Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled"), Path("/", _WHEELS)]
    if not any(any(folder.glob("pip-*.whl")) for folder in folders) and shutil.which("apt-get"):
        # With lists of our own this needs no root, and works where the system's are stale.
        (scratch / "partial").mkdir()
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}", f"-oDir::Cache={scratch}"]
        subprocess.run([*apt, "update"], capture_output=True, check=False)
        _run(*apt, "download", "python3-pip-whl", cwd=scratch)
        _run("dpkg-deb", "--extract", *scratch.glob("*.deb"), scratch)
        folders.append(scratch / _WHEELS)
    for folder in folders:
        for wheel in folder.glob("pip-*.whl"):
            return wheel
    sys.exit("This Python has no pip. Install your system's python3-venv, then run this again.")


def _link_checkout() -> None:
    """What `pip install -e .` would do, with no build, and still right if the checkout moves."""
    for packages in VENV.glob("lib/*/site-packages"):
        path = os.path.relpath(CHECKOUT, packages.resolve())
        (packages / "howdah-checkout.pth").write_text(f"{path}\n")
    main = VENV / "bin" / ".main" / "howdah"
    main.parent.mkdir(exist_ok=True)
    main.write_text("from howdah.cli.program import main\n\nmain()\n")
    command = VENV / "bin" / "howdah"
    command.write_text(_HOWDAH)
    command.chmod(0o755)


def _run(*argv: str | Path, cwd: Path | None = None, keep: tuple[int, ...] = ()) -> None:
    # The task that follows owns stdin and stdout.
    step = subprocess.run(
        argv, stdin=subprocess.DEVNULL, stdout=2, cwd=cwd, pass_fds=keep, check=False
    )
    if step.returncode:
        sys.exit(
            f"Could not set up {VENV}, for the reason above.\n"
            "Check the network (pip's and apt's own proxy and mirror settings apply) and run this "
            "again. If pip itself is at fault, install your system's python3-venv."
        )


if __name__ == "__main__":
    try:
        prepare(sys.argv[1])
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"Could not set up {VENV}: {error}")
