"""A lab's network: a bridge, one uplink to this machine, and a namespace for each host.

The bridge has a namespace of its own, out of reach of this machine's forwarding rules.
"""

import hashlib
import json
from dataclasses import dataclass
from ipaddress import IPv4Network
from pathlib import Path

from dev.lab import machine
from dev.lab.machine import run
from howdah.errors import RequestError

NAMESPACES = Path("/run/netns")
_POOL = IPv4Network("10.213.0.0/16")
_THIS_MACHINE = 1


@dataclass(frozen=True)
class Network:
    lab: str
    subnet: IPv4Network

    @classmethod
    def create(cls, lab: str, wanted: str | None) -> "Network":
        """Take the subnet `wanted`, or any that this machine has no route to."""
        with machine.lock("subnets"):
            network = cls(lab, _free_subnet(wanted))
            run("ip", "netns", "add", _switch(lab))
            _ip(_switch(lab), "link add bridge up type bridge mcast_snooping 0")
            _ip(
                None,
                f"link add {_uplink(lab)} type veth peer name uplink netns {_switch(lab)}",
                *network._addressing(_uplink(lab), _THIS_MACHINE),
            )
            _ip(_switch(lab), "link set uplink master bridge up")
        return network

    @property
    def gateway(self) -> str:
        return self.address(_THIS_MACHINE)

    def address(self, number: int) -> str:
        return str(self.subnet[number])

    def address6(self, number: int) -> str:
        prefix = self.subnet.network_address.packed
        return f"fd68:{int(prefix[:2].hex(), 16):x}:{int(prefix[2:].hex(), 16):x}:1::{number}"

    def plug(self, number: int) -> Path:
        """Make a host's namespace. It is new at each boot, so that no firewall rule survives."""
        namespace = f"{_switch(self.lab)}.{number}"
        # The same card after a reboot, or the neighbours' ARP caches would point nowhere.
        mac = "02:68:" + self.subnet[number].packed.hex(":")
        run("ip", "netns", "add", namespace)
        _ip(
            _switch(self.lab),
            f"link add port{number} type veth peer name eth0 address {mac} netns {namespace}",
            f"link set port{number} master bridge up",
        )
        _ip(namespace, "link set lo up", *self._addressing("eth0", number))
        return NAMESPACES / namespace

    def unplug(self, number: int) -> None:
        namespace = f"{_switch(self.lab)}.{number}"
        if (NAMESPACES / namespace).exists():
            run("ip", "-n", _switch(self.lab), "link", "delete", f"port{number}", check=False)
            run("ip", "netns", "delete", namespace)

    def connect(self, number: int, connected: bool) -> None:
        """Off the bridge, a host's link stays up and its packets vanish."""
        master = "master bridge" if connected else "nomaster"
        _ip(_switch(self.lab), f"link set port{number} {master}")

    def limit_uplink(self, mbit: float | None) -> None:
        device = ["dev", _uplink(self.lab), "root"]
        if mbit is None:
            run("tc", "qdisc", "replace", *device, "pfifo")
        else:
            shape = ["rate", f"{mbit}mbit", "burst", "128kb", "latency", "100ms"]
            run("tc", "qdisc", "replace", *device, "tbf", *shape)

    def _addressing(self, device: str, number: int) -> list[str]:
        commands = [f"address add {self.address(number)}/{self.subnet.prefixlen} dev {device}"]
        ipv6_off = Path("/proc/sys/net/ipv6/conf/default/disable_ipv6")
        if ipv6_off.exists() and ipv6_off.read_text().strip() == "0":
            commands.append(f"address add {self.address6(number)}/64 dev {device} nodad")
        return [*commands, f"link set {device} up"]


def remove(lab: str) -> None:
    """Remove whatever exists of a lab's network."""
    run("ip", "link", "delete", _uplink(lab), check=False)
    for namespace in [*NAMESPACES.glob(f"{_switch(lab)}.*"), *NAMESPACES.glob(_switch(lab))]:
        run("ip", "netns", "delete", namespace.name)


def _switch(lab: str) -> str:
    return f"howdah-{lab}"


def _uplink(lab: str) -> str:
    # A device's name has at most 15 characters.
    return "howdah" + hashlib.sha256(lab.encode()).hexdigest()[:9]


def _ip(namespace: str | None, *commands: str) -> None:
    run("ip", *(["-n", namespace] if namespace else []), "-batch", "-", input="\n".join(commands))


def _free_subnet(wanted: str | None) -> IPv4Network:
    routes = json.loads(run("ip", "-4", "-json", "route", "show", "table", "all").stdout)
    taken = [IPv4Network(route["dst"]) for route in routes if route["dst"] != "default"]
    for subnet in [IPv4Network(wanted)] if wanted else _POOL.subnets(new_prefix=24):
        if not any(subnet.overlaps(other) for other in taken):
            return subnet
    raise RequestError(
        f"This machine already has routes into {wanted or _POOL}.", "Ask for another subnet."
    )
