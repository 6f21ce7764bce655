"""`init`: a first inventory."""

import shlex
from pathlib import Path

from howdah.cli.command import command
from howdah.cli.display import Console
from howdah.cli.usage import program_name
from howdah.errors import RequestError


@command(help={"file": "Where to write it. Default: inventory.yml."})
def init(console: Console, file: Path = Path("inventory.yml")) -> None:
    """Write a commented inventory, to fill in with your own machines."""
    from howdah import places

    example = (places.bundled("templates") / "inventory.yml").read_bytes()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(example)
    except OSError as error:
        raise RequestError(
            f"Did not write {file}: {error.strerror}.",
            f"Name a new file, as in `{program_name()} init other.yml`.",
        ) from error
    console.note(
        f"Wrote {file}. Put your machines in it, then run:\n"
        f"  {program_name()} provision --hosts={shlex.quote(str(file))}"
    )
