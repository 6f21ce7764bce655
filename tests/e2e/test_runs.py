"""Users' own jobs of every kind, and a run's life apart from the command that started it."""

import codecs
import json
import os
import re
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest

from tests.driving import eventually
from tests.e2e.own_jobs import (
    AWKWARD,
    COUNTS,
    PROGRAMS,
    TEXT,
    Gate,
    copy_programs,
    lines,
    read_until,
    state_of,
    together,
)

on_local = pytest.mark.local_cluster
COUNT = ("run-job", f"--mapper={PROGRAMS}/split.py", f"--reducer={PROGRAMS}/total.py")
RUN = r"([a-z0-9-]+-[0-9a-f]{6}): "

MAPPER = """\
import os, sys
from words import of
for line in sys.stdin:
    for word in of(line):
        print(word, 1, sep="\\t")
for told in (*sys.argv[1:], os.environ["EXTRA"], os.environ["my_setting"]):
    print("told " + told, 1, sep="\\t")
print("reporter:counter:Mine,maps,1", file=sys.stderr)
"""


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def from_windows(local, tmp_path_factory):
    """Scripts as a Windows editor saves them, run in uber mode and then in containers."""
    folder = tmp_path_factory.mktemp("windows") / "my job"
    folder.mkdir()
    (folder / "map.py").write_bytes(codecs.BOM_UTF8 + MAPPER.replace("\n", "\r\n").encode())
    (folder / "words.py").write_text("of = str.split\n")
    (folder / "total").write_bytes((PROGRAMS / "total.py").read_bytes().replace(b"\n", b"\r\n"))
    (folder / "_a, [b]: c.txt").write_bytes(TEXT.read_bytes() + b"caf\xe9\n")
    job = ["run-job", "--mapper=map.py", "--combiner=total", "--reducer=total"]
    job += ["--input=_a, [b]: c.txt", f"--env=EXTRA=env {AWKWARD}", "--conf=my.setting=set"]
    job += [f"--arg=arg {AWKWARD}", "--arg=-D"]
    uber, apart = together(
        *(
            partial(local, *job, f"--reducers={n}", f"--output={n}", "--json", cwd=folder)
            for n in (1, 2)
        )
    )
    for count, done in enumerate((uber, apart), 1):
        parts = sorted((folder / str(count)).glob("part-*"))
        assert len(parts) == count
        text = b"".join(part.read_bytes() for part in parts).decode(errors="surrogateescape")
        done.lines, done.counters = lines(text), json.loads(done.stdout)["counters"]
    assert "TOTAL_LAUNCHED_UBERTASKS" in uber.counters["Job Counters"]
    assert "TOTAL_LAUNCHED_UBERTASKS" not in apart.counters["Job Counters"]
    return uber, apart


@on_local
class TestStreaming:
    def test_scripts_with_crlf_a_bom_no_shebang_no_run_bit_and_a_helper_run(self, from_windows):
        """In place of exit codes 127, 126 and 2: `python3\\r`, `import: not found`, `can't open file`."""
        for done in from_windows:
            assert [line for line in done.lines if line[:3] not in ("caf", "tol")] == COUNTS
            assert done.counters["Map-Reduce Framework"]["Combine input records"] > 0

    def test_stray_bytes_survive_with_no_unicode_decode_error(self, from_windows):
        for done in from_windows:
            assert "caf\udce9\t1" in done.lines

    def test_arguments_and_variables_arrive_whole_with_no_skipped_env_entry(self, from_windows):
        for done in from_windows:
            assert {f"told arg {AWKWARD}\t1", f"told env {AWKWARD}\t1"} <= set(done.lines)

    def test_settings_given_last_are_no_unrecognized_option(self, from_windows):
        for done in from_windows:
            assert {"told set\t1", "told -D\t1"} <= set(done.lines)

    def test_it_ends_with_its_time_and_counters_and_none_of_hadoops_chatter(self, from_windows):
        said = [line for line in from_windows[0].stderr.splitlines() if not re.match(RUN, line)]
        assert re.fullmatch(r"Run \S+ succeeded in [\d.]+ s\.", said[2])
        assert said[3:5] == ["  Records: 4 in, 9 out", "  Mine, maps: 1"]
        assert len(said) == 6  # with the cluster, the input's new name and the result's place

    def test_trailing_tabs_are_the_same_as_in_a_pipe(self, local):
        job, text = ("--mapper=tr : \\\\t", "--input=-"), "b\na:\n:c\nd:e:\n"
        on_cluster = local("run-job", *job, input=text).stdout
        argv = [word for word in local.argv("run-job", "--pipe", *job) if word != "--hosts=local"]
        piped = subprocess.run(argv, input=text, capture_output=True, text=True, check=True)
        assert on_cluster == piped.stdout == "b\t\na\t\n\tc\nd\te\t\n"


@pytest.fixture(scope="module")
def built(local, tmp_path_factory):
    folder = copy_programs(tmp_path_factory.mktemp("built"))
    script = """set -e
        javac -J-XX:TieredStopAtLevel=1 -proc:none -cp "$(hadoop classpath)" *Count.java
        javac -J-XX:TieredStopAtLevel=1 -proc:none -cp "$SPARK_HOME/jars/*" SparkUpper.java
        jar cfe with-main.jar OldCount OldCount.class
        jar cf without-main.jar NewCount*.class
        jar cf upper.jar SparkUpper*.class"""
    local.sh(script, cwd=folder)
    return folder


@on_local
class TestPrograms:
    def test_java_sources_jars_with_and_without_main_class_and_fixed_paths(self, local, built):
        run = partial(partial, local, "run-job", cwd=built)
        extra = f"--env=EXTRA={AWKWARD}"
        without_main, sources, with_main = together(
            run("without-main.jar", "--input=input.txt", extra, "--reducers=2"),
            run("FixedPaths.java", "--input=input.txt", extra, f"--arg={AWKWARD}"),
            run("with-main.jar", "--input=input.txt", "--input=-", input="zebra\n"),
        )
        assert lines(without_main.stdout) == sorted([*COUNTS, f"{AWKWARD}\t1"])
        assert lines(sources.stdout) == sorted([*COUNTS, AWKWARD, f"{AWKWARD}\t1"])
        assert lines(with_main.stdout) == [*COUNTS, "zebra\t1"]

    def test_a_spark_jar_and_a_script_whose_input_path_would_not_exist_in_hdfs(self, local, built):
        """The script names `input.txt`, and that file is on this machine."""
        (built / "shout.py").write_text("import os\nwith_extra = lambda w: w + os.environ['EXTRA']")
        source = (built / "spark_count.py").read_text()
        (built / "helped.py").write_text(
            "import shout, sys\nprint(sys.argv[1])\n"
            + source.replace("(word, 1)", "(shout.with_extra(word), 1)")
        )
        run = partial(partial, local, "run-job", "--input=input.txt", cwd=built)
        script, jar = together(
            run("helped.py", f"--env=EXTRA={AWKWARD}", f"--arg={AWKWARD}"),
            run("upper.jar", f"--env=EXTRA={AWKWARD}"),
        )
        expected = [line.replace("\t", f"{AWKWARD}\t") for line in COUNTS]
        assert lines(script.stdout) == sorted([AWKWARD, *expected])
        assert re.search(r"stage \d: \d/\d tasks", script.stderr)
        assert lines(jar.stdout) == [line + AWKWARD for line in lines(TEXT.read_text().upper())]

    def test_each_step_reads_the_one_before_and_a_local_master_is_remarked_on(
        self, local, tmp_path
    ):
        folder = copy_programs(tmp_path / "chain")
        (folder / "SparkUpper.java").unlink()
        (folder / "last.py").write_text(
            "import sys, pyspark\n"
            "rows = pyspark.SparkContext('local').textFile(sys.argv[1], 1)\n"
            "rows.map(str.title).saveAsTextFile(sys.argv[2])\n"
        )
        (folder / "job.yml").write_text(
            "steps: [{mapper: 'sed s/$/\\\\t/', reducer: cut -f1}, {spark: last.py}]"
        )
        done = local("run-job", folder, f"--input={TEXT}")
        assert done.stdout == "".join(f"{line}\t\n" for line in lines(TEXT.read_text().title()))
        assert "step 2 of 2" in done.stderr
        assert "ran on one host" in done.stderr


@on_local
class TestOutput:
    def test_a_second_run_never_meets_output_directory_already_exists(self, local, tmp_path):
        """It is refused beforehand, or replaces the first only once it has succeeded."""
        local("put", TEXT, "counted/")
        job = (*COUNT, "--input=hdfs:///user/*/counted/*.txt", "--output=hdfs:///tmp/counts")
        local(*job)
        assert "Add --overwrite" in local(*job, status=2).stderr
        failed = local(*job, "--overwrite", "--conf=mapreduce.job.queuename=none", status=1)
        assert "unknown queue: none" in failed.stderr
        assert lines(local("cat", "/tmp/counts").stdout) == COUNTS
        local(*job, "--overwrite", "--input=-", input="zebra\n")
        assert lines(local("cat", "/tmp/counts").stdout) == [*COUNTS, "zebra\t1"]
        assert lines(local("cat", ".Trash/Current/tmp/counts").stdout) == COUNTS

        again = (*COUNT, "--output=hdfs:///tmp/counts", "--overwrite")
        assert "holds the input" in local(*again, "--input=hdfs:///tmp/counts", status=2).stderr
        local("put", TEXT, "/tmp/counts/")
        assert "holds input.txt" in local(*again, f"--input={TEXT}", status=2).stderr

    def test_a_record_in_a_newer_format_is_refused(self, local):
        path = ".howdah/records/future-000000"
        local("put", "-", path, input='{"format": 99}')
        try:
            assert "newer Howdah" in local("attach", "future", status=2).stderr
            assert state_of(local, "future-000000") == "unknown"
        finally:
            local("rm", path)


@on_local
class TestFollowing:
    def test_a_detached_run_outlives_its_driver_and_attach_delivers_it(self, local, tmp_path):
        gate = Gate(tmp_path)
        run = local(*gate.job, "--detach", f"--output={tmp_path}/out").stdout.strip()
        gate.wait()
        assert state_of(local, run) == "running"
        client = int((local.home / "local/data/scratch/runs" / run / "client.lock").read_text())
        psutil.Process(client).parent().kill()
        eventually(lambda: state_of(local, run) == "lost")
        attached = local.start("attach", run[-6:])
        read_until(attached, "takes over")
        gate.open()
        said = attached.communicate()[1]
        assert attached.returncode == 0, said
        assert (tmp_path / "out/part-00000").read_text() == gate.result

    def test_kill_ctrl_c_and_timeout_each_end_the_job_and_say_so(self, local, tmp_path):
        def by_kill():
            gate = Gate(tmp_path, "killed")
            watcher = local.start(*gate.job)
            run, mapper = read_until(watcher, RUN)[1], gate.wait()
            assert "nothing of it is running" in local("kill", run).stderr
            assert f"Run {run} was killed" in watcher.communicate()[1]
            assert (watcher.returncode, state_of(local, run)) == (1, "killed")
            eventually(lambda: is_gone(mapper))

        def by_ctrl_c():
            gate = Gate(tmp_path, "interrupted")
            default = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
            watcher = local.start(*gate.job, preexec_fn=default)
            mapper = gate.wait()
            watcher.send_signal(signal.SIGINT)
            assert "nothing of it is running" in watcher.communicate()[1]
            assert watcher.returncode == 130
            eventually(lambda: is_gone(mapper))

        def by_timeout():
            done = local(*Gate(tmp_path, "slow").job, "--timeout=3", status=1)
            assert "time limit of 3 s" in done.stderr

        together(by_kill, by_ctrl_c, by_timeout)
        assert "Total number of applications" in (listed := local.sh("yarn app -list").stdout)
        assert "application_" not in listed

    def test_a_command_killed_during_its_upload_leaves_a_failed_run(self, local):
        sender = local.start("run-job", "--mapper=tac", "--input=-", stdin=subprocess.PIPE)
        sender.stdin.write("line\n" * 1_000_000)
        sender.stdin.flush()
        sender.kill()
        sender.communicate()
        assert "upload of its input broke off" in local("attach", "tac", status=1).stderr

    def test_the_commands_in_the_manual_work(self, local, tmp_path):
        page = (PROGRAMS.parents[2] / "docs/running-jobs.md").read_text()
        script = "".join(re.findall(r"(?s)```sh\n(.*?)```", page))
        (tmp_path / "inv").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m howdah "$@"\n')
        (tmp_path / "inv").chmod(0o755)
        environment = local.environment({"HOWDAH_HOSTS": "local"})
        said = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment)
        counts = (tmp_path / "fetched/part-00000").read_bytes()
        assert counts == b"grey\t2\ntrunk\t1\ntusk\t1\n"
        assert said.count(counts) == 2

    def test_runs_that_have_ended_leave_nothing_staged(self, local):
        def left():
            listed = json.loads(local("ls", ".howdah", "--recursive", "--json").stdout)
            staged = [entry["path"] for entry in listed if "/staged" in entry["path"]]
            return staged + list(local.home.glob("local/data/scratch/runs/*/job"))

        local("run-job", "--mapper=cat", f"--input={TEXT}", "--timeout=0.5", status=1)
        assert left() == []


@pytest.mark.lab
def test_over_ssh_a_job_outlives_the_command_that_started_it(cluster):
    watcher = cluster.start(*COUNT, f"--input={TEXT}", "--reducers=2")
    run = read_until(watcher, RUN + "starting")[1]
    os.kill(watcher.pid, signal.SIGKILL)
    watcher.communicate()
    assert lines(cluster("attach", run).stdout) == COUNTS
