"""YARN and MapReduce."""

from collections.abc import Iterator

from howdah.onhost.admin.hdfs_setup import Folder
from howdah.onhost.admin.records import Resource
from howdah.services import classes
from howdah.services.service import AFTER_HDFS, CORE, EVERYTHING, MASTERS_CORE, Program, Service
from howdah.services.templating import Files

DRAIN_SECONDS = 600
"""How long a leaving worker's jobs may take to end, before their work there is done again."""
_YARN = "{layout.hadoop}/bin/yarn"
_SITE, _MAPRED = "hadoop/yarn-site.xml", "hadoop/mapred-site.xml"
_NOT_MASTERS = r"(?!yarn\.(resourcemanager(?!\.connect)|scheduler)\.)"

RESOURCEMANAGER = Program(
    "resourcemanager",
    "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
    "yarn",
    f"{_YARN} resourcemanager",
    "YARN_RESOURCEMANAGER_OPTS",
    {"scheduler": 8030, "tracker": 8031, "yarn": 8032, "yarn_admin": 8033, "yarn_web": 8088},
    {
        **MASTERS_CORE,
        _SITE: r"(?!yarn\.nodemanager\.)",
        "hadoop/capacity-scheduler.xml": EVERYTHING,
    },
    ready_url="http://localhost:{ports[yarn_web]}/ws/v1/cluster/info",
    ready_text="STARTED",
    reload=(
        f"{_YARN} rmadmin -refreshNodes -g {DRAIN_SECONDS} -server",
        f"{_YARN} rmadmin -refreshQueues",
    ),
)
NODEMANAGER = Program(
    "nodemanager",
    "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
    "yarn",
    f"{_YARN} nodemanager",
    "YARN_NODEMANAGER_OPTS",
    {"localizer": 8040, "nodemanager": 8041, "nodemanager_web": 8042, "shuffle": 13562},
    {
        **CORE,
        _SITE: _NOT_MASTERS,
        _MAPRED: r"mapreduce\.shuffle\.",
    },
)
HISTORY = Program(
    "historyserver",
    "org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer",
    "mapred",
    "{layout.hadoop}/bin/mapred historyserver",
    "MAPRED_HISTORYSERVER_OPTS",
    {"history": 10020, "history_admin": 10033, "history_web": 19888},
    {**CORE, _MAPRED: r"mapreduce\.jobhistory\.", _SITE: r"yarn\.log-aggregation"},
    stage=AFTER_HDFS,
)


def _resources(files: Files) -> Iterator[Resource]:
    yield files.file("hadoop/yarn-site.xml")
    yield files.file("hadoop/mapred-site.xml", jars=classes.hadoop_jars(files.whole.layout))
    yield files.file("hadoop/capacity-scheduler.xml")
    if files.whole.cluster.is_local:
        yield files.file("hadoop/hadoop-policy.xml")
    for folder in files.host.under_each("yarn"):
        yield Resource("data", folder, owner="yarn", mode=0o750)


SERVICE = Service(
    "yarn",
    (RESOURCEMANAGER, NODEMANAGER, HISTORY),
    _resources,
    (
        Folder("/tmp/hadoop-yarn", "hdfs", "supergroup", 0o755),
        Folder("/tmp/hadoop-yarn/staging", "hdfs", "supergroup", 0o1777),
        # What is made inside takes the group, through which the history server reads it.
        Folder("/var/container-logs", "yarn", "mapred", 0o1777),
        Folder("/var/job-history", "mapred", "mapred", 0o755),
        Folder("/var/job-history/incoming", "mapred", "mapred", 0o1777),
    ),
)
