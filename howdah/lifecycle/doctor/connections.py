"""Members that cannot find or reach each other."""

from collections.abc import Iterator

from howdah.lifecycle.doctor.case import Case, Finding, Knock
from howdah.lifecycle.problems import listed
from howdah.onhost.admin import network


def wrong_names(case: Case, host: str) -> list[str]:
    wanted = {member.name: member.address for member in case.roster.members}
    wanted.setdefault(case.facts[host].hostname, wanted.get(host, ""))
    return [
        f"{name} to {found or 'nothing'} instead of {wanted[name]}"
        for name, found in case.examined[host].names.items()
        if wanted[name] not in (found, "")
    ]


def names(case: Case) -> Iterator[Finding]:
    for host, examination in case.examined.items():
        if wrong := wrong_names(case, host):
            if any(each.kind == "hosts" for each in examination.altered):
                cure = "Run `provision`, which puts /etc/hosts right."
            else:
                cure = "Put `files` first on the `hosts:` line of /etc/nsswitch.conf there."
            cure += f" If its daemons started meanwhile, then run `restart --on={host}`."
            yield Finding("name", host, f"{host} resolves {listed(wrong)}.", cure)


def ports(case: Case) -> Iterator[Finding]:
    """One finding for each host that others cannot reach."""
    failed: dict[str, list[Knock]] = {}
    for knock in case.knocks:
        if knock.answer != network.OPEN:
            failed.setdefault(knock.target, []).append(knock)
    for target, knocks in failed.items():
        sources = list(dict.fromkeys(knock.source for knock in knocks))
        doors = dict.fromkeys(f"{knock.port} ({knock.daemon})" for knock in knocks)
        answers = " or ".join(dict.fromkeys(knock.answer for knock in knocks))
        walls = [
            f"{wall} on {name}" for name in (target, *sources) for wall in _firewalls(case, name)
        ]
        where = f"Look at {listed(walls)}" if walls else "Look at iptables on both sides"
        yield Finding(
            "port",
            target,
            f"{listed(sources)} cannot reach {target} on port {listed(doors)}, "
            f"though it listens there: {answers}.",
            f"Let all TCP traffic pass between the members. {where}, and at any security group "
            "or router between them.",
        )


def _firewalls(case: Case, name: str) -> list[str]:
    if case.facts[name].ufw == "active":
        return ["ufw"]
    return [f"the nftables table `{table}`" for table in case.examined[name].other_tables]
