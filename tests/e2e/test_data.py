"""`put`, `get`, `ls`, `cat` and `rm`."""

import json
import random
import subprocess

import pytest

from howdah.onhost.runs.spooling import MANY_FILES
from tests.driving import eventually

on_local = pytest.mark.local_cluster
FILES = {
    "empty": b"",
    "a b, [c] 100% #1?&+;=.txt": b"punctuation\n",
    "cafe\u0301/海.bin": random.Random(1).randbytes(3 << 20),
    "_under/.hidden": b"\r\n\0",
    **{f"many/part-{n}": b"%d\n" % n for n in range(30)},
}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def listed(howdah, *words):
    return {entry["path"]: entry for entry in json.loads(howdah("ls", *words, "--json").stdout)}


@pytest.fixture
def tree(tmp_path):
    for name, data in FILES.items():
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_bytes(data)
    (tmp_path / "tree/nothing").mkdir()
    return tmp_path / "tree"


@pytest.mark.parametrize(
    "where", [pytest.param("local", marks=on_local), pytest.param("cluster", marks=pytest.mark.lab)]
)
def test_a_folder_comes_back_as_it_went(request, where, tree, tmp_path):
    howdah = request.getfixturevalue(where)
    assert "Copied 34 files" in howdah("put", tree, "/tmp/round trip").stderr
    howdah("get", "hdfs:///tmp/round trip", tmp_path / "back")
    assert contents(tmp_path / "back") == contents(tree)
    found = listed(howdah, "/tmp/round trip", "--recursive")
    sizes = {path: entry["size"] for path, entry in found.items() if not entry["is_dir"]}
    assert sizes == {f"/tmp/round trip/{name}": len(data) for name, data in FILES.items()}
    assert howdah("cat", "/tmp/round*/many").stdout.split() == [str(n) for n in range(30)]


@on_local
def test_hundreds_of_files_with_any_names_come_back_as_they_went(local, tree, tmp_path):
    for number in range(MANY_FILES):
        (tree / "many" / f"_{number}.txt").write_text(str(number))
    (tree / "many/._1.txt.crc").write_text("no checksum")
    local("put", tree, "/tmp/hundreds")
    local("get", "/tmp/hundreds", tmp_path / "back")
    assert contents(tmp_path / "back") == contents(tree)


@on_local
def test_a_file_that_differs_is_replaced_only_when_asked(local, tmp_path):
    note = tmp_path / "note"
    note.write_text("one")
    local("put", note)
    assert "1 already there" in local("put", note).stderr
    note.write_text("two")
    assert "differs" in local("put", note, status=2).stderr
    assert "differs" in local("get", "note", note, status=2).stderr
    assert (note.read_text(), local("cat", "note").stdout) == ("two", "one")
    local("put", note, "--overwrite")
    note.write_text("three")
    local("get", "note", tmp_path, "--overwrite")
    assert contents(tmp_path) == {"note": b"two"}


@on_local
def test_a_put_that_was_killed_shows_no_half_file_and_can_be_run_again(local):
    sender = local.start("put", "-", "/tmp/cut/file", stdin=subprocess.PIPE)
    sender.stdin.write("x" * (8 << 20))
    sender.stdin.flush()
    eventually(lambda: "/copy" in local("ls", "/tmp/cut", "--recursive", status=None).stdout)
    sender.kill()
    sender.communicate()
    assert "does not exist" in local("cat", "/tmp/cut/file", status=2).stderr
    local("put", "-", "/tmp/cut/file", input="whole")
    assert {path: e["size"] for path, e in listed(local, "/tmp/cut").items()} == {
        "/tmp/cut/file": 5
    }


@on_local
def test_rm_keeps_every_version_in_the_trash_and_deletes_only_when_told_twice(local):
    places = []
    for text in ("first", "second"):
        local("put", "-", "/tmp/draft", input=text)
        places.append(local("rm", "/tmp/draft").stderr.split(" to ")[-1].strip().removesuffix("."))
    assert all("/.Trash/Current/" in place for place in places)
    assert "does not exist" in local("rm", places[0], "/tmp/draft", "--skip-trash", status=2).stderr
    assert "--yes" in local("rm", places[0], "--skip-trash", status=2).stderr
    assert local("cat", *places).stdout == "firstsecond"
    local("rm", places[0], "--skip-trash", "--yes")
    local("ls", places[0], status=2)
    assert "holds your home" in local("rm", "/", status=2).stderr
