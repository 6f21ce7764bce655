"""Every service, and every kind of daemon in the order in which they start."""

from howdah.services import hdfs, spark, yarn, zookeeper

SERVICES = (zookeeper.SERVICE, hdfs.SERVICE, yarn.SERVICE, spark.SERVICE)
PROGRAMS = {program.name: program for service in SERVICES for program in service.programs}
PORTS = {name: port for program in PROGRAMS.values() for name, port in program.ports.items()}


def in_stage(stage: int) -> list[str]:
    return [name for name, program in PROGRAMS.items() if program.stage == stage]
