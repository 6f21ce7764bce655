"""Real Vagrant on a real Docker engine, inside a lab's network namespace."""

import os
import shutil
import subprocess
from collections import Counter

import pytest

from dev.lab import Lab, machine
from dev.lab.docker import Docker
from howdah.cluster.model import Cluster
from howdah.dist import archives

pytestmark = pytest.mark.lab

TEXT = "the elephant carries\nthe howdah\n"


@pytest.fixture(scope="module")
def docker():
    machine.install({"vagrant": "vagrant"})
    with Lab("vagrant", hosts=0) as lab:
        engine = Docker.start(lab)
        # Other tests install Java. This image has the default's name, as no registry is in reach.
        engine.import_image("ubuntu:24.04", ("openjdk-17-jdk-headless", "nftables"))
        yield engine


@pytest.fixture(scope="module")
def checkout(clone, tmp_path_factory, new_progress):
    """With everything downloaded, since the namespace has no way out."""
    folder = clone(tmp_path_factory.mktemp("vagrant") / "a checkout")
    subprocess.run([folder / "inv", "--list"], check=True, capture_output=True)
    for product, release in (("hadoop", Cluster.hadoop), ("spark", Cluster.spark)):
        archives.obtain(product, release, os.uname().machine, new_progress())
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def run(docker, checkout, home, tmp_path, monkeypatch):
    monkeypatch.setenv("VAGRANT_HOME", str(tmp_path / "vagrant.d"))
    monkeypatch.setenv("VAGRANT_CHECKPOINT_DISABLE", "1")
    monkeypatch.setenv("VAGRANT_DEFAULT_PROVIDER", "docker")

    def inside(*argv, status=0, input=""):
        command = [*docker.enter, *argv]
        result = subprocess.run(
            command, cwd=checkout, input=input, capture_output=True, text=True, check=False
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return inside


def test_vagrant_up_ends_with_a_cluster_that_survives_halt_and_can_be_made_again(run, tmp_path):
    words = tmp_path / "words.txt"
    words.write_text(TEXT)
    counts = sorted(f"{word}\t{count}" for word, count in Counter(TEXT.split()).items())

    run("vagrant", "up")
    run("./inv", "put", words, "words.txt", "--hosts=inventory/lab.yml")

    run("vagrant", "halt")
    run("vagrant", "up")
    assert run("./inv", "cat", "words.txt").stdout == TEXT
    job = run("./inv", "run-job", "wordcount", f"--input={words}")
    assert sorted(job.stdout.splitlines()) == counts
    assert "lab" in job.stderr.splitlines()[0]

    host_key = ("vagrant", "ssh", "node1", "-c", "cat /etc/ssh/ssh_host_ed25519_key.pub")
    old_key = run(*host_key).stdout
    run("vagrant", "destroy", "--force")
    assert "vagrant up" in run("./inv", "run-job", "wordcount", status=2).stderr

    assert "vagrant up node2 node3" in run("vagrant", "up", "node1").stdout
    run("vagrant", "up", "--no-provision")
    assert run(*host_key).stdout != old_key
    run("./inv", "provision", "--hosts=inventory/lab.yml", "--plan")


def test_howdah_hosts_chooses_the_machines(run, monkeypatch):
    monkeypatch.setenv("HOWDAH_HOSTS", "inventory/single.yml")
    status = run("vagrant", "status", "--machine-readable").stdout
    assert [line.split(",")[1] for line in status.splitlines() if ",state," in line] == ["single"]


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
