"""Packs a job's pip requirements for the workers, which may have no internet."""

import hashlib
import importlib.metadata
import os
import platform
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from packaging import tags
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from howdah import places
from howdah.errors import HowdahError, RequestError
from howdah.onhost.site import Site
from howdah.progress import Progress
from howdah.runs.spec import Job

ACCELERATED_BYTES = 32 << 20
OLD_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
# Python imports this by itself from any folder on PYTHONPATH, under streaming and Spark alike.
SITECUSTOMIZE = """\
import os, site, sys
folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), os.uname().machine)
system = next((at for at, path in enumerate(sys.path) if path.endswith("-packages")), len(sys.path))
sys.path.insert(system, folder)
site.addsitedir(folder)
"""


@dataclass(frozen=True)
class Target:
    """The Python that will import the packages."""

    python: str
    platform: str
    libc: str
    architectures: tuple[str, ...]

    @classmethod
    def of(cls, site: Site | None) -> "Target":
        """A cluster's workers, or with no cluster, this machine."""
        if site is None:
            version = ".".join(platform.python_version_tuple()[:2])
            return cls(version, sys.platform, platform.libc_ver()[1], (platform.machine(),))
        architectures = tuple(sorted({worker.architecture for worker in site.workers}))
        return cls(site.python, site.platform, site.libc, architectures)

    def wheel_platforms(self, architecture: str) -> list[str]:
        if self.platform == "darwin" or not self.libc:
            return list(tags.platform_tags())  # Only a local cluster runs on such a system.
        minors = range(int(self.libc.split(".")[1]), 4, -1)
        names = [
            name for minor in minors for name in (f"manylinux_2_{minor}", OLD_MANYLINUX.get(minor))
        ]
        return [f"{name}_{architecture}" for name in names if name]

    def markers(self, architecture: str, extra: str = "") -> dict[str, str]:
        return {
            "python_version": self.python,
            "python_full_version": f"{self.python}.0",
            "sys_platform": self.platform,
            "platform_system": self.platform.capitalize(),
            "platform_machine": architecture,
            "extra": extra,
        }


def for_job(
    job: Job, input_bytes: int | None, site: Site | None, progress: Progress
) -> Path | None:
    """The archive that this run needs, if any. It goes without accelerators that cannot be had."""
    if job.accelerators and (input_bytes or 0) >= ACCELERATED_BYTES:
        try:
            return build([*job.requirements, *job.accelerators], site, progress, retries=0)
        except HowdahError:
            progress.note(f"Cannot get {', '.join(job.accelerators)}, so the job will be slower.")
    return build(job.requirements, site, progress) if job.requirements else None


def build(
    requirements: Sequence[str], site: Site | None, progress: Progress, retries: int = 3
) -> Path:
    """A zip with a folder for each processor. Unpack it, and put its top on PYTHONPATH."""
    wanted = [_parsed(text) for text in requirements]
    target = Target.of(site)
    key = repr((sorted(map(str, wanted)), target, SITECUSTOMIZE))
    folder = places.cache() / "requirements"
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.zip"
    with FileLock(archive.with_suffix(".lock")):
        if archive.exists():
            return archive
        try:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                tree = Path(scratch, "tree")
                tree.mkdir()
                for architecture in target.architectures:
                    progress.update("requirements", f"{', '.join(requirements)} for {architecture}")
                    _install(wanted, target, tree / architecture, retries)
                (tree / "sitecustomize.py").write_text(SITECUSTOMIZE)
                _zip(tree, Path(scratch, "archive"))
                os.replace(Path(scratch, "archive"), archive)
        finally:
            progress.finish("requirements")
    return archive


def _parsed(text: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise RequestError(
            f"{text!r} is not a pip requirement.", "Write a name, as in pandas or pandas>=2."
        ) from None


def _install(wanted: list[Requirement], target: Target, into: Path, retries: int) -> None:
    """pip judges markers by the Python that runs it, so ask again for what that left out."""
    asked: set[str] = set()
    needed = _applicable(wanted, target, into.name, [""])
    while needed - asked:
        asked |= needed
        with tempfile.TemporaryDirectory(dir=into.parents[1]) as scratch:
            attempt = Path(scratch, "packages")
            _pip(sorted(asked), target, into.name, attempt, retries)
            needed = _left_out(attempt, asked, target, into.name)
            if not needed - asked:
                attempt.rename(into)


def _applicable(
    requirements: Sequence[Requirement], target: Target, architecture: str, extras: Sequence[str]
) -> set[str]:
    """The requirements that hold on the target, without their markers."""
    return {
        str(each).removesuffix(f"; {each.marker}").strip()
        for each in requirements
        for extra in extras
        if not each.marker or each.marker.evaluate(target.markers(architecture, extra))
    }


def _left_out(installed: Path, asked: set[str], target: Target, architecture: str) -> set[str]:
    packages = {
        canonicalize_name(package.name): package
        for package in importlib.metadata.distributions(path=[str(installed)])
    }
    waiting, missing = sorted(asked), set()
    for text in waiting:
        requirement = Requirement(text)
        package = packages.get(canonicalize_name(requirement.name))
        if package and requirement.specifier.contains(package.version, prereleases=True):
            requires = [Requirement(each) for each in package.requires or ()]
            extras = ["", *requirement.extras]
            waiting += sorted(_applicable(requires, target, architecture, extras) - set(waiting))
        else:
            missing.add(text)
    return missing


def _pip(names: list[str], target: Target, architecture: str, into: Path, retries: int) -> None:
    command = [
        *(sys.executable, "-m", "pip", "install", "--no-input", "--disable-pip-version-check"),
        *("--only-binary=:all:", "--no-compile", "--no-user", "--implementation=cp"),
        *(f"--python-version={target.python}", f"--target={into}", f"--retries={retries}"),
        *(f"--platform={name}" for name in target.wheel_platforms(architecture)),
        *names,
    ]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0:
        return
    said = "\n".join(line[:300] for line in done.stderr.strip().splitlines()[-4:])
    absent = re.search(r"No matching distribution found for (.+)", done.stderr)
    if absent and "connection" not in done.stderr.lower():
        system = f"glibc {target.libc}" if target.libc else target.platform
        raise RequestError(
            f"pip finds no wheel of {absent[1]} for the workers' Python {target.python} "
            f"on {architecture} with {system}.\n{said}",
            "Check the name, or choose a version that has such a wheel. "
            "A package in pure Python can also be copied into the job's folder.",
        )
    raise HowdahError(
        f"pip could not get {', '.join(names)}:\n{said}",
        "Check that `pip download` works on this machine. The workers need no network.",
    )


def _zip(tree: Path, archive: Path) -> None:
    with zipfile.ZipFile(
        archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as packed:
        for path in sorted(tree.rglob("*")):
            if path.is_file():
                packed.write(path, path.relative_to(tree))
