"""Everything that makes or converts a NameNode's storage. Nothing here writes over an image."""

from __future__ import annotations

import contextlib
import tempfile
from pathlib import Path
from typing import Iterator

from howdah.errors import HowdahError
from howdah.onhost.admin import control, files, layout, manifests, programs, storage
from howdah.onhost.agent import note

_FORMAT_DENIED = 2
_LONG_SECONDS = 3600  # loading and saving a large image


def hdfs(*words: str, answer: bytes = b"", timeout: float = 300, also_fine: int = 0) -> str:
    """Run `hdfs` as its own account. `also_fine` is an exit status."""
    with tempfile.TemporaryFile(buffering=0) as stdin:
        stdin.write(answer)
        stdin.seek(0)
        argv = [f"{layout.here().hadoop}/bin/hdfs", *words]
        quick = {"HDFS_NAMENODE_OPTS": "-XX:TieredStopAtLevel=1"} if "-format" in words else {}
        done = programs.attempt(argv, account="hdfs", env=quick, stdin=stdin, timeout=timeout)
    if done.returncode not in (0, also_fine):
        said = done.stdout.partition("SHUTDOWN_MSG")[0]
        shown = " ".join(word for word in words if not word.startswith("-D"))
        raise HowdahError(f"`hdfs {shown}` failed:\n{programs.last_words(said)}")
    return done.stdout


def here() -> Path:
    return Path(manifests.installed().data_dirs[0], "hdfs/name")


@contextlib.contextmanager
def drafting() -> Iterator[Path]:
    """A folder to fill beside the real one, so that the real one appears whole or not at all."""
    name = here()
    draft = name.with_suffix(".new")
    if any(name.glob("*")):
        raise HowdahError(f"{name} is not empty, and Howdah never formats over anything.")
    control.stop(["namenode"])  # a reboot may have started it, to no avail
    files.delete(draft)
    yield draft
    for path in [*draft.rglob("*"), draft]:
        files.sync_folder(path)
    draft.replace(name)
    files.sync_folder(name.parent)


def _into(draft: Path) -> list[str]:
    return [f"-Ddfs.namenode.{key}=file://{draft}" for key in ("name.dir", "edits.dir")]


def format_new(cluster_id: str, has_journals: bool) -> None:
    note("formatting the NameNode")
    with drafting() as draft:
        # The JournalNodes, if any, are filled afterwards, just as when a cluster is converted.
        options = _into(draft) + ["-Ddfs.namenode.shared.edits.dir="] * has_journals
        hdfs("namenode", *options, "-format", "-nonInteractive", "-clusterId", cluster_id)
    manifests.mark_done("formatted", cluster_id)


def share_edits() -> None:
    note("filling the JournalNodes")
    hdfs("namenode", "-initializeSharedEdits", "-force", timeout=_LONG_SECONDS)
    manifests.mark_done("journals", "filled")


def prepare_election() -> None:
    """Make the failover controllers' place in ZooKeeper, unless it is there."""
    note("preparing automatic failover")
    hdfs("zkfc", "-formatZK", "-nonInteractive", also_fine=_FORMAT_DENIED)
    manifests.mark_done("election", "prepared")


def copy_from_peer() -> None:
    note("copying the other NameNode's image")
    with drafting() as draft:
        hdfs("namenode", *_into(draft), "-bootstrapStandby", "-force", timeout=_LONG_SECONDS)


def discard_copy() -> None:
    """A standby's folder, which the other NameNode's upgrade or rollback has made useless."""
    name = here()
    if name.exists():
        files.delete(name.with_suffix(".new"))
        name.replace(name.with_suffix(".new"))


def seed_journal(version: str) -> None:
    """A reinstalled JournalNode takes its identity from the others, and then fetches their edits."""
    current = Path(manifests.installed().data_dirs[0], storage.JOURNAL)
    if not (current / "VERSION").exists():
        control.stop(["journalnode"])  # a reboot may have started it, and it looks only once
        journals = current.parents[1]
        draft = journals.with_suffix(".new")
        files.delete(draft)
        files.write(draft / current.relative_to(journals) / "VERSION", version)
        files.hand_over(str(draft), "hdfs")
        files.delete(journals)
        draft.replace(journals)


def upgrade() -> None:
    note("upgrading the NameNode's storage")
    if not (here() / "previous").is_dir():
        hdfs("namenode", "-upgradeOnly", timeout=_LONG_SECONDS)


def roll_back() -> None:
    note("rolling the NameNode's storage back")
    if (here() / "previous").is_dir():
        hdfs("namenode", "-rollback", answer=b"Y\n", timeout=_LONG_SECONDS)


def finalize() -> None:
    note("finalizing the upgrade")
    hdfs("dfsadmin", "-finalizeUpgrade")


def roll_edits() -> None:
    hdfs("dfsadmin", "-rollEdits")
