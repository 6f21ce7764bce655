"""The closer look that `doctor` takes at a member, as root."""

from __future__ import annotations

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from howdah.errors import HowdahError
from howdah.onhost import site
from howdah.onhost.admin import control, layout, manifests, network, programs, resources, storage
from howdah.onhost.admin.records import Resource
from howdah.onhost.watch.glance import RUNNING

_VERSION = "import sys; print('%d.%d' % sys.version_info[:2])"
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Disk:
    mount: str
    folders: list[str]
    """Those of ours that are on it."""
    free_mb: int
    total_mb: int
    has_inodes: bool = True
    is_read_only: bool = False


@dataclass(frozen=True)
class Examination:
    altered: list[Resource] = field(default_factory=list)
    """What is no longer as provisioning left it."""
    unready: list[str] = field(default_factory=list)
    """Daemons that run and do not serve."""
    last_words: dict[str, str] = field(default_factory=dict)
    """Of each daemon that is not well."""
    disks: list[Disk] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    """The address that each name asked about leads to."""
    python: str = ""
    """The version that jobs get. Empty if it does not run."""
    provisioned_python: str = ""
    checkpoint_seconds: int = 3600
    other_tables: list[str] = field(default_factory=list)
    """nftables tables that are not ours."""


def clock() -> float:
    return time.time()


def examine(conditions: dict[str, str], names: list[str]) -> Examination:
    """`conditions` are the daemons', from a glance."""
    manifest, place = manifests.installed(), layout.here()
    running = [each for each in manifest.daemons if conditions.get(each.name) == RUNNING]
    with ThreadPoolExecutor(len(running) + 1) as pool:
        ready = list(pool.map(control.is_ready, running))
    well = [daemon for daemon, is_ready in zip(running, ready) if is_ready]
    held = resources.holding(manifest.resources)
    python, provisioned_python = _pythons()
    tables = "" if place.is_local else programs.attempt(["nft", "list", "tables"]).stdout
    return Examination(
        altered=[each for each, holds in zip(manifest.resources, held) if not holds],
        unready=[daemon.name for daemon in running if daemon not in well],
        last_words={
            each.name: control.last_error(each) for each in manifest.daemons if each not in well
        },
        disks=_disks([*manifest.data_dirs, place.data, place.logs, "/tmp"]),
        names=dict(zip(names, network.resolve_all(names))),
        python=python,
        provisioned_python=provisioned_python,
        checkpoint_seconds=_checkpoint_seconds(),
        other_tables=re.findall("^table (?!inet howdah$)(.*)", tables, re.MULTILINE),
    )


def _pythons() -> tuple[str, str]:
    try:
        known = site.current()
    except (HowdahError, json.JSONDecodeError):  # which shows as an altered file
        return "", ""
    done = programs.attempt([known.environment["PYTHON_BIN"], "-IS", "-c", _VERSION], timeout=20)
    return "" if done.returncode else done.stdout.strip(), known.python


def _disks(folders: list[str]) -> list[Disk]:
    by_mount: dict[Path, list[str]] = {}
    for folder in filter(os.path.isdir, dict.fromkeys(folders)):
        real = Path(folder).resolve()
        by_mount.setdefault(next(filter(os.path.ismount, (real, *real.parents))), []).append(folder)
    found = []
    for mount, ours in by_mount.items():
        folder = ours[0]  # not the mount: on macOS that is the sealed system volume
        status = os.statvfs(folder)
        has_inodes = status.f_favail > 100 or not status.f_files  # btrfs counts none
        is_read_only = bool(status.f_flag & os.ST_RDONLY)
        found.append(
            Disk(str(mount), ours, *storage.space_mb(Path(folder)), has_inodes, is_read_only)
        )
    return found


def _checkpoint_seconds() -> int:
    try:
        settings = ElementTree.parse(f"{layout.here().etc}/hadoop/hdfs-site.xml")
    except (OSError, ElementTree.ParseError):  # which shows as an altered file
        return Examination.checkpoint_seconds
    values = settings.findall("property[name='dfs.namenode.checkpoint.period']/value")
    found = re.fullmatch(r"\s*(\d+)([smhd]?)\s*", values[-1].text or "") if values else None
    return int(found[1]) * _SECONDS[found[2]] if found else Examination.checkpoint_seconds
