"""What Hadoop streaming runs in place of a job's own command: `task.py map|combine|reduce [STEP]`.

Hadoop splits commands and environment values at spaces, and keeps a crashed script's traceback in
a container's log. So the command comes from task.json beside this file, and a failure is reported
straight to the run. This file is shipped alone and starts once per task: it imports little.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ROLES = {"map": "mapper", "combine": "combiner", "reduce": "reducer"}
TAIL_BYTES = 16_384
NOT_FOUND, NOT_RUNNABLE = 127, 126


def main(role: str, step: str = "0") -> int:
    home = os.path.dirname(os.path.realpath(__file__))
    with open(os.path.join(home, "task.json"), "rb") as file:
        orders = json.load(file)
    command = orders["steps"][int(step)][role]
    files = os.path.join(home, "files")
    folder = working_folder(files)
    if os.environ.get("mapreduce_task_uberized") == "true":  # noqa: SIM112
        signal.signal(signal.SIGTERM, outlast_the_master)
    status, tail = run(command, folder, environment(orders, files))
    if status == 0:
        # Hadoop fails a task that stops reading early, as `head` does.
        while os.read(0, 1 << 16):
            pass
        return 0
    for prefix in (folder + "/./", folder + "/", files + "/"):
        tail = tail.replace(prefix, "")
    report = {
        "role": role,
        "step": int(step),
        "command": command,
        "status": status,
        "input": os.environ.get("mapreduce_map_input_file", "") if role == "map" else "",  # noqa: SIM112
        "attempt": os.environ.get("mapreduce_task_attempt_id", ""),  # noqa: SIM112
        "stderr": tail,
    }
    send(report, orders["report_urls"], orders["report_headers"])
    return status if status > 0 else 128 - status


def outlast_the_master(number: int, _: object) -> None:
    """YARN is ending the container. If we went first, the master would fail the job for good."""
    import time

    time.sleep(5)
    sys.exit(128 + number)


def working_folder(files: str) -> str:
    """A new folder of links to the job's files. In uber mode, tasks share the container's own."""
    folder = os.path.abspath(f"task-{os.getpid()}-{os.urandom(4).hex()}")
    os.mkdir(folder)
    for name in os.listdir(files) if os.path.isdir(files) else ():
        os.symlink(os.path.join(files, name), os.path.join(folder, name))
    return folder


def environment(orders: dict[str, Any], files: str) -> dict[str, str]:
    variables = {
        **os.environ,
        "PYTHONUTF8": "1",
        "PYTHONIOENCODING": "utf-8:surrogateescape",
        "PYTHON_BIN": sys.executable,
        **orders["env"],
    }
    paths = [files, variables.get("PYTHONPATH")]
    if orders["libraries"]:
        paths.insert(1, os.path.abspath(orders["libraries"]))
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return variables


def run(command: list[str], folder: str, variables: dict[str, str]) -> tuple[int, str]:
    """Run a command on our stdin and stdout. Returns its status and the end of its stderr."""
    program = sys.executable if command[0] == "python3" else command[0]
    try:
        child = subprocess.Popen(
            # Encoded here, because a container's locale may have only ASCII.
            [encoded(word) for word in [program, *command[1:]]],
            cwd=folder,
            env={encoded(name): encoded(value) for name, value in variables.items()},
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        text = f"Cannot run {command[0]} on {os.uname().nodename}: {error.strerror}."
        if missing and command[0].startswith("./"):
            text += " The interpreter that its first line names is not installed there."
        os.write(2, encoded(text + "\n"))
        return NOT_FOUND if missing else NOT_RUNNABLE, text
    assert child.stderr
    tail = b""
    while chunk := os.read(child.stderr.fileno(), 1 << 16):
        sys.stderr.buffer.write(chunk)  # Hadoop reads counters there.
        sys.stderr.buffer.flush()
        tail = (tail + chunk)[-TAIL_BYTES:]
    lines = tail.decode(errors="backslashreplace").splitlines()
    return child.wait(), "\n".join(line for line in lines if not line.startswith("reporter:"))


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def send(report: dict[str, Any], urls: list[str], headers: dict[str, str]) -> None:
    """Write the report to the first address that takes it. The container's log has it anyway."""
    import http.client
    from urllib.parse import urlsplit

    def put(url: str, body: bytes) -> http.client.HTTPResponse:
        parts = urlsplit(url)
        connection = http.client.HTTPConnection(parts.netloc, timeout=5)
        sent = {**headers, "Content-Type": "application/octet-stream"}
        connection.request("PUT", f"{parts.path}?{parts.query}", body, sent)
        return connection.getresponse()

    body = json.dumps(report).encode()
    for url in urls:
        try:
            if url.startswith("/"):  # With --pipe there is no HDFS.
                with open(url, "wb") as file:
                    file.write(body)
                return
            datanode = put(url.replace("{attempt}", report["attempt"]), b"").getheader("Location")
            if datanode and put(datanode, body).status == http.client.CREATED:
                return
        except (OSError, http.client.HTTPException):
            continue


def describe(report: dict[str, Any]) -> str:
    """A report in words, ending with what the command itself had to say."""
    import shlex

    status = report["status"]
    ending = f"exited with status {status}"
    if status < 0:
        ending = f"was ended by signal {-status} ({signal.strsignal(-status)})"
    if status == -signal.SIGKILL:
        ending += ", which usually means that memory ran out"
    # Input that Howdah has copied has a name of ours, and its errors give the original's.
    source = report["input"].rpartition("/")[2]
    reading = f" while reading {source}" if source and not source.startswith("howdah-") else ""
    summary = f"The {ROLES[report['role']]} `{shlex.join(report['command'])}` {ending}{reading}"
    return f"{summary}:\n{report['stderr']}" if report["stderr"] else f"{summary}."


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
