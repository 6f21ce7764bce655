"""`provision --plan`: what would change, with hosts that get the same change shown together."""

import difflib
from collections import defaultdict
from collections.abc import Iterator

from howdah.cluster.model import Cluster
from howdah.hosts.fanout import Fleet
from howdah.hosts.session import Session
from howdah.lifecycle import first_start, problems
from howdah.lifecycle import survey as surveying
from howdah.lifecycle.converge import make_plans
from howdah.lifecycle.plan import Plan
from howdah.lifecycle.provision import Provisioning, Wishes
from howdah.onhost.admin import resources
from howdah.onhost.admin.records import TEXT_KINDS, Resource
from howdah.progress import Progress


def describe(cluster: Cluster, progress: Progress, wishes: Wishes) -> str:
    """Empty if there is nothing to do."""
    with Fleet(cluster, progress) as fleet:
        survey = surveying.take(fleet, cluster, locking=False)
        provisioning = Provisioning(fleet, cluster, progress, wishes, survey)
        crew, roster = provisioning.crew, provisioning.whole.roster
        plans = make_plans(crew, provisioning.whole, provisioning.survey)

        def steps(session: Session) -> list[str]:
            plan = plans[session.name]
            current = session.call(resources.contents, [each.summary() for each in plan.changes])
            return list(_steps(plan, current))

        hosts_by_step = defaultdict(list)
        for name, found in crew.each(steps, plans).items():
            for step in found:
                hosts_by_step[step].append(name)
        steps_by_hosts = defaultdict(list)
        for step, names in hosts_by_step.items():
            steps_by_hosts[problems.listed(names)].append(step)
        parts = ["\n".join([f"On {names}:", *found]) for names, found in steps_by_hosts.items()]
        if not any(survey.storage(each).has_image for each in roster.having("namenode")):
            parts.append(f"A new, empty HDFS is formatted on {roster.members[0].name}.")
        elif reason := first_start.needs_full_stop(roster, survey):
            parts.append(f"{reason} stops the whole cluster for a moment.")
        parts.append(provisioning.removal_question().removesuffix("Go on?").strip())
        parts += [f"Left out: {error.message}" for error in survey.failures.values()]
        return "".join(f"{part}\n\n" for part in parts if part).removesuffix("\n")


def _is_shown(resource: Resource) -> bool:
    return "/stamps/" not in resource.name


def _steps(plan: Plan, current: list[str | None]) -> Iterator[str]:
    for change, before in zip(plan.changes, current, strict=True):
        if _is_shown(change):
            verb = "add" if before is None else "change"
            lines = [f"  {verb} {change.kind} {change.name}"]
            if before is not None and change.kind in (*TEXT_KINDS, "link"):
                diff = difflib.unified_diff(before.splitlines(), change.content.splitlines(), n=0)
                lines += [f"    {line}" for line in list(diff)[2:] if not line.startswith("@@")]
            yield "\n".join(lines)
    yield from (f"  remove {each.kind} {each.name}" for each in plan.removals if _is_shown(each))
    for verb, daemons in (
        ("restart", plan.restarts),
        ("reload", plan.reloads),
        ("start", plan.starts),
    ):
        yield from (f"  {verb} {daemon}" for daemon in daemons)
