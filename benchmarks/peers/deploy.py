"""A pyinfra deploy that reaches the same state as `provision`. state.py supplies the data."""

import shlex
from pathlib import Path

from pyinfra import host
from pyinfra.facts.deb import DebPackages
from pyinfra.facts.files import Directory
from pyinfra.operations import apt, files, server, systemd
from pyinfra.operations.util import any_changed

data = host.data
is_master = host.name == data.master
check_script = Path(__file__).with_name("cluster_check.py").read_text()

if data.packages and not set(data.packages).issubset(host.get_fact(DebPackages)):
    apt.packages(data.packages, no_recommends=True, update=True)

for account in host.loop(data.accounts):
    server.user(
        account, system=True, home="/nonexistent", ensure_home=False, shell="/usr/sbin/nologin"
    )
for path in host.loop(data.parents):
    files.directory(path)
for folder in host.loop(data.folders):
    files.directory(folder["path"], user=folder["owner"], mode=folder["mode"])

for archive in host.loop(data.archives):
    if not host.get_fact(Directory, archive["dest"]):
        # Without sudo the upload is not copied a second time.
        files.put(archive["src"], "/var/tmp/archive.tar", force=True, _sudo=False)
        server.shell(
            f"mkdir {archive['dest']} && tar --no-same-owner -xf /var/tmp/archive.tar "
            f"-C {archive['dest']} && rm /var/tmp/archive.tar"
        )

for link in host.loop(data.links):
    files.link(link["path"], link["target"], create_remote_dir=False)
written = any_changed(
    *(
        files.put(each["src"], each["dest"], mode=each["mode"], create_remote_dir=False)
        for each in host.loop(data.files)
    )
)
for block in host.loop(data.blocks):
    files.block(
        block["path"],
        block["text"],
        marker="# {mark}",
        begin="BEGIN howdah: `provision` rewrites this block",
        end="END howdah",
    )
for build in host.loop(data.builds):
    if not host.get_fact(Directory, build["creates"]):
        server.shell(build["command"])

systemd.daemon_reload(_if=written)


def start(units: list[str]) -> None:
    if units:
        server.shell(f"systemctl restart {' '.join(units)}", _if=written)
    for unit in host.loop(units):
        systemd.service(unit, running=True, enabled=True)


def check(words: list[str], **conditions: object) -> None:
    if is_master:
        server.shell(shlex.join(["python3", "-c", check_script, *words]), **conditions)


start(["howdah-firewall.service", "howdah-hosts.service"])
if is_master and not host.get_fact(Directory, f"{data.name_folder}/current"):
    server.shell(
        "runuser -u hdfs -- /usr/local/hadoop/bin/hdfs namenode -format -nonInteractive", _chdir="/"
    )
start(data.early)
check(data.await_hdfs)
start(data.late)
check(data.await_yarn)
check(data.prove, _if=written)
server.shell("systemctl enable --now howdah-classes.service", _if=written)
