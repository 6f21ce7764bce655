"""Hosts with Ubuntu's habits, one of them bad, and a whole class submitting at once."""

import subprocess

import pytest

from tests.driving import WITH_JAVA, Howdah, lab_cluster
from tests.faults.witness import Witness

pytestmark = [pytest.mark.lab, pytest.mark.faults]
_HOLD_LOCK = """
import fcntl, os, time
lock = open("/var/lib/dpkg/lock-frontend", "w")
fcntl.lockf(lock, fcntl.LOCK_EX)
while not os.path.exists("/run/let-go"):
    time.sleep(0.2)
"""


@pytest.fixture(scope="module")
def howdah(tmp_path_factory):
    folder = tmp_path_factory.mktemp("as-found")
    with lab_cluster("as-found", folder, 2, preinstalled=(WITH_JAVA[0], "ufw")) as howdah:
        howdah.lab.add_host(preinstalled=())
        yield howdah


def test_ufw_a_held_apt_lock_and_a_worker_with_no_mirror(howdah, tmp_path):
    lab = howdah.lab
    for name in ("node1", "node2"):
        lab[name].run("ufw allow 22/tcp; ufw --force enable")
    lab["node2"].run("cat > /run/hold.py; systemd-run python3 /run/hold.py", input=_HOLD_LOCK)
    lab["node3"].run(": > /etc/apt/sources.list; rm -rf /var/lib/apt/lists/*")
    howdah.edit()
    with howdah.start("provision") as provision:
        next(line for line in provision.stderr if line.startswith("node2: waiting for another apt"))
        lab["node2"].run("touch /run/let-go")
        said = provision.stderr.read()
    assert provision.returncode == 1
    assert "node3: apt could not install" in said
    assert "The other hosts are done" in said
    assert "Status: active" in lab["node1"].run("ufw status").stdout
    witness = Witness(howdah, tmp_path).write()
    howdah.edit(["node1", "node2"])
    howdah("provision", "--yes")
    witness.check()


def test_thirty_users_submitting_at_once_all_finish(howdah, tmp_path):
    key = howdah.lab.key.with_suffix(".pub").read_text().strip()
    names = [f"student{number}" for number in range(30)]
    howdah.edit(["node1", "node2"], users={name: {"keys": [key], "quota": "1g"} for name in names})
    howdah("provision")
    jobs = []
    for name in names:
        hosts = tmp_path / f"{name}.yml"
        hosts.write_text(howdah.hosts.read_text().replace("user: ubuntu", f"user: {name}"))
        jobs.append(Howdah(hosts, tmp_path / name).start("run-job", "wordcount"))
    said = [job.communicate(timeout=1200) for job in jobs]
    assert [err for (out, err) in said if "howdah\t2" not in out] == []


def test_the_local_cluster_names_a_full_disk_and_carries_on_once_there_is_room(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2200m", "tmpfs", disk], check=True)
    howdah = Howdah("local", disk / "home")
    try:
        witness = Witness(howdah, tmp_path).write()
        howdah("stop")
        subprocess.run(["cp", "/dev/zero", disk / "filler"], capture_output=True, check=False)
        assert "disk" in howdah("start", status=1).stderr
        (disk / "filler").unlink()
        witness.check()
    finally:
        howdah("stop", status=None)
        subprocess.run(["umount", "--lazy", disk], check=True)
