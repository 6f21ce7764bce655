"""A lab as every contestant sees it: the same hosts, key and known host keys."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.trials import Trial, measured
from dev.environment import CHECKOUT, VENV
from dev.lab import Lab, LabHost

HOWDAH = (VENV / "bin/howdah",)
INVOKE = (CHECKOUT / "inv",)
WITH_JAVA = ("openjdk-17-jdk-headless", "nftables")

_SSH_CONFIG = """\
Host *
    User {lab.user}
    IdentityFile {lab.key}
    IdentitiesOnly yes
    UserKnownHostsFile {lab.known_hosts}
    StrictHostKeyChecking yes
"""


@dataclass(frozen=True)
class Site:
    lab: Lab

    @property
    def inventory(self) -> Path:
        return self.lab.folder / "inventory.yml"

    @property
    def ssh_config(self) -> Path:
        return self.lab.folder / "ssh_config"

    @property
    def master(self) -> LabHost:
        return self.lab.hosts[0]

    def introduce(self, memory: str = "4g") -> None:
        """Write what is needed to log in to the hosts as they are now."""
        hosts = self.lab.hosts
        self.lab.inventory(self.inventory, {host.name: {"memory": memory} for host in hosts})
        self.ssh_config.write_text(_SSH_CONFIG.format(lab=self.lab))
        self.lab.known_hosts.write_text(
            "".join(
                f"{host.address} {key.read_text()}"
                for host in hosts
                for key in host.root.glob("etc/ssh/ssh_host_*_key.pub")
            )
        )

    def hold_back_class_archives(self) -> None:
        """Every provisioner starts that unit last and does not wait. It would slow the next trial."""
        for host in self.lab.hosts:
            folder = host.root / "etc/systemd/system/howdah-classes.service.d"
            folder.mkdir(exist_ok=True)
            (folder / "off.conf").write_text("[Unit]\nConditionPathExists=/nowhere\n")

    def make_bare(self) -> None:
        for host in self.lab.hosts:
            if (host.root / "opt/howdah").exists():
                host.wipe()
        self.introduce()
        self.hold_back_class_archives()

    def howdah(self, task: str, *words: object, program: Sequence[Path] = HOWDAH) -> Trial:
        home = f"HOWDAH_HOME={self.lab.folder}/home"
        return measured("env", home, *program, task, f"--hosts={self.inventory}", *words)

    def examples_jar(self) -> Path:
        """Apache's WordCount and TeraSort, as a file of this machine."""
        pattern = "opt/howdah/hadoop-*/share/hadoop/mapreduce/hadoop-mapreduce-examples-*.jar"
        return next(self.master.root.glob(pattern))

    def place(self, source: Path) -> str:
        """Copy a file or folder to the login's home on the master, untimed, and name it there."""
        target = self.master.root / "home" / self.lab.user / source.name
        if source.is_dir():
            shutil.copytree(source, target, dirs_exist_ok=True)
        elif not (target.exists() and target.stat().st_size == source.stat().st_size):
            shutil.copyfile(source, target)
        self.master.run(f"chown -R {self.lab.user}: ~{self.lab.user}/{source.name}")
        return source.name
