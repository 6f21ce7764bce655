"""The commands that Hadoop tutorials print, typed in `shell --hosts=local` and over plain ssh."""

import base64
import io
import re
import shlex
import sys
import tarfile
from functools import partial

import pytest

from tests.e2e.own_jobs import COUNTS, PROGRAMS, copy_programs, lines, together

on_local, on_lab = pytest.mark.local_cluster, pytest.mark.lab
DAEMONS = {"NameNode", "DataNode", "ResourceManager", "NodeManager", "JobHistoryServer"}


def anywhere(*, usually):
    """In both places. To keep the usual suite short, the other place is left to the long one."""
    places = [
        pytest.param(name, marks=[mark] if name == usually else [mark, pytest.mark.long])
        for name, mark in (("laptop", on_local), ("host", on_lab))
    ]
    return pytest.mark.parametrize("typed", places, indirect=True)


def as_script(text):
    return shlex.join(["bash", "-e", "-o", "pipefail", "-c", text])


@pytest.fixture(scope="module")
def laptop(local, tmp_path_factory):
    """Runs commands in a folder of the student's programs, and returns their stdout."""
    folder = copy_programs(tmp_path_factory.mktemp("student"))
    return lambda text: local.sh(as_script(text), cwd=folder).stdout


@pytest.fixture(scope="module")
def host(cluster):
    """The same, as the master's login user."""
    master, packed = cluster.lab["node1"], io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.add(PROGRAMS, "student")
    master.ssh("base64 -d | tar x", input=base64.b64encode(packed.getvalue()).decode())
    return lambda text: master.ssh(f"cd student && {as_script(text)}").stdout


@pytest.fixture
def typed(request):
    return request.getfixturevalue(request.param)


STREAMING = """
    hdfs dfs -mkdir -p /user/hadoop/input
    hdfs dfs -put input.txt /user/hadoop/input/
    hadoop jar $HADOOP_HOME/share/hadoop/tools/lib/hadoop-streaming-*.jar \
        -input /user/hadoop/input -output /user/hadoop/output \
        -mapper split.py -reducer total.py -file split.py -file total.py >&2
    hdfs dfs -cat /user/hadoop/output/part-00000"""
TWO_FILES = """
    own=$PWD; head -1 input.txt > A; tail -n +2 input.txt > B
    cd $HADOOP_HOME
    bin/hdfs dfs -mkdir /input
    bin/hdfs dfs -copyFromLocal $own/A $own/B /input
    bin/hadoop jar $STREAMING_JAR -file $own/split.py -mapper $own/split.py \
        -file $own/total.py -reducer $own/total.py -input /input/* -output /output >&2
    bin/hdfs dfs -cat /output/*"""
JAVA = """
    mkdir -p classes
    javac -cp "$(hadoop classpath)" -d classes NewCount.java OldCount.java
    jar -cvf new.jar -C classes/ . >&2
    jar -cfe old.jar OldCount -C classes/ .
    hadoop fs -mkdir /wc_input
    hadoop fs -put input.txt /wc_input
    hadoop jar old.jar /wc_input/input.txt /wc_output/
    hadoop fs -cat /wc_output/part-00000
    hadoop fs -rm -r /wc_output >&2
    hadoop jar new.jar NewCount /wc_input/input.txt /wc_output
    hdfs dfs -cat /wc_output/part-r-00000"""


@anywhere(usually="host")
def test_the_streaming_and_java_tutorials_work_as_printed(typed):
    java, streaming, two_files = together(
        *(partial(typed, s) for s in (JAVA, STREAMING, TWO_FILES))
    )
    assert streaming.splitlines() == two_files.splitlines() == COUNTS
    assert java.splitlines() == COUNTS * 2


@anywhere(usually="laptop")
def test_spark_submit_reads_local_files_unless_its_master_is_yarn(typed):
    on_yarn = """
        echo only in hdfs | hdfs dfs -put - input.txt
        spark-submit --master yarn spark_count.py
        hdfs dfs -cat spark_output/part-00000"""
    plain = "spark-submit spark_count.py; cat spark_output/part-00000"
    in_hdfs, here = together(partial(typed, on_yarn), partial(typed, plain))
    assert lines(here) == COUNTS
    assert lines(in_hdfs) == ["hdfs\t1", "in\t1", "only\t1"]


@anywhere(usually="laptop")
def test_spark_shell_starts_and_quits(typed):
    said = typed("""printf '%s\\n' 'sc.textFile("input.txt").count' :quit | spark-shell""")
    assert "Long = 3" in said


@anywhere(usually="host")
def test_the_launchers_keep_their_subcommands_options_and_exit_codes(typed):
    def status(command):
        return partial(typed, f"{command} >&2 && echo 0 || echo $?")

    running, report, check, nodes, setting, classpath, *statuses = together(
        partial(typed, "jps"),
        partial(typed, "hdfs dfsadmin -report"),
        partial(typed, "hdfs fsck /tmp"),
        partial(typed, "yarn node -list"),
        partial(
            typed,
            "mkdir conf; sed s/1440/7/ $HADOOP_CONF_DIR/core-site.xml > conf/core-site.xml\n"
            "hdfs --config conf getconf -confKey fs.trash.interval",
        ),
        partial(typed, "HADOOP_CLASSPATH=/my.jar hadoop classpath"),
        status("hdfs --daemon status namenode"),
        status("hdfs dfs -test -e /nothing"),
        status("hadoop nonsense"),
        status("mapred streaming -input /nothing -output /never -mapper cat"),
    )
    assert set(running.split()) >= DAEMONS
    assert "Live datanodes" in report
    assert "is HEALTHY" in check
    assert "RUNNING" in nodes
    assert setting == "7\n"
    assert "/my.jar" in classpath.strip().split(":")
    assert list(map(int, statuses)) == [0, 1, 1, 5]


@on_local
@pytest.mark.long
def test_terasort_and_distcp_run_and_yarn_shows_their_logs(laptop):
    tera = """
        examples() { hadoop jar $HADOOP_HOME/share/hadoop/mapreduce/*-examples-*.jar "$@" >&2; }
        examples teragen -Dmapreduce.job.maps=1 20000 tera/in
        examples terasort -Dmapreduce.job.reduces=2 tera/in tera/sorted
        examples teravalidate tera/sorted tera/report
        hdfs dfs -cat tera/report/part-*"""
    copy = """
        hdfs dfs -put input.txt original
        hadoop distcp original copy
        hdfs dfs -cat copy | cmp - input.txt
        id=$(yarn application -list -appStates FINISHED | awk '/distcp/ {print $1}' | tail -1)
        for _ in $(seq 20); do yarn logs -applicationId $id -log_files syslog && break; done"""
    report, logs = together(partial(laptop, tera), partial(laptop, copy))
    assert re.fullmatch(r"checksum\t[0-9a-f]+\n", report)  # a key out of order adds an error
    assert "MRAppMaster" in logs


@on_local
@pytest.mark.long
@pytest.mark.skipif(sys.version_info >= (3, 12), reason="mrjob needs distutils")
def test_mrjobs_hadoop_runner_finds_all_it_needs(laptop):
    python = shlex.quote(sys.executable)
    assert laptop(f"{python} mrjob_count.py --no-conf -r hadoop input.txt").splitlines() == COUNTS


@on_local
def test_stop_all_and_start_all_act_on_the_daemons_and_keep_the_data(laptop):
    stopped, with_hdfs, started, kept = laptop("""
        echo kept | hdfs dfs -put - survivor
        ours() { jps -v | grep -F "${HADOOP_HOME%/*}/" || true; }  # root sees test hosts' JVMs too
        stop-all.sh >&2; ours; echo ==
        $HADOOP_HOME/sbin/start-dfs.sh >&2; ours; echo ==
        start-all.sh >&2; ours; echo ==
        hdfs dfs -cat survivor""").split("==\n")
    assert not DAEMONS & set(stopped.split())
    assert DAEMONS & set(with_hdfs.split()) == {"NameNode", "DataNode"}
    assert set(started.split()) >= DAEMONS
    assert kept == "kept\n"


@on_lab
def test_on_one_of_several_hosts_they_act_on_that_host_and_say_so(cluster):
    worker = cluster.lab["node3"]
    try:
        assert "invoke stop" in worker.ssh("stop-all.sh 2>&1").stdout
        assert not DAEMONS & set(worker.ssh("jps").stdout.split())
        worker.ssh("cd /usr/local/hadoop && sbin/start-dfs.sh")
        assert DAEMONS & set(worker.ssh("jps").stdout.split()) == {"DataNode"}
        assert "invoke start" in worker.ssh("start-all.sh 2>&1").stdout
        assert DAEMONS & set(worker.ssh("jps").stdout.split()) == {"DataNode", "NodeManager"}
    finally:
        cluster("start")
