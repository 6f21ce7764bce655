"""One cluster, converted to high availability and then attacked. The tests run in order."""

import contextlib
import http.cookiejar
import itertools
import subprocess
import sys
import time
import urllib.request

import pytest

from tests.driving import eventually, lab_cluster, without_class_archives
from tests.faults.witness import HeldJob, Witness, ask, bean

pytestmark = [pytest.mark.lab, pytest.mark.faults]

# Says when each new file and each sync of one open stream was acknowledged, until told to stop.
WRITER = """
import java.nio.file.*;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
public class Writer {
  static void say(String what) { System.out.println(what + " " + System.currentTimeMillis()); }
  public static void main(String[] args) throws Exception {
    FileSystem hdfs = FileSystem.get(new org.apache.hadoop.conf.Configuration());
    java.io.File stop = new java.io.File("stop");
    Thread stream = new Thread(() -> {
      try (FSDataOutputStream out = hdfs.create(new Path(args[0] + "/stream"))) {
        for (int i = 0; !stop.exists(); i++) {
          out.writeBytes(i + "\\n");
          out.hsync();
          say("synced " + i);
          Thread.sleep(200);
        }
      } catch (Exception error) { say("broke 0"); }
    });
    stream.start();
    for (int i = 0; !stop.exists(); i++) {
      try {
        try (FSDataOutputStream out = hdfs.create(new Path(args[0] + "/f" + i))) {
          out.writeBytes(i + "\\n");
        }
        say("wrote " + i);
      } catch (java.io.IOException error) { say("failed " + i); }
      Thread.sleep(200);
    }
    stream.join();
  }
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("availability")


@pytest.fixture(scope="module")
def howdah(folder):
    with lab_cluster("ha", folder) as howdah:
        howdah("provision")
        yield howdah


@pytest.fixture(scope="module")
def witness(howdah, folder):
    return Witness(howdah, folder).write()


def active(howdah):
    masters = [howdah.lab[name] for name in ("node1", "node2") if howdah.lab[name].is_running]
    return [host for host in masters if bean(host, "NameNodeStatus").get("State") == "active"]


class Writes:
    def __init__(self, host, folder):
        self._host, self._folder = host, folder

    def said(self, what):
        lines = map(str.split, self._host.run("cat said", user="ubuntu").stdout.splitlines())
        return [(int(words[1]), int(words[2]) / 1000) for words in lines if words[0] == what]

    def longest_stall(self):
        return max(b - a for (_, a), (_, b) in itertools.pairwise(self.said("wrote")))

    def go_on(self):
        now = time.time()
        eventually(lambda: any(at > now for _, at in self.said("wrote")[:-1]))

    def check(self):
        def numbers(pattern):
            return self._host.ssh(f"hdfs dfs -cat '{self._folder}/{pattern}'").stdout.split()

        assert {str(number) for number, _ in self.said("wrote")} <= set(numbers("f*"))
        synced = [str(number) for number, _ in self.said("synced")]
        assert synced
        assert numbers("stream")[: len(synced)] == synced


@contextlib.contextmanager
def writing(howdah, folder):
    host = howdah.lab["node3"]
    host.ssh("cat > Writer.java; rm -f stop ended; : > said", input=WRITER)
    java = f'java -XX:TieredStopAtLevel=1 -cp "$(hadoop classpath)" Writer.java {folder}'
    host.ssh(f"({java} > said; touch ended) > writer.log 2>&1 < /dev/null &")
    writes = Writes(host, folder)
    writes.go_on()
    yield writes
    host.run("touch stop", user="ubuntu")
    eventually(lambda: host.run("test -e ended", user="ubuntu", check=False).returncode == 0)
    writes.check()


def test_one_line_converts_a_cluster_with_its_data(howdah, witness):
    howdah.edit(ha=True)
    assert "Converting to high availability" in howdah("provision", "--plan").stdout
    howdah("provision")
    titles = [name.split()[1] for name in howdah.pids()]
    wanted = {"NameNode": 2, "ResourceManager": 2, "JournalNode": 3, "QuorumPeerMain": 3}
    assert {title: titles.count(title) for title in wanted} == wanted
    assert "SecondaryNameNode" not in titles
    assert len(active(howdah)) == 1
    assert "Nothing to do" in howdah("provision").stderr
    witness.check()


def pages_load(howdah):
    with howdah.start("ui") as ui:
        try:
            jar = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), jar)
            return b"YARN" in browser.open(ui.stdout.readline().strip(), timeout=60).read()
        finally:
            ui.terminate()


@pytest.mark.parametrize("fault", ["power_off", "partition"])
def test_the_active_master_is_lost_during_writes_and_a_job(
    howdah, witness, folder, measured, fault
):
    job, [lost] = HeldJob(howdah, folder), active(howdah)
    with writing(howdah, fault) as writes:
        getattr(lost, fault)()
        time.sleep(1)
        writes.go_on()
        writes.go_on()
    measured(f"longest stall of writes after {fault}", writes.longest_stall())
    print("the open stream", "failed" if writes.said("broke") else "carried on")
    if fault == "partition":  # it may still think that it is active, but can write nothing
        path = "/webhdfs/v1/tmp/second-writer?op=MKDIRS&user.name=ubuntu"
        request = f"r.Request('http://localhost:9870{path}', method='PUT')"
        put = f"import urllib.request as r; r.urlopen({request}, timeout=5)"
        assert lost.run("python3 -", input=put, check=False).returncode
    job.finish()
    witness.check()
    assert lost.name in howdah("status", status=1).stdout
    assert pages_load(howdah)
    if fault == "power_off":
        assert howdah("run-job", "wordcount").stdout
        howdah("backup", folder)
    lost.heal() if fault == "partition" else lost.boot()
    eventually(lambda: howdah("status", status=None).returncode == 0, 180)
    assert len(active(howdah)) == 1
    howdah.lab["node3"].ssh("hdfs dfsadmin -rollEdits")


def test_a_busy_cluster_keeps_its_active_masters(howdah):
    def leaders():
        infos = [ask(howdah.lab[name], 8088, "/ws/v1/cluster/info") for name in ("node1", "node2")]
        [host] = active(howdah)
        since = bean(host, "NameNodeStatus")["LastHATransitionTime"]
        return since, [each["clusterInfo"]["haState"] for each in infos], howdah.pids()

    before = leaders()
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(12)]
    try:
        howdah.lab["node3"].ssh("head -c 400M /dev/urandom | hdfs dfs -put - busy")
        time.sleep(15)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    assert leaders() == before
    howdah("rm", "--skip-trash", "--yes", "busy")


def test_restarts_roll_with_no_failed_write(howdah, witness, measured):
    before = howdah.pids()
    with writing(howdah, "rolling") as writes:
        howdah.edit(ha=True, config={"core-site": {"fs.trash.interval": 60}})
        howdah("provision")
    measured("longest stall of writes in a rolling restart", writes.longest_stall())
    assert not writes.said("failed")
    assert not writes.said("broke")
    kept = {name.split()[1] for name, pid in howdah.pids().items() if before[name] == pid}
    assert kept == {"QuorumPeerMain"}
    witness.check()


def test_a_reinstalled_master_is_rebuilt_from_the_others(howdah, witness):
    host = howdah.lab["node1"]
    host.wipe()
    without_class_archives(host)
    howdah.lab.forget_host_key(host)
    howdah("provision")
    howdah.lab["node2"].power_off()
    eventually(lambda: active(howdah))
    witness.check()
