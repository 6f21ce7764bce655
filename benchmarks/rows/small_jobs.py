"""Small jobs, from a local file to a printed result, on clusters that have each run a job."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import Attempt, Bench, Peer
from benchmarks.peers import recipes
from benchmarks.peers.recipes import TUTORIAL, Recipe
from benchmarks.shells import Shell
from benchmarks.trials import Trial, fingerprint
from dev.environment import PEERS

SIZE = 170_000


def _text() -> Path:
    return inputs.file(inputs.zipf, SIZE)


def _ours(bench: Bench, recipe: Recipe, *job: object) -> Trial:
    trial = bench.stage.cluster().howdah("run-job", *job, f"--input={_text()}")
    return trial.giving(recipe.digest(trial.result))


def _theirs(shell: Shell, recipe: Recipe) -> Trial:
    """The file is on the host already."""
    folder = f"/small-{time.monotonic_ns()}"
    trial = shell(
        f"hdfs dfs -mkdir {folder}\n"
        f"hdfs dfs -put {_text().name} {folder}\n"
        f"{recipe.on(folder, folder + '-out')} >&2\n"
        f"hdfs dfs -cat '{folder}-out/part-*'"
    )
    return trial.giving(recipe.digest(trial.result))


def _mrjob(shell: Shell) -> Trial:
    """Installed on the host, so that it ships no copy of itself."""
    trial = shell(
        "PYTHONPATH=~/site-packages python3 tutorial/count_mrjob.py --runner=hadoop "
        "--hadoop-streaming-jar=$STREAMING_JAR --no-bootstrap-mrjob --no-read-logs "
        f"--cmdenv=PYTHONPATH=$HOME/site-packages {_text().name}"
    )
    return trial.giving(fingerprint(trial.result.splitlines()))


def _install_mrjob(shell: Shell) -> None:
    [installed] = PEERS.glob("lib/*/site-packages")
    folder = shell.site.lab.folder / "site-packages"
    shutil.copytree(installed / "mrjob", folder / "mrjob", dirs_exist_ok=True)
    shell.site.place(folder)
    # It imports distutils.
    shell(
        "dpkg -s python3-setuptools || { sudo apt-get update; sudo apt-get install -y python3-setuptools; }"
    )


def _warm(bench: Bench) -> Shell:
    apache = bench.stage.apache()
    if not apache.is_warm:
        apache.shell.site.place(_text())
        _theirs(apache.shell, recipes.UBER)
        _ours(bench, recipes.SCRIPTS, "wordcount")
        apache.is_warm = True
    return apache.shell


def streaming(bench: Bench) -> None:
    shell = _warm(bench)
    _install_mrjob(shell)
    bench.race(
        "Small streaming job",
        partial(_ours, bench, recipes.SCRIPTS, "wordcount"),
        Peer("tutorial", partial(_theirs, shell, recipes.SCRIPTS), 6),
        Peer("mrjob", partial(_mrjob, shell), 6),
        Peer("uber", partial(_theirs, shell, recipes.UBER), 3),
    )


def java(bench: Bench) -> None:
    shell, recipe = _warm(bench), recipes.APACHES_JAVA
    ours = partial(_ours, bench, recipe, shell.site.examples_jar(), "--arg=wordcount")
    bench.race("Small Java job", ours, Peer("defaults", partial(_theirs, shell, recipe), 3))


def spark(bench: Bench) -> None:
    shell, recipe = _warm(bench), recipes.SPARK
    ours = partial(_ours, bench, recipe, TUTORIAL / "count_spark.py")
    bench.race("Small Spark job", ours, Peer("defaults", partial(_theirs, shell, recipe), 3))


def _ten(bench: Bench, work: str, together: int) -> None:
    shell = _warm(bench)

    def tenfold(attempt: Attempt) -> Trial:
        began = time.perf_counter()
        with ThreadPoolExecutor(together) as pool:
            results = list(pool.map(lambda _: attempt().result, range(10)))
        return Trial(time.perf_counter() - began, fingerprint(results))

    ours = partial(_ours, bench, recipes.SCRIPTS, "wordcount")
    theirs = partial(_theirs, shell, recipes.SCRIPTS)
    bench.race(work, partial(tenfold, ours), Peer("tutorial", partial(tenfold, theirs), 4))


ten_in_turn = partial(_ten, work="Ten small jobs, back to back", together=1)
ten_at_once = partial(_ten, work="Ten small jobs, all at once", together=10)
