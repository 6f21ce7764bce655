import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError, RequestError
from howdah.runs import copying, download, local_files
from howdah.runs.copying import FOLDER, UNKNOWN

TREE = {"": FOLDER, "a": 1, "sub": FOLDER, "sub/b": 2}


def plan(present, overwrite=False, same=True, source=TREE):
    return copying.plan(source, present, "/t", overwrite, lambda names: [same] * len(names))


def test_a_new_folder_arrives_by_one_rename():
    assert plan({}) == copying.Plan(list(TREE), [""])


def test_only_what_is_missing_is_sent():
    assert plan({"": FOLDER, "a": 1, "theirs": 5}) == copying.Plan(["sub", "sub/b"], ["sub"])


@pytest.mark.parametrize(("size", "same"), [(9, True), (1, False)])
def test_a_file_that_differs_is_replaced_only_when_asked(size, same):
    present = {"": FOLDER, "a": size}
    with pytest.raises(RequestError, match="/t/a exists already and differs"):
        plan(present, same=same)
    assert "a" in plan(present, overwrite=True, same=same).moves


def test_a_stream_is_never_taken_for_the_file_that_is_there():
    with pytest.raises(RequestError):
        plan({"": UNKNOWN}, source={"": UNKNOWN})


@pytest.mark.parametrize("present", [{"": 3}, {"": FOLDER, "a": FOLDER}, {"": FOLDER, "sub": 0}])
def test_a_file_never_replaces_a_folder_nor_the_reverse(present):
    with pytest.raises(RequestError, match="in the way"):
        plan(present, overwrite=True)


@given(st.lists(st.sampled_from(["a", "..", ".", "", "b c"]), max_size=4).map("/".join))
def test_no_name_from_the_cluster_leads_outside_the_target(tmp_path_factory, name):
    folder = tmp_path_factory.getbasetemp()
    try:
        path = download.inside(folder, name)
    except HowdahError:
        assert {"", ".", ".."} & set(name.split("/"))
    else:
        assert path.resolve().is_relative_to(folder)


def test_a_file_that_changes_on_its_way_is_not_passed_off_as_whole(tmp_path):
    (tmp_path / "log").write_text("one")
    [file] = local_files.walk(str(tmp_path / "log"))
    (tmp_path / "log").write_text("one two")
    with pytest.raises(HowdahError, match="changed while"):
        list(file.chunks())


def test_a_loop_of_links_is_refused(tmp_path):
    (tmp_path / "again").symlink_to(tmp_path)
    with pytest.raises(RequestError, match="links to a folder that holds it"):
        local_files.walk(str(tmp_path))
