"""Brings a host to its desired state, in steps that can each be repeated or taken back."""

from __future__ import annotations

import dataclasses
import itertools
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Iterable

from howdah.onhost import site
from howdah.onhost.admin import (
    accounts,
    archives,
    blocks,
    builds,
    files,
    firewall,
    host_names,
    layout,
    manifests,
    packages,
    programs,
    storage,
    supervisors,
)
from howdah.onhost.admin.records import Manifest, Resource, Roster
from howdah.onhost.agent import note

# In the order in which they are made. They are removed in the reverse order.
KINDS: dict[str, files.Kind] = {
    "ufw": firewall.Ufw(),
    "package": packages.Package(),
    "account": accounts.Account(),
    "folder": files.Folder(),
    "data": files.Data(),
    "archive": archives.Archive(),
    "agent": builds.Agent(),
    "link": files.Link(),
    "file": files.File(),
    "block": blocks.Block(),
    "hosts": host_names.HostNames(),
    "build": builds.Build(),
    "unit": supervisors.Unit(),
    "firewall": firewall.Table(),
}
_installing: list[Future[None]] = []


def _in_order(resources: Iterable[Resource]) -> list[Resource]:
    return sorted(resources, key=lambda resource: list(KINDS).index(resource.kind))


def holding(summaries: list[Resource]) -> list[bool]:
    return [KINDS[summary.kind].holds(summary) for summary in summaries]


def contents(summaries: list[Resource]) -> list[str | None]:
    return [KINDS[summary.kind].current(summary) for summary in summaries]


def begin(manifest: Manifest, roster: Roster, changes: list[Resource]) -> None:
    """Write down what is about to be ours, and set apt going while the archives arrive."""
    before = manifests.manifest()
    manifests.store("roster", vars(roster))
    owned = {
        each.key: each for each in [*manifest.resources, *(before.resources if before else [])]
    }
    ahead = dataclasses.replace(
        manifest,
        resources=list(owned.values()),
        daemons=before.daemons if before else [],
        done=before.done if before else {},
    )
    manifests.store("manifest", vars(ahead))
    for data_dir in manifest.data_dirs:
        storage.claim(data_dir, manifest.cluster_id)
    manifests.mark_done("claimed", " ".join(manifest.data_dirs))
    if not manifests.load("undo"):
        manifests.store("undo", {"manifest": ahead, "resources": []})
    for resource in changes:
        if resource.kind == "ufw":  # or it would block the hosts that pass archives on
            KINDS["ufw"].apply(resource)
    names = [resource.name for resource in changes if resource.kind == "package"]
    if names:
        _installing.append(ThreadPoolExecutor(1).submit(packages.install, names))


def finish_packages() -> None:
    while _installing:
        _installing.pop().result()


def _make(resources: Iterable[Resource]) -> None:
    for kind, alike in itertools.groupby(_in_order(resources), lambda resource: resource.kind):
        group = [each for each in alike if kind not in ("ufw", "package")]
        for resource in group:
            KINDS[kind].apply(resource)
        if kind == "unit":
            programs.run(["systemctl", "daemon-reload"])
    site.current.cache_clear()


def _unmake(summaries: Iterable[Resource]) -> None:
    doomed = _in_order(summaries)[::-1]
    for summary in doomed:
        KINDS[summary.kind].remove(summary)
    if any(summary.kind == "unit" for summary in doomed):
        programs.run(["systemctl", "daemon-reload"])


def apply(manifest: Manifest, changes: list[Resource], stale: list[str]) -> None:
    """Make the changes. `stale` daemons may have read a hand edit, so their stamps are voided."""
    note("writing the configuration")
    undo = manifests.load("undo") or {"manifest": manifests.installed(), "resources": []}
    saved = {(each["kind"], each["name"]) for each in undo["resources"]}
    for resource in changes:
        text = None if resource.key in saved else KINDS[resource.kind].current(resource)
        if text is not None:
            undo["resources"].append(dataclasses.replace(resource, content=text))
    manifests.store("undo", undo)
    before = manifests.installed()
    for daemon in before.daemons:
        if daemon.name in stale:
            supervisors.running_stamp(daemon).unlink(missing_ok=True)
    wanted = {daemon.name for daemon in manifest.daemons}
    retired = [daemon for daemon in before.daemons if daemon.name not in wanted]
    if retired:
        supervisors.supervisor().stop(retired)
    keys = {resource.key for resource in manifest.resources}
    _unmake(each for each in before.resources if each.kind == "unit" and each.key not in keys)
    _make(changes)
    leftovers = [each for each in before.resources if each.key not in keys]
    manifests.amend(resources=manifest.resources + leftovers, daemons=manifest.daemons)


def commit(wanted: list[Resource]) -> None:
    """The daemons are healthy: drop the way back, and whatever is no longer wanted."""
    keys = {resource.key for resource in wanted}
    _unmake(each for each in manifests.installed().resources if each.key not in keys)
    manifests.amend(resources=wanted)
    manifests.path_of("undo").unlink(missing_ok=True)


def roll_back() -> list[str]:
    """Put back the files from before `apply`, and name the daemons that they were made for."""
    undo = manifests.load("undo")
    if not undo or not undo["manifest"]["daemons"]:
        return []
    before = manifests.as_manifest(undo["manifest"])
    _make(Resource(**fields) for fields in undo["resources"])
    owned = {each.key: each for each in [*manifests.installed().resources, *before.resources]}
    manifests.amend(resources=list(owned.values()), daemons=before.daemons)
    manifests.path_of("undo").unlink()
    return [daemon.name for daemon in before.daemons]


def uninstall(*, data: bool) -> None:
    manifest, place = manifests.manifest(), layout.here()
    if not manifest:
        return
    if manifest.daemons:
        note("stopping the daemons")
        supervisors.supervisor().stop(manifest.daemons)
    note("removing")
    _unmake(manifest.resources)
    packages.uninstall()
    manifests.path_of("undo").unlink(missing_ok=True)
    files.delete(place.run)
    manifests.amend(resources=[], daemons=[], done={**manifest.done, "verified": ""})
    if data:
        for data_dir in manifest.data_dirs:
            storage.erase(data_dir, manifest.cluster_id)
        for name in ("roster", "manifest"):
            manifests.path_of(name).unlink(missing_ok=True)
        if not any(Path(place.data).iterdir()):
            Path(place.data).rmdir()
