"""`status`, `logs` and `doctor`, with real faults. Only the wrong clock is simulated."""

import json
import re
import shlex
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from dev.lab import machine
from tests.driving import Howdah, eventually

DATA = "/var/lib/howdah"

# PyPy is the one other Python that the archive has. Howdah's own agent stays on the usual one.
OTHER_PYTHON = """
cd /tmp; apt-get -qq update; apt-get -qq download pypy3 pypy3-lib
for package in pypy3*.deb; do dpkg -x $package /opt/pypy; rm $package; done
ln -s $(readlink -f /usr/bin/python3) /usr/local/bin/python3
mv /usr/bin/python3 /usr/bin/python3.aside
printf '#!/bin/sh\\nLD_LIBRARY_PATH=%s exec %s "$@"\\n' \
  $(dirname $(find /opt/pypy -type f -name 'libpypy*.so')) /opt/pypy/usr/bin/pypy3 > /usr/bin/python3
chmod +x /usr/bin/python3
"""
USUAL_PYTHON = "mv /usr/bin/python3.aside /usr/bin/python3; rm -r /usr/local/bin/python3 /opt/pypy"

HDFS_SITE = "/etc/howdah/hadoop/hdfs-site.xml"
QUICK_CHECKPOINTS = f"""
cp -p {HDFS_SITE} /tmp/hdfs-site.xml
sed -i 's|</configuration>|<property><name>dfs.namenode.checkpoint.period</name><value>2s</value>\
</property>&|' {HDFS_SITE}
"""

BLOCK_A_PORT = """
nft add table inet site
nft add chain inet site input '{{ type filter hook input priority 0; }}'
nft add rule inet site input ip saddr {source} tcp dport 9870 drop
"""


def status(howdah, code=0):
    return json.loads(howdah("status", "--json", status=code).stdout)


def problems(howdah):
    done = howdah("doctor", "--json", status=None)
    assert done.stdout, done.stderr
    found = {(f["kind"], f["host"]): f for f in json.loads(done.stdout) if f["is_problem"]}
    print(*(each["cause"] for each in found.values()), sep="\n")
    assert done.returncode == bool(found)
    return found


def once_found(howdah, *keys):
    return eventually(lambda: (found := problems(howdah)) and set(keys) <= set(found) and found, 60)


def follow(howdah, finding, index=0, status=0):
    """Run a task as the cure quotes it."""
    task = re.findall("`(.*?)`", finding["cure"])[index]
    return howdah(*shlex.split(task), status=status)


def at_once(*steps):
    with ThreadPoolExecutor() as pool:
        return [future.result() for future in [pool.submit(*step) for step in steps]]


@pytest.mark.lab
class TestOnHosts:
    def test_a_healthy_cluster_is_seen_without_sudo(self, cluster):
        for host in cluster.lab.hosts:
            host.run("chmod -s /usr/bin/sudo")
        try:
            seen, text = status(cluster), cluster("status").stdout
            everywhere = cluster("logs", "DataNode", "--lines=2").stdout
            secondary = cluster("logs", "secondarynamenode", "--lines=100000").stdout
        finally:
            for host in cluster.lab.hosts:
                host.run("chmod u+s /usr/bin/sudo")
        assert (seen["state"], seen["problems"]) == ("healthy", [])
        assert (seen["hdfs"]["datanodes"], seen["yarn"]["nodemanagers"]) == (3, 3)
        assert 0 < seen["hdfs"]["free_bytes"] < seen["hdfs"]["capacity_bytes"]
        assert seen["hosts"][2]["daemons"] == {"datanode": "running", "nodemanager": "running"}
        assert "3 of 3 DataNodes" in text
        labels = sorted(line[:6] for line in everywhere.splitlines())
        assert labels == sorted(["node1:", "node2:", "node3:"] * 2)
        assert "STARTUP_MSG: Starting SecondaryNameNode" in secondary
        assert "runs no namenode" in cluster("logs", "namenode", "--on=node3", status=2).stderr
        assert cluster("doctor").stdout.endswith("No problem found.\n")

    def test_faults_that_leave_the_daemons_running(self, cluster):
        node1, node2, node3 = cluster.lab.hosts
        # The NameNode refuses checkpoints that come sooner than its own period, so it is told too.
        node1.run(f"{QUICK_CHECKPOINTS}systemctl restart howdah-namenode")
        at_once((node3.run, OTHER_PYTHON), (cluster, "start"))
        node1.run(f"cp -p /tmp/hdfs-site.xml {HDFS_SITE}")
        node1.ssh("echo x | hdfs dfs -put - 'five copies'; hdfs dfs -setrep 5 'five copies'")
        # The NameNode counts them every few seconds, and not at all in safe mode.
        eventually(lambda: status(cluster, None)["hdfs"]["under_replicated_blocks"], 30)
        node3.run("systemctl stop howdah-firewall; nft delete table inet howdah")
        node1.run(BLOCK_A_PORT.format(source=node2.address))
        node1.ssh("hdfs dfsadmin -safemode enter")
        node2.run(f"{QUICK_CHECKPOINTS}systemctl restart howdah-secondarynamenode")
        node3.run("sed -i '1i 127.0.1.1 node3' /etc/hosts")
        node2.skew_clock(-700)
        causes = {
            ("python", "node3"): "Jobs get Python 3.",
            ("under-replicated", None): "/user/ubuntu/five copies",
            ("firewall", "node3"): "missing",
            ("port", "node1"): "node2 cannot reach node1 on port 9870 (namenode)",
            ("safe-mode", "node1"): "switched it on",
            ("edited", "node2"): HDFS_SITE,
            ("checkpoint", "node2"): "every 2 s",
            ("name", "node3"): f"node3 to 127.0.1.1 instead of {node3.address}",
            ("clock", "node2"): "700 s behind",
        }
        found = eventually(lambda: (now := problems(cluster)).keys() == causes.keys() and now, 30)
        assert [key for key, words in causes.items() if words not in found[key]["cause"]] == []
        assert "`inet site` on node1" in found["port", "node1"]["cure"]
        assert status(cluster, 1)["hdfs"]["safe_mode"]

        node3.run(USUAL_PYTHON)
        node2.skew_clock(0)
        node1.run("nft delete table inet site")
        follow(cluster, found["safe-mode", "node1"])
        follow(cluster, found["under-replicated", None])
        left = {("firewall", "node3"), ("edited", "node2"), ("name", "node3")}
        eventually(lambda: problems(cluster).keys() == left, 60)
        assert "dfs.namenode.checkpoint.period" in follow(cluster, found["edited", "node2"]).stdout
        follow(cluster, found["name", "node3"])
        assert problems(cluster) == {}

    def test_a_worker_with_one_misfortune_after_another(self, cluster):
        node3 = cluster.lab["node3"]
        node3.ssh("echo x | hdfs dfs -D dfs.replication=1 -put - lonely")
        node3.add_disk("/mnt/disk", 16_000)
        node3.run(
            f"systemctl kill --signal=KILL howdah-nodemanager howdah-datanode;"
            f"systemctl stop howdah-nodemanager howdah-datanode; shopt -s dotglob;"
            f"mv {DATA}/* /mnt/disk; echo '/mnt/disk {DATA} none bind' > /etc/fstab"
        )
        found = problems(cluster)
        assert next(iter(found)) == ("unmounted", "node3")
        follow(cluster, found["unmounted", "node3"])

        node3.run(
            f"sed -i 's/^clusterID=.*/clusterID=CID-other/' {DATA}/hdfs/data/current/VERSION;"
            f"fallocate -l $(($(df -m --output=avail {DATA} | tail -1) - 50))M {DATA}/filler;"
            "systemctl start howdah-datanode"
        )
        kinds = ("full-disk", "cluster-id", "stopped", "crashing")
        found = once_found(cluster, *((kind, "node3") for kind in kinds))
        full, mismatch, stopped, crashing = (found[kind, "node3"] for kind in kinds)
        assert f"The disk at {DATA} on node3" in full["cause"]
        assert "CID-other" in mismatch["cause"]
        assert "nodemanager" in stopped["cause"]
        assert "It last said" in crashing["cause"]
        assert "Incompatible clusterIDs" in follow(cluster, crashing, 1).stdout
        assert status(cluster, 1)["hosts"][2]["daemons"]["nodemanager"] == "stopped"
        assert f"G\t{DATA}\n" in follow(cluster, full).stdout
        node3.run(f"rm {DATA}/filler")
        follow(cluster, mismatch)
        # The supervisor's last doomed try may still have been under way.
        eventually(lambda: follow(cluster, mismatch, 1, status=None).returncode == 0)

        found = once_found(cluster, ("missing-blocks", None))
        assert list(found) == [("missing-blocks", None)]
        assert "/user/ubuntu/lonely" in found["missing-blocks", None]["cause"]
        follow(cluster, found["missing-blocks", None], 1, status=None)  # fsck exits with 1
        eventually(lambda: not problems(cluster), 60)

        node3.power_off()
        seen, found = at_once((status, cluster, 1), (problems, cluster))
        assert [host["state"] for host in seen["hosts"]] == ["up", "up", "unreachable"]
        assert seen["hdfs"]["active"] == "node1"
        assert next(iter(found)) == ("unreachable", "node3")
        (node3.root / "etc/fstab").write_text("")
        back = f"rm -r /mnt/disk/lost+found /mnt/disk/hdfs/data.other; cp -a /mnt/disk/. {DATA}"
        machine.run("chroot", node3.root, "sh", "-ec", back)
        node3.boot()
        cluster("start")
        assert problems(cluster) == {}


@pytest.mark.local_cluster
class TestLocally:
    def test_looking_starts_nothing(self, tmp_path):
        howdah = Howdah("local", tmp_path / "home")
        assert status(howdah, 1)["state"] == "stopped"
        assert "The local cluster is stopped" in howdah("doctor").stdout
        howdah("logs", "namenode", status=1)
        assert "Did you mean namenode?" in howdah("logs", "namnode", status=2).stderr
        assert not (tmp_path / "home/local").exists()

    def test_a_running_job_shows_and_its_logs_are_followed_to_its_end(self, local, tmp_path):
        go, mapper = tmp_path / "go", tmp_path / "waits.sh"
        mapper.write_text(
            f"#!/bin/sh\necho before >&2\nuntil [ -e {go} ]; do sleep 0.1; done\necho after >&2\ncat\n"
        )
        started = local("run-job", f"--mapper={mapper}", "--input=-", "--detach", input="a\n")
        with local.start("logs", started.stdout.strip(), "--follow") as logs:
            try:
                assert "before\n" in logs.stdout, logs.stderr.read()
                assert "RUNNING" in [job["state"] for job in status(local)["jobs"]]
            finally:
                go.touch()
            assert "after\n" in logs.stdout.readlines(), logs.stderr.read()
        assert logs.returncode == 0

    def test_a_killed_daemon_and_an_edit_are_found_and_cured(self, local):
        assert problems(local) == {}
        with local.start("logs", "historyserver", "--follow", "--lines=1") as logs:
            try:
                logs.stdout.readline()
                local.sh('kill $(cat "$HADOOP_CONF_DIR/../../run/historyserver.pid")')
                assert any("RECEIVED SIGNAL 15" in line for line in logs.stdout)
            finally:
                logs.send_signal(signal.SIGINT)
        local("shell", "--on=localhost", "--", 'echo >> "$HADOOP_CONF_DIR/log4j.properties"')
        found = once_found(local, ("stopped", "localhost"), ("edited", "localhost"))
        assert status(local, 1)["problems"] == ["The historyserver on localhost is stopped."]
        follow(local, found["stopped", "localhost"])
        assert problems(local) == {}
