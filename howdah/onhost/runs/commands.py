"""The command line, environment and settings that submit one step."""

from __future__ import annotations

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from howdah.onhost import site
from howdah.onhost.runs import client_log, inputs, settings, tuning
from howdah.onhost.runs.plan import LIBRARIES, Plan
from howdah.onhost.runs.record import Places
from howdah.onhost.runs.workspace import Workspace, driven_here

_TASK_ENVIRONMENTS = ("mapreduce.map.env", "mapreduce.reduce.env", "yarn.app.mapreduce.am.env")
_PLAIN = re.compile(r"[\w./:=@+-]*", re.ASCII)
# Spark joins a Python driver's stderr to its stdout, which is kept for results.
_DRIVER_PYTHON = '#!/bin/sh\nexec "$PYTHON_BIN" "$@" 2>>"$HOWDAH_STDERR"\n'


@dataclass(frozen=True)
class Command:
    argv: list[str]
    environment: dict[str, str]


def base_environment() -> dict[str, str]:
    given = site.current().environment
    tools = [f"{given[home]}/bin" for home in ("HADOOP_HOME", "JAVA_HOME") if home in given]
    return {
        **os.environ,
        **given,
        "PATH": os.pathsep.join([*tools, os.environ.get("PATH", os.defpath)]),
        # Java decodes its arguments by the locale.
        "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    }


def _add_options(environment: dict[str, str], name: str, *options: str) -> None:
    environment[name] = " ".join([*options, environment.get(name, "")])


def for_yarn(value: str) -> str:
    """An environment value that arrives whole.

    YARN pastes it between double quotes in a shell script, after expanding `$X`, `${X}`, `{{X}}`
    and `<CPS>`. An empty pair of quotes breaks each of those up, and the shell drops it.
    """
    return re.sub(r"([$<{}])", r'\1""', re.sub(r'([\\"`$])', r"\\\1", value))


def fill(args: Sequence[str], source: str, output: str) -> list[str]:
    """A program's arguments, with its HDFS paths in the places marked, or else at the end."""
    marks = re.compile(r"\{(input|output)\}")
    if not any(marks.search(word) for word in args):
        return [*args, source, output] if source else list(args)
    values = {"input": source, "output": output}
    return [marks.sub(lambda mark: values[mark[1]], word) for word in args]


@dataclass(frozen=True)
class Submission:
    plan: Plan
    index: int
    name: str
    places: Places
    workspace: Workspace
    sources: list[str]
    output: str
    load: tuning.Load

    def command(self, jar: Path | None, libraries: Path | None) -> Command:
        """Also writes the step's HADOOP_CONF_DIR."""
        step, here = self.plan.steps[self.index], site.current()
        conf = {
            "mapreduce.job.name": self.name,
            "mapreduce.input.fileinputformat.input.dir.recursive": "true",
            "dfs.user.home.dir.prefix": self.places.homes,
            **self._own_staging(),
        }
        environment = {**base_environment(), **({} if step.kind == "streaming" else self.plan.env)}
        environment["HADOOP_CONF_DIR"] = environment["YARN_CONF_DIR"] = str(self.workspace.conf)
        if step.kind == "spark":
            _add_options(environment, "SPARK_SUBMIT_OPTS", *self._own_temporary())
            argv = self._spark(environment, libraries)
            own_files = {}
        else:
            defaults = settings.of_site("mapred-site")
            conf.update(tuning.for_mapreduce(step, self.load, here, self.plan.bundled, defaults))
            conf.update(tuning.polling(self.load, max(1, driven_here())))
            quick = [tuning.QUICK_JVM] if self.load.is_small or step.kind == "streaming" else []
            _add_options(environment, "HADOOP_CLIENT_OPTS", *self._own_temporary(), *quick)
            argv = self._java(conf, jar) if jar else self._streaming(conf)
            own_files = {"log4j.properties": client_log.LOG4J}
        conf.update({key: value for key, value in step.conf.items() if key[:6] != "spark."})
        conf["mapreduce.job.tags"] = self._tags("mapreduce.job.tags")
        settings.write_folder(self.workspace.conf, conf, own_files)
        return Command(argv, environment)

    def _own_temporary(self) -> list[str]:
        """A killed JVM leaves its files behind. Hadoop and Spark mishandle all but a plain path."""
        folder = (self.workspace.job / "tmp").resolve()
        folder.mkdir(exist_ok=True)
        is_plain = re.fullmatch(r"[\w./-]+", str(folder), re.ASCII)
        return [f"-Djava.io.tmpdir={folder}"] if is_plain else []

    def _own_staging(self) -> dict[str, str]:
        """Hadoop's staged files go with the run's, however the job ends. Its history stays put."""
        defaults = settings.of_site("mapred-site")
        key, history = (
            "yarn.app.mapreduce.am.staging-dir",
            "mapreduce.jobhistory.intermediate-done-dir",
        )
        usual = defaults.get(key, "/tmp/hadoop-yarn/staging")
        place = defaults.get(history, f"${{{key}}}/history/done_intermediate")
        return {key: f"{self.places.staged}/hadoop", history: place.replace(f"${{{key}}}", usual)}

    def _tags(self, key: str) -> str:
        own = self.plan.steps[self.index].conf.get(key)
        return ",".join(filter(None, [self.places.tag, f"{self.places.tag}-{self.index}", own]))

    def _archives(self, key: str) -> str:
        links = {self.places.archive: "howdah"}
        if self.plan.libraries:
            links[f"{self.places.libraries}/{self.plan.libraries}"] = LIBRARIES
        ours = [f"{settings.filesystem()}{path}#{link}" for path, link in links.items()]
        return ",".join(filter(None, [*ours, self.plan.steps[self.index].conf.get(key)]))

    def _args(self) -> list[str]:
        source = ",".join(self.sources)  # which bundled jobs expect
        if self.sources and not self.plan.bundled:
            fits = inputs.fits_an_argument(self.sources)
            source = inputs.as_one_path(self.sources if fits else self._whole_folder())
        return fill(self.plan.steps[self.index].args, source, self.output)

    def _whole_folder(self) -> list[str]:
        """The same inputs, with the working folder standing for those in it."""
        others = [path for path in self.sources if not path.startswith(f"{self.places.work}/")]
        return others if others == self.sources else [self.places.work, *others]

    def _streaming(self, conf: dict[str, str]) -> list[str]:
        step, given = self.plan.steps[self.index], site.current().environment
        argv = [f"{given['HADOOP_HOME']}/bin/hadoop", "jar", given["STREAMING_JAR"]]
        argv += ["-archives", self._archives("mapreduce.job.cache.archives")]
        for source in self._whole_folder() if self.index == 0 else self.sources:
            argv += ["-input", source]
        argv += ["-output", self.output]
        roles = {"-mapper": "map", "-combiner": "combine", "-reducer": "reduce"}
        # The space keeps the commons-cli of Hadoop 3.3 from stripping the opening quote.
        python = f' "{given["PYTHON_BIN"]}"'
        for (option, role), wanted in zip(
            roles.items(), (True, step.has_combiner, step.has_reducer)
        ):
            if wanted:
                argv += [option, f"{python} -IS howdah/task.py {role} {self.index}"]
        return argv

    def _java(self, conf: dict[str, str], jar: Path) -> list[str]:
        step = self.plan.steps[self.index]
        for name, value in self.plan.env.items():
            conf.update({f"{prefix}.{name}": for_yarn(value) for prefix in _TASK_ENVIRONMENTS})
        if data := self._data_files():
            conf["tmpfiles"] = data
        hadoop = f"{site.current().environment['HADOOP_HOME']}/bin/hadoop"
        return [hadoop, "jar", str(jar), *filter(None, [step.main_class]), *self._args()]

    def _data_files(self) -> str:
        """The job's files that a JVM's tasks may want to find in their working folder."""
        files = sorted(self.workspace.files.iterdir())
        data = [path for path in files if path.is_file() and path.suffix not in (".jar", ".java")]
        return ",".join(path.as_uri() for path in data)

    def _spark(self, environment: dict[str, str], libraries: Path | None) -> list[str]:
        step, files = self.plan.steps[self.index], self.workspace.files
        conf = {
            "spark.ui.showConsoleProgress": "true",
            # The inputs are in HDFS even for a program that sets a local master.
            "spark.hadoop.fs.defaultFS": settings.filesystem(),
            "spark.yarn.stagingDir": f"{settings.filesystem()}{self.places.staged}/spark",
            **tuning.for_spark(step, self.load, settings.of_spark()),
        }
        logging = self.workspace.job / "log4j2.properties"
        logging.write_text(client_log.LOG4J2)
        environment["LOG4J_CONFIGURATION_FILE"] = logging.as_uri()
        is_python = not step.program.endswith(".jar")
        for name, value in self.plan.env.items():
            # PySpark also hands these to its workers directly, escapes and all.
            if not is_python or _PLAIN.fullmatch(value):
                conf[f"spark.executorEnv.{name}"] = for_yarn(value)
        if is_python:
            conf.update(self._python(environment, libraries))
        else:
            others = [path for path in sorted(files.rglob("*.jar")) if path != files / step.program]
            conf["spark.jars"] = ",".join(path.as_uri() for path in others)
            conf["spark.files"] = self._data_files()
        conf.update({key: value for key, value in step.conf.items() if key[:6] == "spark."})
        conf["spark.yarn.tags"] = self._tags("spark.yarn.tags")
        if "spark.python.daemon.module" in conf:
            conf["spark.yarn.dist.archives"] = self._archives("spark.yarn.dist.archives")
        argv = [f"{environment['SPARK_HOME']}/bin/spark-submit", "--master", "yarn"]
        argv += ["--name", self.name, *(["--class", step.main_class] if step.main_class else [])]
        for key, value in conf.items():
            argv += ["--conf", f"{key}={value}"] if value else []
        return [*argv, (files / step.program).as_uri(), *self._args()]

    def _python(self, environment: dict[str, str], libraries: Path | None) -> dict[str, str]:
        starter = self.workspace.job / "python"
        starter.write_text(_DRIVER_PYTHON)
        starter.chmod(0o755)
        # With a local master, the workers find spark_worker by the last of these.
        own_path = self.plan.env.get("PYTHONPATH")
        search = [self.workspace.files, libraries, own_path, self.workspace.job]
        environment.update(
            PYSPARK_DRIVER_PYTHON=str(starter),
            HOWDAH_STDERR=str(self.workspace.stderr),
            PYTHONPATH=os.pathsep.join(str(path) for path in search if path),
        )
        conf = {"spark.pyspark.driver.python": str(starter), "spark.executorEnv.PYTHONUTF8": "1"}
        if libraries or self.plan.env or len(list(self.workspace.files.iterdir())) > 1:
            conf["spark.python.daemon.module"] = "spark_worker"
            search = ["howdah/files", LIBRARIES, "howdah"]
            conf["spark.executorEnv.PYTHONPATH"] = ":".join(
                f"{{{{PWD}}}}/{path}" for path in search
            )
        return conf
