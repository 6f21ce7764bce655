"""What each bundled streaming job answers. tests/e2e runs all the jobs on a cluster."""

import collections
import csv
import random
import subprocess
import sys

import pytest

from howdah import places
from howdah.runs import pipe
from howdah.runs.spec import bundled, resolve
from tests.jobs.shapes import SAVED, source, table

JOBS = places.bundled("jobs")
STREAMING = ["merge", "movie-tags", "weather", "wordcount"]


@pytest.fixture
def result(progress):
    def run(job, *contents, reducers=None):
        sources = [source(content) for content in contents]
        chunks = pipe.run(resolve(job), sources, [], {}, reducers, None, progress)
        return b"".join(chunks).decode().split("\n")[:-1]

    return run


def script(job, role, data):
    command = [sys.executable, JOBS / job / f"{role}.py"]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def test_every_job_has_a_description_a_sample_and_its_result():
    jobs = bundled()
    assert {job.name for job in jobs} >= {*STREAMING, "spark-wordcount", "java-wordcount"}
    for job in jobs:
        assert job.description
        assert job.sample[0].exists()
        assert (JOBS / job.name / "expected.txt").read_text()


@pytest.mark.parametrize("job", STREAMING)
def test_a_job_runs_in_a_plain_shell_pipe(job):
    [sample] = resolve(job).sample
    data = b"".join(path.read_bytes() for path in sorted(sample.glob("*")) or [sample])
    mapped = sorted(script(job, "mapper", data).splitlines(keepends=True))
    assert script(job, "reducer", b"".join(mapped)) == (JOBS / job / "expected.txt").read_bytes()


def test_wordcount_counts_its_inputs_together_and_keeps_case(result):
    files = ["The sea, the\u00a0sea\r\nof the", SAVED["gzip-of-utf-16"]("the\u3000海 sea\n")]
    assert result("wordcount", *files) == [
        "The\t1",
        "of\t1",
        "sea\t2",
        "sea,\t1",
        "the\t3",
        "海\t1",
    ]


def test_merge_keeps_each_line_once_with_its_tabs_and_spaces(result):
    lines = ["\ta", " a", "a", "a\t", "a\t\tb", "a\tb", "a\tc", "a ", "é"]
    files = ["\n".join(lines), "\n \n" + "\r\n".join(lines[::-1] * 2)]
    assert result("merge", *files) == lines


def test_weather_follows_the_first_rule_that_applies(result):
    verdicts = {
        "40,99,0.1": "Rainy day",
        ",,2": "Rainy day",
        "35,99,0": "Very Hot day",
        "34.9,,0": "Hot day",
        "30,99,0": "Hot day",
        "10,99,0": "Very Cold day",
        "-0.5,,0": "Very Cold day",
        "10.1,99,0": "Cold day",
        "15,99,0": "Cold day",
        "15.1,85.1,0": "Humid day",
        "29.9,85,0": "Pleasant day",
        "20,,0": "Unknown",
        ",99,0": "Unknown",
        "40,99,": "Unknown",
    }
    days = [f"2024-01-{number + 1:02}" for number in range(len(verdicts))]
    content = "".join(f"{day},{cells}\n" for day, cells in zip(days, verdicts, strict=True))
    expected = [f"{day}\t{name}" for day, name in zip(days, verdicts.values(), strict=True)]
    assert result("weather", content, content) == sorted(expected * 2)


def test_tags_come_once_by_user_and_then_time(result):
    first = table([[10, 1, "last", 1], [9, 1, "later", 100], [9, 1, "so, so", 99], [1, 2, "", 1]])
    second = '11::1::first::1\n2::1::first::500\n10::1::a "b"::0\n'
    third = 'tag,movieId,userId\n"two\nlines",3,1\ntwo\tlines,3,2\n'
    assert result("movie-tags", first, second, third) == [
        '1\tfirst,"so, so",later,"a ""b""",last',
        "3\ttwo lines",
    ]


def test_the_order_of_tags_does_not_depend_on_the_splits():
    chance = random.Random(1)
    tags = ["a", "B", "c,d", 'e"', "é"]
    rows = [
        (chance.randrange(7, 13), chance.randrange(30), chance.choice(tags), chance.randrange(3))
        for _ in range(300)
    ]
    expected = collections.defaultdict(dict)
    for _, _, tag, movie in sorted((user, time, tag, movie) for user, movie, tag, time in rows):
        expected[str(movie)][tag] = None
    mapped = b"".join(script("movie-tags", "mapper", table(rows[at::2]).encode()) for at in (0, 1))
    reduced = script("movie-tags", "reducer", b"".join(sorted(mapped.splitlines(keepends=True))))
    pairs = (line.split("\t") for line in reduced.decode().splitlines())
    found = {movie: next(csv.reader([cells])) for movie, cells in pairs}
    assert found == {movie: list(tags) for movie, tags in expected.items()}


@pytest.mark.slow
@pytest.mark.parametrize("job", STREAMING)
def test_empty_input_gives_an_empty_result(result, job):
    assert result(job, b"") == result(job, "\n\n", reducers=2) == result(job) == []


MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
most = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(most >> (20 if sys.platform == "darwin" else 10))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "line", "count"),
    [
        ("wordcount", "{0} {0}a {0}b {0}c\n", 5 * 10**5),
        ("merge", "{}\n", 2 * 10**6),
        ("movie-tags", "{0},{0},tag {0},{0}\n", 4 * 10**5),
    ],
)
def test_a_mapper_leaves_most_of_a_small_container_to_its_jvm(job, line, count, monkeypatch):
    """Every key is new, and all of them together would take more than that."""
    monkeypatch.setenv("mapreduce_map_memory_mb", "384")
    command = [sys.executable, "-c", MEASURED, sys.executable, JOBS / job / "mapper.py"]
    data = "".join(map(line.format, range(count))).encode()
    done = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True)
    assert int(done.stdout) < 128
