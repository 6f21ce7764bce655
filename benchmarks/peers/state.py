"""The state that `provision` would reach, as variables for Ansible and pyinfra, and a check of it.

The peers get every file already rendered, and gather no facts.
"""

import io
import json
import shlex
import shutil
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.site import Site
from benchmarks.trials import fingerprint
from howdah.cluster import inventory
from howdah.dist import archives
from howdah.errors import HowdahError
from howdah.hosts.fanout import Fleet
from howdah.lifecycle import survey
from howdah.lifecycle.provision import Provisioning, Wishes
from howdah.onhost.admin import builds, resources
from howdah.onhost.admin.records import Resource, digest
from howdah.onhost.admin.supervisors import unit_of
from howdah.progress import Progress
from howdah.services import desired


class State:
    def __init__(self, site: Site, progress: Progress) -> None:
        self._site, self._progress = site, progress
        self._cluster = inventory.load(site.inventory)
        with Fleet(self._cluster, progress) as fleet:
            found = survey.take(fleet, self._cluster, locking=False)
            self._whole = Provisioning(fleet, self._cluster, progress, Wishes(), found).whole
        self._wanted = desired.of_hosts(self._whole, found.facts)

    def export(self, folder: Path) -> Path:
        """An inventory in Ansible's format, which the pyinfra deploy reads too."""
        shutil.rmtree(folder, ignore_errors=True)
        hosts = {name: self._of_host(name, folder / name) for name in self._wanted}
        path = folder / "hosts.json"
        path.write_text(json.dumps({"all": {"hosts": hosts, "vars": self._shared()}}, indent=1))
        return path

    def reached(self) -> str:
        """Fails unless Howdah's own checks find all its resources. Names daemons and HDFS folders."""
        with Fleet(self._cluster, self._progress) as fleet:

            def lacking(name: str) -> list[str]:
                wanted = self._wanted[name].manifest.resources
                held = fleet.session(name).call(resources.holding, wanted)
                return [each.name for each, holds in zip(wanted, held, strict=True) if not holds]

            if faults := {k: v for k, v in fleet.each(lacking, self._wanted).items() if v}:
                raise HowdahError(f"These are not as `provision` leaves them: {faults}")
        paths = shlex.join(each.path for each in desired.hdfs_folders(self._whole))
        listing = self._site.master.ssh(f"hdfs dfs -stat '%n %u %g %a' {paths}").stdout
        return fingerprint([*listing.splitlines(), *self.daemons()])

    def daemons(self) -> dict[str, str]:
        """Each one's process id, by `host unit`. Fails unless all are running."""
        found: dict[str, str] = {}
        for host in self._site.lab.hosts:
            units = [unit_of(each.name) for each in self._wanted[host.name].manifest.daemons]
            shown = host.run(f"systemctl show --value -p MainPID {' '.join(units)}").stdout.split()
            found.update(zip((f"{host.name} {unit}" for unit in units), shown, strict=True))
        if stopped := [name for name, pid in found.items() if pid == "0"]:
            raise HowdahError(f"Not running: {', '.join(stopped)}")
        return found

    def _shared(self) -> Mapping[str, object]:
        whole, cluster, ports = self._whole, self._cluster, self._whole.roster.ports
        master, workers = whole.roster.members[0], len(whole.workers)
        tars = (
            archives.obtain("hadoop", cluster.hadoop, master.architecture, self._progress),
            archives.obtain("spark", cluster.spark, master.architecture, self._progress),
        )
        folders = [
            f"{each.path}:{each.owner}:{each.group}:{each.permission:o}"
            for each in desired.hdfs_folders(whole)
        ]
        histories = [ports["history_web"], ports["spark_web"]]
        return {
            "master": master.name,
            "name_folder": f"{master.data_dirs[0]}/hdfs/name",
            "archives": [
                {"src": str(tar.path), "dest": f"{whole.layout.opt}/{tar.name}"} for tar in tars
            ],
            "await_hdfs": ["hdfs", str(workers), str(ports["namenode_web"]), *folders],
            "await_yarn": ["yarn", *map(str, [workers, ports["yarn_web"], *histories])],
            "prove": ["prove", str(ports["namenode_web"])],
        }

    def _of_host(self, name: str, folder: Path) -> Mapping[str, object]:
        wanted, host = self._wanted[name], self._site.lab[name]

        def of(*kinds: str) -> list[Resource]:
            return [each for each in wanted.resources if each.kind in kinds]

        def staged(resource: Resource) -> Mapping[str, str]:
            path = folder / resource.name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            installed = host.root / resource.name.lstrip("/")
            if resource.kind != "agent":
                path.write_text(resource.content)
            elif installed.exists():  # a new zip would differ in its dates
                shutil.copyfile(installed, path)
            else:
                builds.Agent().apply(replace(resource, name=str(path)))
            return {"src": str(path), "dest": resource.name, "mode": f"{resource.mode:o}"}

        stamps = [Resource("file", f"{b.name}.stamp", digest(b.content)) for b in of("build")]
        files = [*of("agent", "file", "unit"), *stamps]
        daemons = {unit_of(each.name): each.needs_hdfs for each in wanted.manifest.daemons}
        return {
            "ansible_host": host.address,
            "packages": [each.name for each in of("package")],
            "accounts": [each.name for each in of("account")],
            "folders": [
                {"path": each.name, "owner": each.owner or "root", "mode": f"{each.mode:o}"}
                for each in of("folder", "data")
            ],
            "parents": sorted(
                {str(Path(each.name).parent) for each in of("file") if "/howdah/" in each.name}
                - {each.name for each in of("folder")}
            ),
            "links": [{"path": each.name, "target": each.content} for each in of("link")],
            "files": [staged(each) for each in files],
            "tree": _pack([*of("folder", "data", "link"), *files], folder, host.root),
            "blocks": [{"path": each.name, "text": each.content.rstrip()} for each in of("block")],
            "builds": [
                {
                    "creates": each.name,
                    "command": shlex.join(json.loads(each.content)["argv"]).format(out=each.name),
                }
                for each in of("build")
            ],
            "early": [unit for unit, needs_hdfs in daemons.items() if not needs_hdfs],
            "late": [unit for unit, needs_hdfs in daemons.items() if needs_hdfs],
        }


def _pack(entries: Sequence[Resource], staged: Path, root: Path) -> str:
    """Files that the host has keep their dates there, since tar compares those too."""
    path = staged / "tree.tar"
    with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as tar:
        for each in entries:
            entry, content = tarfile.TarInfo(each.name.lstrip("/")), b""
            entry.mode, entry.uname = each.mode, each.owner or "root"
            entry.gname = entry.uname
            if each.kind == "link":
                entry.type, entry.linkname = tarfile.SYMTYPE, each.content
            elif each.kind in ("folder", "data"):
                entry.type = tarfile.DIRTYPE
            else:
                content = (staged / entry.name).read_bytes()
                dated = root if (root / entry.name).exists() else staged
                entry.size, entry.mtime = len(content), int((dated / entry.name).stat().st_mtime)
            tar.addfile(entry, io.BytesIO(content))
    return str(path)
