"""A cluster that grows from one host to two and shrinks again. The tests run in order."""

import pytest

from tests.driving import eventually, lab_cluster
from tests.faults.witness import Witness, fully_replicated, replications

pytestmark = pytest.mark.lab

MASTER = {"memory": "2g", "rack": "r1"}
WORKER = {"data_dirs": ["/data/a", "/data/b"], "rack": "r2"}
TRACES = """
find /etc /opt /usr/local /var/log -not -path '/var/log/journal*' | sort
cat /etc/hosts /etc/environment /etc/nftables.conf /etc/passwd
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("resize")


@pytest.fixture(scope="module")
def howdah(folder):
    with lab_cluster("resize", folder, hosts=2) as howdah:
        howdah.lab["node2"].run("hostname ip-10-0-0-2; echo 127.0.1.1 ip-10-0-0-2 >> /etc/hosts")
        howdah.traces = {host.name: host.run(TRACES).stdout for host in howdah.lab.hosts}
        yield howdah


@pytest.fixture(scope="module")
def witness(howdah, folder):
    return Witness(howdah, folder)


def test_a_provision_killed_in_the_middle_of_an_upload_is_finished_by_the_next(howdah, witness):
    howdah.edit({"node1": MASTER})
    with howdah.start("provision") as first:
        next(line for line in first.stderr if "receiving spark" in line)
        first.kill()
    with howdah.start("provision") as second, howdah.start("provision") as third:
        said = [each.communicate()[1] for each in (second, third)]
    assert (second.returncode, third.returncode) == (0, 0), said
    assert sorted("Nothing to do" in each for each in said) == [False, True]
    witness.write()
    assert replications(howdah.lab["node1"]) == {1}


def test_spark_runs_on_a_single_host_of_two_gigabytes(howdah):
    assert "howdah\t2" in howdah("run-job", "spark-wordcount").stdout


def test_a_new_host_joins_with_no_restart_and_files_gain_a_copy(howdah):
    before, master = howdah.pids(["node1"]), howdah.lab["node1"]
    howdah.edit({"node2": WORKER, "node1": MASTER})  # the order does not move the NameNode
    howdah("provision")
    assert howdah.pids(["node1"]) == before
    assert replications(master) == {2}
    eventually(lambda: fully_replicated(master))
    assert "Rack: /r2" in master.ssh("hdfs dfsadmin -printTopology").stdout
    for disk in WORKER["data_dirs"]:
        assert howdah.lab["node2"].run(f"find {disk}/hdfs -name 'blk_*'").stdout


def test_a_removal_that_cannot_keep_the_copies_asked_for_is_refused(howdah):
    howdah.edit({"node1": MASTER}, config={"hdfs-site": {"dfs.replication": 2}})
    assert "only 1 workers would be left" in howdah("provision", "--yes", status=2).stderr


def test_a_removed_host_hands_its_blocks_over_first(howdah, witness):
    worker = howdah.lab["node2"]
    worker.ssh("echo alone | hdfs dfs -Ddfs.replication=1 -put - only-on-node2")
    howdah.edit({"node1": MASTER})
    assert "The blocks on node2 will be copied" in howdah("provision", status=2).stderr
    before = howdah.pids(["node1"])
    howdah("provision", "--yes")
    assert howdah.pids() == before
    assert worker.run(TRACES).stdout == howdah.traces["node2"]
    assert "node2" not in howdah("status").stdout
    assert howdah("cat", "only-on-node2").stdout == "alone\n"
    witness.check()


def test_destroy_leaves_only_the_data_and_a_later_provision_finds_it(howdah, witness):
    master = howdah.lab["node1"]
    assert "Add --yes" in howdah("destroy", status=2).stderr
    howdah("destroy", "--yes")
    assert master.run(TRACES).stdout == howdah.traces["node1"]
    assert not master.run("pgrep java; nft list tables", check=False).stdout
    howdah("provision")
    witness.check()
    howdah("destroy", "--data", "--yes")
    assert not (master.root / "var/lib/howdah").exists()
