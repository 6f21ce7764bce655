import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import RequestError
from howdah.onhost.clients.hdfs import Entry, check_path
from howdah.onhost.runs.inputs import Found, as_one_path, is_misread, is_skipped, safe_name
from howdah.runs import inputs
from howdah.runs.request import Request, pairs
from howdah.runs.spec import Job, Step

STREAMING = Job("mine", (Step("streaming", mapper=("cat",), reducer=("cat",)),))


def in_hdfs(top, *names, size=1):
    def entry(path, is_dir=False):
        return Entry(path, is_dir, size, 0, "", "", 0, 1)

    return Found(entry(top, bool(names)), [entry(f"{top}/{n}") for n in names] or [entry(top)])


def files(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


@given(st.text(st.sampled_from("a._ ,:[]{}*?\\$\n\udc80é"), min_size=1, max_size=8))
def test_every_name_becomes_one_that_hadoop_reads(name):
    first = safe_name(name, ())
    second = safe_name(name, {first})
    assert first != second
    for safe in (first, second):
        check_path(safe)
        assert not is_misread(safe)
        assert not is_skipped(safe)


@pytest.mark.parametrize("name", ["input.txt", "two words.csv", "книга.txt.gz", "a+b=100%"])
def test_an_ordinary_name_is_kept(name):
    assert safe_name(name, ()) == name


def test_inputs_of_one_name_are_both_staged(tmp_path):
    files(tmp_path, "a/x.gz", "b/x.gz")
    layout = inputs.lay_out(inputs.find_local([f"{tmp_path}/*/x.gz"]), [], by_name=False)
    assert list(layout.uploads) == layout.staged == ["x.gz", "x-2.gz"]


def test_a_folder_keeps_its_shape_and_loses_only_bookkeeping(tmp_path):
    files(tmp_path / "in", "_a", ".b", "_sub/c", "_SUCCESS", ".c.crc", ".DS_Store", ".git/HEAD")
    layout = inputs.lay_out(inputs.find_local([f"{tmp_path}/in"]), [], by_name=False)
    assert list(layout.uploads) == ["in/input.b", "in/input_a", "in/input_sub/c"]


def test_a_name_that_looks_like_a_glob_means_itself(tmp_path):
    files(tmp_path, "[ab].txt", "a.txt")
    [found] = inputs.find_local([f"{tmp_path}/[ab].txt"])
    assert found.top.path.name == "[ab].txt"


def test_hdfs_input_stays_in_place_but_for_what_hadoop_would_miss():
    layout = inputs.lay_out([], [in_hdfs("/d", "a,b", "_c"), in_hdfs("/x[1]")], by_name=False)
    assert layout.in_place == ["/d"]
    assert layout.copies == {"d/input_c": "/d/_c", "x-1-": "/x[1]"}


@pytest.mark.parametrize(("size", "staged"), [(1, ["x"]), (inputs.COPIED_BYTES + 1, [])])
def test_a_program_finds_small_hdfs_input_by_name(size, staged):
    assert inputs.lay_out([], [in_hdfs("/d/x", size=size)], by_name=True).staged == staged


def test_several_inputs_make_one_path():
    assert as_one_path(["/w/a", "/w/b c"]) == "/w/{a,b c}"
    assert as_one_path(["/w/a", "/data/b"]) == "/{w/a,data/b}"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"inputs": []}, "needs input"),
        ({"inputs": ["-", "-"]}, "only once"),
        ({"reducers": -1}, "from 0 to"),
        ({"reducers": 0}, "would never run"),
        ({"timeout": 0}, "more than 0"),
        ({"encoding": "utf-16"}, "untouched"),
        ({"overwrite": True}, "without --output"),
        ({"args": ["x" * 200_000]}, "at most"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(options, complaint):
    with pytest.raises(RequestError, match=complaint):
        Request(STREAMING, **{"inputs": ["x"], **options})


@pytest.mark.parametrize("word", ["A", "=1", "A B=1", "A;x=1", "A=\x01", "A=\udc80"])
def test_a_variable_that_could_not_arrive_whole_is_refused(word):
    with pytest.raises(RequestError):
        pairs("--env", [word])
