"""Turns a job's Java sources into a jar, once for each content."""

from __future__ import annotations

import hashlib
import os
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Sequence

from howdah.errors import HowdahError
from howdah.onhost import site
from howdah.onhost.runs import record

_SECONDS = 300


def jar_of(files: Path, sources: Sequence[str], environment: dict[str, str]) -> Path:
    here = site.current()
    libraries = sorted(files.rglob("*.jar"))
    digest = hashlib.sha256(f"{here.hadoop_version} {here.java}".encode())
    for path in [*(files / name for name in sources), *libraries]:
        digest.update(hashlib.sha256(path.name.encode() + b"\0" + path.read_bytes()).digest())
    jar = record.scratch().with_name("built") / f"{digest.hexdigest()[:24]}.jar"
    if jar.exists():
        os.utime(jar)  # the sweep goes by age
        return jar
    jar.parent.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=jar.parent) as folder:
        classes, draft = Path(folder, "classes"), Path(folder, "draft.jar")
        classes.mkdir()
        _compile(files, sources, libraries, classes, environment)
        with zipfile.ZipFile(draft, "w") as archive:
            for path in sorted(classes.rglob("*.class")):
                archive.write(path, path.relative_to(classes))
            for path in libraries:  # the client and the tasks both look there
                archive.write(path, f"lib/{path.name}")
        draft.replace(jar)
    return jar


def _compile(
    files: Path, sources: Sequence[str], libraries: list[Path], classes: Path, env: dict[str, str]
) -> None:
    def run(*argv: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            argv,
            cwd=files,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=_SECONDS,
            check=False,
        )

    javac = f"{env['JAVA_HOME']}/bin/javac"
    if not os.path.exists(javac):
        raise HowdahError(f"{site.current().host} has no {javac}.", "Give `run-job` a jar instead.")
    classpath = run(f"{env['HADOOP_HOME']}/bin/hadoop", "classpath").stdout.strip()
    done = run(
        javac,
        *("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-nowarn"),
        *("-encoding", "UTF-8", "-d", str(classes)),
        *("-cp", os.pathsep.join([classpath, *map(str, libraries)])),
        *(f"./{name}" for name in sources),
    )
    if done.returncode:
        report = "\n".join(
            line[2:] if line[:2] == "./" else line for line in done.stdout.split("\n")
        )
        raise HowdahError(f"The Java sources do not compile:\n{report[:8000].rstrip()}")
