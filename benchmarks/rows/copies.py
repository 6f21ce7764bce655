"""`put` and `get`, beside `scp` and `hdfs dfs` with eight threads, on the same cluster."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import Bench, Peer
from benchmarks.trials import Trial, fingerprint_of_files, measured
from dev.lab import machine
from howdah.errors import HowdahError

_IN_HDFS, _ON_HOST = "/copy", "copy"
_FILES_PER_MEGABYTE = 10


def _both_ways(bench: Bench, what: str, source: Path) -> None:
    shell = bench.stage.tuned()
    site, back = shell.site, shell.site.lab.folder / "copy"
    address, options = site.master.address, ("-F", site.ssh_config)

    def their_put() -> Trial:
        first = measured("scp", *options, "-r", source, f"{address}:{_ON_HOST}")
        second = measured("ssh", *options, address, f"hdfs dfs -put -t 8 -d {_ON_HOST} {_IN_HDFS}")
        return Trial(first.seconds + second.seconds)

    def their_get() -> Trial:
        first = measured("ssh", *options, address, f"hdfs dfs -get -t 8 {_IN_HDFS} {_ON_HOST}")
        second = measured("scp", *options, "-r", f"{address}:{_ON_HOST}", back)
        return Trial(first.seconds + second.seconds)

    def tidy() -> None:
        machine.remove(back)
        shell(f"rm -rf {_ON_HOST}; sync")

    def put(copy: Callable[[], Trial]) -> Trial:
        shell.remove(_IN_HDFS)
        tidy()
        return copy().giving(shell(f"hdfs dfs -count {_IN_HDFS}").result)

    def get(copy: Callable[[], Trial]) -> Trial:
        tidy()
        return copy().giving(fingerprint_of_files(back))

    # Howdah goes last, so what both then fetch is what it stored.
    ups = bench.race(
        f"`put`, {what}",
        partial(put, partial(site.howdah, "put", source, _IN_HDFS)),
        Peer("scp", partial(put, their_put), 2),
    )
    downs = bench.race(
        f"`get`, {what}",
        partial(get, partial(site.howdah, "get", _IN_HDFS, back)),
        Peer("scp", partial(get, their_get), 2),
    )
    if downs[0].result != fingerprint_of_files(source):
        raise HowdahError(f"{source} came back changed.")
    bench.report("Peak memory of those", [each.peak_mb for each in (*ups, *downs)], "MB", 200)
    shell.remove(_IN_HDFS)
    tidy()


def large(bench: Bench) -> None:
    _both_ways(bench, f"{bench.options.megabytes} MB", inputs.file(inputs.zipf, bench.options.size))


def many(bench: Bench) -> None:
    count = bench.options.megabytes * _FILES_PER_MEGABYTE
    _both_ways(bench, f"{count:,} small files", inputs.small_files(count))
