"""Saves the NameNode's metadata to this machine, and rebuilds a lost master from it."""

import datetime
import json
import os
import tarfile
import tempfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

from howdah.cluster.model import Cluster
from howdah.errors import RequestError
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import operate
from howdah.lifecycle import survey as surveying
from howdah.lifecycle.provision import Provisioning, Wishes
from howdah.onhost.admin import backups
from howdah.onhost.clients import namenode
from howdah.progress import Progress

FORMAT = 1


@dataclass(frozen=True)
class About:
    format: int
    cluster: str
    cluster_id: str
    hadoop: str
    made: str


def save(cluster: Cluster, progress: Progress, target: Path | None) -> Path:
    now = datetime.datetime.now().astimezone()
    name = f"{cluster.name}-{now:%Y%m%d-%H%M%S}.tar.gz"
    path = target if target and not target.is_dir() else (target or Path()) / name
    if os.path.lexists(path):
        raise RequestError(f"{path} exists already.", "Name another file, or a folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.NamedTemporaryFile(dir=path.parent, prefix=".howdah-") as draft,
        operate.crew_of(cluster, progress) as (crew, _),
    ):
        roster, made = crew.roster, now.isoformat(" ", "seconds")
        about = About(FORMAT, roster.name, roster.id, roster.hadoop["version"], made)
        active = crew.lead.call(namenode.active, 30).address.rpartition(":")[0]
        session = crew.fleet.session(active)
        draft.writelines(session.stream(backups.pack, json.dumps(asdict(about)).encode()))
        draft.flush()
        os.fsync(draft.fileno())
        _read(Path(draft.name))
        Path(draft.name).replace(path)
        Path(draft.name).touch()  # for the temporary file's own clean-up to find
    return path


def _read(path: Path) -> About:
    """Reads it all, so that damage shows before any host is touched."""
    try:
        with tarfile.open(path, "r:gz") as tar:
            names = tar.getnames()
            while tar.fileobj.read(1 << 20):  # gzip's checksum comes last
                pass
            file = tar.extractfile(backups.ABOUT)
            fields = json.loads(file.read() if file else b"")
        version = fields["format"]
    except (OSError, EOFError, KeyError, ValueError, tarfile.TarError, zlib.error) as error:
        raise RequestError(f"{path} is not a whole backup: {error}", "Name another.") from None
    if version > FORMAT:
        raise RequestError(f"A newer Howdah made {path}.", "Upgrade yours.")
    if not any(name.startswith("fsimage_") for name in names):
        raise RequestError(f"{path} holds no NameNode image.", "Name another.")
    return About(**fields)


def restore(cluster: Cluster, progress: Progress, path: Path, *, force: bool) -> None:
    about = _read(path)
    with Fleet(cluster, progress) as fleet:
        survey = surveying.take(fleet, cluster, locking=True)
        provisioning = Provisioning(fleet, cluster, progress, Wishes(force, backup=path), survey)
        roster = provisioning.roster
        if about.cluster_id != roster.id:
            raise RequestError(
                f"{path} is from a cluster named {about.cluster} whose blocks are not on these hosts.",
                "A backup holds no file's contents, so it needs that cluster's own workers.",
            )
        if about.hadoop != roster.hadoop["version"]:
            raise RequestError(
                f"{path} is from Hadoop {about.hadoop}, and the cluster has {roster.hadoop['version']}.",
                "Use a backup that was made after the upgrade.",
            )
        for master in roster.having("namenode"):
            is_resumed = any(survey.done(name, "restoring") for name in roster.names("namenode"))
            if survey.storage(master).has_image and not is_resumed:
                raise RequestError(
                    f"{master.name} still has its NameNode's image, which a restore never replaces.",
                    f"`provision` repairs all else. If the image is damaged, run `stop`, move "
                    f"{master.data_dirs[0]}/hdfs/name away there, and run this again.",
                )
        progress.confirm(
            f"Rebuild {roster.members[0].name} as HDFS was at {about.made}? Files written since "
            "then are lost, and the workers will delete their blocks."
        )
        provisioning.run()
