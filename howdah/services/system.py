"""What a host needs around the services: folders, software, names, accounts and the firewall."""

import shlex
from collections.abc import Iterator

from howdah.onhost.admin import accounts, builds, class_archives, facts, firewall
from howdah.onhost.admin.records import Resource, digest
from howdah.services import catalog, classes, environment, spark
from howdah.services.templating import Files
from howdah.services.view import Whole

_UNITS = "/etc/systemd/system"


def workers_lists(whole: Whole) -> dict[str, str]:
    """The files that the masters read again without a restart."""
    lists = {"workers": whole.roster.names("datanode"), "leaving": whole.roster.leaving}
    return {file: "".join(f"{name}\n" for name in names) for file, names in lists.items()}


def shared(whole: Whole) -> Iterator[Resource]:
    """The same on every host."""
    layout, members = whole.layout, whole.roster.members
    for folder in (layout.etc, layout.opt, layout.logs, f"{layout.data}/tmp"):
        yield Resource("folder", folder, mode=0o755)
    for account in facts.DAEMON_ACCOUNTS:
        yield Resource("folder", f"{layout.logs}/{account}", owner=account, mode=0o755)
    for product, folder in whole.releases.items():
        home, conf = (
            (layout.hadoop, "etc/hadoop") if product == "hadoop" else (layout.spark, "conf")
        )
        yield Resource("archive", folder)
        yield Resource("link", home, folder)
        yield Resource("link", f"{folder}/{conf}", f"{layout.etc}/{product}")
    yield Resource("agent", f"{layout.opt}/agent.zip", builds.agent_version())
    yield Resource("file", f"{layout.etc}/site.json", environment.site_json(whole))
    for name, text in workers_lists(whole).items():
        yield Resource("file", f"{layout.etc}/hadoop/{name}", text)
    if whole.has_racks:
        racks = [
            f"{at} {one.rack}\n" for one in members if one.rack for at in (one.name, one.address)
        ]
        yield Resource("file", f"{layout.etc}/hadoop/racks", "".join(racks))
    yield from classes.archives(whole)
    yield from classes.own(whole)
    if layout.is_local:
        yield Resource("folder", layout.run, mode=0o700)
        yield Resource("file", f"{layout.etc}/names", f"127.0.0.1 localhost {whole.hostname}\n")
        return
    names = "".join(f"{member.address} {member.name}\n" for member in members)
    yield Resource("file", f"{layout.etc}/members", names)
    yield Resource("hosts", "/etc/hosts", digest(names))
    for account in facts.DAEMON_ACCOUNTS:
        yield Resource("account", account, accounts.DAEMON)
    for user in whole.cluster.users:
        keys = "".join(f"{key}\n" for key in user.keys)
        yield Resource("account", user.name)
        yield Resource("block", f"~{user.name}/.ssh/authorized_keys", keys, user.name, 0o600)


def own(files: Files) -> Iterator[Resource]:
    """What depends on the kind of host."""
    whole, host, layout = files.whole, files.host, files.whole.layout
    variables = environment.variables(whole)
    profile = files.text("system/profile.sh", variables=variables, bins=environment.programs(whole))
    yield Resource("link", layout.java, host.java_home)
    if layout.is_local:
        python = (
            f'#!/bin/sh\nexec {shlex.quote(host.python_path)} "$@"\n'  # its path may have spaces
        )
        yield Resource("file", variables["PYTHON_BIN"], python, mode=0o755)
        yield Resource("file", f"{layout.etc}/profile.sh", profile)
        return
    yield from (Resource("package", name) for name in host.packages)
    yield Resource("file", f"{layout.opt}/bin/jps", files.text("system/jps"), mode=0o755)
    yield Resource("unit", f"{_UNITS}/howdah-hosts.service", files.text("system/hosts.service"))
    yield Resource("unit", f"{_UNITS}/{class_archives.UNIT}", files.text("system/classes.service"))
    # PAM reads the first for `ssh host cmd`. Debian's /etc/profile then resets PATH for logins.
    everywhere = {**variables, "PATH": environment.path(whole, host)}
    lines = "".join(f'{name}="{value}"\n' for name, value in everywhere.items())
    yield Resource("block", "/etc/environment", lines)
    yield Resource("file", "/etc/profile.d/howdah.sh", profile)
    yield from _firewall(files)


def _firewall(files: Files) -> Iterator[Resource]:
    whole, path = files.whole, f"{files.whole.layout.etc}/firewall.nft"
    trusted = [*(each.address for each in whole.roster.members), *whole.cluster.trusted_networks]
    ports = [
        str(port) for role in files.host.roles for port in catalog.PROGRAMS[role].ports.values()
    ]
    ports += [f"{first}-{first + spark.PORT_TRIES}" for first in spark.DRIVER_PORTS.values()]
    rules = files.text(
        "system/firewall.nft", trusted=trusted, closed=ports, accounts=facts.DAEMON_ACCOUNTS
    )
    version = f"version_{digest(rules)}"
    yield Resource("file", path, f"{rules}add chain inet howdah {version}\n")
    yield Resource("firewall", path, version)
    yield Resource("unit", f"{_UNITS}/{firewall.GUARD}", files.text("system/firewall.service"))
    # A reload flushes every table. This puts ours back in the same transaction.
    yield Resource("block", "/etc/nftables.conf", f'include "{whole.layout.etc}/*.nft"\n')
    if files.host.has_ufw:
        rules = files.text("system/ufw.rules", trusted=trusted)
        yield Resource("ufw", "/etc/ufw/before.rules", rules)
