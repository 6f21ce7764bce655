"""Apache's defaults: the same jars on the same host, with only the settings that a tutorial sets."""

from collections.abc import Mapping
from pathlib import Path
from xml.sax.saxutils import escape

from benchmarks.shells import Shell
from benchmarks.site import Site
from benchmarks.trials import Trial

FOLDER = "apache"
_DAEMONS = (
    "'hdfs namenode' 'hdfs datanode' 'hdfs secondarynamenode' "
    "'yarn resourcemanager' 'yarn nodemanager'"
)
_OPENS = [f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("lang", "util", "util.zip")]
_EXPORTS = f"""
export HADOOP_CONF_DIR=~/{FOLDER} SPARK_CONF_DIR=~/{FOLDER} HADOOP_LOG_DIR=~/{FOLDER}/logs
export HADOOP_OPTS='-Djava.net.preferIPv4Stack=true {" ".join(_OPENS)}'
"""
_NAMENODE_WEB, _YARN_WEB = 29870, 28088

# Every port is moved out of the way of Howdah's cluster, which changes no timing.
_SETTINGS: Mapping[str, Mapping[str, object]] = {
    "core-site": {"fs.defaultFS": "hdfs://localhost:29000"},
    "hdfs-site": {
        "dfs.replication": 1,
        "dfs.namenode.http-address": f"localhost:{_NAMENODE_WEB}",
        "dfs.namenode.secondary.http-address": "localhost:29868",
        "dfs.datanode.address": "localhost:29866",
        "dfs.datanode.ipc.address": "localhost:29867",
        "dfs.datanode.http.address": "localhost:29864",
    },
    "mapred-site": {
        "mapreduce.framework.name": "yarn",
        "mapreduce.shuffle.port": 23562,
        "mapreduce.jobhistory.address": "localhost:20020",
    },
    "yarn-site": {
        "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        "yarn.nodemanager.env-whitelist": "JAVA_HOME,HADOOP_COMMON_HOME,HADOOP_HDFS_HOME,"
        "HADOOP_CONF_DIR,HADOOP_YARN_HOME,HADOOP_HOME,HADOOP_MAPRED_HOME,PATH,LANG,TZ",
        # Java 17 reserves more address space than this check allows.
        "yarn.nodemanager.vmem-check-enabled": "false",
        "yarn.resourcemanager.scheduler.address": "localhost:28030",
        "yarn.resourcemanager.resource-tracker.address": "localhost:28031",
        "yarn.resourcemanager.address": "localhost:28032",
        "yarn.resourcemanager.admin.address": "localhost:28033",
        "yarn.resourcemanager.webapp.address": f"localhost:{_YARN_WEB}",
        "yarn.nodemanager.localizer.address": "localhost:28040",
        "yarn.nodemanager.webapp.address": "localhost:28042",
    },
    # A release has this file, and no jar does.
    "capacity-scheduler": {
        "yarn.scheduler.capacity.root.queues": "default",
        "yarn.scheduler.capacity.root.default.capacity": 100,
    },
}


class Apache:
    """Needs a host that Howdah has provisioned, for Java and the jars."""

    def __init__(self, site: Site) -> None:
        self.shell = Shell(site, _EXPORTS)
        self.is_warm = False
        """Whether both clusters have run a job since this one started."""
        folder = site.lab.folder / FOLDER
        folder.mkdir(exist_ok=True)
        for name, settings in _SETTINGS.items():
            (folder / f"{name}.xml").write_text(_xml(settings))
        site.place(folder)
        self._check = site.place(Path(__file__).with_name("cluster_check.py"))
        self.shell(f"cp /etc/howdah/hadoop/log4j.properties {FOLDER}")

    def format(self) -> None:
        self.stop()
        self.shell('rm -rf "/tmp/hadoop-$USER"; hdfs namenode -format -nonInteractive')

    def start(self) -> Trial:
        """All five at once, which is quicker than start-all.sh."""
        return self.shell(
            f"{_each('start')}\n"
            f"python3 {self._check} hdfs 1 {_NAMENODE_WEB}\n"
            f"python3 {self._check} yarn 1 {_YARN_WEB}"
        )

    def stop(self) -> None:
        self.is_warm = False
        self.shell(_each("stop"))


def _each(action: str) -> str:
    return f"for each in {_DAEMONS}; do ${{each/ / --daemon {action} }} & done; wait"


def _xml(settings: Mapping[str, object]) -> str:
    properties = (
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>\n"
        for name, value in settings.items()
    )
    return f"<configuration>\n{''.join(properties)}</configuration>\n"
