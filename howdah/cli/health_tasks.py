"""`status`, `doctor` and `logs`."""

import sys

from howdah.cli.command import command
from howdah.cli.display import Console
from howdah.cli.text import harmless
from howdah.errors import RequestError

_LINES = 100


@command()
def status(console: Console, *, json: bool = False, hosts: str | None = None) -> int:
    """Show hosts, daemons, HDFS space, YARN capacity and running jobs. Exits 0 if all is well."""
    from howdah.cli.health_text import status_text
    from howdah.lifecycle.status import take

    found = take(console.cluster(hosts), console)
    if json:
        console.json(found)
    else:
        console.out(status_text(found))
    return found.exit_code


@command()
def doctor(console: Console, *, json: bool = False, hosts: str | None = None) -> int:
    """Find what is wrong with the cluster, and say how to cure it. Changes nothing."""
    from howdah.cli.health_text import findings_text
    from howdah.lifecycle.doctor.consultation import consult

    findings, code = consult(console.cluster(hosts), console)
    if json:
        console.json(findings)
    else:
        console.out(findings_text(findings))
    return code


@command(
    help={
        "what": "A daemon, such as namenode; a run's id or either end of it; or a YARN "
        "application's id. Default: your latest run.",
        "on": "For a daemon: only these hosts, with commas between. Default: all that run it.",
        "lines": f"For a daemon: how many of the last lines to show. Default: {_LINES}.",
        "follow": "Keep showing what is added, until Ctrl-C or the job's end.",
    }
)
def logs(
    console: Console,
    what: str = "",
    *,
    on: list[str],
    lines: int | None = None,
    follow: bool = False,
    hosts: str | None = None,
) -> int:
    """Show or follow the log of a daemon, or all the logs of a job."""
    import codecs

    from howdah.cli.labelled import show_each
    from howdah.lifecycle.logs import daemon_named, holders, of_job
    from howdah.lifecycle.shell import chosen_hosts
    from howdah.onhost.watch.daemon_log import tail

    daemon = daemon_named(what)
    if not daemon and (on or lines is not None):
        raise RequestError(
            "--on and --lines are for a daemon's log.", "Name one, as in `logs datanode`."
        )
    if lines is not None and lines < 0:
        raise RequestError("--lines cannot be negative.")
    cluster, count = console.cluster(hosts), _LINES if lines is None else lines
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def out(data: bytes) -> None:
        # Other people's jobs write these lines.
        console.out(harmless(decode(data)) if sys.stdout and sys.stdout.isatty() else data)

    if not daemon:
        for chunk in of_job(cluster, console, what, follow):
            out(chunk)
        return 0
    names = holders(cluster, console, daemon, chosen_hosts(cluster, on))
    return show_each(
        console, cluster, names, lambda at: at.stream(tail, daemon, count, follow), out
    )
