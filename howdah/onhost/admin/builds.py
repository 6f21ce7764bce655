"""What a host makes for itself: small Java classes, and a copy of this agent."""

from __future__ import annotations

import io
import json
import os
import zipfile
from pathlib import Path

from howdah.onhost import sources
from howdah.onhost.admin import files, programs
from howdah.onhost.admin.records import Resource, digest


class Build(files.Kind):
    """Its content is JSON: `argv`, in which `{out}` is the product, and what else it `depends` on."""

    def holds(self, summary: Resource) -> bool:
        stamp = files.read(summary.name + ".stamp")
        return stamp == digest(summary.content) and Path(summary.name).exists()

    def apply(self, resource: Resource) -> None:
        draft = Path(resource.name + ".new")
        files.delete(draft)
        draft.mkdir(parents=True)
        argv = json.loads(resource.content)["argv"]
        programs.run([word.replace("{out}", str(draft)) for word in argv])
        for path in [draft, *draft.rglob("*")]:
            files.sync_folder(path)
        self.remove(resource)
        draft.replace(resource.name)
        files.write(resource.name + ".stamp", digest(resource.content))

    def remove(self, summary: Resource) -> None:
        files.delete(summary.name + ".stamp")
        files.delete(summary.name)


def agent_version() -> str:
    return digest("".join(_agent_files().values()))


def _agent_files() -> dict[str, str]:
    return {path: text for path, text in sources.files().items() if "/runs/" not in path}


class Agent(files.Kind):
    """For what runs with no controlling machine: the boot step, and `start-all.sh` and its kin."""

    def holds(self, summary: Resource) -> bool:
        if not zipfile.is_zipfile(summary.name):
            return False
        with zipfile.ZipFile(summary.name) as archive:
            return os.fsdecode(archive.comment) == summary.content

    def apply(self, resource: Resource) -> None:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr(
                "__main__.py", "from howdah.onhost.admin.console import main\nmain()\n"
            )
            for path, text in _agent_files().items():
                archive.writestr(path, text)
            archive.comment = resource.content.encode()
        files.write(resource.name, packed.getvalue())
