"""How each daemon is run on one kind of host, and the stamp that says when it must restart."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from howdah.cluster import sizing
from howdah.onhost.admin.records import Daemon, Resource, digest
from howdah.onhost.admin.supervisors import unit_of
from howdah.services import catalog, environment
from howdah.services.service import AFTER_HDFS, Program
from howdah.services.templating import Files

_SMALL_HEAP_MB = 1024


def _java_options(program: Program, files: Files, temporary: str) -> list[str]:
    heap = sizing.heap_mb(program.name, files.host.memory_mb)
    options = [f"-Xmx{heap}m", "-Xms64m", "-XX:+ExitOnOutOfMemoryError"]
    options.append("-XX:+UseSerialGC" if heap <= _SMALL_HEAP_MB else "-XX:+UseG1GC")
    if heap <= _SMALL_HEAP_MB and not program.moves_data:
        options.append("-XX:TieredStopAtLevel=1")
    # Jetty unpacks its pages there, and /tmp is cleaned under it or forbids native libraries.
    return [*options, f"-Djava.io.tmpdir={temporary}"]


def _daemon(service: str, program: Program, files: Files) -> Daemon:
    whole, layout = files.whole, files.whole.layout
    log_folder, temporary = f"{layout.logs}/{program.account}", f"{layout.data}/tmp/{program.name}"

    def fill(text: str) -> str:
        return text.format(layout=layout, ports=whole.roster.ports)

    options = _java_options(program, files, temporary)
    variables = {
        "JAVA_HOME": layout.java,
        "HADOOP_HOME": layout.hadoop,
        "HADOOP_CONF_DIR": f"{layout.etc}/hadoop",
        "PATH": environment.SYSTEM_PATH,
        "LANG": "en_US.UTF-8" if whole.platform == "darwin" else "C.UTF-8",
    }
    if service == "spark":
        options += [f"-Dlog4j2.configurationFile={layout.etc}/spark/history-log4j2.properties"]
        options += [f"-Dhowdah.log={log_folder}/{program.name}.log", whole.java_options("spark")]
        variables.update(SPARK_HOME=layout.spark, SPARK_CONF_DIR=f"{layout.etc}/spark")
        variables["SPARK_DAEMON_MEMORY"] = options.pop(0).removeprefix("-Xmx")  # it insists
        variables["SPARK_DAEMON_CLASSPATH"] = f"{layout.spark}/jars/*"
    else:
        variables.update(HADOOP_LOG_DIR=log_folder, HADOOP_LOGFILE=f"{program.name}.log")
        variables["HADOOP_ROOT_LOGGER"] = "INFO,RFA"
    variables[program.options_variable] = " ".join(options)
    return Daemon(
        name=program.name,
        service=service,
        main_class=program.main_class,
        account=program.account,
        argv=fill(program.command).split(),
        environment=variables,
        ports=[whole.roster.ports[name] for name in program.ports],
        log=f"{log_folder}/{program.name}.log",
        temporary=temporary,
        ready_url=fill(program.ready_url),
        ready_text=program.ready_text,
        reload=[fill(command).split() for command in program.reload],
        farewell=fill(program.farewell).split(),
        needs_hdfs=program.stage == AFTER_HDFS,
        keeps_children=program.name == "nodemanager" and recovers(files),
    )


def recovers(files: Files) -> bool:
    return files.host.has_leveldb and not files.whole.cluster.is_local


def paths_read(name: str, etc: str) -> list[str]:
    unit = f"/etc/systemd/system/{unit_of(name)}"
    return [unit, *(f"{etc}/{file}" for file in catalog.PROGRAMS[name].reads)]


def _stamp(daemon: Daemon, program: Program, files: Files) -> str:
    whole = files.whole
    settings = {
        f"{file} {key}": value
        for file, pattern in program.reads.items()
        for key, value in files.settings[f"{whole.layout.etc}/{file}"].items()
        if re.match(pattern, key)
    }
    release = whole.releases["spark" if daemon.service == "spark" else "hadoop"]
    unit = "" if whole.cluster.is_local else files.text("system/daemon.service", daemon=daemon)
    launch = [daemon.argv, daemon.environment, unit, release, files.host.java_home]
    return digest(json.dumps([settings, launch, whole.roster.epoch], sort_keys=True))


def of_host(files: Files, workers_stamp: str) -> list[Daemon]:
    """Call this once the services have rendered their files."""
    found = []
    for service in catalog.SERVICES:
        for program in service.programs:
            if program.name in files.host.roles:
                daemon = _daemon(service.name, program, files)
                stamp, argv = _stamp(daemon, program, files), daemon.argv
                # After the stamp: the word does its work once, and may then go with no restart.
                if program.name == "datanode" and files.whole.roster.rolling_back:
                    argv = [*argv, "-rollback"]
                reload_stamp = workers_stamp if program.reload else ""
                found.append(replace(daemon, stamp=stamp, reload_stamp=reload_stamp, argv=argv))
    return found


def resources(daemon: Daemon, files: Files) -> Iterator[Resource]:
    layout = files.whole.layout
    stamps = f"{daemon.stamp} {daemon.reload_stamp}\n"
    yield Resource("file", f"{layout.etc}/stamps/{daemon.name}", stamps)
    yield Resource("folder", daemon.temporary, owner=daemon.account, mode=0o700)
    if not layout.is_local:
        unit = files.text("system/daemon.service", daemon=daemon)
        yield Resource("unit", f"/etc/systemd/system/{unit_of(daemon.name)}", unit)
