"""The host's own packages, through apt."""

from __future__ import annotations

import fcntl
import re
import time
from pathlib import Path
from typing import Sequence

from howdah.errors import HowdahError
from howdah.onhost.admin import files, layout, programs
from howdah.onhost.admin.records import Resource
from howdah.onhost.agent import note

PATIENCE_SECONDS = 1800
_LOCKS = ("/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock")
# needrestart would otherwise restart services that are not ours.
_QUIET = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}
_APT = ["apt-get", "--yes", "--no-install-recommends", "-o", "Acquire::Retries=3"]


def _is_locked() -> bool:
    try:
        for lock in filter(Path.exists, map(Path, _LOCKS)):
            with lock.open("rb") as file:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return True
    return False


def _patiently(argv: Sequence[str], doing: str) -> tuple[bool, str]:
    """apt's own lock time-out is silent, and `update` ignores it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if _is_locked():
            note("waiting for another apt or dpkg to finish, probably unattended-upgrades")
        else:
            note(doing)
            done = programs.attempt(argv, env=_QUIET, timeout=PATIENCE_SECONDS)
            if not done.returncode or not re.search("not get lock|locked by another", done.stdout):
                return done.returncode == 0, done.stdout
        time.sleep(1)
    raise HowdahError(
        f"Another program has held apt's lock for {PATIENCE_SECONDS // 60} minutes.",
        f"`sudo fuser -v {_LOCKS[0]}` names it. Run the same command again once it has ended.",
    )


def _ledger() -> Path:
    """The packages that came with us, dependencies included."""
    return Path(layout.here().data, "packages")


def _try_install(names: Sequence[str]) -> tuple[bool, str]:
    trial = programs.attempt([*_APT, "--simulate", "install", *names])
    if trial.returncode:
        return False, trial.stdout
    fresh = re.findall(r"^Inst (\S+) \(", trial.stdout, re.MULTILINE)  # upgrades show `[old]` first
    files.write(_ledger(), "\n".join(sorted({*fresh, *(files.read(_ledger()) or "").split()})))
    return _patiently([*_APT, "install", *names], f"installing {', '.join(names)}")


def install(names: Sequence[str]) -> None:
    Path("/usr/share/man/man1").mkdir(
        parents=True, exist_ok=True
    )  # minimal images drop it; JDKs fail
    worked, output = _try_install(names)
    if not worked:  # the lists are missing or stale
        updated = _patiently([*_APT, "update"], "updating the package lists")[1]
        worked, output = _try_install(names)
    if not worked:
        _patiently(["dpkg", "--configure", "--pending"], "finishing an earlier installation")
        _patiently([*_APT, "--fix-broken", "--no-remove", "install"], "checking the packages")
        worked, output = _try_install(names)
        output = "\n".join([*re.findall("^(?:Err|[EW]):.*", updated, re.MULTILINE)[:3], output])
    if not worked:
        raise HowdahError(
            f"apt could not install {', '.join(names)}:\n{programs.last_words(output)}",
            "Give the host a working apt mirror, or install them there yourself.",
        )


def uninstall() -> None:
    """Purge what came with us, except what something installed since then depends on."""
    ours = [name for name in (files.read(_ledger()) or "").split() if _status(name)]
    if ours:
        programs.run(["apt-mark", "auto", *ours])
        weak = [f"-oAPT::AutoRemove::{tie}Important=false" for tie in ("Suggests", "Recommends")]
        trial = programs.run([*_APT, *weak, "--simulate", "autoremove"])
        unused = set(re.findall(r"^Remv (\S+)", trial, re.MULTILINE)).intersection(ours)
        if unused:  # dpkg, unlike apt, never takes a dependent package along
            _patiently(["dpkg", "--purge", *sorted(unused)], "removing packages")
    _ledger().unlink(missing_ok=True)


def _status(name: str) -> str:
    done = programs.attempt(["dpkg-query", "--show", "--showformat=${db:Status-Status}", name])
    return "" if done.returncode or done.stdout == "not-installed" else done.stdout


class Package(files.Kind):
    def holds(self, summary: Resource) -> bool:
        return _status(summary.name) == "installed"

    def apply(self, resource: Resource) -> None:
        install([resource.name])

    def remove(self, summary: Resource) -> None:
        """Packages go together, at `destroy`."""
