"""Reads what a submitting JVM says: progress, counters, failed tasks and the user's own words."""

from __future__ import annotations

import collections
import re

_MARK = "@@"
_PATTERN = f"{_MARK}%p %c{{1}}: %m%n"
_FRAMEWORKS = ("org.apache", "org.eclipse.jetty", "org.sparkproject", "io.netty")

# The frameworks log to a file beside the working folder, which leaves stderr to the user's code.
LOG4J = f"""\
log4j.rootLogger=INFO,user
log4j.appender.user=org.apache.log4j.ConsoleAppender
log4j.appender.user.target=System.err
log4j.appender.user.layout=org.apache.log4j.PatternLayout
log4j.appender.user.layout.ConversionPattern=%p %c{{1}}: %m%n
log4j.appender.run=org.apache.log4j.FileAppender
log4j.appender.run.File=../client.log
log4j.appender.run.layout=org.apache.log4j.PatternLayout
log4j.appender.run.layout.ConversionPattern={_PATTERN}
""" + "".join(f"log4j.logger.{n}=INFO,run\nlog4j.additivity.{n}=false\n" for n in _FRAMEWORKS)

LOG4J2 = f"""\
rootLogger.level=warn
rootLogger.appenderRef.user.ref=user
appender.user.type=Console
appender.user.name=user
appender.user.target=SYSTEM_ERR
appender.user.layout.type=PatternLayout
appender.user.layout.pattern=%p %c{{1}}: %m%n%ex
appender.run.type=File
appender.run.name=run
appender.run.fileName=../client.log
appender.run.layout.type=PatternLayout
appender.run.layout.pattern={_PATTERN}%ex
""" + "".join(
    f"logger.l{index}.name={name}\nlogger.l{index}.level={level}\n"
    f"logger.l{index}.additivity=false\nlogger.l{index}.appenderRef.run.ref=run\n"
    for index, (name, level) in enumerate(
        [*((name, "warn") for name in _FRAMEWORKS), ("org.apache.spark.deploy.yarn", "info")]
    )
)

_STAGE = re.compile(r"\[Stage (\d+):[=> ]*\((\d+) \+ -?\d+\) / (\d+)\]")
_TRACE = re.compile(
    r"Traceback \(most recent|Exception in thread |Error: |  File \"|"
    r"([a-z]\w*\.)+\w*(Exception|Error)\b"
)
_NOISE = re.compile(
    r"packageJobJar: |Streaming Command Failed!|SLF4J: |Setting default log level|To adjust logging"
)
_KEPT_LINES = 2000


class ClientLog:
    def __init__(self) -> None:
        self.progress = ""
        self.applications: list[str] = []
        self.counters: dict[str, dict[str, int]] = {}
        self.failed_attempts = 0
        self.failure = ""
        """Hadoop's own words, if the last job that it ran failed."""
        self.problems: collections.deque[str] = collections.deque(maxlen=_KEPT_LINES)
        """The frameworks' warnings and errors."""
        self.trace: collections.deque[str] = collections.deque(maxlen=_KEPT_LINES)
        """stderr since a stack trace began. It is held back to become the run's error."""
        self._record = ""
        self._group = ""

    def read_log(self, text: str) -> None:
        for line in text.splitlines():
            if line.startswith(_MARK):
                self._record = line[len(_MARK) :]
                self._read_record(self._record)
            elif " Job: Counters: " in self._record:
                self._read_counter(line)
            elif " failed with state " in self._record:
                self.failure += f"\n{line}"
            if not self._record.startswith("INFO"):
                self.problems.append(line[len(_MARK) :] if line.startswith(_MARK) else line)

    def read_stderr(self, text: str) -> list[str]:
        """Returns the lines to pass on to the user now."""
        passed = []
        for piece in re.findall(r"[^\r\n]*[\r\n]|[^\r\n]+", text):
            stages = _STAGE.findall(piece)
            if stages:
                self.progress = ", ".join(f"stage {n}: {d}/{all_} tasks" for n, d, all_ in stages)
            line = _STAGE.sub("", piece).rstrip()
            if not line or _NOISE.match(line):
                continue
            if self.trace or self.failed_attempts or _TRACE.match(line):
                self.trace.append(line)
            else:
                passed.append(line)
        return passed

    def release_trace(self) -> list[str]:
        """The program has carried on, so its trace was only a message."""
        lines, self.failed_attempts = list(self.trace), 0
        self.trace.clear()
        return lines

    def _read_record(self, line: str) -> None:
        if found := re.search(r"Job:  (map \d+%) (reduce \d+%)", line):
            self.progress = f"{found[1]}, {found[2]}"
        elif found := re.search(r"Submitt\w+ (?:application|tokens for job:) \w+?(_\d+_\d+)", line):
            if f"application{found[1]}" not in self.applications:
                self.applications.append(f"application{found[1]}")
            self.failure = self.progress = ""
        elif re.search(r"Job: Task Id : \w+, Status : FAILED", line):
            self.failed_attempts += 1
        elif found := re.search(r"Job: Job \w+ failed with state (\w+) due to: ?(.*)", line):
            self.failure = f"{found[1]}: {found[2]}"

    def _read_counter(self, line: str) -> None:
        name, _, value = line.strip().rpartition("=")
        if not line.startswith("\t\t"):
            self._group = line.strip()
        elif re.fullmatch(r"-?\d+", value):
            group = self.counters.setdefault(self._group, {})
            group[name] = group.get(name, 0) + int(value)
