"""What `status` and `doctor` found, as text."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from howdah.cli.text import columns, harmless, size
from howdah.lifecycle.status import HEALTHY, STOPPED, HostStatus, Status

if TYPE_CHECKING:
    from howdah.lifecycle.doctor.case import Finding

_ADVICE = {HEALTHY: "", STOPPED: " `start` starts it."}


def status_text(status: Status) -> str:
    hosts = [(host.name, host.address, host.state, _daemons(host)) for host in status.hosts]
    parts = [columns([("HOST", "ADDRESS", "STATE", "DAEMONS"), *hosts]), columns(_services(status))]
    if status.jobs:
        jobs = [
            (job.id, job.user, job.state, f"{job.percent}%", f"{job.seconds} s", job.name)
            for job in status.jobs
        ]
        parts.append(columns([("JOB", "USER", "STATE", "DONE", "TIME", "NAME"), *jobs]))
    lines = [f"- {problem}" for problem in status.problems]
    if status.upgrading_from:
        lines.append(
            f"The upgrade from Hadoop {status.upgrading_from} to {status.hadoop} is open. "
            "End it with `upgrade --finalize` or `upgrade --rollback`."
        )
    advice = _ADVICE.get(status.state, " `doctor` gives causes and cures.")
    lines.append(f"{status.cluster} is {status.state}.{advice}\n")
    return "\n".join(filter(None, [*parts, harmless("\n".join(lines))]))


def _daemons(host: HostStatus) -> str:
    if set(host.daemons.values()) == {STOPPED}:
        return "all stopped"
    return ", ".join(
        name if state == "running" else f"{name} ({state})" for name, state in host.daemons.items()
    )


def _services(status: Status) -> Iterator[tuple[str, str]]:
    if hdfs := status.hdfs:
        short = hdfs.under_replicated_blocks
        yield (
            "HDFS",
            f"{size(hdfs.used_bytes)} used, {size(hdfs.free_bytes)} free, "
            f"{hdfs.datanodes} of {status.workers} DataNodes"
            + f", under-replicated blocks: {short:,}"
            * bool(short),
        )
    if yarn := status.yarn:
        yield (
            "YARN",
            f"{size(yarn.used_memory_mb << 20)} of {size(yarn.memory_mb << 20)} in use, "
            f"{yarn.cores} cores, {yarn.nodemanagers} of {status.workers} NodeManagers"
            + ", no jobs"
            * (not status.jobs),
        )


def findings_text(findings: Sequence["Finding"]) -> str:
    paragraphs = [
        f"{'Problem' if each.is_problem else 'Note'}: {each.cause}\n"
        + textwrap.indent(f"Cure: {each.cure}" if each.is_problem else each.cure, "  ")
        for each in findings
    ]
    count = sum(each.is_problem for each in findings)
    verdicts = ("No problem found.", "One problem.", f"{count} problems. Cure them in this order.")
    return harmless("\n\n".join([*paragraphs, verdicts[min(count, 2)]])) + "\n"
