"""`bundle`: Howdah, Hadoop and Spark in one file."""

import shlex
from pathlib import Path

from howdah.cli.command import command
from howdah.cli.display import Console
from howdah.cli.text import size


@command(
    help={
        "to": "The file to write. Default: howdah.pyz.",
        "hosts": "The inventory whose versions of Hadoop and Spark to carry.",
        "arm": "Also carry the ARM build of a Hadoop release tarball.",
    },
    yes=True,
)
def bundle(
    console: Console, *, to: Path = Path("howdah.pyz"), hosts: str | None = None, arm: bool = False
) -> None:
    """Write one file from which a machine with no internet can provision."""
    from howdah.dist.bundle import write
    from howdah.dist.bundle_start import interpreter

    cluster = console.cluster(hosts)
    write(cluster, to, console, ("x86_64", "aarch64") if arm else ("x86_64",))
    inventory = cluster.inventory.name if cluster.inventory else "inventory.yml"
    console.note(
        f"Wrote {to} ({size(to.stat().st_size)}). Take it and your inventory to a machine with "
        f"{interpreter()}, and run:\n"
        f"  {shlex.join(['python3', to.name, 'provision', f'--hosts={inventory}'])}"
    )
