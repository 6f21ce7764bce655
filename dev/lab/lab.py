"""A named set of test hosts on a network of their own."""

import json
import re
import socket
import sys
from collections.abc import Iterable, Mapping
from ipaddress import IPv4Network
from pathlib import Path
from typing import Any

from filelock import Timeout
from ruamel.yaml import YAML

from dev.lab import apt_proxy, image, machine, network
from dev.lab.cgroup import Cgroup
from dev.lab.host import LabHost
from dev.lab.network import Network
from howdah.errors import RequestError

_TOOLS = {
    "ip": "iproute2",
    "ssh": "openssh-client",
    "systemd-nspawn": "systemd-container",
}
_FIRST_HOST = 11
_PROXY_PORT = 3142


class Lab:
    """`with Lab("demo") as lab: lab["node1"].ssh("hostname")`

    Hosts are bare but for the packages in `preinstalled`, and reach nothing outside the lab
    but an apt proxy.
    """

    user = image.USER

    def __init__(
        self,
        name: str,
        hosts: int = 3,
        suite: str | None = None,
        preinstalled: Iterable[str] = (),
        subnet: str | None = None,
    ) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", name):
            raise RequestError(f"{name!r} cannot name a lab.", "Use a-z, 0-9 and hyphens.")
        self.name = name
        self.folder = machine.STATE / "labs" / name
        self.key = self.folder / "id_ed25519"
        self.known_hosts = self.folder / "known_hosts"
        """For Howdah to fill: it starts empty, and keeps a wiped host's old key."""
        self._size = hosts
        self._suite = suite
        self._preinstalled = tuple(preinstalled)
        self._subnet = subnet
        self._record = self.folder / "lab.json"
        self._owner = machine.lock(f"lab-{name}")

    @classmethod
    def attach(cls, name: str) -> "Lab":
        """The running lab of that name, whichever process started it."""
        lab = cls(name)
        if not lab.is_running:
            raise RequestError(f"No lab named {name} is running.", "Start one: ./inv lab-up")
        return lab

    def __enter__(self) -> "Lab":
        return self.up()

    def __exit__(self, *_: object) -> None:
        self.down()

    def __getitem__(self, name: str) -> LabHost:
        return {host.name: host for host in self.hosts}[name]

    @property
    def is_running(self) -> bool:
        return self._record.exists() and bool(Cgroup(self.name).pids())

    @property
    def network(self) -> Network:
        return Network(self.name, IPv4Network(self._read()["subnet"]))

    @property
    def suite(self) -> str:
        return str(self._read()["suite"])

    @property
    def apt_source(self) -> str:
        """The line of sources.list that leads to the lab's proxy."""
        return str(self._read()["apt"])

    @property
    def hosts(self) -> list[LabHost]:
        record, net = self._read(), self.network
        return [
            LabHost(name, number, Path(base), self.folder / name, net, self.key, record["apt"])
            for number, (name, base) in enumerate(record["hosts"].items(), _FIRST_HOST)
        ]

    def up(self) -> "Lab":
        """Boot new hosts, in place of whatever an earlier run of this name left."""
        self._own()
        try:
            machine.install(_TOOLS)
            self._clear()
            self._create()
        except BaseException:
            self.down()
            raise
        return self

    def down(self) -> None:
        """Leave no process, mount, namespace, control group or file but the caches."""
        self._own()
        try:
            self._clear()
        finally:
            self._owner.release(force=True)

    def add_host(
        self, name: str | None = None, preinstalled: Iterable[str] | None = None
    ) -> LabHost:
        """Boot one more host, by default like the others and named after them."""
        host = self._enrol(name, preinstalled)
        host.boot()
        return host

    def remove_host(self, host: LabHost) -> None:
        """Take away the host that was added last. Addresses go by position, so no other can go."""
        record = self._read()
        if host.name != list(record["hosts"])[-1]:
            raise RequestError(f"{host.name} is not the lab's last host.")
        host.power_off()
        machine.remove(host.folder)
        del record["hosts"][host.name]
        self._record.write_text(json.dumps(record))

    def limit_uplink(self, mbit: float | None) -> None:
        """Slow all that this machine sends to the hosts, apt included. None lifts the limit."""
        self.network.limit_uplink(mbit)

    def forget_host_key(self, host: LabHost) -> None:
        """Do what a user does after reinstalling a host."""
        machine.run("ssh-keygen", "-f", self.known_hosts, "-R", host.address)

    def inventory(
        self,
        path: Path,
        hosts: Iterable[str | LabHost] | Mapping[str, Mapping[str, object]] | None = None,
        **top_level: object,
    ) -> Path:
        """Write an inventory of all hosts, of those listed, or of names mapped to their settings.

        A setting of None is left out.
        """
        if not isinstance(hosts, Mapping):
            listed = self.hosts if hosts is None else hosts
            hosts = {host if isinstance(host, str) else host.name: {} for host in listed}
        # Hosts see all of this machine's memory and cores, so each is told its share.
        entries = {
            name: _given({"address": self[name].address, "memory": "4g", "cores": 2, **settings})
            for name, settings in hosts.items()
        }
        ssh = {"user": self.user, "key": str(self.key), "known_hosts": str(self.known_hosts)}
        YAML().dump(_given({"name": self.name, "ssh": ssh, "hosts": entries, **top_level}), path)
        return path

    def _own(self) -> None:
        try:
            self._owner.acquire(blocking=False)
        except Timeout:
            raise RequestError(
                f"Another process is using the lab {self.name}.", "Wait, or use another name."
            ) from None

    def _create(self) -> None:
        suite = self._suite or image.default_suite()
        base = image.build(suite, self._preinstalled)
        self.folder.mkdir(parents=True, mode=0o700)
        machine.run("ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", self.key)
        self.known_hosts.touch()
        net = Network.create(self.name, self._subnet)
        record = {
            "subnet": str(net.subnet),
            "suite": suite,
            "image": str(base),
            "apt": f"deb http://{net.gateway}:{_PROXY_PORT} {suite} {image.components_of(base)}",
            "hosts": {},
        }
        self._record.write_text(json.dumps(record))
        Cgroup(f"{self.name}/apt").start(
            *(sys.executable, "-I", apt_proxy.__file__, net.gateway, _PROXY_PORT),
            *(image.mirror_of(base), machine.CACHE / "apt"),
            log=self.folder / "apt.log",
        )
        for _ in range(self._size):
            self._enrol(None, None).switch_on()
        for host in self.hosts:
            host.wait_for_boot()
        machine.wait_until(lambda: _answers(net.gateway, _PROXY_PORT), "the apt proxy")

    def _enrol(self, name: str | None, preinstalled: Iterable[str] | None) -> LabHost:
        record = self._read()
        name = name or f"node{len(record['hosts']) + 1}"
        if name in record["hosts"] or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", name):
            raise RequestError(f"{name!r} is taken, or is no host name.")
        base = record["image"]
        if preinstalled is not None:
            base = str(image.build(record["suite"], preinstalled))
        record["hosts"][name] = base
        self._record.write_text(json.dumps(record))
        return self[name]

    def _clear(self) -> None:
        if self._record.exists():
            for host in self.hosts:
                host.power_off()
        Cgroup(self.name).remove()
        network.remove(self.name)
        machine.remove(self.folder)

    def _read(self) -> Any:
        return json.loads(self._record.read_text())


def _given(settings: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in settings.items() if value is not None}


def _answers(address: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0
