"""A task behaves alike under Invoke's real program and under `howdah`."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from invoke import Collection, Program

from howdah import places
from howdah.cli import program
from howdah.cli.arguments import parse
from howdah.cli.command import command
from howdah.errors import ContactLostError, HowdahError


@command(help={"job": "What to run."})
def run_job(
    console,
    job: str = "",
    *,
    hosts: str | None = None,
    arg: list[str],
    reducers: int | None = None,
    timeout: float = 0,
    config: Path | None = None,
    list: bool = False,
    wait: bool = True,
    kind: Literal["jar", "spark"] = "jar",
):
    """Run a job."""
    console.json({**locals(), "console": None, "debug": console.debug})


@command(yes=True)
def provision(console, *, plan: bool = False):
    console.json({"plan": plan, "yes": console.yes})


@command(rest="words")
def shell(console, *, words: list[str]):
    console.json({"words": words})


@command()
def put(console, sources: list[str], target: str):
    console.json({"sources": sources, "target": target})


@command()
def ls(console, paths: Sequence[str] = ("/",), *, to: str):
    console.json({"paths": paths})


@command()
def fail(console, how: str):
    failures = {"work": HowdahError("It broke.", "Mend it."), "lost": ContactLostError("Gone.")}
    if how == "code":
        return 7
    raise failures[how]


@pytest.fixture(params=["invoke", "howdah"])
def run(request, monkeypatch, capsys):
    def tasks():
        ours = Collection(run_job, provision, shell, put, ls, fail)
        return Collection.from_module(SimpleNamespace(__name__="tasks", __doc__="", ns=ours))

    def run(*words):
        monkeypatch.setattr(sys, "argv", [request.param, *words])
        monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)
        if request.param == "invoke":
            invoke = Program(namespace=tasks())
            monkeypatch.setitem(sys.modules, "invoke.main", SimpleNamespace(program=invoke))
            main = invoke.run
        else:
            monkeypatch.setattr(program, "namespace", tasks)
            main = program.main
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["run-job"], {"job": "", "arg": [], "reducers": None, "wait": True}),
        (["run-job", "provision", "--no-wait"], {"job": "provision", "wait": False}),
        (
            ["run-job", "--arg=-x", "--arg", "--foo", "--arg", "-", "--arg=", "--arg", "", "w"],
            {"arg": ["-x", "--foo", "-", "", ""], "job": "w"},
        ),
        (
            ["run-job", "--debug", "--timeout", "1.5", "--config=a=b", "--list", "--reducers=0"],
            {"debug": True, "timeout": 1.5, "config": "a=b", "list": True, "reducers": 0},
        ),
        (["provision", "--dry"], {"plan": True, "yes": False}),
        (["--dry", "provision", "--yes"], {"plan": True, "yes": True}),
        (["shell", "--", "a b", "--", "--help", ""], {"words": ["a b", "--", "--help", ""]}),
        (["put", "a", "-", "c"], {"sources": ["a", "-"], "target": "c"}),
        (["ls", "--to=x"], {"paths": ["/"]}),
    ],
)
def test_words_reach_the_task_whole(run, words, expected):
    code, out, _ = run(*words)
    assert code == 0
    assert expected.items() <= json.loads(out).items()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run-job x --dry", "no dry run"),
        ("--dry run-job x", "no dry run"),
        ("run-job x provision", "did not expect the word 'provision'"),
        ("run-job x -- y", "no words after `--`"),
        ("run-job --reducers=two", "whole number, not 'two'"),
        ("run-job --timeout=nan", "takes a number"),
        ("run-job --host=a", "Did you mean --hosts?"),
        ("run-job --hosts", "needs a value"),
        ("run-job --hosts --dry", "needs a value"),
        ("run-job --hosts=a --hosts=b", "more than once"),
        ("run-job --config=", "is empty"),
        ("run-job --kind=x", "one of jar, spark"),
        ("provision --yes=no", "takes no value"),
        ("put a", "TARGET is missing"),
        ("ls", "--to is missing"),
        ("provison", "Did you mean provision?"),
        ("--hosts=x provision", "The task comes before"),
    ],
)
def test_a_wrong_request_runs_nothing_and_exits_2(run, line, message):
    code, out, err = run(*line.split())
    assert (code, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("line", ["run-job --help", "run-job x -h", "--help run-job"])
def test_help_describes_the_task_and_does_not_run_it(run, line):
    code, out, _ = run(*line.split())
    assert code == 0
    assert out.splitlines()[0].endswith(" run-job [JOB] [options]")
    assert "What to run." in out


def test_failures_become_messages_and_exit_codes(run):
    assert run("fail", "work") == (1, "", "Error: It broke.\nMend it.\n")
    assert run("fail", "lost") == (3, "", "Error: Gone.\n")
    assert run("fail", "code") == (7, "", "")


def test_a_bug_shows_its_traceback_only_with_debug(run):
    code, _, err = run("fail", "bug")
    assert code == 1
    assert "KeyError" in err
    assert "Traceback" not in err
    assert "Traceback" in run("fail", "bug", "--debug")[2]


@given(st.lists(st.text("-= a\n'é")))
def test_any_text_survives_as_a_value(texts):
    assert parse(run_job.grammar, [f"--arg={text}" for text in texts])["arg"] == texts


def test_listing_the_tasks_imports_no_heavy_library():
    script = "import sys, howdah.cli.program as p; p.namespace(); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=places.PACKAGE.parent,
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = set(done.stdout.split())
    assert "howdah.cli.init_task" in loaded
    assert not loaded & {"rich", "pydantic", "paramiko", "jinja2", "ruamel.yaml", "requests"}


TASKS = """
from howdah.cli.command import command

@command()
def flood(console):
    while True:
        console.out("y\\n")
"""


@pytest.mark.parametrize(
    ("ending", "code", "said"), [("head", 141, b""), ("^C", 130, b"Interrupted.\n")]
)
def test_a_closed_pipe_and_ctrl_c_end_plain_invoke_cleanly(tmp_path, ending, code, said):
    (tmp_path / "tasks.py").write_text(TASKS)
    with subprocess.Popen(
        [sys.executable, "-m", "invoke", "flood"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(places.PACKAGE.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        assert process.stdout.readline() == b"y\n"
        if ending == "head":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        assert process.stderr.read() == said
        assert process.wait() == code
