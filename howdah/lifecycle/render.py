"""Writes each host's files to a folder, for inspection."""

import os
from dataclasses import replace
from pathlib import Path

from howdah.cluster.model import Cluster
from howdah.errors import RequestError
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import local_facts, problems, rostering
from howdah.lifecycle import survey as surveying
from howdah.lifecycle.provision import whole_of
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin.layout import Layout
from howdah.onhost.admin.records import TEXT_KINDS, Facts
from howdah.progress import Progress
from howdah.services import desired

MARK = ".howdah-render"


def render(cluster: Cluster, progress: Progress, folder: Path, *, offline: bool) -> int:
    """Returns the number of files."""
    if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise RequestError(f"{folder} holds other files.", "Name a new or empty folder.")
    survey = Survey({}, {}, None)
    if not (offline or cluster.unmade):
        with Fleet(cluster, progress, timeout=3) as fleet:
            survey = surveying.take(fleet, cluster, locking=False, unlisted=False)
    if unseen := [host.name for host in cluster.hosts if host.name not in survey.facts]:
        progress.note(
            f"Taking {problems.listed(unseen)} for Ubuntu 24.04 on amd64, with 4 GB and 2 cores "
            "unless the inventory says otherwise."
        )
    survey = replace(survey, facts={**dict.fromkeys(unseen, Facts(has_nft=True)), **survey.facts})
    layout = local_facts.layout() if cluster.is_local else Layout()
    roster = rostering.wanted(cluster, survey, layout, spark=True)
    texts = {
        f"{name}/{each.name.lstrip('/~')}{'' if each.kind in ('file', 'unit') else '.block'}": each
        for name, wanted in desired.of_hosts(
            whole_of(cluster, roster, survey), survey.facts
        ).items()
        for each in wanted.resources
        if each.kind in TEXT_KINDS and "/stamps/" not in each.name
        if not each.name.startswith(layout.opt)
    }
    folder.mkdir(parents=True, exist_ok=True)
    earlier = (folder / MARK).read_text().splitlines() if (folder / MARK).exists() else []
    for name in earlier:
        if ".." not in name and not name.startswith("/"):
            (folder / name).unlink(missing_ok=True)
    (folder / MARK).write_text("\n".join(texts))
    for parent in sorted({os.path.dirname(name) for name in texts}):
        os.makedirs(f"{folder}/{parent}", exist_ok=True)
    # Every host lists all the members, so copies would grow with the square of their number.
    first: dict[str, str] = {}
    for name, resource in texts.items():
        path = f"{folder}/{name}"
        if len(cluster.hosts) > 20 and (twin := first.setdefault(resource.content, path)) != path:
            os.link(twin, path)
        else:
            Path(path).write_text(resource.content, encoding="utf-8")
    return len(texts)
