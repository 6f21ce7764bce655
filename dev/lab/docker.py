"""A Docker engine inside a lab, for testing the Vagrantfile.

The engine, its networks and its forwarded ports live in one of the lab's network namespaces, so
an inventory's fixed addresses can never be somebody else's.
"""

from dataclasses import dataclass
from pathlib import Path

from dev.lab import image, machine
from dev.lab.cgroup import Cgroup
from dev.lab.lab import Lab
from dev.lab.machine import run
from howdah.errors import HowdahError

_LAST_ADDRESS = 254

# A private /run hides this machine's own Docker and containerd.
_PRIVATE_RUN = 'mount -t tmpfs tmpfs /run && exec "$@"'

_IMPORT = 'tar -C "$1" -c . | docker --host "$2" import - "$3"'


@dataclass(frozen=True)
class Docker:
    lab: Lab
    namespace: Path

    @classmethod
    def start(cls, lab: Lab) -> "Docker":
        """The engine and its containers end with the lab."""
        machine.install({"dockerd": "docker.io", "iptables": "iptables"})
        docker = cls(lab, lab.network.plug(_LAST_ADDRESS))
        folder = lab.folder / "docker"
        folder.mkdir()
        (folder / "daemon.json").write_text("{}")
        Cgroup(f"{lab.name}/dockerd").start(
            *docker.enter,
            *("unshare", "--mount", "sh", "-c", _PRIVATE_RUN, "sh", "dockerd"),
            *(f"--host={docker.socket}", f"--config-file={folder}/daemon.json"),
            *(f"--data-root={folder}/data", f"--cgroup-parent=/howdah-lab/{lab.name}/containers"),
            "--exec-opt=native.cgroupdriver=cgroupfs",
            log=folder / "log",
        )
        machine.wait_until(docker._answers, "Docker to start")
        return docker

    @property
    def socket(self) -> str:
        return f"unix://{self.lab.folder}/docker/socket"

    @property
    def enter(self) -> list[str]:
        """The words to put before a command that must reach the containers."""
        return ["nsenter", f"--net={self.namespace}", "env", f"DOCKER_HOST={self.socket}"]

    def import_image(self, tag: str, preinstalled: tuple[str, ...], additions: Path) -> None:
        """Offer a lab's image, whose apt uses the lab's proxy, in place of one from a registry.

        `additions` is a folder that is copied over its root.
        """
        base = image.build(self.lab.suite, preinstalled)
        run("bash", "-o", "pipefail", "-c", _IMPORT, "bash", base, self.socket, tag)
        recipe = f"FROM {tag}\nRUN echo '{self.lab.apt_source}' > /etc/apt/sources.list\nCOPY . /\n"
        build = ("build", f"--tag={tag}", "--file=-", additions)
        run("docker", "--host", self.socket, *build, input=recipe)

    def _answers(self) -> bool:
        if not Cgroup(f"{self.lab.name}/dockerd").pids():
            log = (self.lab.folder / "docker/log").read_text()
            raise HowdahError(f"Docker did not start:\n{log[-4000:]}")
        return run("docker", "--host", self.socket, "version", check=False).returncode == 0
