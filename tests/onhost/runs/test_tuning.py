import subprocess
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import RequestError
from howdah.onhost.runs import commands, settings, transfer, tuning
from howdah.onhost.runs.plan import Step
from howdah.onhost.runs.record import Record
from howdah.onhost.runs.tuning import MB, Load
from howdah.onhost.site import Worker

AWKWARD = st.text(st.sampled_from("a $`\\\"'(){}<>&;\n\r!#é"), max_size=12)


def site(workers=3, memory_mb=4096, cores=2):
    return SimpleNamespace(workers=[Worker("w", memory_mb, cores, "")] * workers, container_mb=1024)


def tuned(size, kind="streaming", bundled=False, files=1, on=None):
    return tuning.for_mapreduce(
        Step(kind, {}, []), Load(files, size, size), on or site(), bundled, {}
    )


def test_only_a_small_input_gets_the_quick_but_slow_jvm():
    assert tuning.QUICK_JVM in str(tuned(MB))
    assert tuning.QUICK_JVM not in str(tuned(100 * MB))
    assert tuned(0, kind="java", files=0) == {}


def test_a_user_can_say_that_a_small_input_is_heavy_work():
    step = Step("java", {"howdah.small-input": "false"}, [])
    load = Load.of([SimpleNamespace(path="seeds.txt", size=9)], step)
    conf = tuning.for_mapreduce(step, load, site(), False, {})
    assert conf == {"mapreduce.job.ubertask.enable": "false"}


def test_clients_ask_less_often_when_the_job_is_large_or_they_are_many():
    cases = [(MB, 1), (100 * MB, 1), (MB, 10), (100 * MB, 500)]
    pauses = [set(tuning.polling(Load(1, size, size), runs).values()) for size, runs in cases]
    assert pauses == [{"50"}, {"250"}, {"500"}, {"1000"}]


def test_a_users_java_never_has_its_maps_share_a_jvm_nor_its_reducers_chosen():
    conf = tuned(MB, kind="java", files=5)
    assert not {"mapreduce.job.ubertask.maxmaps", "mapreduce.job.reduces"} & set(conf)
    assert tuned(MB, kind="java", files=5, bundled=True)["mapreduce.job.ubertask.maxmaps"] == "5"


@given(
    st.integers(17 * MB, 1 << 42), st.integers(1, 50), st.integers(1024, 65536), st.integers(1, 32)
)
def test_splits_cover_the_input_and_none_is_too_large(size, workers, memory_mb, cores):
    cluster = site(workers, memory_mb, cores)
    conf = tuned(size, bundled=True, on=cluster)
    split = int(conf["mapreduce.input.fileinputformat.split.minsize"])
    assert 4 * MB <= split <= 1024 * MB
    assert split * int(conf["mapreduce.job.maps"]) >= size
    assert 1 <= int(conf["mapreduce.job.reduces"]) <= tuning.slots(cluster) <= workers * cores


@pytest.mark.parametrize(
    ("args", "source", "expected"),
    [
        (["-n"], "/in", ["-n", "/in", "/out"]),
        (["10"], "", ["10"]),
        (["--to={output}/x", "{input}", "{k}"], "/in", ["--to=/out/x", "/in", "{k}"]),
        (["{output}"], "", ["/out"]),
    ],
)
def test_a_program_gets_its_paths_where_marked_or_else_last(args, source, expected):
    assert commands.fill(args, source, "/out") == expected


@given(AWKWARD)
def test_a_variable_survives_yarns_launch_script(value):
    escaped = commands.for_yarn(value)
    assert not any(mark in escaped for mark in ("${", "$a", "{{", "}}"))
    script = f'export V="{escaped}"; printf %s "$V"'
    assert subprocess.check_output(["bash", "-c", script]).decode() == value


@given(AWKWARD)
def test_a_setting_stays_text(value):
    xml = settings.with_overrides(b"<configuration/>", {"key": value})
    assert ElementTree.fromstring(xml).findtext("property/value") == value


@given(st.lists(st.lists(st.binary(max_size=3), max_size=3), max_size=4))
def test_a_stream_splits_into_the_files_it_was_made_of(files):
    items = [item for n, chunks in enumerate(files) for item in (transfer.File(str(n)), *chunks)]
    assert [list(chunks) for _, chunks in transfer.split(items)] == files


def test_a_record_in_a_newer_format_is_refused():
    record = Record("a-1", "a", counters={"g": {"n": 1}})
    assert Record.from_json(record.to_json()) == record
    with pytest.raises(RequestError, match="newer Howdah"):
        Record.from_json(b'{"format": 2, "unheard_of": 1}')
