import json

import pytest

from howdah.errors import HowdahError, RequestError
from howdah.runs.output import LocalOutput


@pytest.fixture
def out(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "part-00000").write_text("old")
    (folder / "_SUCCESS").touch()
    return folder


def test_an_earlier_result_is_replaced_only_when_asked(out):
    with pytest.raises(RequestError, match="holds an earlier result"):
        LocalOutput.of(str(out), overwrite=False)
    with LocalOutput.of(str(out), overwrite=True).replacing() as draft:
        (draft / "part-r-00000").write_text("new")
        assert (out / "part-00000").read_text() == "old"
    assert [path.name for path in out.parent.rglob("*")] == ["out", "part-r-00000"]


@pytest.mark.parametrize("name", ["notes.txt", "part-00000.bak", "sub/part-00000", ".git/HEAD"])
def test_a_folder_that_holds_anything_else_is_never_replaced(out, name):
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).touch()
    with pytest.raises(RequestError, match="not just an earlier result"):
        LocalOutput.of(str(out), overwrite=True)


def test_parts_alone_are_not_known_for_a_result(out):
    (out / "_SUCCESS").unlink()
    with pytest.raises(RequestError, match="has no _SUCCESS"):
        LocalOutput.of(str(out), overwrite=True)


def test_a_result_with_names_of_its_own_is_known_by_its_list(out):
    (out / "chart.png").touch()
    (out / "_SUCCESS").write_text(json.dumps({"howdah": ["chart.png"]}))
    assert LocalOutput.of(str(out), overwrite=True).path == out


def test_a_result_that_is_also_an_input_is_never_replaced(out, tmp_path):
    (tmp_path / "link").symlink_to(out / "part-00000")
    with pytest.raises(RequestError, match="holds the input"):
        LocalOutput.of(str(out), overwrite=True, inputs=[tmp_path / "link"])


def test_a_file_that_appears_while_the_job_runs_is_safe(out):
    output = LocalOutput.of(str(out), overwrite=True)
    with pytest.raises(RequestError), output.replacing():
        (out / "notes.txt").touch()
    assert {path.name for path in out.parent.rglob("*")} >= {"notes.txt", "part-00000"}


def test_a_fetch_that_breaks_off_leaves_the_earlier_result_and_nothing_more(out):
    with pytest.raises(HowdahError), LocalOutput.of(str(out), overwrite=True).replacing():
        raise HowdahError("lost")
    assert sorted(path.name for path in out.parent.rglob("*")) == ["_SUCCESS", "out", "part-00000"]


def test_the_working_folder_is_never_replaced(out, monkeypatch):
    monkeypatch.chdir(out)
    with pytest.raises(RequestError, match="is in use"):
        LocalOutput.of(".", overwrite=True)
