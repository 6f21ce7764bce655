"""`shell` and `ui`."""

import contextlib

from howdah.cli.command import command
from howdah.cli.display import Console
from howdah.errors import RequestError


@command(
    help={
        "on": "A host, several with commas between, or `all`. Default: the first that answers.",
        "words": "A command to run instead. Quote it whole to use pipes or variables there.",
    },
    rest="words",
)
def shell(console: Console, *, on: list[str], words: list[str], hosts: str | None = None) -> int:
    """Open a shell with Hadoop and Spark ready, or run a command on some or all hosts."""
    from howdah.cli.labelled import show_each
    from howdah.lifecycle.shell import chosen_hosts, command_line, one_link
    from howdah.onhost.shell import run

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
    return show_each(console, cluster, names, lambda at: at.stream(run, line), console.out)


@command(help={"port": "The local port of the front page. Default: any that is free."})
def ui(console: Console, *, port: int = 0, hosts: str | None = None) -> None:
    """Serve the HDFS, YARN, job history and Spark pages on this machine, until Ctrl-C."""
    from howdah.lifecycle.gateway import open_gateway
    from howdah.lifecycle.ui.proxy import Proxy
    from howdah.onhost.clients.hdfs import current_user

    cluster = console.cluster(hosts)
    with open_gateway(cluster, console) as gateway, contextlib.ExitStack() as stack:
        user = gateway.session.call(current_user)
        proxy = Proxy(cluster, gateway.session.link, gateway.site, user, port)
        stack.callback(proxy.close)
        stack.enter_context(contextlib.suppress(KeyboardInterrupt))
        for page, answers in proxy.pages().items():
            if not answers:
                console.note(f"{page.title} ({page.endpoint}) is not answering.")
        proxy.on_admit = lambda: console.note(f"Opened. For another browser: {proxy.invitation}")
        console.note("Open this link in a browser. It works once. Ctrl-C stops serving.")
        console.out(f"{proxy.invitation}\n")
        proxy.wait()
