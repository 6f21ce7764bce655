import subprocess
import sys
from pathlib import Path

import pytest

from dev.lab import Lab, machine
from dev.lab.cgroup import Cgroup
from dev.lab.network import NAMESPACES

pytestmark = pytest.mark.lab

CHECKOUT = Path(__file__).parents[2]


def test_a_host_keeps_its_disk_through_a_power_cut_but_not_through_a_wipe():
    with Lab("harness-disk", hosts=1) as lab:
        host = lab["node1"]
        host.ssh("echo kept > note")
        host.power_off()
        host.boot()
        assert host.ssh("cat note").stdout == "kept\n"
        old_key = host.ssh("cat /etc/ssh/ssh_host_ed25519_key.pub").stdout
        host.wipe()
        assert host.ssh("ls").stdout == ""
        assert host.ssh("cat /etc/ssh/ssh_host_ed25519_key.pub").stdout != old_key


def test_a_partitioned_host_is_silent_until_healed():
    with Lab("harness-partition", hosts=2) as lab:
        first, second = lab.hosts
        knock = f"timeout 1 bash -c ': < /dev/tcp/{second.address}/22'"
        assert first.run(knock, check=False).returncode == 0
        second.partition()
        assert first.run(knock, check=False).returncode == 124
        second.heal()
        assert first.run(knock, check=False).returncode == 0
        lab.remove_host(second)
        assert (lab.hosts, second.folder.exists()) == ([first], False)


def test_nothing_remains_of_a_lab_whose_owner_died():
    abandon = "import os, dev.lab; dev.lab.Lab('harness-orphan', hosts=1).up(); os._exit(0)"
    subprocess.run([sys.executable, "-c", abandon], cwd=CHECKOUT, check=True)
    lab = Lab.attach("harness-orphan")
    subnet = str(lab.network.subnet)
    assert lab["node1"].ssh("hostname -i").stdout == "127.0.1.1\n"
    lab.down()
    assert not any(folder.exists() for folder in Cgroup(lab.name).folders)
    assert not machine.mounts_under(lab.folder)
    assert not lab.folder.exists()
    assert not list(NAMESPACES.glob("*harness-orphan*"))
    assert machine.run("ip", "route", "show", subnet).stdout == ""
