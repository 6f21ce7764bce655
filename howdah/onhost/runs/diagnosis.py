"""From what a failed or waiting job shows to its cause and cure. Pure."""

from __future__ import annotations

import re
from typing import Sequence

from howdah.onhost.clients.yarn import Application, Node

_PLATFORM = r"(java|javax|jdk|sun|com\.sun|scala|py4j|io\.netty|org\.apache\.(hadoop|spark))\."
_EXAMPLES = r"org\.apache\.(hadoop|spark)\.examples\."
_JAVA_FRAME = re.compile(r"\s*at (?:[\w.]+(?:@[\w.]+)?/+)?([\w.$<>]+)[^(]*\(")
_SPARK_FRAME = re.compile(
    r'\s*File ".*(/pyspark[./]|/py4j[-/]|<frozen |/runpy\.py|spark_worker\.py)'
)
_FILLER = re.compile(r"\s*(\.\.\. \d+ more|Driver stacktrace:|$)")
_EXCEPTION = re.compile(r"(?:Error: |Caused by: )(?:\S+: )*((?:\w+\.)+[\w$]*(?:Exception|Error))")
_PASSING = re.compile(
    r"java\.(io|net|nio)\.|org\.apache\.hadoop\.|.*(Interrupted|Timeout)Exception"
)
_BEYOND = r"beyond (?:the )?'?(?i:physical)"
_MOST_LINES = 80

_MEMORY = "--conf=mapreduce.map.memory.mb=MB, mapreduce.reduce.memory.mb or spark.executor.memory"
_CURES = {
    r"No module named '?([\w.]+)": (
        "Put {0} beside the job's script, or list its package under `requirements` in a job "
        "folder (`new-job` makes one)."
    ),
    r"above the max threshold|more than the supported max|InvalidResourceRequestException": (
        f"The job asks for a larger container than any worker has. Ask for less: {_MEMORY}."
    ),
    rf"OutOfMemoryError|Java heap space|MemoryError|{_BEYOND}|ran out|YARN ended|code:? (137|52)\b": (
        f"The job ran out of memory. Keep less in memory, or ask for more: {_MEMORY}."
    ),
    r"UnsupportedClassVersionError": (
        "A class was built for a newer Java than the cluster's. Build it with `javac --release`."
    ),
    r"Input path does not exist|PATH_NOT_FOUND|Input Pattern \S+ matches 0 files": (
        "Paths in a job mean HDFS. Give the file with --input, and the job finds it by its name."
    ),
    r"Output directory \S+ already exists|PATH_ALREADY_EXISTS": (
        "The program names its own output. Remove that with `rm`, or let it write to {{output}}."
    ),
    r"(?:ClassNotFoundException|NoClassDefFoundError): (?:Class )?([\w.$/]+)": (
        "Put {0} in the jar, and let the driver call `job.setJarByClass`."
    ),
    r"ArrayIndexOutOf.*\n\s*at \S+\.(main|run)\(|sys\.argv\[.*\n(.*\n)?IndexError": (
        "The program expects more arguments. Give them with --input or --arg."
    ),
    r"FileNotFoundError: .*: '(.+)'": (
        "To open {0} as a plain file, put it in a job folder (`new-job` makes one). Inputs are in HDFS."
    ),
    r"Timed out after \d+ secs": (
        "A task neither read nor wrote for that long. Allow more: --conf=mapreduce.task.timeout=MS."
    ),
    r"QuotaExceededException": "Free some space with `rm --skip-trash`, or ask for more quota.",
}


def condense(lines: Sequence[str]) -> str:
    """A stack trace without the frames of Java, Hadoop and Spark, and with no cause said twice."""
    kept: list[str] = []
    in_spark = False
    for line in lines:
        frame = _JAVA_FRAME.match(line)
        in_spark = bool(_SPARK_FRAME.match(line) or (in_spark and line.startswith("    ")))
        ours = frame and re.match(_PLATFORM, frame[1]) and not re.match(_EXAMPLES, frame[1])
        if line.startswith("Caused by: ") and any(line[11:] in earlier for earlier in kept):
            if "PythonException" in line:
                break
        elif not (ours or in_spark or _FILLER.match(line) or [line] == kept[-1:]):
            kept.append(line[:2000])
    if len(kept) > _MOST_LINES:
        kept[_MOST_LINES // 2 : -_MOST_LINES // 2] = ["  ..."]
    return "\n".join(kept)


def is_deterministic(lines: Sequence[str]) -> bool:
    """Whether a failed task attempt would fail again on any worker."""
    text = "\n".join(lines)
    if re.search(rf"Java heap space|{_BEYOND}|Type mismatch in", text):
        return True
    causes = [
        (index, found) for index, line in enumerate(lines) if (found := _EXCEPTION.match(line))
    ]
    if not causes or "PipeMapRed" in text:  # a streaming task sends its own report
        return False
    index, root = causes[-1]
    thrower = _JAVA_FRAME.match(lines[index + 1]) if index + 1 < len(lines) else None
    if thrower and not re.match(_PLATFORM, thrower[1]):
        return True
    through_user = any(
        (f := _JAVA_FRAME.match(line)) and not re.match(_PLATFORM, f[1]) for line in lines
    )
    is_linkage = re.search(r"ClassNotFound|NoClassDef|NoSuchMethod|ClassCast|ClassVersion", root[1])
    return bool((through_user or is_linkage) and not _PASSING.match(root[1]))


def task_trace(syslog: str) -> str:
    """A failed task's exception, from its master's log."""
    uber, apart = r"running local \(uberized\) 'child' : ", r"report from attempt_\w+: Error: "
    found = re.search(rf"(?s)(?:{uber}|{apart})(.*?)\n\d{{4}}-", syslog)
    return condense(found[1].splitlines()) if found else ""


def overdraft(text: str) -> str:
    """From YARN's account of a container that it killed for its memory, the part that matters."""
    found = re.search(rf"(?s){_BEYOND}.*?Current usage: (.+? of .+?) physical", text)
    return f"YARN ended a task that used {found[1]} of memory." if found else ""


def cure(message: str) -> str:
    for pattern, advice in _CURES.items():
        if found := re.search(pattern, message):
            return advice.format(*found.groups())
    return ""


def why_waiting(app: Application, nodes: Sequence[Node]) -> str:
    """Why an application gets no container, or nothing if there is no reason to be seen."""
    usable = [node for node in nodes if node.state == "RUNNING"]
    if not usable:
        states = [
            " ".join([f"{n.host} is {n.state.lower()}", n.health_report]).strip() for n in nodes
        ]
        detail = "; ".join(states[:5]) or "none has reported to the ResourceManager"
        return f"no NodeManager is usable ({detail}). Run `doctor`, or `start`"
    if app.state == "ACCEPTED" and "AM resource limit exceeded" in app.diagnostics:
        return f"queue {app.queue} is running as many jobs as it may. This one starts when one ends"
    working = app.containers - (app.kind == "MAPREDUCE")  # Spark's master is not in a container
    if working <= 0 and max(node.free_mb for node in usable) < app.wanted_mb:
        others = sum(node.containers for node in usable) - max(0, app.containers)
        if others:
            return "other jobs hold all the cluster's memory. This one goes on when some is free"
    return ""
