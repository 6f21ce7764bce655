"""Large jobs, from input in HDFS to a result in HDFS."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import Attempt, Bench, Peer
from benchmarks.peers import recipes
from benchmarks.peers.recipes import TUTORIAL, Recipe
from benchmarks.shells import Shell
from benchmarks.trials import Trial

_OUTPUT = "/result"
_AS_TERASORT_WRITES = f"hdfs dfs -cat '{_OUTPUT}/part-*' | sha256sum"


def _attempt(shell: Shell, recipe: Recipe, source: Path, job: Callable[[str], Trial]) -> Trial:
    trial = job(shell.stored(source, clearing=_OUTPUT))
    if recipe is recipes.TERASORT:  # its bytes are no text, and their order is the point
        return trial.giving(shell(_AS_TERASORT_WRITES).result)
    return trial.giving(recipe.result_in(shell, _OUTPUT))


def _ours(bench: Bench, recipe: Recipe, source: Path, *words: object) -> Attempt:
    shell = bench.stage.tuned()

    def job(path: str) -> Trial:
        paths = [f"--input=hdfs://{path}", f"--output=hdfs://{_OUTPUT}"]
        return shell.site.howdah("run-job", *words, *paths)

    return partial(_attempt, shell, recipe, source, job)


def _theirs(bench: Bench, recipe: Recipe, source: Path, *, tuned: bool = False) -> Trial:
    shell = bench.stage.tuned() if tuned else bench.stage.apache().shell
    shell(recipe.build)
    return _attempt(shell, recipe, source, lambda path: shell(recipe.on(path, _OUTPUT)))


def wordcount(bench: Bench) -> None:
    text = inputs.file(inputs.zipf, bench.options.size)
    ways = [
        ("scripts", recipes.SCRIPTS, 10),
        ("java", recipes.APACHES_JAVA, 6),
        ("spark", recipes.SPARK, 3),
    ]
    bench.race(
        f"`wordcount`, {bench.options.megabytes} MB",
        _ours(bench, recipes.SCRIPTS, text, "wordcount"),
        *(Peer(name, partial(_theirs, bench, way, text), target) for name, way, target in ways),
        *(
            Peer(f"tuned-{name}", partial(_theirs, bench, way, text, tuned=True), 2)
            for name, way, _ in ways
        ),
    )


def _race(
    bench: Bench,
    work: str,
    recipe: Recipe,
    maker: inputs.Maker,
    words: Sequence[object],
    peer: str,
    target: float,
) -> None:
    source = inputs.file(maker, bench.options.size)
    bench.race(
        f"{work}, {bench.options.megabytes} MB",
        _ours(bench, recipe, source, *words),
        Peer(peer, partial(_theirs, bench, recipe, source), target),
    )


def _bundled(name: str, recipe: Recipe, maker: inputs.Maker, bench: Bench) -> None:
    _race(bench, f"`{name}`", recipe, maker, [name], "tutorial", 2)


BUNDLED: Mapping[str, Callable[[Bench], None]] = {
    name: partial(_bundled, name, recipe, maker)
    for name, recipe, maker in (
        ("spark-wordcount", recipes.SPARK, inputs.zipf),
        ("java-wordcount", recipes.OLD_API, inputs.zipf),
        ("word-frequency", recipes.LOWER_CASE, inputs.zipf),
        ("merge", recipes.MERGE, inputs.repeats),
        ("movie-tags", recipes.TAGS, inputs.tags),
        ("weather", recipes.WEATHER, inputs.weather),
    )
}


def own_scripts(bench: Bench) -> None:
    words = [f"--{role}={TUTORIAL}/count_{role}.py" for role in ("mapper", "reducer")]
    _race(bench, "A user's unchanged scripts", recipes.SCRIPTS, inputs.zipf, words, "defaults", 1.5)


def terasort(bench: Bench) -> None:
    words = [bench.stage.cluster().examples_jar(), "--arg=terasort"]
    _race(bench, "TeraSort", recipes.TERASORT, inputs.records, words, "defaults", 1.5)
