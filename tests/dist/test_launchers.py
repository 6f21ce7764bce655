"""The launchers on real JVMs, with file:/// and the local job runner in place of a cluster."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import zipfile

import pytest

from howdah import places
from howdah.dist import jdk

pytestmark = pytest.mark.slow

LOG4J = """
log4j.rootLogger=${hadoop.root.logger}
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
"""
SHOW = """package my;
public class Show {
  public static void main(String[] arguments) {
    new org.apache.hadoop.io.Text();
    for (String name : arguments)
      System.out.println(System.getProperties().getOrDefault(name, name));
    System.exit(7);
  }
}"""
PROGRAMS = ("hadoop", "hdfs", "yarn", "mapred")


class Shell:
    """Runs a line as a user would type it, in a folder of its own."""

    def __init__(self, home, folder, java):
        self.home, self.folder, self.conf = folder / "link", folder, folder / "conf"
        self.home.symlink_to(home)
        self.conf.mkdir()
        (self.conf / "log4j.properties").write_text(LOG4J)
        (self.conf / "hadoop-env.sh").write_text(
            'HADOOP_OPTS="-XX:TieredStopAtLevel=1 --add-opens=java.base/java.lang=ALL-UNNAMED '
            f'$HADOOP_OPTS"\nHADOOP_LOG_DIR={folder}/logs HADOOP_PID_DIR={folder}/pids\n'
        )
        staging = "mapreduce.jobtracker.staging.root.dir"
        self.configure("core", {"hadoop.tmp.dir": folder / "tmp", staging: folder / "staging"})
        self.environment = {
            "PATH": f"{self.home}/bin:{self.home}/sbin:{java}/bin:{os.defpath}",
            "JAVA_HOME": str(java),
            "HADOOP_CONF_DIR": str(self.conf),
            "HOME": str(folder),
        }

    def configure(self, name, settings):
        rows = (
            f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items()
        )
        xml = f"<configuration>{''.join(rows)}</configuration>"
        (self.conf / f"{name}-site.xml").write_text(xml)

    def run(self, line):
        return subprocess.run(
            ["bash", "-c", line],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def __call__(self, line, code=0):
        result = self.run(line)
        assert result.returncode == code, result.stderr
        return result.stdout


@pytest.fixture
def sh(unpacked, tmp_path, progress, request):
    version = getattr(request, "param", "3.4.2")
    return Shell(unpacked("hadoop", version), tmp_path, jdk.find(17, progress))


both_versions = pytest.mark.parametrize("sh", ["3.4.2", "3.3.5"], indirect=True)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_the_classpath_starts_with_the_jars_and_keeps_the_link(sh):
    share = f"{sh.home}/share/hadoop"
    folders = ("common/lib", "common", "hdfs/lib", "hdfs", "mapreduce", "yarn/lib", "yarn")
    expected = ":".join([*(f"{share}/{f}/*" for f in folders), str(sh.conf), f"{share}/hdfs"])
    for command in (*PROGRAMS, "link/bin/hadoop", "cd link/bin && bash hadoop"):
        assert sh(f"{command} classpath") == f"{expected}\n"
    assert sh("HADOOP_CLASSPATH=:a::b: hadoop classpath") == f"{expected}:a:b\n"
    first = "HADOOP_CLASSPATH=a HADOOP_USER_CLASSPATH_FIRST=yes hadoop classpath"
    assert sh(first) == f"a:{expected}\n"
    assert f":{sh.home}/etc/hadoop:" in sh("HADOOP_CONF_DIR= hadoop classpath")
    assert "/hadoop-common-3.4.2.jar:" in sh("hadoop classpath --glob")
    assert "Hadoop 3.4.2" in sh("ln -s link/bin/yarn mine && ./mine version")


@both_versions
def test_every_subcommands_class_exists_and_no_jar_shadows_the_configuration(sh):
    names = set()
    for jar in (sh.home / "share").rglob("*.jar"):
        with zipfile.ZipFile(jar) as opened:
            names.update(opened.namelist())
    scripts = "".join(
        p.read_text() for p in (places.bundled("templates") / "launchers/bin").iterdir()
    )
    classes = re.findall(r'^  "\w+ \w+ (\.\S+)', scripts, re.MULTILINE)
    assert len(classes) > 60
    assert {f"org/apache/hadoop{c.replace('.', '/')}.class" for c in classes} <= names
    configuration = r"log4j\.(properties|xml)|[\w-]+-(site|scheduler|policy)\.xml|hadoop-metrics.*"
    assert not [name for name in names if re.fullmatch(configuration, name)]


def test_a_users_class_compiles_and_gets_its_options_arguments_and_exit_code(sh):
    (sh.folder / "Show.java").write_text(SHOW)
    sh('javac -cp "$(hadoop classpath)" -d out Show.java && jar cf my.jar -C out .')
    (sh.conf / "yarn-env.sh").write_text('YARN_JAR_OPTS="$YARN_JAR_OPTS -Dc=env"')
    variables = "HADOOP_OPTS='-Da=* -Db=1' HADOOP_CLIENT_OPTS='-Db=2 -Dc=2' HADOOP_LOGFILE='a b'"
    words = "a b c hadoop.log.file hadoop.root.logger 'x  *' ''"
    shown = sh(f"{variables} yarn --loglevel WARN jar my.jar my.Show {words}", code=7)
    assert shown.splitlines() == ["*", "2", "env", "a b", "WARN,console", "x  *", ""]
    assert sh("HADOOP_CLASSPATH=out hadoop my.Show hadoop.home.dir", code=7) == f"{sh.home}\n"


@pytest.mark.parametrize(
    ("variables", "megabytes"),
    [("HADOOP_HEAPSIZE_MAX=100", 100), ("HADOOP_HEAPSIZE_MAX=1g HDFS_VERSION_OPTS=-Xmx64m", 64)],
)
def test_the_heap_is_the_most_specific_one_given(sh, variables, megabytes):
    flags = sh(f"{variables} HADOOP_OPTS=-XX:+PrintCommandLineFlags hdfs version")
    assert f"-XX:MaxHeapSize={megabytes << 20} " in flags


def test_file_commands_keep_their_generic_options_and_exit_codes(sh):
    assert (
        sh("echo hello | hadoop fs -D io.file.buffer.size=8192 -put - a; hadoop dfs -cat a")
        == "hello\n"
    )
    sh("hdfs dfs -test -e absent", code=1)
    sh("hdfs dfs -nonsense", code=255)
    sh.configure("hdfs", {"dfs.replication": 9})
    assert sh("HADOOP_CONF_DIR=/none hdfs --config conf getconf -confKey dfs.replication") == "9\n"
    assert "-appStates" in sh("yarn app -help")


@pytest.mark.parametrize(
    "line",
    [
        "hdfs",
        "hdfs nonsense",
        "hadoop -version",
        "yarn --config absent node",
        "yarn --daemon go nodemanager",
        "JAVA_HOME=/none hadoop version",
        "start-all.sh",
    ],
)
def test_a_wrong_command_exits_with_1_and_says_why(sh, line):
    result = sh.run(line)
    assert result.returncode == 1
    assert re.match("ERROR|Usage", result.stderr + result.stdout)


@both_versions
def test_streaming_apaches_examples_and_distcp_run(sh):
    (sh.folder / "in").write_text("b\na\nb\n")
    jars = "link/share/hadoop"
    job = "-D mapreduce.client.completion.pollinterval=50 -input in -mapper cat -reducer uniq"
    sh(f"hadoop jar {jars}/tools/lib/hadoop-streaming*.jar {job} -output one")
    sh(f"mapred streaming {job} -output one", code=5)
    sh(f"hadoop jar {jars}/mapreduce/hadoop-mapreduce-examples-*.jar wordcount in two")
    sh('hadoop distcp "$PWD/two" "$PWD/three"')
    assert sh("cat one/part* three/part*") == "a\t\nb\t\na\t1\nb\t2\n"


def test_a_class_data_archive_is_used_whatever_follows_the_jars(sh):
    sh("HADOOP_CONF_DIR=/none HADOOP_OPTS=-XX:ArchiveClassesAtExit=a.jsa hadoop version")
    options = "-XX:SharedArchiveFile=a.jsa -Xshare:on -Xlog:class+load"
    loaded = sh(f"HADOOP_CLASSPATH=. HADOOP_OPTS='{options}' hdfs version")
    assert "org.apache.hadoop.util.VersionInfo source: shared objects file" in loaded


def test_the_clusters_supervisor_is_asked_to_start_and_stop_its_daemons(sh):
    (sh.conf / "daemons").write_text('#!/bin/sh\necho "$@"\nexit 3\n')
    (sh.conf / "daemons").chmod(0o755)
    for line, asked in {
        "start-all.sh": "start all",
        "link/sbin/stop-dfs.sh": "stop hdfs",
        "start-yarn.sh --config conf": "start yarn",
        "hdfs --daemon status namenode": "status namenode",
        "yarn-daemon.sh stop nodemanager": "stop nodemanager",
        "mr-jobhistory-daemon.sh start historyserver": "start historyserver",
    }.items():
        assert sh(line, code=3) == f"{asked}\n"
    assert sh("hdfs --daemon start namenode -upgrade", code=1) == ""


def test_with_no_supervisor_a_daemon_runs_in_the_background_under_its_usual_name(sh):
    addresses = {f"dfs.journalnode.{kind}-address": "127.0.0.1:0" for kind in ("rpc", "http")}
    sh.configure("hdfs", {"dfs.journalnode.edits.dir": sh.folder / "edits", **addresses})
    sh("hdfs --daemon status journalnode", code=3)
    try:
        sh("hdfs --daemon start journalnode")
        pid = sh("cat pids/*").strip()
        assert f"{pid} JournalNode" in sh("jps")
        sh("hdfs --daemon status journalnode")
        sh("hdfs --daemon start journalnode", code=1)
    finally:
        sh("hdfs --daemon stop journalnode")
    assert f"{pid} JournalNode" not in sh("jps")
    sh("hdfs --daemon status journalnode", code=3)


def test_a_stale_pid_file_never_kills_another_process(sh):
    with subprocess.Popen(["sleep", "60"]) as bystander:
        sh(f"mkdir pids; echo {bystander.pid} > pids/hadoop-$UID-datanode.pid")
        codes = [sh.run(f"hdfs --daemon {mode} datanode").returncode for mode in ("status", "stop")]
        alive = bystander.poll() is None
        bystander.kill()
    assert (codes, alive) == ([1, 0], True)


@both_versions
def test_zookeepers_server_answers(sh):
    port = free_port()
    (sh.folder / "zoo.cfg").write_text(
        f"dataDir={sh.folder}/zk\nclientPort={port}\nclientPortAddress=127.0.0.1\n"
        "admin.enableServer=false\n"
    )
    command = ["hadoop", "org.apache.zookeeper.server.quorum.QuorumPeerMain", "./zoo.cfg"]
    answer = b""
    with subprocess.Popen(command, cwd=sh.folder, env=sh.environment) as server:
        deadline = time.monotonic() + 60
        while b"Mode" not in answer and server.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    client.sendall(b"srvr")
                    answer = client.makefile("rb").read()
        server.terminate()
    assert b"Mode: standalone" in answer


def test_spark_runs_with_no_python_command_and_no_spark_home(sh, unpacked):
    (sh.folder / "tools").mkdir()
    (sh.folder / "tools/python3").symlink_to(os.path.realpath(sys.executable))
    for tool in ("bash", "dirname", "env", "chmod", "rm", "uname"):
        (sh.folder / "tools" / tool).symlink_to(shutil.which(tool))
    (sh.folder / "sum.py").write_text(
        "import pyspark\nprint(pyspark.SparkContext().range(5).map(lambda n: n * n).sum())"
    )
    submit = f"{unpacked('spark', '3.5.10')}/bin/spark-submit -c spark.ui.enabled=false"
    assert sh(f"SPARK_LOCAL_IP=127.0.0.1 PATH=$PWD/tools {submit} sum.py") == "30\n"
