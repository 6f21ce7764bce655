"""`run-job`, `runs`, `attach` and `kill`."""

import time

from howdah.cli.command import command
from howdah.cli.display import Console

_OUTPUT = "A local folder or an hdfs:// path for the result. Default: print it."
_OVERWRITE = "Replace an earlier result at --output, once the new one is complete."
_RUN = "A run's id, or either end of it."


@command(
    help={
        "job": "A bundled job (see `jobs`), a job folder, or a .py (Spark), .jar or .java file.",
        "input": "A file, folder, glob, hdfs:// path, or - for standard input.",
        "output": _OUTPUT,
        "overwrite": _OVERWRITE,
        "mapper": "A streaming job's mapper, in place of JOB.",
        "reducer": "Its reducer. Without one the job is map-only.",
        "combiner": "Its combiner.",
        "arg": "An argument for the job. {input} and {output} stand for its HDFS paths.",
        "conf": "NAME=VALUE, a Hadoop or Spark setting.",
        "env": "NAME=VALUE, an environment variable for the job.",
        "reducers": "How many reducers to run.",
        "encoding": "The input's encoding, for bundled jobs. Default: detect it.",
        "timeout": "Stop the job after this many seconds.",
        "detach": "Print the run's id and leave it running.",
        "pipe": "Run a streaming job here as `map | sort | reduce`, with no cluster.",
        "json": "Print the run's record as JSON. Needs --output or --detach.",
        "words": "More arguments for the job, after those of --arg.",
    },
    rest="words",
)
def run_job(
    console: Console,
    job: str = "",
    *,
    input: list[str],
    output: str = "",
    overwrite: bool = False,
    mapper: str | None = None,
    reducer: str | None = None,
    combiner: str | None = None,
    arg: list[str],
    conf: list[str],
    env: list[str],
    reducers: int | None = None,
    encoding: str | None = None,
    timeout: float | None = None,
    detach: bool = False,
    pipe: bool = False,
    json: bool = False,
    hosts: str | None = None,
    words: list[str],
) -> int | None:
    """Run a job on the cluster, and print or save its result."""
    from howdah.cli import running
    from howdah.errors import RequestError
    from howdah.runs.request import Request, pairs, with_environment
    from howdah.runs.spec import resolve

    if pipe and (detach or json or hosts):
        raise RequestError("--pipe uses no cluster, so --hosts, --detach and --json do not apply.")
    if json and not (output or detach):
        raise RequestError("The result and --json would share stdout.", "Add --output or --detach.")
    cluster = None if pipe else console.cluster(hosts)
    found = with_environment(resolve(job, mapper, reducer, combiner), env)
    inputs = input or [str(path) for path in found.sample]
    settings = pairs("--conf", conf)
    args = [*arg, *words]
    request = Request(found, inputs, args, settings, reducers, encoding, timeout, output, overwrite)
    if cluster is None:
        return running.in_a_pipe(console, request)
    return running.Watcher(console, cluster, hosts, json).run(request, detach)


@command(
    help={
        "run": f"{_RUN} Default: your latest.",
        "output": _OUTPUT,
        "overwrite": _OVERWRITE,
        "json": "Print the run's record as JSON, and leave a result where it is.",
    }
)
def attach(
    console: Console,
    run: str = "",
    *,
    output: str = "",
    overwrite: bool = False,
    json: bool = False,
    hosts: str | None = None,
) -> int | None:
    """Follow a run to its end, and print or save its result."""
    from howdah.cli import running

    return running.Watcher(console, console.cluster(hosts), hosts, json).attach(
        run, output, overwrite
    )


@command(help={"run": f"{_RUN} Or a YARN application's id."})
def kill(console: Console, run: str, *, hosts: str | None = None) -> None:
    """Stop a run, and wait until it has stopped."""
    from howdah.cli import running

    running.Watcher(console, console.cluster(hosts), hosts, as_json=False).kill(run)


@command(help={"limit": "How many to list."})
def runs(
    console: Console, *, limit: int = 20, json: bool = False, hosts: str | None = None
) -> None:
    """List your runs, the newest first."""
    from howdah.errors import RequestError
    from howdah.lifecycle.gateway import open_gateway
    from howdah.onhost.runs import watching

    if limit < 1:
        raise RequestError("--limit must be 1 or more.")
    with open_gateway(console.cluster(hosts), console) as gateway:
        found = gateway.session.call(watching.recent, limit)
    if json:
        console.json(found)
    elif found:
        rows = [
            (
                each.id,
                each.state,
                time.strftime("%Y-%m-%d %H:%M", time.localtime(each.started)),
                f"{(each.ended or time.time()) - each.started:.0f} s" if each.started else "",
                "`attach` picks it up"
                if each.state == watching.LOST
                else each.progress or each.error.split("\n")[0][:70] or each.output,
            )
            for each in found
        ]
        console.table(("RUN", "STATE", "STARTED", "TIME", "DETAIL"), rows)
    else:
        console.note("You have no runs on this cluster. `run-job wordcount` starts one.")
