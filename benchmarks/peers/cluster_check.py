"""The peers' health checks, the same as Howdah's. Runs on the master, and starts one JVM in all.

hdfs WORKERS PORT [PATH:OWNER:GROUP:MODE...]   wait for HDFS, and make those folders
yarn WORKERS PORT [OTHER_PORT...]              wait for YARN, and for those ports to answer
prove PORT                                     write a file, and have a container copy it
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from typing import Any

_PATIENCE_SECONDS = 300


def _ask(url: str, method: str = "GET", data: bytes | None = None) -> bytes:
    with urllib.request.urlopen(urllib.request.Request(url, data, method=method)) as answer:
        return bytes(answer.read())


def _webhdfs(port: str, method: str, path: str, query: str) -> bytes:
    return _ask(f"http://localhost:{port}/webhdfs/v1{path}?user.name=hdfs&op={query}", method)


def _json(port: str, page: str) -> Any:
    return json.loads(_ask(f"http://localhost:{port}/{page}"))


def _is_ready(service: str, workers: int, port: str, more: list[str]) -> bool:
    if service == "hdfs":
        [state] = _json(port, "jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")["beans"]
        return bool(state["FSState"] == "Operational" and state["NumLiveDataNodes"] == workers)
    for other in more:
        socket.create_connection(("localhost", int(other))).close()
    return bool(_json(port, "ws/v1/cluster/metrics")["clusterMetrics"]["activeNodes"] == workers)


def wait(service: str, workers: int, port: str, more: list[str]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError):
            if _is_ready(service, workers, port, more):
                return
        time.sleep(0.1)
    sys.exit(f"{service} is not ready after {_PATIENCE_SECONDS} s.")


def make_folder(port: str, path: str, owner: str, group: str, mode: str) -> None:
    with contextlib.suppress(urllib.error.HTTPError):
        found = json.loads(_webhdfs(port, "GET", path, "GETFILESTATUS"))["FileStatus"]
        if (found["owner"], found["permission"]) == (owner, mode):
            return
    _webhdfs(port, "PUT", path, "MKDIRS")
    _webhdfs(port, "PUT", path, f"SETPERMISSION&permission={mode}")
    _webhdfs(port, "PUT", path, f"SETOWNER&owner={owner}&group={group}")


def prove(port: str) -> None:
    folder, text = "/tmp/check", os.urandom(16).hex().encode() + b"\tcheck\n"
    created = _webhdfs(port, "PUT", f"{folder}/in", "CREATE&noredirect=true")
    _ask(json.loads(created)["Location"], "PUT", text)
    quick = "-XX:TieredStopAtLevel=1"
    job = (
        f'. /etc/profile.d/howdah.sh; HADOOP_CLIENT_OPTS={quick} hadoop jar "$STREAMING_JAR" '
        f"-Dyarn.app.mapreduce.am.command-opts='-Xmx200m {quick}' -Dmapreduce.job.maps=1 "
        f"-Dmapreduce.job.reduces=0 -input {folder}/in -output {folder}/out -mapper /bin/cat"
    )
    subprocess.run(["runuser", "-u", "hdfs", "--", "sh", "-c", job], cwd="/", check=True)
    for path in ("in", "out/part-00000"):
        if _webhdfs(port, "GET", f"{folder}/{path}", "OPEN") != text:
            sys.exit(f"{path} did not read back as it was written.")
    _webhdfs(port, "DELETE", folder, "DELETE&recursive=true")


def main(step: str, *words: str) -> None:
    if step == "prove":
        prove(*words)
        return
    workers, port, *more = words
    wait(step, int(workers), port, more)
    for folder in more if step == "hdfs" else ():
        make_folder(port, *folder.split(":"))


if __name__ == "__main__":
    main(*sys.argv[1:])
