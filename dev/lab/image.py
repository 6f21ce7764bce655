"""Root file systems for test hosts, built once by mmdebstrap and cached."""

import hashlib
import os
import platform
from collections.abc import Iterable
from pathlib import Path

from dev.lab import machine
from dev.lab.machine import run
from howdah.errors import HowdahError

USER = "ubuntu"

_PACKAGES = (
    *("systemd", "systemd-sysv", "dbus", "iproute2", "procps", "ca-certificates"),
    *("openssh-server", "sudo", "python3"),
)

# The skeleton's .bashrc returns early in a shell that is not interactive, as Ubuntu's does.
_CUSTOMIZE = f"""
useradd --create-home --shell /bin/bash --groups sudo {USER}
echo '{USER} ALL=(ALL) NOPASSWD:ALL' > /etc/sudoers.d/90-{USER}
chmod 440 /etc/sudoers.d/90-{USER}
chmod 750 /home/{USER}
rm -f /etc/ssh/ssh_host_* /etc/resolv.conf
touch /etc/resolv.conf
systemctl mask apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer e2scrub_reap.service
"""


def default_suite() -> str:
    """HOWDAH_LAB_SUITE, or the release that this machine runs."""
    return (
        os.environ.get("HOWDAH_LAB_SUITE") or platform.freedesktop_os_release()["VERSION_CODENAME"]
    )


def build(suite: str, preinstalled: Iterable[str] = ()) -> Path:
    """The folder of a bare system with `preinstalled` added. Never write to it."""
    packages = ",".join(sorted({*_PACKAGES, *preinstalled}))
    digest = hashlib.sha256((packages + _CUSTOMIZE).encode()).hexdigest()[:12]
    image = machine.CACHE / "images" / f"{suite}-{digest}"
    with machine.lock(f"image-{image.name}"):
        if not image.exists():
            partial = image.with_name(f"{image.name}.partial")
            machine.remove(partial)
            partial.mkdir(parents=True)
            _bootstrap(suite, packages, partial)
            partial.rename(image)
    return image


def mirror_of(image: Path) -> str:
    """The address of the archive that an image was built from."""
    words = (image / "etc/apt/sources.list").read_text().split()
    return next(word for word in words if "://" in word).rstrip("/")


def components_of(image: Path) -> str:
    is_ubuntu = "ID=ubuntu" in (image / "usr/lib/os-release").read_text().splitlines()
    return "main universe" if is_ubuntu else "main"


def _bootstrap(suite: str, packages: str, target: Path) -> None:
    machine.install({"mmdebstrap": "mmdebstrap"})
    # A machine that uses a snapshot of the archive has switched these off, and so must its hosts.
    date_checks = run("apt-config", "dump", "Acquire::Check-Valid-Until", "Acquire::Check-Date")
    options = [f"--aptopt={line}" for line in date_checks.stdout.splitlines()]
    command = ["mmdebstrap", "--variant=apt", f"--include={packages}", *options, suite, target]
    try:
        # In a mount namespace of its own, a build that is killed leaves nothing mounted.
        run("unshare", "--mount", *command, *_mirrors(suite)[:1])
    except HowdahError as error:
        cure = f"Set HOWDAH_LAB_MIRROR to an archive that has {suite}, and install its keyring."
        raise HowdahError(error.message, cure) from None
    run("chroot", target, "sh", "-ec", _CUSTOMIZE)
    (target / "etc/machine-id").write_text("")


def _mirrors(suite: str) -> list[str]:
    """Archives that have `suite`. With none, mmdebstrap uses its default."""
    if chosen := os.environ.get("HOWDAH_LAB_MIRROR"):
        return [chosen]
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", f"Release: {suite}"]
    answers = (run(*query, f"Origin: {origin}").stdout for origin in ("Debian", "Ubuntu"))
    return [uri for answer in answers for uri in answer.split() if uri.startswith("http")]
