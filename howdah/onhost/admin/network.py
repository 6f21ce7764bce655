"""Ports and names, as one host sees them."""

from __future__ import annotations

import contextlib
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from howdah.onhost.admin import files

OPEN, REFUSED = "open", "refused"
_LISTEN = "0A"


def can_bind(address: str, port: int) -> bool:
    try:
        socket.create_server((address, port)).close()
    except OSError:
        return False
    return True


def free_ports(wanted: dict[str, int]) -> dict[str, int]:
    """Each port itself if it is free, or else the next one that is."""
    chosen: dict[str, int] = {}
    for name, first in wanted.items():
        taken = {*chosen.values(), *wanted.values()} - {first}
        chosen[name] = next(
            port
            for port in range(first, 65536)
            if port not in taken and can_bind("", port) and can_bind("127.0.0.1", port)
        )
    return chosen


def listeners() -> dict[str, str]:
    ports = {}
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        for row in map(str.split, (files.read(table) or "").splitlines()[1:]):
            if row[3] == _LISTEN:
                ports[f"socket:[{row[9]}]"] = str(int(row[1].rpartition(":")[2], 16))
    programs = dict.fromkeys(ports.values(), "another program")
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError), os.scandir(process / "fd") as descriptors:
            for descriptor in descriptors:
                with contextlib.suppress(OSError, KeyError):
                    port = ports[os.readlink(descriptor.path)]
                    programs[port] = (process / "comm").read_text().strip()
    return programs


def knock(address: str, port: int, timeout: float = 3) -> str:
    """OPEN, REFUSED (the host is there and nothing listens), or what went wrong."""
    try:
        socket.create_connection((address, port), timeout).close()
    except ConnectionRefusedError:
        return REFUSED
    except OSError as error:
        return error.strerror or "no answer"
    return OPEN


def knock_all(addresses: list[str], ports: list[int]) -> list[str]:
    with ThreadPoolExecutor(64) as pool:
        return list(pool.map(knock, addresses, ports))


def resolve_all(names: list[str]) -> list[str]:
    """The address that a program gets for each name, or nothing."""

    def resolve(name: str) -> str:
        with contextlib.suppress(OSError):
            return str(socket.getaddrinfo(name, None, socket.AF_INET)[0][4][0])
        return ""

    with ThreadPoolExecutor(64) as pool:
        return list(pool.map(resolve, names))
