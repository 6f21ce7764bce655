"""`shell` and `ui`."""

import contextlib
import threading
from typing import TYPE_CHECKING

from howdah.cli.command import command
from howdah.cli.display import Console
from howdah.errors import HowdahError, RequestError

if TYPE_CHECKING:
    from howdah.cluster.model import Cluster
    from howdah.onhost.shell import Lines


@command(
    help={
        "on": "A host, several with commas between, or `all`. Default: the first that answers.",
        "words": "A command to run instead. Quote it whole to use pipes or variables there.",
    },
    rest="words",
)
def shell(console: Console, *, on: list[str], words: list[str], hosts: str | None = None) -> int:
    """Open a shell with Hadoop and Spark ready, or run a command on some or all hosts."""
    from howdah.lifecycle.shell import chosen_hosts, command_line, one_link

    cluster = console.cluster(hosts)
    names, line = chosen_hosts(cluster, on), command_line(words)
    if len(names) <= 1:
        with one_link(cluster, console, next(iter(names), None)) as link, console.paused():
            return link.terminal(line)
    if line is None:
        raise RequestError(
            f"A shell opens on one host, and --on names {len(names)}.",
            "Name one, or add a command, as in `shell --on=all -- uptime`.",
        )
    return _run_labelled(console, cluster, names, line)


def _run_labelled(console: Console, cluster: "Cluster", names: list[str], line: str) -> int:
    from howdah.lifecycle.shell import run_on_each

    width, writing = max(map(len, names)) + 2, threading.Lock()

    def show(name: str, lines: "Lines") -> None:
        label = f"{name}:".ljust(width).encode()
        text = label + lines.text[:-1].replace(b"\n", b"\n" + label) + b"\n"
        with writing:
            if lines.is_stderr:
                console.note(text.decode(errors="replace"))
            else:
                console.out(text)

    code = 0
    for name, outcome in run_on_each(cluster, console, names, line, show).items():
        if isinstance(outcome, HowdahError):
            console.error(outcome.message, outcome.cure)
            code = max(code, outcome.exit_code)
        elif outcome:
            console.note(f"The command exited with {outcome} on {name}.")
            code = max(code, 1)
    return code


@command(help={"port": "The local port of the front page. Default: any that is free."})
def ui(console: Console, *, port: int = 0, hosts: str | None = None) -> None:
    """Serve the HDFS, YARN, job history and Spark pages on this machine, until Ctrl-C."""
    from howdah.lifecycle.gateway import open_gateway
    from howdah.lifecycle.ui.proxy import Proxy

    cluster = console.cluster(hosts)
    with (
        open_gateway(cluster, console) as gateway,
        contextlib.closing(Proxy(cluster, gateway.session.link, gateway.site, port)) as proxy,
        contextlib.suppress(KeyboardInterrupt),
    ):
        for page, answers in proxy.pages().items():
            if not answers:
                console.note(f"{page.title} ({page.endpoint}) is not answering.")
        proxy.on_admit = lambda: console.note(f"Opened. For another browser: {proxy.invitation}")
        console.note("Open this link in a browser. It works once. Ctrl-C stops serving.")
        console.out(f"{proxy.invitation}\n")
        proxy.wait()
