"""One ordinary cluster that loses daemons, workers and its master. The tests run in order."""

import random
import time

import pytest

from tests.driving import eventually, lab_cluster, without_class_archives
from tests.faults.witness import HeldJob, Witness, bean, fully_replicated, replications

pytestmark = [pytest.mark.lab, pytest.mark.faults]
THREE = ["node1", "node2", "node3"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("recovery")


@pytest.fixture(scope="module")
def howdah(folder):
    with lab_cluster("recovery", folder) as howdah:
        howdah("provision")
        yield howdah


@pytest.fixture(scope="module")
def witness(howdah, folder):
    return Witness(howdah, folder).write()


@pytest.fixture(autouse=True)
def _nothing_is_lost(witness):
    yield
    witness.check()


def is_whole(howdah):
    return howdah("status", status=None).returncode == 0


def test_a_job_and_reads_carry_on_through_a_change_that_restarts_everything(
    howdah, folder, witness
):
    job, before = HeldJob(howdah, folder), howdah.pids()
    howdah.edit(config={"core-site": {"fs.trash.interval": 60}})
    with howdah.start("provision") as provision:
        while provision.poll() is None:
            witness.check()
            time.sleep(2)
            if not set(before.items()) & set(howdah.pids().items()):
                break
        job.finish()
        assert provision.wait() == 0, provision.stderr.read()
    assert not set(before.items()) & set(howdah.pids().items())


def test_a_setting_that_stops_a_daemon_is_rolled_back_and_goes_no_further(howdah):
    before, good = howdah.pids(), {"core-site": {"fs.trash.interval": 60}}
    howdah.edit(config={**good, "hdfs-site": {"dfs.datanode.max.locked.memory": "many"}})
    said = howdah("provision", status=1).stderr
    assert "DataNode on node1 stopped" in said
    assert "back on its earlier configuration" in said
    for host in howdah.lab.hosts:
        assert "many" not in host.run("cat /etc/howdah/hadoop/hdfs-site.xml").stdout
    assert [name for name, pid in howdah.pids().items() if before[name] != pid] == [
        "node1 DataNode"
    ]
    howdah.edit(config=good)
    assert "Restarted" not in howdah("provision").stderr


def test_a_job_survives_a_dead_worker_and_a_killed_resourcemanager(howdah, folder, measured):
    job, lab = HeldJob(howdah, folder), howdah.lab
    began = time.monotonic()
    lab["node1"].run(f"kill -9 {howdah.pids()['node1 ResourceManager']}")
    eventually(lambda: is_whole(howdah))
    measured("a killed ResourceManager is back", time.monotonic() - began)
    lost = lab[next(name for name in job.busy_hosts() if name != "node1")]
    began = time.monotonic()
    lost.power_off()
    eventually(lambda: bean(lab["node1"], "FSNamesystemState")["NumDeadDataNodes"])
    measured("a dead worker is noticed", time.monotonic() - began)
    job.finish()
    measured("its job has finished", time.monotonic() - began)
    said = howdah("provision", status=1).stderr
    assert lost.name in said
    assert "The other hosts are done" in said
    lost.boot()
    eventually(lambda: is_whole(howdah))


def test_a_job_survives_a_partitioned_worker(howdah, folder, measured):
    job = HeldJob(howdah, folder)
    lost = howdah.lab[next(name for name in job.busy_hosts() if name != "node1")]
    began = time.monotonic()
    lost.partition()
    job.finish()
    measured("a job has finished without a partitioned worker", time.monotonic() - began)
    lost.heal()
    eventually(lambda: is_whole(howdah))


def test_the_cluster_is_whole_after_all_hosts_lose_power(howdah, measured):
    lab = howdah.lab
    for host in lab.hosts:
        host.run(
            "printf '127.0.0.1 localhost\\n127.0.1.1 %s\\n' $(hostname) > /etc/hosts"
        )  # cloud-init
        host.power_off()
    for name in [*random.Random(7).sample(THREE[1:], 2), "node1"]:
        lab[name].boot()
    began = time.monotonic()
    eventually(lambda: is_whole(howdah))
    measured("whole after the last host has booted", time.monotonic() - began)
    for host in lab.hosts:
        assert host.run("nft list table inet howdah").stdout
    assert "Nothing to do" in howdah("provision").stderr


def test_checkpoints_run(howdah):
    def images():
        return howdah.lab["node1"].run("ls /var/lib/howdah/hdfs/name/current/fsimage_*").stdout

    settings = {
        "dfs.namenode.checkpoint.period": "5s",
        "dfs.namenode.checkpoint.check.period": "2s",
    }
    howdah.edit(config={"core-site": {"fs.trash.interval": 60}, "hdfs-site": settings})
    howdah("provision")
    before = images()
    eventually(lambda: images() != before)


def test_a_lost_master_is_never_formatted_and_comes_back_from_a_backup(howdah, folder):
    master = howdah.lab["node1"]
    eventually(lambda: fully_replicated(master))
    howdah("put", "-", "deleted-since", input="x")
    backup = howdah("backup", folder).stdout.strip()
    assert "never replaces" in howdah("restore", backup, "--yes", status=2).stderr
    howdah("rm", "--skip-trash", "--yes", "deleted-since")
    howdah("put", "-", "written-since", input="y" * 1234)
    eventually(lambda: not bean(master, "FSNamesystemState")["PendingDeletionBlocks"])
    time.sleep(5)  # the DataNodes hear of it at their next heartbeat
    master.wipe()
    without_class_archives(master)
    assert "host key" in howdah("provision", status=1).stderr
    howdah.lab.forget_host_key(master)
    assert "would lose every file" in howdah("provision", status=2).stderr
    assert not (master.root / "var/lib/howdah").exists()
    said = howdah("restore", backup, "--yes").stderr
    assert "/user/ubuntu/deleted-since" in said
    assert "written after the backup" in said
    master.ssh("hdfs fsck / -delete", check=False)


def test_a_host_that_is_dead_for_good_can_be_dropped(howdah):
    master = howdah.lab["node1"]
    eventually(lambda: fully_replicated(master))
    howdah.lab["node3"].power_off()
    howdah.edit(THREE[:2], config={"core-site": {"fs.trash.interval": 60}})
    assert "cannot be reached, and will be dropped" in howdah("provision", status=2).stderr
    howdah("provision", "--yes")
    assert replications(master) == {2}
    assert is_whole(howdah)
