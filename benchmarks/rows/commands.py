"""The command line itself: `--help`, `status`, a large `render`, and `invoke` beside `howdah`."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import Bench, Peer
from benchmarks.site import HOWDAH, INVOKE
from benchmarks.trials import Trial, measured


def usage(bench: Bench) -> None:
    bench.time("`howdah --help`", partial(measured, *HOWDAH, "--help"), 0.2)
    bench.time("`./inv run-job --help`", partial(measured, *INVOKE, "run-job", "--help"), 0.2)


def status(bench: Bench) -> None:
    site = bench.stage.hosts(3)
    site.howdah("provision", "--yes")
    bench.time("`howdah status`, 3 hosts", partial(site.howdah, "status"), 1)
    bench.time("`./inv status`, 3 hosts", partial(site.howdah, "status", program=INVOKE), 1)


def render(bench: Bench) -> None:
    hosts = (
        f"  node{n}: {{address: 10.213.{200 + n // 250}.{1 + n % 250}}}\n" for n in range(1000)
    )

    with tempfile.TemporaryDirectory() as scratch:
        inventory = Path(scratch, "hosts.yml")
        inventory.write_text(f"name: thousand\nhosts:\n{''.join(hosts)}")

        def attempt() -> Trial:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            trial = measured(
                *HOWDAH, "render", "--offline", f"--hosts={inventory}", f"--to={folder}"
            )
            return trial.giving(str(len(list(folder.glob("*/etc/howdah/hadoop/core-site.xml")))))

        trials = bench.time("Plan and render 1,000 hosts", attempt, 5, expected="1000")
    bench.report("Peak memory of that", [trial.peak_mb for trial in trials], "MB", 200)


def programs(bench: Bench) -> None:
    site, text = bench.stage.cluster(), inputs.file(inputs.zipf, 170_000)

    def attempt(program: Sequence[Path], task: str, *words: object) -> Trial:
        trial = site.howdah(task, *words, program=program)
        return trial if task in ("run-job", "cat") else trial.giving("")  # the rest show times

    for line in (
        ("run-job", "wordcount", f"--input={text}"),
        ("put", text, "text", "--overwrite"),
        ("get", "text", site.lab.folder / "text", "--overwrite"),
        ("cat", "text"),
        ("ls",),
        ("runs",),
        ("provision",),
        ("start",),
    ):
        through_invoke = Peer("invoke", partial(attempt, INVOKE, *line), None)
        bench.race(f"`{line[0]}`", partial(attempt, HOWDAH, *line), through_invoke)
