"""Records which classes Hadoop's and Spark's JVMs load, for the class-data archives on hosts."""

import gzip
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from howdah import places
from howdah.dist import jdk
from howdah.progress import Progress

_SHELL = "hdfs dfs -put {0} a; hdfs dfs -ls; hdfs dfs -cat a; hdfs dfs -rm a; hdfs dfsadmin -report"
_SQL = """
from pyspark.sql import SparkSession
SparkSession.builder.getOrCreate().range(9).selectExpr("id % 2 as k").groupBy("k").count().show()
"""


def _recording_jdk(real: Path, folder: Path) -> Path:
    home = folder / "jdk"
    (home / "bin").mkdir(parents=True)
    for name in ("release", "bin/javac", "bin/jar"):
        (home / name).symlink_to(real / name)
    options = f"-Xshare:off -XX:DumpLoadedClassList={shlex.quote(str(folder))}/$$.classes"
    java = home / "bin/java"
    java.write_text(f'#!/bin/sh\nexec {shlex.quote(str(real / "bin/java"))} {options} "$@"\n')
    java.chmod(0o755)
    return home


def refresh(progress: Progress) -> None:
    with tempfile.TemporaryDirectory(prefix="howdah-classes-") as name:
        folder = Path(name)
        (folder / "sql.py").write_text(_SQL)
        java_home = _recording_jdk(jdk.find(17, progress), folder)
        environment = {**os.environ, "HOWDAH_HOME": name, "JAVA_HOME": str(java_home)}

        def howdah(task: str, *words: str) -> None:
            progress.update("classes", " ".join([task, *words])[:60])
            argv = [sys.executable, "-m", "howdah", task, "--hosts=local", *words]
            subprocess.run(argv, env=environment, check=True, capture_output=True)

        try:
            howdah("run-job", "wordcount")
            howdah("run-job", "wordcount", "--reducers=2")
            howdah("run-job", "word-frequency", "--reducers=2")
            howdah("run-job", "spark-wordcount")
            howdah("run-job", str(folder / "sql.py"))
            howdah("shell", "--", _SHELL.format(folder / "sql.py"))
            howdah("restart")
        finally:
            howdah("stop")
        _merge(folder)
        progress.finish("classes")


def _merge(folder: Path) -> None:
    found: dict[str, set[str]] = {"hadoop": set(), "spark": set()}
    for path in folder.glob("*.classes"):
        # A JVM that was killed leaves half a line.
        lines = [re.sub(r" id: \d+$", "", line) for line in path.read_text().split("\n")[:-1]]
        if any(line.startswith("org/apache/") for line in lines):
            is_spark = any(line.startswith("org/apache/spark/") for line in lines)
            found["spark" if is_spark else "hadoop"].update(lines)
    for product, names in found.items():
        # Lambdas come last, as they refer to classes.
        ordered = sorted(names, key=lambda line: (line[0] == "@", line))
        text = "".join(
            f"{line}\n" for line in ordered if line[0] != "#" and " source: " not in line
        )
        target = places.bundled("templates") / f"classes/{product}.txt.gz"
        target.write_bytes(gzip.compress(text.encode(), mtime=0))
