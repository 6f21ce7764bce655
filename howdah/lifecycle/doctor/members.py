"""Hosts that are out of reach, out of step with the others, or not as provisioning left them."""

from collections.abc import Iterator

from howdah.lifecycle import problems, safeguards
from howdah.lifecycle.doctor import connections
from howdah.lifecycle.doctor.case import Case, Finding
from howdah.lifecycle.problems import listed
from howdah.lifecycle.sighting import Sighting
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin.records import TEXT_KINDS

SKEW_SECONDS = 10
_PROVISION = "Run `provision`."


def reach(seen: Sighting) -> Iterator[Finding]:
    for name, error in seen.failures.items():
        cause, cure = problems.about(name, error).message, error.cure
        if name in seen.datanodes:
            cause += " Its DataNode still reports, so it was up moments ago."
        elif seen.roster and name in seen.roster.names("namenode"):
            cure += " If it is lost for good, install a new machine under its name and run "
            cure += "`provision`." if seen.roster.is_highly_available else "`restore FILE`."
        elif seen.roster and name not in seen.roster.names("journalnode"):
            cure += " If it is gone for good, take it out of the inventory and run `provision`."
        yield Finding("unreachable", name, cause, cure.strip())


def membership(case: Case) -> Iterator[Finding]:
    cluster, roster = case.seen.cluster, case.roster
    wrong = list(safeguards.identities(cluster, Survey(case.facts, {}, roster)))
    yield from (Finding("membership", None, each.message, each.cure) for each in wrong)
    for name, facts in case.facts.items():
        manifest = facts.manifest
        if any(disk.unmounted for disk in facts.storage.values()):
            continue  # its manifest may be on that disk
        if not (manifest and manifest.resources):
            yield Finding("membership", name, f"{name} is not provisioned.", _PROVISION)
        elif name in case.examined and (facts.unsettled or manifest.generation < roster.generation):
            cause = f"The last provision has not finished on {name}."
            yield Finding("unfinished", name, cause, "Unless it is still running, run `provision`.")
    hosts = {host.name for host in cluster.hosts}
    if dropped := [member.name for member in roster.members if member.name not in hosts]:
        cause = f"The cluster still counts on {listed(dropped)}, which the inventory does not list."
        cure = "Run `provision` to finish the removal, or put the inventory back."
        yield Finding("membership", None, cause, cure)


def alterations(case: Case) -> Iterator[Finding]:
    for name, examination in case.examined.items():
        if case.facts[name].unsettled:
            continue  # a provision is halfway there
        altered = [each for each in examination.altered if each.kind != "firewall"]
        if len(altered) < len(examination.altered):
            cause = (
                f"Howdah's firewall table on {name} is missing or unguarded, so its ports may be "
                "open to every machine that can reach it."
            )
            yield Finding("firewall", name, cause, _PROVISION)
        if connections.wrong_names(case, name):
            altered = [each for each in altered if each.kind != "hosts"]
        if edited := [each.name for each in altered if each.kind in (*TEXT_KINDS, "hosts")]:
            yield Finding(
                "edited",
                name,
                f"Changed or deleted by hand on {name}: {listed(edited)}.",
                "`provision --plan` shows the difference, and `provision` undoes it. "
                "To keep a setting, put it under `config:` in the inventory first.",
            )
        if rest := [f"{each.kind} {each.name}" for each in altered if each.name not in edited]:
            cause = f"Missing on {name}, or not as provisioning left it: {listed(rest)}."
            yield Finding("damaged", name, cause, _PROVISION)


def clocks(case: Case) -> Iterator[Finding]:
    if not case.clocks:
        return
    # The middle host is taken to be right. Of two in the middle, this machine's clock decides.
    order = sorted(case.clocks.values(), key=lambda clock: clock.ahead)
    middle = order[(len(order) - 1) // 2 : len(order) // 2 + 1]
    right = min(middle, key=lambda clock: abs(clock.ahead))
    for name, clock in case.clocks.items():
        skew = clock.ahead - right.ahead
        if abs(skew) > SKEW_SECONDS + clock.error + right.error:
            yield Finding(
                "clock",
                name,
                f"The clock of {name} is {abs(skew):,.0f} s {'ahead of' if skew > 0 else 'behind'} "
                "the other hosts'. From 10 minutes, YARN's containers fail with expired tokens.",
                f"Run {case.on(name, 'timedatectl', 'set-ntp', 'true', root=True)}. "
                "Where no time server is in reach, set it with `date --set` there.",
            )


def pythons(case: Case) -> Iterator[Finding]:
    known = {name: each for name, each in case.examined.items() if each.provisioned_python}
    versions = {each.python for each in known.values()}
    for name, each in known.items():
        if not each.python:
            cause = f"The Python that jobs use does not run on {name}."
            cure = "Reinstall python3 there, then run `provision`."
            yield Finding("python", name, cause, cure)
        elif each.python != each.provisioned_python and len(versions) > 1:
            yield Finding(
                "python",
                name,
                f"Jobs get Python {each.python} on {name}, and the cluster's is "
                f"{each.provisioned_python}. PySpark refuses a mix.",
                f"Make /usr/bin/python3 there {each.provisioned_python} again. Or bring every host "
                "to the same release, then run `provision`.",
            )
    provisioned = {each.provisioned_python for each in known.values()}
    if len(versions) == 1 and not versions & {"", *provisioned}:
        cause = (
            f"The hosts now have Python {min(versions)}, and jobs' packages are still fetched "
            f"for {min(provisioned)}."
        )
        yield Finding("python", None, cause, _PROVISION)


def upgrade(case: Case) -> Iterator[Finding]:
    if earlier := case.roster.upgraded_from:
        cause = (
            f"The upgrade from Hadoop {earlier['version']} is open, so deleted files free no space."
        )
        cure = "End it with `upgrade --finalize` or `upgrade --rollback`."
        yield Finding("upgrade", None, cause, cure, is_problem=False)
