"""What provisioning leaves on three hosts, and what running it again does."""

import json
import re

import pytest

from tests.driving import eventually

pytestmark = pytest.mark.lab
HOSTILE = 'a<b>&"c" $(touch /tmp/ran) `id` {{ 7*7 }} %h \\n ]]> é'


@pytest.fixture
def edited(cluster):
    """For a test that changes the inventory and applies none of it."""
    yield cluster
    cluster.edit()


def changed_files(host, since):
    places = "/etc /opt /usr/local /var/lib/howdah/manifest.json /var/lib/howdah/roster.json"
    return host.run(f"find {places} -newer {since} -not -type d").stdout


def test_running_it_again_changes_and_restarts_nothing(cluster):
    before = cluster.pids()
    for host in cluster.lab.hosts:
        host.run("touch /run/before")
    assert "Nothing to do" in cluster("provision").stderr
    assert cluster("provision", "--plan").stdout == "Nothing to do.\n"
    assert cluster.pids() == before
    assert not any(changed_files(host, "/run/before") for host in cluster.lab.hosts)
    assert len(before) == 11


@pytest.mark.parametrize("shell", ["{}", "bash -lc '{}'"])
def test_the_variables_are_right_in_every_kind_of_shell(cluster, shell):
    names = "$JAVA_HOME/bin/java $HADOOP_CONF_DIR/core-site.xml $SPARK_HOME/jars $STREAMING_JAR"
    script = f"ls -d {names} $PYTHON_BIN && command -v hdfs spark-submit start-all.sh"
    found = cluster.lab["node2"].ssh(shell.format(script)).stdout.split()
    assert found[-1] == "/usr/local/hadoop/sbin/start-all.sh"
    assert len(found) == 8


def test_names_lead_to_cluster_addresses_and_no_job_can_touch_a_block(cluster):
    host = cluster.lab["node2"]
    resolve = "python3 -c \"import socket; print(socket.gethostbyname('node2'))\""
    assert host.run(resolve).stdout.strip() == host.address
    assert "denied" in host.run("runuser -u yarn ls /var/lib/howdah/hdfs", check=False).stderr
    assert json.loads(host.run("cat /var/lib/howdah/manifest.json").stdout)["format"] == 1


def test_a_killed_daemon_comes_back_by_itself(cluster):
    pid = cluster.pids()["node3 DataNode"]
    cluster.lab["node3"].run(f"kill -9 {pid}")
    eventually(lambda: cluster.pids(["node3"]).get("node3 DataNode", pid) != pid)
    cluster("start")


def test_an_edit_restarts_only_the_daemons_that_read_it_and_its_text_stays_text(cluster):
    config = {
        "mapred-site": {"mapreduce.jobhistory.joblist.cache.size": 999, "my.own.key": HOSTILE},
        "spark-defaults": {"spark.my.own.key": HOSTILE},
    }
    cluster.edit(config=config)
    site = "$HADOOP_CONF_DIR/mapred-site.xml"
    host, before = cluster.lab["node2"], cluster.pids()
    host.run("echo '# mine' >> /etc/profile.d/howdah.sh")
    plan = cluster("provision", "--plan").stdout
    assert re.search(r"(?m)^ +\+.*joblist.cache.size</name><value>999<", plan)
    assert "-# mine" in plan
    assert re.findall(r"restart (\w+)", plan) == ["historyserver"]
    assert "999" not in host.run("cat /etc/howdah/hadoop/mapred-site.xml").stdout
    cluster("provision")
    assert [name for name, pid in cluster.pids().items() if before[name] != pid] == [
        "node1 JobHistoryServer"
    ]
    assert (
        host.ssh(f"LANG=C.UTF-8 hdfs getconf -conf {site} -confKey my.own.key").stdout
        == f"{HOSTILE}\n"
    )
    assert not (host.root / "tmp/ran").exists()
    cluster.edit()
    cluster("provision")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "other"}, "put `name: e2e` back"),
        ({"hosts": ["node2", "node3"]}, "node1 is this cluster's master"),
        (
            {"hosts": {"node1": {}, "node2": {"roles": ["master"]}, "node3": {}}},
            "this cluster's master",
        ),
        (
            {"hosts": {"node1": {"data_dirs": ["/data/new"]}, "node2": {}, "node3": {}}},
            "holds HDFS data",
        ),
        ({"hadoop": "3.3.5"}, "cannot read"),
        ({"config": {"hdfs-site": {"dfs.replicaton": 2}}}, "Did you mean dfs.replication"),
        (
            {"config": {"hdfs-site": {"dfs.namenode.name.dir": "/x"}}},
            "Howdah sets dfs.namenode.name.dir",
        ),
    ],
)
def test_an_edit_that_would_lose_data_or_do_nothing_is_refused(edited, change, cause):
    edited.lab["node1"].run("touch /run/before")
    edited.edit(**change)
    assert cause in edited("provision", "--yes", status=2).stderr
    assert not changed_files(edited.lab["node1"], "/run/before")


def test_an_unmounted_disk_and_a_newer_manifest_are_refused(cluster):
    host = cluster.lab["node3"]
    host.run("cp /etc/fstab /run/fstab; echo '/dev/sdz /var/lib/howdah ext4 nofail' >> /etc/fstab")
    said = cluster("provision", status=None).stderr
    host.run("cp /run/fstab /etc/fstab")
    assert "/var/lib/howdah is not mounted on node3" in said
    manifest = "/var/lib/howdah/manifest.json"
    host.run(f"""sed -i 's/"format": 1/"format": 99/' {manifest}""")
    done = cluster("provision", status=None)
    host.run(f"""sed -i 's/"format": 99/"format": 1/' {manifest}""")
    assert done.returncode == 2
    assert "A newer Howdah" in done.stderr


def test_render_writes_what_the_hosts_have(cluster, tmp_path):
    cluster("render", f"--to={tmp_path}")
    for path in ("etc/howdah/hadoop/yarn-site.xml", "etc/systemd/system/howdah-datanode.service"):
        assert (tmp_path / "node2" / path).read_text() == (
            cluster.lab["node2"].root / path
        ).read_text()


def test_a_class_runs_jobs_with_no_sudo_and_a_stale_inventory_cannot_undo_it(cluster, tmp_path):
    lab, key = cluster.lab, cluster.lab.key.with_suffix(".pub").read_text().strip()
    cluster.edit(users={"student1": {"keys": [key], "quota": "600m"}, "student2": {"keys": [key]}})
    cluster("provision", env={"LOGNAME": "teacher"})

    def by(user, line):
        return lab["node2"].ssh(line, user=user, check=False)

    assert by("student1", "echo mine | hdfs dfs -put - /essay").returncode == 0
    assert "sticky" in by("student2", "hdfs dfs -rm -skipTrash /essay").stderr
    assert str(3 * 600 << 20) in by("student1", "hdfs dfs -count -q .").stdout
    assert by("student1", "stop-all.sh").returncode
    assert "node2 DataNode" in cluster.pids()
    as_student = tmp_path / "student.yml"
    as_student.write_text(cluster.hosts.read_text().replace("user: ubuntu", "user: student2"))
    student = type(cluster)(as_student, tmp_path / "home")
    assert "howdah\t2" in student("run-job", "wordcount").stdout

    cluster.edit()
    assert "user student1, which teacher@" in cluster("provision", status=2).stderr
    cluster("provision", "--force")
    assert by("student1", "true").returncode == 255
    assert cluster("cat", "/essay").stdout == "mine\n"


_SCAN = """
import socket, sys
from concurrent.futures import ThreadPoolExecutor
def answers(target):
    address, port = target.rsplit(":", 1)
    try:
        socket.create_connection((address, int(port)), 1.5).close()
        return port
    except OSError:
        return ""
print(*set(ThreadPoolExecutor(200).map(answers, sys.argv[1:])))
"""
_HOLD = """
import os, time
from pyspark import SparkContext
def hold(_):
    while not os.path.exists("/var/tmp/scanned"):
        time.sleep(0.2)
SparkContext().parallelize([1], 1).foreach(hold)
"""


def test_only_ssh_answers_a_stranger_while_jobs_run_and_after_the_rules_are_flushed(
    cluster, tmp_path
):
    members, stranger = cluster.lab.hosts, cluster.lab.add_host("stranger")

    def on_members(script):
        return [host.run(script, check=False).stdout for host in members]

    def answering(scanner):
        targets = [
            f"{address}:{line.split()[3].rpartition(':')[2]}"
            for host, lines in zip(members, on_members("ss -Hltn"), strict=True)
            for line in lines.splitlines()
            for address in (host.address, host.address6)
        ]
        return set(scanner.run(f"python3 - {' '.join(targets)}", input=_SCAN).stdout.split())

    (tmp_path / "hold.py").write_text(_HOLD)
    (tmp_path / "hold.sh").write_text(
        "#!/bin/sh\nuntil [ -e /var/tmp/scanned ]; do sleep 0.2; done; cat\n"
    )
    jobs = [
        cluster.start("run-job", tmp_path / "hold.py"),
        cluster.start("run-job", f"--mapper={tmp_path}/hold.sh", f"--input={tmp_path}/hold.py"),
    ]
    try:
        for pattern in ("ExecutorBacken[d]", "hol[d].sh"):
            eventually(lambda pattern=pattern: any(on_members(f"pgrep -u yarn -f '{pattern}'")))
        assert {"22", "8088", "9870", "24000"} < answering(members[2])
        assert answering(stranger) == {"22"}
        on_members("systemctl start nftables; systemctl reload nftables")
        assert answering(stranger) == {"22"}
        on_members("nft flush ruleset")
        eventually(lambda: all(on_members("nft list table inet howdah")), 20)
        assert answering(stranger) == {"22"}
    finally:
        on_members("touch /var/tmp/scanned")
        statuses = [(job.communicate()[1], job.returncode) for job in jobs]
        cluster.lab.remove_host(stranger)
    assert [status for _, status in statuses] == [0, 0], statuses
