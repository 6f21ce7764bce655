"""`jobs` and `new-job`."""

import shlex
from pathlib import Path

from howdah.cli.command import command
from howdah.cli.display import Console
from howdah.cli.usage import program_name


@command(help={"json": "Print them as JSON, with their folders."})
def jobs(console: Console, *, json: bool = False) -> None:
    """List the bundled jobs."""
    from howdah import places
    from howdah.runs.spec import bundled

    rows = [(job.name, job.steps[0].kind, job.description) for job in bundled()]
    if json:
        folder = places.bundled("jobs")
        console.json(
            [
                {"name": name, "kind": kind, "description": text, "folder": str(folder / name)}
                for name, kind, text in rows
            ]
        )
    else:
        console.table(("JOB", "KIND", "WHAT IT DOES"), rows)


@command(
    help={
        "folder": "The folder to make. Its name is the job's.",
        "kind": "streaming, spark or java, or a bundled job to copy.",
    }
)
def new_job(console: Console, folder: Path, *, kind: str = "streaming") -> None:
    """Make a folder with a small working job in it, to change into your own."""
    from howdah.runs import scaffold
    from howdah.runs.spec import resolve

    written = scaffold.create(folder, kind)
    # With a slash, it cannot be taken for a bundled job's name.
    path = str(folder) if folder.is_absolute() else f"./{folder}"
    pipe = " --pipe" if resolve(path).steps[0].kind == "streaming" else ""
    console.note(
        f"Wrote {', '.join(written)} in {folder}. Try it on its sample:\n"
        f"  {program_name()} run-job {shlex.quote(path)}{pipe}"
    )
