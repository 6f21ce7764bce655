from types import SimpleNamespace

import pytest

from howdah.onhost.clients.yarn import Node
from howdah.onhost.runs import diagnosis
from howdah.onhost.runs.client_log import ClientLog

USERS = "\tat Count$Map.map(Count.java:12)"
HADOOPS = "\tat org.apache.hadoop.mapred.MapTask.run(MapTask.java:348)"
JDKS = "\tat java.base/java.lang.Integer.parseInt(Integer.java:668)"


@pytest.mark.parametrize(
    ("lines", "recurs"),
    [
        (["Error: java.lang.NumberFormatException: x", JDKS, USERS, HADOOPS], True),
        (["Error: java.io.IOException: my own", USERS, HADOOPS], True),
        (["Error: Java heap space"], True),
        (["Error: java.io.IOException: Type mismatch in key from map", HADOOPS, USERS], True),
        (["Error: java.lang.RuntimeException: java.lang.ClassNotFoundException: M", HADOOPS], True),
        (["Error: java.io.IOException: All datanodes are bad", HADOOPS, USERS], False),
        (["Error: org.apache.hadoop.hdfs.BlockMissingException: b", HADOOPS], False),
        (
            [
                "Error: java.lang.RuntimeException",
                USERS,
                "Caused by: java.net.SocketException",
                JDKS,
            ],
            False,
        ),
        (["Error: java.lang.RuntimeException: PipeMapRed.waitOutputThreads()", HADOOPS], False),
        (["Container released on a *lost* node"], False),
        (["Container killed on request. Exit code is 143"], False),
    ],
)
def test_only_a_crash_that_would_recur_stops_the_job(lines, recurs):
    assert diagnosis.is_deterministic(lines) is recurs


def test_a_java_trace_keeps_the_users_frames_alone():
    lines = ["java.lang.NumberFormatException: x", JDKS, USERS, HADOOPS, "\t... 4 more"]
    assert diagnosis.condense(lines) == f"{lines[0]}\n{USERS}"


@pytest.mark.parametrize(
    "lead", ["Exception running local (uberized) 'child' : ", "report from attempt_1_m_0: Error: "]
)
def test_a_masters_log_gives_the_failed_tasks_trace(lead):
    syslog = f"2024-01-01 WARN {lead}java.lang.Error: x\n{USERS}\n{HADOOPS}\n2024-01-01 INFO next\n"
    assert diagnosis.task_trace(syslog) == f"java.lang.Error: x\n{USERS}"


def test_a_container_killed_for_its_memory_is_told_with_the_figures_and_the_cure():
    message = diagnosis.overdraft(
        "Container [pid=1] is running 9B beyond the 'PHYSICAL' memory limit. Current usage: "
        "1.2 GB of 512 MB physical memory used; 3.1 GB of 1.0 GB virtual memory used."
    )
    assert "used 1.2 GB of 512 MB" in message
    assert "mapreduce.map.memory.mb" in diagnosis.cure(message)
    assert diagnosis.overdraft("Container released on a *lost* node") == ""


def test_a_clients_log_gives_progress_applications_and_counters():
    log = ClientLog()
    log.read_log(
        "@@INFO YarnClientImpl: Submitted application application_17_0004\n"
        "@@INFO Job:  map 100% reduce 33%\n"
        "@@INFO Job: Counters: 2\n\tMine\n\t\ta=b=3\n\t\tNegative=-1\n"
    )
    assert (log.progress, log.applications) == ("map 100%, reduce 33%", ["application_17_0004"])
    assert log.counters == {"Mine": {"a=b": 3, "Negative": -1}}


def test_sparks_progress_is_told_from_the_programs_own_words():
    log = ClientLog()
    assert log.read_stderr("\r[Stage 1:===>    (1 + 1) / 4]\r    \rhello\n") == ["hello"]
    assert log.progress == "stage 1: 1/4 tasks"


@pytest.mark.parametrize(
    ("node", "diagnostics", "reason"),
    [
        (Node("w", "UNHEALTHY", "disk full", "", 0, 0, 0), "", "w is unhealthy disk full"),
        (Node("w", "RUNNING", "", "", 1, 1, 4096), "AM resource limit exceeded", "as many jobs"),
        (Node("w", "RUNNING", "", "", 4, 4096, 1024), "", "other jobs hold"),
    ],
)
def test_a_job_that_waits_says_why(node, diagnostics, reason):
    fields = {"state": "ACCEPTED", "queue": "q", "kind": "SPARK", "containers": 0}
    app = SimpleNamespace(diagnostics=diagnostics, wanted_mb=2048, **fields)
    assert reason in diagnosis.why_waiting(app, [node])
