"""Howdah as pip installs it, run far from the checkout."""

import os
import subprocess
import sys
import zipfile
from collections import Counter

import pytest

pytestmark = pytest.mark.slow

TEXT = "the elephant carries\nthe howdah\n"


def run(*argv, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        argv, cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(source, venv, *what):
    """Only what pyproject.toml declares gets installed, at the locked versions."""
    lock = (source / "requirements/run.txt").read_text().splitlines()
    pins = venv.with_name("pins.txt")
    pins.write_text("\n".join(line.rstrip("\\") for line in lock if line[:1].isalpha()))
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv, "install", "--constraint", pins, *what)
    return venv / "bin"


@pytest.fixture(scope="module")
def source(clone, tmp_path_factory):
    folder = clone(tmp_path_factory.mktemp("source") / "howdah")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", cwd=folder)
    run(*git, "add", ".", cwd=folder)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Everything", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    litter = source / "jobs/wordcount/__pycache__"
    litter.mkdir()
    (litter / "mapper.pyc").touch()
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, source)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module", params=["wheel", pytest.param("git", marks=pytest.mark.long)])
def howdah(request, source, tmp_path_factory):
    what = (
        request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{source.as_uri()}"
    )
    return install(source, tmp_path_factory.mktemp(request.param) / "venv", what) / "howdah"


def test_the_wheel_holds_the_package_its_templates_and_its_jobs_and_nothing_else(source, wheel):
    tracked = run("git", "ls-files", "-z", "howdah", "jobs", "templates", cwd=source).split("\0")
    expected = {f"howdah/{name.removeprefix('howdah/')}" for name in tracked if name}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_an_installed_howdah_offers_its_tasks_but_not_the_projects(howdah, tmp_path):
    overview = run(howdah, "--help", cwd=tmp_path)
    assert "run-job" in overview
    assert "lab-up" not in overview
    assert "spark-wordcount" in run(howdah, "jobs", cwd=tmp_path)


def test_an_installed_howdah_writes_a_commented_inventory(howdah, tmp_path):
    run(howdah, "init", cwd=tmp_path)
    (inventory,) = tmp_path.rglob("*.yml")
    assert "\nhosts:" in inventory.read_text()
    assert "# " in inventory.read_text()


@pytest.mark.local_cluster
def test_an_installed_howdah_counts_words(howdah, home, tmp_path):
    (tmp_path / "words.txt").write_text(TEXT)
    try:
        result = run(howdah, "run-job", "wordcount", "--input=words.txt", cwd=tmp_path)
    finally:
        run(howdah, "stop", "--hosts=local")
    counts = [f"{word}\t{count}" for word, count in Counter(TEXT.split()).items()]
    assert sorted(result.splitlines()) == sorted(counts)


def test_plain_invoke_works_after_an_editable_install(source, tmp_path):
    commands = install(source, tmp_path / "venv", "--no-compile", "--editable", source)
    assert "lab-up" in run(commands / "invoke", "--list", cwd=source)
    assert "spark-wordcount" in run(commands / "invoke", "jobs", cwd=source)
    where = "from howdah import places; print(places.bundled('templates'))"
    assert run(commands / "python", "-c", where, cwd=tmp_path) == f"{source / 'templates'}\n"
