import zipfile
from dataclasses import replace
from types import SimpleNamespace

import pytest

from howdah.errors import RequestError
from howdah.onhost.site import Worker
from howdah.runs import pipe, requirements
from howdah.runs.spec import resolve
from tests.jobs.shapes import source
from tests.jobs.wheels import only_from, wheel

OLD_AND_MIXED = SimpleNamespace(
    python="3.8",
    platform="linux",
    libc="2.31",
    workers=[Worker("a", 1, 1, "x86_64"), Worker("b", 1, 1, "aarch64")],
)


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    folder = tmp_path / "wheels"
    folder.mkdir()
    for name, value in {**only_from(folder), "HOWDAH_CACHE": str(tmp_path / "cache")}.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.mark.slow
def test_packages_are_chosen_for_the_workers_and_then_cached(index, progress):
    for machine in ("x86_64", "aarch64"):
        for tag in (
            "cp38-cp38-manylinux2014",
            "cp38-cp38-manylinux_2_34",
            "cp311-cp311-manylinux2014",
        ):
            wheel(index, "fast", f"{tag}_{machine}", ['backport; python_version < "3.9"'])
    wheel(index, "backport")
    wanted = ["fast", 'absent; sys_platform == "win32"']
    archive = requirements.build(wanted, OLD_AND_MIXED, progress)
    with zipfile.ZipFile(archive) as packed:
        for machine in ("x86_64", "aarch64"):
            assert f"cp38-manylinux2014_{machine}" in packed.read(f"{machine}/fast.py").decode()
            assert f"{machine}/backport.py" in packed.namelist()
    index.rename(index.with_name("offline"))
    assert requirements.build(wanted, OLD_AND_MIXED, progress) == archive


@pytest.mark.slow
def test_a_package_with_no_wheel_for_the_workers_is_named(index, progress):
    wheel(index, "fast", "cp38-cp38-manylinux2014_x86_64")
    with pytest.raises(RequestError, match=r"no wheel of fast .* Python 3\.8 on aarch64"):
        requirements.build(["fast"], OLD_AND_MIXED, progress)


@pytest.mark.slow
def test_a_mapper_imports_its_requirements(index, progress):
    wheel(index, "tiny")
    job = resolve(None, "python3 -c 'import tiny; print(tiny.TAG)'")
    job = replace(job, requirements=("tiny",))
    result = pipe.run(job, [source("")], [], {}, None, None, progress)
    assert b"".join(result) == b"py3-none-any\t\n"


@pytest.mark.parametrize("text", ["--index-url=x", "a b", "-r more.txt", ""])
def test_only_requirements_reach_pip(progress, text):
    with pytest.raises(RequestError, match="is not a pip requirement"):
        requirements.build([text], None, progress)


def test_a_small_input_downloads_no_accelerator(progress):
    assert requirements.for_job(resolve("wordcount"), 1 << 20, None, progress) is None
    assert not progress.updates


@pytest.mark.slow
def test_a_large_input_goes_without_an_accelerator_that_cannot_be_had(progress):
    assert requirements.for_job(resolve("wordcount"), 1 << 30, None, progress) is None
    assert progress.notes == ["Cannot get numpy, so the job will be slower."]
