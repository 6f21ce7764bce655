import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from howdah.cluster.model import LOCAL, Release
from howdah.dist import jdk
from howdah.dist.defaults import check_overrides, judge, known_keys
from howdah.errors import RequestError

slow = pytest.mark.slow

PRINT_DEPRECATED = """
import org.apache.hadoop.conf.Configuration;
public class Print {
  static Object field(Object of, Class<?> type, String name) throws Exception {
    var field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(of);
  }
  public static void main(String[] arguments) throws Exception {
    new org.apache.hadoop.hdfs.HdfsConfiguration();
    new org.apache.hadoop.yarn.conf.YarnConfiguration();
    new org.apache.hadoop.mapred.JobConf();
    var context = ((java.util.concurrent.atomic.AtomicReference<?>)
        field(null, Configuration.class, "deprecationContext")).get();
    var keys = (java.util.Map<?, ?>) field(context, context.getClass(), "deprecatedKeyMap");
    for (var key : keys.entrySet()) {
      var heirs = (String[]) field(key.getValue(), key.getValue().getClass(), "newKeys");
      System.out.println(key.getKey() + " " + String.join(" ", heirs));
    }
  }
}
"""


def cluster(config):
    keys = [(file, key) for file in config for key in config[file]]
    lines = {key: line for line, key in enumerate(keys, 10)}
    config = {file: dict.fromkeys(keys, "1") for file, keys in config.items()}
    return replace(LOCAL, inventory=Path("lab.yml"), config=config, config_lines=lines)


def test_a_cluster_without_overrides_needs_no_download(empty_cache, progress):
    check_overrides(cluster({"hdfs-site": []}), progress)
    assert not empty_cache.exists()


@slow
@pytest.mark.parametrize("version", ["3.4.2", "3.3.5"])
def test_the_deprecated_keys_are_those_that_hadoop_itself_reports(
    version, unpacked, tmp_path, progress
):
    (tmp_path / "Print.java").write_text(PRINT_DEPRECATED)
    launcher = [unpacked("hadoop", version) / "bin/hadoop", "classpath"]
    classpath = subprocess.check_output(launcher, text=True, env={"PATH": os.defpath}).strip()
    java = [jdk.find(17, progress) / "bin/java", "-cp", classpath, tmp_path / "Print.java"]
    rows = map(str.split, subprocess.check_output(java, text=True).splitlines())
    assert known_keys(Release(version), progress).deprecated == {old: new for old, *new in rows}


@slow
def test_every_mistake_is_named_at_once_with_its_line(progress):
    config = {"hdfs-site": ["dfs.replicaton", "dfs.blocksize"], "core-site": ["io.sort.mb"]}
    with pytest.raises(RequestError) as caught:
        check_overrides(cluster(config), progress)
    assert caught.value.message.splitlines() == [
        "lab.yml:10: dfs.replicaton is not a setting. Did you mean dfs.replication?",
        "lab.yml:12: io.sort.mb is deprecated. Use mapreduce.task.io.sort.mb (under mapred-site).",
    ]


@slow
@pytest.mark.parametrize(
    ("file", "key", "advice"),
    [
        ("core-site", "fs.defaultFs", "fs.defaultFS?"),
        ("core-site", "hadoop.tmp.dri", "hadoop.tmp.dir?"),
        ("hdfs-site", "fs.defaultFS", "under core-site"),
        ("hdfs-site", "dfs.replication.maxx", "dfs.replication.max?"),
        ("hdfs-site", "dfs.block.size", "Use dfs.blocksize"),
        ("yarn-site", "yarn.nodemanager.resource.memory.mb", "memory-mb?"),
        ("yarn-site", "yarn.app.mapreduce.am.resource.mb", "under mapred-site"),
        ("yarn-site", "yarn.scheduler.capacity.root.queues", "under capacity-scheduler"),
        ("capacity-scheduler", "yarn.scheduler.capacity.root.a.capacty", "root.a.capacity?"),
        ("spark-defaults", "spark.executer.memory", "spark.executor.memory?"),
        ("spark-defaults", "dfs.replication", "spark.hadoop.dfs.replication?"),
    ],
)
def test_a_wrong_key_is_refused_with_the_right_one(file, key, advice, progress):
    with pytest.raises(RequestError) as caught:
        check_overrides(cluster({file: [key]}), progress)
    assert advice in caught.value.message


@slow
def test_custom_keys_and_real_keys_outside_the_xml_pass_in_silence(progress):
    config = {
        "core-site": ["my.key", "fs.gs.impl", "hadoop.proxyuser.a.hosts", "ipc.1.backoff.enable"],
        "hdfs-site": ["dfs.namenode.rpc-address.a", "dfs.client.failover.proxy.provider.ns"],
        "yarn-site": ["yarn.nodemanager.aux-services.spark_shuffle.class"],
        "mapred-site": ["mapreduce.map.env.A", "mapreduce.job.name", "stream.map.input"],
        "capacity-scheduler": [
            "yarn.scheduler.capacity.root.a.b.maximum-capacity",
            "yarn.scheduler.capacity.root.a.acl_submit_applications",
            "yarn.scheduler.capacity.node-locality-delay",
        ],
        "spark-defaults": ["spark.sql.shuffle.partitions", "spark.executorEnv.A"],
    }
    check_overrides(cluster(config), progress)
    assert progress.notes == []


@slow
def test_an_unknown_key_in_hadoops_namespace_is_passed_on_with_a_note(progress):
    check_overrides(cluster({"hdfs-site": ["dfs.replication.factor"]}), progress)
    assert [note[:46] for note in progress.notes] == [
        "lab.yml:10: dfs.replication.factor is passed o"
    ]


@slow
def test_no_documented_key_is_refused_in_its_own_file_unless_deprecated(progress):
    known = known_keys(LOCAL.hadoop, progress)
    assert set(known.documented) == {"core-site", "hdfs-site", "yarn-site", "mapred-site"}
    for file, keys in known.documented.items():
        assert {key for key in keys if judge(file, key, known)} <= set(known.deprecated)
