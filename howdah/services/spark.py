"""Spark on YARN, and its history server."""

from collections.abc import Iterator

from howdah.onhost.admin.hdfs_setup import Folder
from howdah.onhost.admin.records import Resource
from howdah.services.service import AFTER_HDFS, CORE, EVERYTHING, Program, Service
from howdah.services.templating import Files

# A driver runs as whoever submits it, so the firewall can know it only by its ports.
PORT_TRIES = 100
DRIVER_PORTS = {"driver": 24000, "blocks": 24150, "web": 4040}

HISTORY = Program(
    "sparkhistory",
    "org.apache.spark.deploy.history.HistoryServer",
    "spark",
    "{layout.spark}/bin/spark-class org.apache.spark.deploy.history.HistoryServer",
    "SPARK_HISTORY_OPTS",
    {"spark_web": 18080},
    {**CORE, "spark/spark-defaults.conf": r"spark\.history\.", "spark/spark-env.sh": EVERYTHING},
    stage=AFTER_HDFS,
    ready_url="http://localhost:{ports[spark_web]}/api/v1/applications?limit=1",
    ready_text=r"^\[",
)


def _resources(files: Files) -> Iterator[Resource]:
    if files.whole.roster.has_spark:
        yield files.file("spark/spark-defaults.conf", driver=DRIVER_PORTS, tries=PORT_TRIES)
        yield files.file("spark/spark-env.sh")
        yield files.file("spark/console-log4j2.properties")
        yield files.file("spark/history-log4j2.properties")


SERVICE = Service(
    "spark", (HISTORY,), _resources, (Folder("/var/spark-events", "spark", "spark", 0o1777),)
)
