"""Users' own streaming jobs through --pipe, and so through the launcher that the cluster runs."""

import gzip
import json
import os
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from howdah.cli.job_tasks import run_job
from howdah.errors import HowdahError, RequestError
from howdah.runs import pipe
from howdah.runs.spec import resolve
from tests.jobs.shapes import source

UPPER = "import sys\nfor line in sys.stdin:\n    print(line.strip().upper(), 1, sep='\\t')\n"


@pytest.fixture
def run(tmp_path, monkeypatch, progress):
    monkeypatch.chdir(tmp_path)

    def run(job, content="a\n", args=(), conf=None, timeout=None, name="in.txt"):
        sources = [source(content, name)]
        return b"".join(pipe.run(job, sources, args, conf or {}, None, None, progress, timeout))

    return run


def script(content, name="m.py"):
    Path(name).write_bytes(content.encode())
    return resolve(None, name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.py", UPPER),
        ("m", UPPER),
        ("m.py", f"\ufeff#!/usr/bin/python\n{UPPER}".replace("\n", "\r\n")),
        ("m.sh", "\ufeff#!/bin/sh\r\nsed 's/a/A\t1/'\r\n"),
        ("m", "sed 's/a/A\t1/'\r\n"),
    ],
)
def test_a_script_runs_with_crlf_a_bom_no_shebang_and_no_run_bit(run, name, content):
    assert run(script(content, name)) == b"A\t1\n"


def test_arguments_and_environment_arrive_whole_and_never_as_code(run):
    words = ["a b", "", "$(touch ran)", "`touch ran`;", "'\"\\", "é\n語", "*", "{input}"]
    job = script("import json, os, sys\nprint(json.dumps([os.environ['V'], *sys.argv[1:]]))")
    result = run(replace(job, env={"V": " ".join(words)}), args=words)
    assert json.loads(result) == [" ".join(words), *words]


def test_a_users_job_gets_its_bytes_as_hadoop_would_give_them(run, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    job = script("import sys\nfor line in sys.stdin: print(line, end='')")
    content = gzip.compress(b"\xef\xbb\xbfk\tcaf\xe9\r\nk\t\xc3\xa9")
    assert run(job, content, name="in.gz") == b"k\tcaf\xe9\nk\t\xc3\xa9\n"


def test_a_crash_shows_the_users_own_traceback(run):
    Path("helper.py").write_text("def fail():\n    return 1 / 0\n")
    with pytest.raises(HowdahError) as failed:
        run(script("import helper\nprint('half')\nhelper.fail()\n"), "a\n" * 10**5)
    message = failed.value.message
    assert message.startswith("The mapper `python3 m.py` exited with status 1 while reading in.txt")
    assert 'File "m.py", line 3' in message
    assert 'File "helper.py", line 2' in message
    assert message.endswith("ZeroDivisionError: division by zero")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("#!/no/such/shell\n", "The interpreter that its first line names is not installed"),
        ("#!/bin/sh\nkill -9 $$\n", "signal 9 .* memory ran out"),
        ("#!/bin/sh\nexit 3\n", r"exited with status 3 while reading in\.txt\.$"),
    ],
)
def test_other_failures_name_their_cause(run, content, message):
    with pytest.raises(HowdahError, match=message):
        run(script(content, "m"))


def test_a_command_may_stop_reading_early(run):
    assert run(resolve(None, "head -n1"), "a\tb\n" * 10**5) == b"a\tb\n"


def test_counters_are_added_up_and_stderr_is_passed_on(run, progress):
    run(script("for n in 2 3; do echo reporter:counter:g,n,$n; done >&2; echo hello >&2", "m.sh"))
    assert progress.notes == ["hello", "g: n: 5"]


@pytest.mark.slow
def test_a_timeout_ends_the_command(run, tmp_path):
    with pytest.raises(HowdahError, match="stopped after 1 s"):
        run(script(f"echo $$ > '{tmp_path}/pid'; exec sleep 600", "m.sh"), timeout=1)
    pid = int(Path("pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_a_folder_chains_steps_with_its_modules_and_data(run):
    files = {
        "job.yml": """
            steps:
              - {mapper: words.py, combiner: total.awk, reducer: total.awk}
              - mapper: [awk, '{print $2 "\\t" $1}']
                reducer: cat
                conf:
                  mapreduce.job.output.key.comparator.class:
                    org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator
                  mapreduce.partition.keycomparator.options: -nr
        """,
        "words.py": "import sys, lib.stop\nfor w in sys.stdin.read().split():\n"
        "    if w not in lib.stop.WORDS: print(w, 1, sep='\\t')",
        "lib/stop.py": "WORDS = open('lib/stop.txt').read().split()",
        "lib/stop.txt": "the",
        "total.awk": '{n[$1] += $2} END {for (w in n) print w "\\t" n[w]}',
    }
    os.makedirs("j/lib")
    for name, content in files.items():
        Path("j", name).write_text(content)
    assert run(resolve("j"), "the a " * 9 + "b " * 10) == b"10\tb\n9\ta\n"


def test_a_job_that_needs_java_is_refused(run):
    with pytest.raises(RequestError, match="only streaming jobs"):
        run(resolve("spark-wordcount"))


def test_run_job_takes_arguments_as_flags_and_after_two_dashes(run, capfdbinary):
    Path("in.txt").touch()
    words = ["--pipe", "--input=in.txt", "--mapper=echo", "--arg=a=1", "--arg=b", "--", "c", "--d"]
    assert run_job.run(words) == 0
    assert capfdbinary.readouterr().out == b"a=1 b c --d\t\n"
