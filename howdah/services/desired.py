"""Puts each host's desired state together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from howdah.onhost.admin.hdfs_setup import Folder
from howdah.onhost.admin.records import Daemon, Facts, Manifest, Resource, digest
from howdah.services import catalog, daemons, system, zookeeper
from howdah.services.templating import Files
from howdah.services.view import Profile, Whole


@dataclass(frozen=True)
class Desired:
    resources: list[Resource]
    manifest: Manifest
    """Its resources are the summaries of those, in the same order."""


def of_hosts(whole: Whole, facts: Mapping[str, Facts]) -> dict[str, Desired]:
    """For each member that has facts. Hosts of one kind are rendered once."""
    shared, roster = list(system.shared(whole)), whole.roster
    kinds: dict[Profile, tuple[list[Resource], list[Resource], list[Daemon]]] = {}
    found = {}
    for member in roster.members:
        if member.name not in facts:
            continue
        profile = Profile.of(member, facts[member.name], whole.cluster)
        if profile not in kinds:
            kinds[profile] = _of_kind(Files(whole, profile), shared)
        resources, summaries, running = kinds[profile]
        own = [Resource("file", f"{whole.layout.etc}/host", f"{member.name}\n")]
        own += zookeeper.identity(whole, member.name, member.data_dirs[0])
        manifest = Manifest(
            cluster=roster.name,
            cluster_id=roster.id,
            host=member.name,
            generation=roster.generation,
            data_dirs=member.data_dirs,
            resources=[*summaries, *(each.summary() for each in own)],
            daemons=running,
        )
        found[member.name] = Desired([*resources, *own], manifest)
    return found


def _of_kind(
    files: Files, shared: list[Resource]
) -> tuple[list[Resource], list[Resource], list[Daemon]]:
    resources = [*shared, *system.own(files)]
    for service in catalog.SERVICES:
        resources += service.resources(files)
    workers = [system.workers_lists(files.whole), files.whole.sizes.one_at_a_time]
    running = daemons.of_host(files, digest(repr(workers)))
    for daemon in running:
        resources += daemons.resources(daemon, files)
    if files.whole.cluster.is_local:
        resources = [replace(each, owner="") for each in resources]
    return resources, [each.summary() for each in resources], running


def hdfs_folders(whole: Whole) -> list[Folder]:
    people = dict.fromkeys([*whole.roster.admins, *(user.name for user in whole.cluster.users)])
    homes = [Folder(f"/user/{name}", name, name, 0o750, is_home=True) for name in people]
    return [*(folder for each in catalog.SERVICES for folder in each.hdfs_folders), *homes]
