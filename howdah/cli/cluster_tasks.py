"""Tasks that build, change and remove a cluster."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from howdah.cli.command import command
from howdah.cli.display import Console
from howdah.cli.usage import program_name
from howdah.errors import RequestError

if TYPE_CHECKING:
    from howdah.cluster.model import Cluster

_FORCE = "Go on although it undoes a colleague's change, or a worker's data is lost."


def _remote(console: Console, hosts: str | None, task: str) -> "Cluster":
    cluster = console.cluster(hosts)
    if cluster.is_local:
        raise RequestError(f"`{task}` is for clusters with an inventory.", "Give --hosts=FILE.")
    return cluster


@command(help={"plan": "Show what would change, and change nothing.", "force": _FORCE}, yes=True)
def provision(
    console: Console, *, plan: bool = False, force: bool = False, hosts: str | None = None
) -> None:
    """Make the inventory's hosts a cluster, or bring the cluster in line with the inventory."""
    from howdah.lifecycle import local
    from howdah.lifecycle import provision as provisioning

    cluster, began = console.cluster(hosts), time.monotonic()
    wishes = provisioning.Wishes(force=force, spark=not cluster.is_local)
    if plan:
        from howdah.lifecycle.preview import describe

        console.out(describe(cluster, console, wishes) or "Nothing to do.\n")
        return
    if cluster.is_local:
        local.start(console, prove=True)
        console.note("The local cluster is ready.")
        return
    outcome = provisioning.provision(cluster, console, wishes)
    if not outcome.changed:
        console.note(f"Nothing to do: {cluster.name} is as its inventory says, and healthy.")
        return
    if outcome.restarted:
        console.note(f"Restarted: {', '.join(outcome.restarted)}.")
    console.note(f"{cluster.name} is ready, after {time.monotonic() - began:.0f} s.")
    if earlier := outcome.roster.upgraded_from:
        console.note(
            f"The upgrade from Hadoop {earlier['version']} is open, and deleted files free no space "
            f"until it ends. Run `{program_name()} upgrade --finalize`, or `--rollback`."
        )


@command(help={"to": "The folder to write to.", "offline": "Ask no host for its memory and cores."})
def render(console: Console, *, to: Path, offline: bool = False, hosts: str | None = None) -> None:
    """Write the files that each host would get, for inspection."""
    from howdah.lifecycle import render as rendering

    count = rendering.render(console.cluster(hosts), console, to, offline=offline)
    console.note(f"Wrote {count:,} files to {to}.")


@command(help={"data": "Delete everything in HDFS too."}, yes=True)
def destroy(console: Console, *, data: bool = False, hosts: str | None = None) -> None:
    """Remove what Howdah installed. The data stays, for a later provision to find."""
    from howdah.lifecycle import destroy as destroying

    if not hosts:
        raise RequestError("`destroy` never guesses the cluster.", "Give --hosts=FILE or local.")
    cluster = console.cluster(hosts)
    destroying.destroy(cluster, console, data=data)
    console.note(f"{cluster.name} is gone{'' if data else ', but for its data'}.")


@command()
def start(console: Console, *, hosts: str | None = None) -> None:
    """Start every daemon, and wait until the cluster is healthy."""
    from howdah.lifecycle import operate

    cluster = console.cluster(hosts)
    operate.start(cluster, console)
    console.note(f"{cluster.name} is running.")


@command()
def stop(console: Console, *, hosts: str | None = None) -> None:
    """Stop every daemon and job. The data stays."""
    from howdah.lifecycle import operate

    cluster = console.cluster(hosts)
    operate.stop(cluster, console)
    console.note(f"{cluster.name} has stopped.")


@command(
    help={
        "daemons": "Such as datanode. Default: all.",
        "on": "Only on these hosts, with commas between.",
    }
)
def restart(
    console: Console, daemons: Sequence[str] = (), *, on: list[str], hosts: str | None = None
) -> None:
    """Restart daemons a host at a time, so that HDFS stays readable and jobs carry on."""
    from howdah.lifecycle import operate
    from howdah.lifecycle.shell import chosen_hosts

    cluster = console.cluster(hosts)
    operate.restart(cluster, console, [name.lower() for name in daemons], chosen_hosts(cluster, on))
    console.note(f"{cluster.name} is running.")


@command(help={"file": "A new file, or a folder for one. Default: this folder."})
def backup(console: Console, file: Path | None = None, *, hosts: str | None = None) -> None:
    """Save the NameNode's metadata on this machine. The files' contents stay on the workers."""
    from howdah.lifecycle.backup import save

    console.out(f"{save(_remote(console, hosts, 'backup'), console, file)}\n")


@command(help={"file": "What `backup` wrote.", "force": _FORCE}, yes=True)
def restore(console: Console, file: Path, *, force: bool = False, hosts: str | None = None) -> None:
    """Rebuild a lost master from a backup, and say what is missing."""
    from howdah.lifecycle import backup as backing_up

    cluster = _remote(console, hosts, "restore")
    backing_up.restore(cluster, console, file, force=force)
    console.note(f"{cluster.name} is ready.")


@command(
    help={
        "finalize": "Keep the new version, and free the space that the way back takes.",
        "rollback": "Return to the earlier version, and to HDFS as it was then.",
    },
    yes=True,
)
def upgrade(
    console: Console, *, finalize: bool = False, rollback: bool = False, hosts: str | None = None
) -> None:
    """End the upgrade that `provision` began when the inventory's Hadoop version rose."""
    from howdah.lifecycle import upgrade as upgrading

    if finalize == rollback:
        raise RequestError(
            "Give --finalize or --rollback.",
            "To begin an upgrade, raise `hadoop:` in the inventory and run `provision`.",
        )
    cluster = _remote(console, hosts, "upgrade")
    if finalize:
        console.note(f"Hadoop {upgrading.finalize(cluster, console)} is there for good.")
    else:
        version = upgrading.roll_back(cluster, console)
        console.note(f"Hadoop {version} runs again. Put that version back in {cluster.inventory}.")
