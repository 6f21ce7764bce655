"""What must be done on each host to bring it to its desired state."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

from howdah.onhost.admin.records import DaemonState, Facts, Manifest, Resource
from howdah.services.daemons import paths_read
from howdah.services.desired import Desired


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    changes: list[Resource]
    removals: list[Resource]
    edited: list[str]
    """Daemons that may have read a file which someone changed by hand."""
    restarts: list[str]
    reloads: list[str]
    starts: list[str]
    is_recorded: bool
    """The host's manifest says all this already."""

    @property
    def touches_files(self) -> bool:
        return bool(self.changes or self.removals or not self.is_recorded)

    @property
    def is_empty(self) -> bool:
        return not (self.touches_files or self.restarts or self.reloads or self.starts)


def questions(desired: Desired, facts: Facts) -> list[Resource]:
    """The summaries to check on the host: what we want, and what we last left there."""
    recorded = facts.manifest.resources if facts.manifest else []
    return list(dict.fromkeys([*desired.manifest.resources, *recorded]))


def of_host(desired: Desired, facts: Facts, held: Set[Resource], etc: str) -> Plan:
    """`held` is those of `questions` that the host has exactly."""
    manifest, before = desired.manifest, facts.manifest
    pairs = zip(desired.resources, manifest.resources, strict=True)
    recorded = before.resources if before else []
    wanted = {each.key for each in manifest.resources}
    intact = {each.name for each in held}
    touched = {each.name for each in recorded} - intact
    states: Mapping[str, DaemonState] = facts.daemons
    running = [each for each in manifest.daemons if states.get(each.name, DaemonState()).running]
    edited = [each.name for each in running if touched.intersection(paths_read(each.name, etc))]
    restarts = [
        each.name
        for each in running
        if each.name in edited or states[each.name].stamp != each.stamp
    ]
    return Plan(
        manifest=manifest,
        changes=[resource for resource, summary in pairs if summary not in held],
        removals=[each for each in recorded if each.key not in wanted],
        edited=edited,
        restarts=restarts,
        reloads=[
            each.name
            for each in running
            if each.name not in restarts and states[each.name].reload_stamp != each.reload_stamp
        ],
        starts=[each.name for each in manifest.daemons if each not in running],
        is_recorded=before is not None
        and not facts.unsettled
        and replace(before, done={}) == manifest,
    )
