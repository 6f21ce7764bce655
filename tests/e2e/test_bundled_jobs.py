"""The bundled jobs, the scaffolds and the manual's commands, on real clusters."""

import collections
import gzip
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from howdah import places
from howdah.runs import scaffold
from howdah.runs.spec import bundled
from tests.jobs.shapes import SAVED, table
from tests.jobs.wheels import only_from, wheel

JOBS = places.bundled("jobs")
NAMES = [job.name for job in bundled()]
AWKWARD_NAMES = ["_first.txt", "a b, c.gz", "x:y [1].txt", "{z}*"]
TEXT = "".join(f"The THE İ\tcafé\u00a0w{n % 7}\x1c語 {n % 5}\t\n" for n in range(60))
WESTERN = "Zoë’s café\n\tthe end\n"


def lines(text):
    return sorted(text.split("\n")[:-1])


def together(run, cases):
    """Each case's future. Small jobs mostly wait, so several at once finish sooner."""
    with ThreadPoolExecutor(3) as pool:
        return {case: pool.submit(run, case) for case in cases}


def jobs(*usually):
    """Every job, of which CI runs these. Between its two clusters, it runs them all."""
    marks = {name: [] if name in usually else [pytest.mark.long] for name in NAMES}
    return pytest.mark.parametrize("job", [pytest.param(name, marks=marks[name]) for name in NAMES])


def selected(request):
    """The jobs of those tests about to run that use this fixture."""
    tests = [test for test in request.session.items if request.fixturename in test.fixturenames]
    return [test.callspec.params["job"] for test in tests]


def in_splits(size, count):
    each = f"mapreduce.input.fileinputformat.split.{{}}size={size // count + 1}"
    settings = [each.format("min"), each.format("max"), f"mapreduce.job.maps={count}"]
    return [f"--conf={setting}" for setting in settings]


def saved_run(howdah, folder, *words):
    """The result's lines, its number of parts, and how many map tasks ran."""
    record = json.loads(howdah("run-job", *words, f"--output={folder}", "--json").stdout)
    counters = {name: n for group in record["counters"].values() for name, n in group.items()}
    parts = [part.read_bytes().decode() for part in folder.glob("part-*")]
    return lines("".join(parts)), len(parts), counters.get("Launched map tasks")


def untidy_input(job):
    """Four files that differ in every way, and the lines that they should give."""
    if job == "weather":
        texts = [
            "Title\nRain;Date;Temp\n0;25.03.2023;30,5\n",
            "2023-03-25,31,50,0\n2023-03-26,20,,0\n",
            'day\ttemp\trh\tprcp\tnote\nMar 27, 2023\t20\t90\t0\t"a\nb"\n',
            "Date,Temp °C,Rain\n03/28/2023,9,2\n",
        ]
        verdicts = ["5\tHot day", "5\tHot day", "6\tUnknown", "7\tHumid day", "8\tRainy day"]
        expected = [f"2023-03-2{verdict}" for verdict in verdicts]
    elif job == "movie-tags":
        texts = [
            table([[10, 1, "last", 1], [9, 1, "so, so", 100], [1, 2, "two\nlines", 1]]),
            '11::1::café::1\n9::1::a "b"::99\n',
            "tag;MovieID;UserID\nlast;1;12\n語;3;1\n",
            "2\t1\tcafé\t7\n",
        ]
        expected = ['1\tcafé,"a ""b""","so, so",last', "2\ttwo lines", "3\t語"]
    else:
        texts = [TEXT, TEXT, TEXT, WESTERN]
        whole = "".join(texts)
        counts = collections.Counter((whole.lower() if job == "word-frequency" else whole).split())
        counted = [f"{word}\t{count}" for word, count in counts.items()]
        expected = set(lines(whole)) if job == "merge" else counted
    ways = ["utf-16", "gzip", "bom", "windows-1252"]
    return [SAVED[way](text) for way, text in zip(ways, texts, strict=True)], sorted(expected)


@pytest.fixture(scope="module")
def untidy_runs(local, tmp_path_factory, request):
    root = tmp_path_factory.mktemp("untidy")

    def run(job):
        (root / job).mkdir()
        for name, content in zip(AWKWARD_NAMES, untidy_input(job)[0], strict=True):
            (root / job / name).write_bytes(content)
        size = 800 if job in ("weather", "movie-tags") else 3 * len(TEXT.encode())
        words = [job, f"--input={root / job}", "--reducers=2", *in_splits(size, 2)]
        if job == "word-frequency":
            words.append("--conf=mapreduce.map.java.opts=-Duser.language=tr")
        return saved_run(local, root / f"{job}-out", *words)

    return together(run, selected(request))


@pytest.mark.local_cluster
@jobs("wordcount", "java-wordcount", "movie-tags", "weather")
def test_untidy_files_give_the_clean_result_with_several_splits_and_reducers(untidy_runs, job):
    result, parts, maps = untidy_runs[job].result()
    assert result == untidy_input(job)[1]
    assert parts == 2
    assert job == "spark-wordcount" or maps >= 2


@pytest.mark.local_cluster
def test_a_large_table_is_read_where_it_is_in_hdfs(local, tmp_path):
    rows = "".join(f"{'x' * 200};{n % 2};2023-03-2{n % 2};20,5;50\r\n" for n in range(40_000))
    content = f"\ufeffTitle\r\nstation;rain;date;temp;humidity\r\n{rows}damaged\r\n".encode()
    (tmp_path / "w.csv").write_bytes(content)
    local("put", tmp_path / "w.csv", "/tmp/large-weather.csv")
    words = ["weather", "--input=hdfs:///tmp/large-weather.csv", *in_splits(len(content), 3)]
    try:
        result, _, maps = saved_run(local, tmp_path / "out", *words, "--arg=bad-rows=skip")
    finally:
        local("rm", "/tmp/large-weather.csv")
    assert result == ["2023-03-20\tPleasant day"] * 20_000 + ["2023-03-21\tRainy day"] * 20_000
    assert maps == 3


@pytest.mark.local_cluster
def test_pipe_gives_a_users_job_what_hadoop_gives_it(local, tmp_path):
    keys = b"".join(b"k%d\t%d\tv\xe9\r\n" % (n % 3, n * 7 % 20 - 5) for n in range(12))
    (tmp_path / "in.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + keys + b"bare\rk1\t99"))
    comparator = "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator"
    settings = [
        "stream.num.map.output.key.fields=2",
        f"mapreduce.job.output.key.comparator.class={comparator}",
        "mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr",
    ]
    words = ["run-job", "--reducer=cat", f"--input={tmp_path / 'in.gz'}"]
    words += [f"--conf={setting}" for setting in settings]
    piped = subprocess.check_output([sys.executable, "-m", "howdah", *words, "--pipe"])
    assert piped.count(b"\n") == 14
    assert local(*words, text=False).stdout == piped


@pytest.mark.local_cluster
@pytest.mark.long
def test_the_scaffolds_give_their_expected_results(local, tmp_path):
    """The streaming one is among the manual's commands."""

    def run(kind):
        scaffold.create(tmp_path / kind, kind)
        return local("run-job", tmp_path / kind).stdout

    for kind, result in together(run, ["spark", "java"]).items():
        assert lines(result.result()) == lines((tmp_path / kind / "expected.txt").read_text())


@pytest.mark.local_cluster
def test_the_manuals_commands_work(local, tmp_path):
    (tmp_path / "jobs").symlink_to(JOBS)
    (tmp_path / "inv").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m howdah "$@"')
    (tmp_path / "inv").chmod(0o755)

    def run(page):
        text = (JOBS.parent / "docs" / f"{page}.md").read_text()
        script = "".join(re.findall(r"```sh\n(.*?)```", text, re.S))
        environment = local.environment({"HOWDAH_HOSTS": "local"})
        return subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment)

    first, second = together(run, ["bundled-jobs", "writing-jobs"]).values()
    assert first.result().endswith(b"\tUnknown\n2023-04-03\tHot day\n")
    assert "saddle\t2" in lines((tmp_path / "counts" / "part-00000").read_text())
    printed = second.result().decode().split("\n")
    assert printed[:6] == ["ear\t", "tusk\t", "trunk\t", "3\t1", "4\t2", "5\t1"]
    assert sorted(printed[6:]) == ["", "2023-03-25\t2.5", "3\t1", "4\t1", "5\t1"]


@pytest.fixture(scope="module")
def sample_runs(cluster, request):
    return together(lambda job: cluster("run-job", job).stdout, selected(request))


@pytest.mark.lab
@jobs("wordcount", "spark-wordcount", "word-frequency", "merge")
def test_over_ssh_a_sample_gives_its_expected_result(sample_runs, job):
    assert lines(sample_runs[job].result()) == lines((JOBS / job / "expected.txt").read_text())


@pytest.mark.lab
def test_requirements_reach_streaming_and_spark_on_workers_with_no_internet(cluster, tmp_path):
    wheel(tmp_path, "tiny")
    job = tmp_path / "job"
    job.mkdir()
    (job / "job.yml").write_text("requirements: [tiny]\nsteps: [{mapper: m.py}, {spark: s.py}]")
    (job / "m.py").write_text("import tiny\nprint('mapper', tiny.TAG, sep='\\t')")
    (job / "s.py").write_text(
        "import sys, pyspark, tiny\n"
        "lines = pyspark.SparkContext().textFile(sys.argv[1], 1)\n"
        "lines.map(lambda line: f'{line} spark {tiny.TAG}').saveAsTextFile(sys.argv[2])\n"
    )
    done = cluster("run-job", job, "--input=-", input="a\n", env=only_from(tmp_path))
    assert done.stdout == "mapper\tpy3-none-any spark py3-none-any\n"
