"""ZooKeeper, from Hadoop's own jars, which elects the active masters."""

from collections.abc import Iterator

from howdah.onhost.admin.records import Resource
from howdah.services.service import EVERYTHING, QUORUM, Program, Service
from howdah.services.templating import Files
from howdah.services.view import Whole

_MAIN = "org.apache.zookeeper.server.quorum.QuorumPeerMain"

SERVER = Program(
    "zookeeper",
    _MAIN,
    "hdfs",
    f"{{layout.hadoop}}/bin/hadoop {_MAIN} {{layout.etc}}/zookeeper/zoo.cfg",
    "HADOOP_CLIENT_OPTS",
    {"zookeeper": 2181, "zookeeper_peers": 2888, "zookeeper_votes": 3888, "zookeeper_web": 2182},
    {"zookeeper/zoo.cfg": EVERYTHING, "hadoop/hadoop-env.sh": EVERYTHING},
    stage=QUORUM,
    ready_url="http://localhost:{ports[zookeeper_web]}/commands/monitor",
    ready_text='"server_state" : "(leader|follower)"',
)


def _resources(files: Files) -> Iterator[Resource]:
    if SERVER.name in files.host.roles:
        yield files.file("zookeeper/zoo.cfg")
        yield Resource("data", files.host.under_each("zookeeper")[0], owner="hdfs", mode=0o700)


def identity(whole: Whole, name: str, data_dir: str) -> list[Resource]:
    if name not in whole.quorum:
        return []
    return [Resource("file", f"{data_dir}/zookeeper/myid", f"{whole.quorum.index(name) + 1}\n")]


SERVICE = Service("hdfs", (SERVER,), _resources)  # `start-dfs.sh` covers it
