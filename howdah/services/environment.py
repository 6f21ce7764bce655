"""What users and their programs find on a host: variables, and site.json."""

import json
from dataclasses import asdict

from howdah.onhost import site
from howdah.services.view import Profile, Whole, capacity

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def variables(whole: Whole) -> dict[str, str]:
    layout, version = whole.layout, whole.cluster.hadoop.version
    return {
        "JAVA_HOME": layout.java,
        "HADOOP_HOME": layout.hadoop,
        "HADOOP_CONF_DIR": f"{layout.etc}/hadoop",
        "SPARK_HOME": layout.spark,
        "SPARK_CONF_DIR": f"{layout.etc}/spark",
        "STREAMING_JAR": f"{layout.hadoop}/share/hadoop/tools/lib/hadoop-streaming-{version}.jar",
        "PYTHON_BIN": f"{layout.opt}/bin/python3" if layout.is_local else "/usr/bin/python3",
    }


def programs(whole: Whole) -> str:
    """The folders that go ahead of the system's on PATH. Spark's sbin would hide `start-all.sh`."""
    layout = whole.layout
    homes = (layout.opt, layout.java, layout.hadoop, layout.spark)
    return ":".join([*(f"{home}/bin" for home in homes), f"{layout.hadoop}/sbin"])


def path(whole: Whole, host: Profile) -> str:
    return f"{programs(whole)}:{host.path or SYSTEM_PATH}"


def site_json(whole: Whole) -> str:
    roster, is_local = whole.roster, whole.cluster.is_local
    libcs = [worker.libc for worker in whole.workers if worker.libc]
    known = site.Site(
        cluster=roster.name,
        host="",
        hadoop_version=whole.cluster.hadoop.version,
        java=whole.cluster.java,
        python=whole.python,
        platform=whole.platform,
        libc=min(libcs, key=lambda version: [*map(int, version.split("."))], default=""),
        has_spark=roster.has_spark,
        environment=variables(whole),
        namenodes=whole.on(whole.masters, "namenode_web"),
        resourcemanagers=whole.on(whole.masters, "yarn_web"),
        job_history=whole.at("historyserver", "history_web"),
        spark_history=whole.at("sparkhistory", "spark_web") if roster.has_spark else "",
        http_headers={whole.secret_header: "1"} if is_local else {},
        workers=[
            site.Worker(each.name, capacity(each).memory_mb, each.cores, each.architecture)
            for each in whole.workers
        ],
        container_mb=whole.sizes.container_mb,
        replication=whole.replication,
        scratch=f"{whole.layout.data}/scratch" if is_local else "~/.cache/howdah",
    )
    fields = {"format": site.FORMAT, **asdict(known)}
    del fields["host"]  # in a file of its own, so that this one is the same everywhere
    return json.dumps(fields, indent=1) + "\n"
