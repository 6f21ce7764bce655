"""Jobs that fail or wait, and what the user is told."""

import json
import os
import re
import zipfile

import pytest

from tests.e2e.own_jobs import PROGRAMS, Gate, copy_programs, read_until, together

pytestmark = pytest.mark.local_cluster

DIVIDES = "import sys\n\nfor line in sys.stdin:\n    print(1 // (len(line) - len(line)))\n"
HOARDS = "import time\nheld = b'x' * (900 << 20)\ntime.sleep(30)\n"
APART = "--conf=mapreduce.job.ubertask.enable=false"


@pytest.fixture
def failing(local, tmp_path):
    """Makes a call that runs a job among the test's files, and returns the error."""

    def prepare(*words, status=1, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)

        def run():
            done = local("run-job", *words, status=status, cwd=tmp_path)
            assert done.stdout == ""
            print(done.stderr)
            assert "org.apache.hadoop.mapred" not in done.stderr
            return done.stderr[done.stderr.index("Error: ") :]

        return run

    copy_programs(tmp_path)
    return prepare


def test_a_scripts_own_traceback_replaces_subprocess_failed_with_code_1(failing):
    in_uber, in_container = together(
        failing("--mapper=map.py", "--input=input.txt", map_py=DIVIDES),
        failing("--reducer=red.py", "--input=input.txt", APART, red_py="import numbskull\n"),
    )
    assert "exited with status 1 while reading input.txt" in in_uber
    assert 'File "map.py", line 4' in in_uber
    assert "ZeroDivisionError" in in_uber
    assert "The reducer" in in_container
    assert "No module named 'numbskull'" in in_container
    assert "`requirements`" in in_container
    assert "PipeMapRed" not in in_uber + in_container


def test_a_java_exception_comes_with_its_file_and_line(failing):
    source = (PROGRAMS / "NewCount.java").read_text()
    quiet = source.replace("NewCount", "Quiet").replace("Completion(true)", "Completion(false)")
    for error in together(
        failing("Quiet.java", "--input=bad.txt", Quiet_java=quiet, bad_txt="a #many\n"),
        failing("NewCount.java", "--input=bad.txt", APART),
    ):
        assert 'NumberFormatException: For input string: "many"' in error
        assert re.search(r"\$Words\.map\(\w+\.java:24\)", error)


def test_java_that_does_not_compile_gets_the_compilers_words(failing):
    source = "class Typo {\n  public static void main(String[] a) { int x = y; }\n}\n"
    assert "Typo.java:2: error: cannot find symbol" in failing("Typo.java", Typo_java=source)()


def test_a_jar_compiled_by_a_more_recent_java_is_refused_before_submitting(failing, tmp_path):
    with zipfile.ZipFile(tmp_path / "future.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Main-Class: Future\n")
        jar.writestr("Future.class", b"\xca\xfe\xba\xbe\0\0\0" + bytes([44 + 55]))
    assert "built for Java 55, and the cluster runs Java" in failing("future.jar", status=2)()


def test_a_script_that_outgrows_its_container_is_told_so(failing):
    sizes = ("yarn.app.mapreduce.am.resource", "mapreduce.map.memory", "mapreduce.reduce.memory")
    small = [f"--conf={key}.mb=512" for key in sizes]
    error = failing("--mapper=hoard.py", "--input=input.txt", *small, hoard_py=HOARDS)()
    assert "ran out of memory" in error
    assert "mapreduce.map.memory.mb" in error


def test_pyspark_shows_a_workers_traceback_and_an_executor_above_the_max_threshold(failing):
    source = (PROGRAMS / "spark_count.py").read_text().replace("(word, 1)", "(word, int(word))")
    crashed, too_large = together(
        failing("crash.py", "--input=input.txt", crash_py=source),
        failing("spark_count.py", "--input=input.txt", "--conf=spark.executor.memory=3000g"),
    )
    assert 'File "crash.py", line 7, in <lambda>' in crashed
    assert "ValueError: invalid literal for int()" in crashed
    assert "larger container than any worker has" in too_large
    assert max(len(error.splitlines()) for error in (crashed, too_large)) < 20


def test_a_job_past_the_am_resource_limit_says_why_it_waits_and_then_runs(local, tmp_path):
    [worker] = json.loads((local.home / "local/etc/site.json").read_text())["workers"]
    first, second = Gate(tmp_path, "first"), Gate(tmp_path, "second")
    second.open()
    half = f"--conf=yarn.app.mapreduce.am.resource.mb={worker['memory_mb'] // 2}"
    holder = local.start(*first.job, half)
    first.wait()
    waiter = local.start(*second.job)
    try:
        read_until(waiter, "The job is waiting: queue .* as many jobs as it may")
    finally:
        first.open()
    assert holder.communicate()[0] == waiter.communicate()[0] == first.result


def test_a_job_that_would_stay_accepted_for_ever_names_the_node_manager(local):
    """It is stopped during the upload, since every command first starts what is missing here."""
    reading, writing = os.pipe()
    waiter = local.start("run-job", "--mapper=wc -l", "--input=-", stdin=reading)
    os.close(reading)
    try:
        with open(writing, "w") as upload:
            upload.write("a line\n" * 200_000)
            local.sh("yarn --daemon stop nodemanager")
        read_until(waiter, r"waiting: no NodeManager is usable \(localhost is shutdown\)")
    finally:
        local.sh("true")
    assert waiter.communicate()[0].split() == ["200000"]
