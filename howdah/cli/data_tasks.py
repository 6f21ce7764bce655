"""`put`, `get`, `ls`, `cat` and `rm`."""

import contextlib
import stat
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from howdah.cli.command import command
from howdah.cli.display import Console
from howdah.cli.text import size

if TYPE_CHECKING:
    from howdah.cluster.model import Cluster
    from howdah.hosts.session import Session
    from howdah.onhost.clients.hdfs import Entry
    from howdah.runs.copying import Copied

_PATH = "An HDFS path or glob. A relative one starts at your home."
_TARGET = "The copy's name. End it with / to copy into a folder."
_OVERWRITE = "Replace files that differ."


@contextlib.contextmanager
def _session(console: Console, cluster: "Cluster") -> Iterator["Session"]:
    from howdah.lifecycle.gateway import open_gateway

    with open_gateway(cluster, console) as gateway:
        yield gateway.session


def _report(console: Console, copied: "Copied", scheme: str = "") -> None:
    files = f"{copied.files:,} {'file' if copied.files == 1 else 'files'}"
    rest = f" {copied.unchanged:,} already there." if copied.unchanged else ""
    console.note(f"Copied {files} ({size(copied.size)}) to {scheme}{copied.target}.{rest}")


@command(
    help={
        "local": "A file or folder here, or - for standard input.",
        "path": f"{_TARGET} Default: into your HDFS home.",
        "overwrite": _OVERWRITE,
    }
)
def put(
    console: Console,
    local: str,
    path: str = ".",
    *,
    overwrite: bool = False,
    hosts: str | None = None,
) -> None:
    """Copy a local file or folder to HDFS."""
    from howdah.runs import upload

    cluster, found = console.cluster(hosts), upload.survey(local)
    with _session(console, cluster) as session:
        _report(console, upload.put(session, found, path, overwrite, console), "hdfs://")


@command(
    help={"path": _PATH, "local": f"{_TARGET} Default: into this one.", "overwrite": _OVERWRITE}
)
def get(
    console: Console,
    path: str,
    local: str = ".",
    *,
    overwrite: bool = False,
    hosts: str | None = None,
) -> None:
    """Copy an HDFS file or folder to this machine."""
    from howdah.runs import download

    with _session(console, console.cluster(hosts)) as session:
        for copied in download.get(session, path, local, overwrite, console):
            _report(console, copied)


def _row(entry: "Entry") -> tuple[str, ...]:
    mode = stat.filemode(entry.permission | (stat.S_IFDIR if entry.is_dir else stat.S_IFREG))
    changed = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.modified_ms / 1000))
    return (
        mode,
        entry.owner,
        ("-" if entry.is_dir else size(entry.size)).rjust(9),
        changed,
        entry.path,
    )


@command(help={"path": f"{_PATH} Default: your home.", "recursive": "List folders' contents too."})
def ls(
    console: Console,
    path: str = ".",
    *,
    recursive: bool = False,
    json: bool = False,
    hosts: str | None = None,
) -> None:
    """List files in HDFS."""
    from howdah.onhost.runs import files

    with _session(console, console.cluster(hosts)) as session:
        pages = session.stream(files.listing, path, recursive)
        if json:
            entries = (entry for page in pages for entry in page)
            console.json([{**vars(e), "permission": f"{e.permission:o}"} for e in entries])
        else:
            for page in pages:
                console.table((), map(_row, page))


@command(help={"path": _PATH})
def cat(console: Console, path: list[str], *, hosts: str | None = None) -> None:
    """Print HDFS files. A folder stands for the files in it, in order."""
    from howdah.onhost.runs import files
    from howdah.runs import download

    with _session(console, console.cluster(hosts)) as session:
        entries = [entry for text in path for entry in session.call(files.readable, text)]
        for chunk in download.concatenated(session, entries):
            console.out(chunk)


@command(help={"path": _PATH, "skip_trash": "Delete for good, after asking."}, yes=True)
def rm(
    console: Console, path: list[str], *, skip_trash: bool = False, hosts: str | None = None
) -> None:
    """Move HDFS files or folders to the trash."""
    from howdah.onhost.runs import files

    with _session(console, console.cluster(hosts)) as session:
        found = session.call(files.removable, path, skip_trash)
        if skip_trash:
            more = f" and {len(found) - 1:,} more" if len(found) > 1 else ""
            console.confirm(f"Delete {found[0]}{more} for good?")
        for gone, place in session.stream(files.remove, found, skip_trash):
            console.note(f"Moved {gone} to {place}." if place else f"Deleted {gone}.")
