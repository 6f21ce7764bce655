import json
import os

import pytest

from howdah.cli.catalog_tasks import jobs, new_job
from howdah.cli.job_tasks import run_job
from howdah.errors import RequestError
from howdah.runs import scaffold
from howdah.runs.spec import resolve


@pytest.mark.parametrize("kind", ["streaming", "spark", "java"])
def test_a_new_job_is_of_the_kind_asked_for(tmp_path, kind):
    assert new_job.run([str(tmp_path / "mine"), f"--kind={kind}"]) == 0
    job = resolve(str(tmp_path / "mine"))
    assert (job.name, job.steps[0].kind, job.bundled) == ("mine", kind, False)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["streaming", "wordcount", "weather", "movie-tags", "merge"])
def test_a_new_streaming_job_gives_its_expected_result(tmp_path, capfdbinary, kind):
    folder = tmp_path / "my job"
    scaffold.create(folder, kind)
    assert os.access(folder / "mapper.py", os.X_OK)
    assert run_job.run([str(folder), "--pipe"]) == 0
    assert capfdbinary.readouterr().out == (folder / "expected.txt").read_bytes()


def test_nothing_is_written_over(tmp_path):
    (tmp_path / "mapper.py").write_text("mine")
    for place in (tmp_path, tmp_path / "mapper.py"):
        with pytest.raises(RequestError, match="already exists"):
            scaffold.create(place)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_unknown_kind_or_an_impossible_place_is_refused(tmp_path):
    with pytest.raises(RequestError, match="Did you mean"):
        scaffold.create(tmp_path / "a", "sprak")
    (tmp_path / "file").touch()
    with pytest.raises(RequestError, match="Cannot write"):
        scaffold.create(tmp_path / "file" / "a")


def test_jobs_lists_each_with_its_kind_and_folder(capfd):
    assert jobs.run(["--json"]) == 0
    listed = {job["name"]: job for job in json.loads(capfd.readouterr().out)}
    assert listed["word-frequency"]["kind"] == "java"
    assert os.path.isfile(f"{listed['weather']['folder']}/job.yml")
