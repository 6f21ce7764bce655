"""Looks at a host and changes nothing."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import pwd
import re
import shutil
import socket
import sys
from pathlib import Path

from howdah.onhost.admin import (
    accounts,
    blocks,
    files,
    firewall,
    layout,
    manifests,
    network,
    storage,
)
from howdah.onhost.admin.records import Facts, Manifest
from howdah.onhost.admin.supervisors import supervisor

DAEMON_ACCOUNTS = ("hdfs", "yarn", "mapred", "spark")
_DAEMON_CLASS = re.compile(
    r"org\.apache\.(?:hadoop\.\S*server|spark\.deploy\.(?:master|worker))\S*"
)


def _setting(text: str | None, name: str) -> str:
    values = re.findall(f'^{name}="?([^"\n]*)', text or "", re.MULTILINE)
    return values[-1] if values else ""


def _limits(controller: str, *names: str) -> list[list[str]]:
    """The words of each limit file in this process's cgroup and those above it, v1 or v2."""
    found = []
    for line in (files.read("/proc/self/cgroup") or "").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            for folder in (Path(group), *Path(group).parents):
                base = Path(f"/sys/fs/cgroup/{controllers}/{folder}")
                found.append(" ".join(files.read(base / name) or "" for name in names).split())
    return [words for words in found if words and words[0].isdigit()]


def _memory_mb() -> int:
    limits = [int(words[0]) for words in _limits("memory", "memory.max", "memory.limit_in_bytes")]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits]) >> 20


def _cores() -> int:
    visible = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quotas = _limits("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([visible, *(-(-int(quota) // int(period)) for quota, period in quotas)])


def _java_home(major: int) -> str:
    on_path = [Path(javac).resolve().parents[1] for javac in [shutil.which("javac")] if javac]
    in_use = Path(layout.here().java)
    linked = [Path(os.readlink(in_use))] if in_use.is_symlink() else []
    for home in [*linked, *sorted(Path("/usr/lib/jvm").glob("*")), *on_path]:
        version = _setting(files.read(home / "release"), "JAVA_VERSION")
        if re.match(rf"(1\.)?{major}\b", version) and (home / "bin/javac").exists():
            return str(home if home in linked else home.resolve())
    return ""


def _strangers(manifest: Manifest | None) -> list[str]:
    place, signs = layout.here(), []
    for home in map(Path, (place.hadoop, place.spark)):
        if os.path.lexists(home) and not (home.is_symlink() and place.opt in os.readlink(home)):
            signs.append(f"{home} exists")
    for account in map(accounts.find, DAEMON_ACCOUNTS):
        if account and not accounts.is_ours(account):
            signs.append(f"there is an account named {account.pw_name}")
    if not (manifest and manifest.resources):
        own_network = os.readlink("/proc/self/ns/net")
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                words = (files.read(process / "cmdline") or "").split("\0")
                found = next(filter(_DAEMON_CLASS.fullmatch, words), "")
                if found and os.readlink(process / "ns/net") == own_network:
                    signs.append(f"{found.rpartition('.')[2]} runs as process {process.name}")
    return signs


def _libc() -> str:
    with contextlib.suppress(ValueError, OSError):
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").rpartition(" ")[2]
    return ""


def gather(address: str, data_dirs: list[str], java: int) -> Facts:
    place, manifest = layout.here(), manifests.manifest()
    release = files.read("/etc/os-release")
    folders = {place.data, *data_dirs, *(manifest.data_dirs if manifest else [])}
    return Facts(
        system=f"{_setting(release, 'ID')} {_setting(release, 'VERSION_ID')}",
        platform=sys.platform,
        architecture=os.uname().machine,
        libc=_libc(),
        hostname=socket.gethostname(),
        login=(not place.is_local and os.environ.get("SUDO_USER")) or pwd.getpwuid(os.getuid())[0],
        memory_mb=_memory_mb(),
        cores=_cores(),
        python="{}.{}".format(*sys.version_info),
        python_path=sys.executable,
        has_setuptools=importlib.util.find_spec("setuptools") is not None,
        has_systemd=Path("/run/systemd/system").is_dir(),
        has_nft=Path("/usr/sbin/nft").exists(),
        ufw="" if place.is_local else firewall.ufw_state(),
        java_home=_java_home(java),
        path=_setting(blocks.without(files.read("/etc/environment") or ""), "PATH"),
        owns_address=network.can_bind(address, 0),
        listeners={} if place.is_local else network.listeners(),
        strangers=[] if place.is_local else _strangers(manifest),
        free_mb=storage.space_mb(Path(place.opt))[0],
        storage={folder: storage.inspect(folder) for folder in sorted(folders)},
        manifest=manifest,
        daemons=supervisor().states(manifest.daemons if manifest else []),
        unsettled=manifests.path_of("undo").exists(),
    )
