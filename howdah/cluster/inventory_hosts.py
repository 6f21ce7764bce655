"""The `hosts` of an inventory: each on its own, then their addresses and roles together."""

import os
import socket
from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from ipaddress import IPv4Address, IPv4Network
from itertools import combinations
from pathlib import Path

from howdah.cluster import inventory_values as values
from howdah.cluster.document import Document, Place
from howdah.cluster.inventory_keys import HostKeys, InventoryKeys, SshKeys
from howdah.cluster.model import MASTER, WORKER, Host, Ssh

_network = cache(IPv4Network)


def read_hosts(
    document: Document, keys: InventoryKeys, defaults: Mapping[str, Ssh]
) -> tuple[Host, ...]:
    """`defaults` are logins by host name, which the inventory's own `ssh` keys override."""
    entries = {}
    for name, given in keys.hosts.items():
        if name in HostKeys.model_fields or name in InventoryKeys.model_fields:
            document.complain(("hosts", name), "This is a key, not a host. Check its indentation.")
        else:
            entries[name] = document.salvage(HostKeys, given, ("hosts", name))
    names = {name: document.check(("hosts", name), values.host_name, name) for name in entries}
    logins = {}
    for name, entry in entries.items():
        default = defaults.get(name.lower()) or Ssh(entry.address or name.lower())
        logins[name] = _login(document, default, keys.ssh, entry.ssh)
    addresses = _addresses(document, entries, logins)

    _refuse_repeats(document, "name", names.items())
    _refuse_repeats(document, "address", addresses.items())
    _refuse_repeats(document, "SSH host and port", _endpoints(document, logins))
    for name, address in addresses.items():
        if problem := _unfit(document, address, keys):
            document.complain(("hosts", name, "address"), problem)
    _check_roles(document, entries)
    for name, entry in entries.items():
        _check_disks(document, ("hosts", name, "data_dirs"), entry.data_dirs)

    return tuple(
        Host(
            name=names[name] or name,
            address=str(addresses.get(name)),
            ssh=logins[name],
            roles=None if entry.roles is None else frozenset(entry.roles) & {MASTER, WORKER},
            data_dirs=tuple(entry.data_dirs),
            rack=entry.rack,
            memory_mb=entry.memory,
            cores=entry.cores,
        )
        for name, entry in entries.items()
    )


def beside(document: Document, path: str) -> Path:
    """A path as the inventory means it, wherever the user happens to be."""
    return document.folder / os.path.expanduser(path)


def _login(document: Document, default: Ssh, *layers: SshKeys | None) -> Ssh:
    given = {key: each for keys in layers if keys for key, each in keys if each}
    for key in given.keys() & {"key", "known_hosts"}:
        given[key] = beside(document, given[key])
    return replace(default, **given)


def _addresses(
    document: Document, entries: dict[str, HostKeys], logins: dict[str, Ssh]
) -> dict[str, IPv4Address]:
    targets = {
        name: entry.address or logins[name].host
        for name, entry in entries.items()
        # The mistake already reported may be the very reason that it has no address.
        if entry.address or not document.is_faulty(("hosts", name))
    }
    wanted = list({each for each in targets.values() if values.is_host_name(each)})
    with ThreadPoolExecutor(32) as pool:
        answers = dict(zip(wanted, pool.map(_look_up, wanted), strict=True))
    addresses = {}
    for name, target in targets.items():
        place = ("hosts", name, "address")
        try:
            found = answers[target] if target in answers else [IPv4Address(target)]
        except ValueError:
            found = []
        if len(found) == 1:
            addresses[name] = found[0]
            continue
        what = f"has several addresses ({', '.join(map(str, found))})" if found else ""
        document.complain(
            place,
            f"{target} {what or 'does not resolve to an IPv4 address'}. "
            "Set `address` to the IP address at which the other hosts reach it.",
        )
    return addresses


def _look_up(name: str) -> list[IPv4Address]:
    try:
        records = socket.getaddrinfo(name, None, socket.AF_INET, socket.SOCK_STREAM)
    except OSError:
        return []
    found = sorted({IPv4Address(record[4][0]) for record in records})
    # Ubuntu answers 127.0.1.1 for its own name, as well as the real address.
    return [each for each in found if not each.is_loopback] or found[:1]


def _unfit(document: Document, address: IPv4Address, keys: InventoryKeys) -> str | None:
    if address.is_multicast or address.is_reserved or address.packed[0] == 0:
        return f"{address} cannot be the address of a host."
    if address.is_loopback and len(keys.hosts) > 1:
        return (
            f"The other hosts cannot reach {address}. Set `address` to the host's network "
            "address; a forwarded port goes in `ssh: {host: 127.0.0.1, port: 2222}`."
        )
    if not address.is_global or document.is_faulty(("trusted_networks",)):
        return None
    if any(address in _network(each) for each in keys.trusted_networks):
        return None
    return (
        f"{address} is a public address, and traffic between hosts is not encrypted. Use the "
        "private address here and the public one in `ssh: {host: ...}`, or list a network "
        "that you control in `trusted_networks`."
    )


def _endpoints(document: Document, logins: dict[str, Ssh]) -> Iterable[tuple[str, Hashable]]:
    for name, ssh in logins.items():
        if not document.is_faulty(("hosts", name)):
            yield name, (ssh.host.lower(), ssh.port or 22, ssh.jump)


def _refuse_repeats(document: Document, what: str, pairs: Iterable[tuple[str, Hashable]]) -> None:
    first: dict[Hashable, str] = {}
    for name, value in pairs:
        if value is not None and (other := first.setdefault(value, name)) != name:
            line = document.line(("hosts", other))
            document.complain(("hosts", name), f"It has the same {what} as {other} on line {line}.")


def _check_roles(document: Document, entries: dict[str, HostKeys]) -> None:
    masters = [name for name, entry in entries.items() if MASTER in (entry.roles or ())]
    for name in masters[1:]:
        document.complain(
            ("hosts", name, "roles"), f"A cluster has one master, and that is {masters[0]}."
        )
    if entries and all(entry.roles is not None for entry in entries.values()):
        for role in (MASTER, WORKER):
            if not any(role in (entry.roles or ()) for entry in entries.values()):
                document.complain(("hosts",), f"No host is a {role}. Add that to one's `roles`.")


def _check_disks(document: Document, place: Place, folders: Sequence[str]) -> None:
    for outer, inner in combinations(sorted(folders), 2):
        if f"{inner}/".startswith(f"{outer}/"):
            document.complain(place, f"{outer} and {inner} overlap. List one folder per disk.")
            return
