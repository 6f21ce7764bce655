"""Real Vagrant on a real Docker engine, inside a lab's network namespace."""

import os
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from dev.lab import Lab, machine
from dev.lab.docker import Docker
from howdah.cluster.model import Cluster
from howdah.dist import archives
from tests.driving import WITH_JAVA, without_class_archives

pytestmark = pytest.mark.lab

HOST_KEY = "cat /etc/ssh/ssh_host_ed25519_key.pub"


@pytest.fixture(scope="module")
def docker(tmp_path_factory):
    machine.install({"vagrant": "vagrant"})
    additions = tmp_path_factory.mktemp("image")
    (additions / "etc/systemd/system").mkdir(parents=True)
    without_class_archives(SimpleNamespace(root=additions))
    with Lab("vagrant", hosts=0) as lab:
        engine = Docker.start(lab)
        # Other tests install Java. This image has the default's name, as no registry is in reach.
        engine.import_image("ubuntu:24.04", WITH_JAVA, additions)
        yield engine


@pytest.fixture(scope="module")
def checkout(clone, tmp_path_factory, new_progress):
    """With everything downloaded, since the namespace has no way out."""
    folder = clone(tmp_path_factory.mktemp("vagrant") / "a checkout")
    (folder / ".venv").symlink_to(Path(__file__).parents[2] / ".venv")  # test_inv.py makes one
    subprocess.run([folder / "inv", "--list"], check=True, capture_output=True)
    for product, release in (("hadoop", Cluster.hadoop), ("spark", Cluster.spark)):
        archives.obtain(product, release, os.uname().machine, new_progress())
    return folder


@pytest.fixture
def run(docker, checkout, home, tmp_path, monkeypatch):
    monkeypatch.setenv("VAGRANT_HOME", str(tmp_path / "vagrant.d"))
    monkeypatch.setenv("VAGRANT_CHECKPOINT_DISABLE", "1")
    monkeypatch.setenv("VAGRANT_DEFAULT_PROVIDER", "docker")

    def inside(*argv, status=0, input=""):
        command, began = [*docker.enter, *argv], time.monotonic()
        result = subprocess.run(
            command, cwd=checkout, input=input, capture_output=True, text=True, check=False
        )
        print(*argv, f"took {time.monotonic() - began:.0f} s")
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return inside


def live_a_day(run, checkout):
    """Destroys the machines at the end, and returns the host key that the first one had."""
    sample, counts = (checkout / "jobs/wordcount" / name for name in ("sample.txt", "expected.txt"))
    run("vagrant", "up")
    job = run("./inv", "run-job", "wordcount")
    assert job.stdout == counts.read_text()
    assert "Cluster: local" not in job.stderr
    run("./inv", "put", sample, "kept.txt")

    run("vagrant", "halt")
    run("vagrant", "up")
    assert run("./inv", "cat", "kept.txt").stdout == sample.read_text()

    old_key = run("./inv", "shell", "--", HOST_KEY).stdout
    run("vagrant", "destroy", "--force")
    assert "vagrant up" in run("./inv", "run-job", "wordcount", status=2).stderr
    return old_key


@pytest.mark.long
def test_one_machine_becomes_a_cluster_survives_halt_and_is_accepted_when_made_again(
    run, checkout, monkeypatch
):
    monkeypatch.setenv("HOWDAH_HOSTS", "inventory/single.yml")
    old_key = live_a_day(run, checkout)
    run("vagrant", "up", "--no-provision")
    assert run("./inv", "shell", "--on=single", "--", HOST_KEY).stdout not in ("", old_key)
    run("vagrant", "destroy", "--force")


@pytest.mark.long
def test_three_machines_are_provisioned_once_all_are_up(run, checkout):
    old_key = live_a_day(run, checkout)
    assert "vagrant up node2 node3" in run("vagrant", "up", "node1").stdout
    assert run("vagrant", "up").stderr.count("lab is ready") == 1
    assert run("./inv", "shell", "--", HOST_KEY).stdout not in ("", old_key)
    run("./inv", "status")
    run("vagrant", "destroy", "--force")


def test_the_files_can_be_rendered_before_the_machines_exist(run, tmp_path):
    run("./inv", "render", "--hosts=inventory/lab.yml", "--offline", f"--to={tmp_path}/files")
    assert "node1:9000" in (tmp_path / "files/node3/etc/howdah/hadoop/core-site.xml").read_text()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("hosts: {a: {address: 192.168.56.9}}", "no `vagrant:` key"),
        ("vagrant:\nhosts: {a: {memory: 4g}}", "needs an IPv4 `address`"),
        ("vagrant:\nhosts: {a: {address: 192.168.56.9, memory: 4}}", "needs a unit"),
        ("vagrant:\nhosts: {../a: {address: 192.168.56.9}}", "is no host name"),
    ],
)
def test_an_unfit_inventory_is_refused_with_the_reason(run, tmp_path, monkeypatch, text, complaint):
    (tmp_path / "hosts.yml").write_text(text)
    monkeypatch.setenv("HOWDAH_HOSTS", str(tmp_path / "hosts.yml"))
    assert complaint in run("vagrant", "status", status=1).stderr
