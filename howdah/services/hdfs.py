"""HDFS, and the configuration that all of Hadoop shares."""

import re
from collections.abc import Iterator

from howdah.cluster.model import Cluster
from howdah.onhost.admin.hdfs_setup import Folder
from howdah.onhost.admin.records import Resource
from howdah.services.service import CORE, EVERYTHING, MASTERS_CORE, QUORUM, Program, Service
from howdah.services.templating import Files

_SERVER = "org.apache.hadoop.hdfs.server"
_HDFS = "{layout.hadoop}/bin/hdfs"
_SITE = "hadoop/hdfs-site.xml"
_NOT_WORKERS = {_SITE: r"(?!dfs\.datanode\.)"}

NAMENODE = Program(
    "namenode",
    f"{_SERVER}.namenode.NameNode",
    "hdfs",
    f"{_HDFS} namenode",
    "HDFS_NAMENODE_OPTS",
    {"namenode": 9000, "namenode_web": 9870},
    {**MASTERS_CORE, **_NOT_WORKERS},
    ready_url="http://localhost:{ports[namenode_web]}/jmx?qry=Hadoop:name=NameNodeStatus,*",
    ready_text='"State" : "(active|standby)"',
    reload=(f"{_HDFS} dfsadmin -fs hdfs://localhost:{{ports[namenode]}} -refreshNodes",),
)
SECONDARY = Program(
    "secondarynamenode",
    f"{_SERVER}.namenode.SecondaryNameNode",
    "hdfs",
    f"{_HDFS} secondarynamenode",
    "HDFS_SECONDARYNAMENODE_OPTS",
    {"secondary_web": 9868},
    {**CORE, **_NOT_WORKERS},
)
DATANODE = Program(
    "datanode",
    f"{_SERVER}.datanode.DataNode",
    "hdfs",
    f"{_HDFS} datanode",
    "HDFS_DATANODE_OPTS",
    {"datanode": 9866, "datanode_rpc": 9867, "datanode_web": 9864},
    {**CORE, _SITE: r"(?!dfs\.namenode\.)"},
    ready_url="http://localhost:{ports[datanode_web]}/jmx?qry=Hadoop:name=DataNodeInfo,*",
    ready_text=r'"ActorState\\":\\"RUNNING',
    farewell=f"{_HDFS} dfsadmin -shutdownDatanode localhost:{{ports[datanode_rpc]}} upgrade",
    moves_data=True,
)
JOURNALNODE = Program(
    "journalnode",
    "org.apache.hadoop.hdfs.qjournal.server.JournalNode",
    "hdfs",
    f"{_HDFS} journalnode",
    "HDFS_JOURNALNODE_OPTS",
    {"journalnode": 8485, "journalnode_web": 8480},
    {**CORE, _SITE: r"dfs\.(journalnode|namenode\.shared)"},
    stage=QUORUM,
)
FAILOVER = Program(
    "zkfc",
    "org.apache.hadoop.hdfs.tools.DFSZKFailoverController",
    "hdfs",
    f"{_HDFS} zkfc",
    "HDFS_ZKFC_OPTS",
    {"zkfc": 8019},
    {**CORE, _SITE: r"dfs\.ha\.", "hadoop/core-site.xml": EVERYTHING},
)


def _resources(files: Files) -> Iterator[Resource]:
    for name in ("core-site.xml", "hdfs-site.xml", "hadoop-env.sh", "log4j.properties"):
        yield files.file(f"hadoop/{name}")
    yield files.file("hadoop/daemons", 0o755)
    if files.whole.has_racks:
        yield files.file("hadoop/rack-of", 0o755)
    # Only `hdfs` gets in, so that no job can touch a block file.
    for folder in files.host.under_each("hdfs"):
        yield Resource("data", folder, owner="hdfs", mode=0o700)


SERVICE = Service(
    "hdfs",
    (JOURNALNODE, NAMENODE, FAILOVER, SECONDARY, DATANODE),
    _resources,
    (
        # Tutorials make folders at the top. The sticky bit keeps each for its owner to delete.
        Folder("/", "hdfs", "supergroup", 0o1777),
        Folder("/tmp", "hdfs", "supergroup", 0o1777),
        Folder("/var", "hdfs", "supergroup", 0o755),
        Folder("/user", "hdfs", "supergroup", 0o755),
    ),
)


def block_bytes(cluster: Cluster) -> int:
    chosen = cluster.config.get("hdfs-site", {}).get("dfs.blocksize", "")
    size = re.fullmatch(r"(\d+)([kmgt]?)", chosen.strip().lower())
    return int(size[1]) << 10 * " kmgt".index(size[2] or " ") if size else 128 << 20
