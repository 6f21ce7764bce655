"""The output of several hosts at once, each line behind its host's name."""

import threading
from collections.abc import Callable, Iterator, Sequence

from howdah.cli.display import Console
from howdah.cluster.model import Cluster
from howdah.errors import HowdahError
from howdah.hosts.session import Session
from howdah.lifecycle.shell import run_on_each
from howdah.onhost.shell import Lines


def show_each(
    console: Console,
    cluster: Cluster,
    names: Sequence[str],
    program: Callable[[Session], Iterator[Lines | int]],
    out: Callable[[bytes], None],
) -> int:
    """Returns the exit code. A lone host's lines have no label."""
    width, writing = max(map(len, names)) + 2, threading.Lock()

    def show(name: str, lines: Lines) -> None:
        label = f"{name}:".ljust(width).encode() * (len(names) > 1)
        text = label + lines.text[:-1].replace(b"\n", b"\n" + label) + b"\n"
        with writing:
            if lines.is_stderr:
                console.note(text.decode(errors="replace"))
            else:
                out(text)

    codes = [0]

    def ended(name: str, outcome: int | HowdahError) -> None:
        if isinstance(outcome, HowdahError):
            console.error(outcome.message, outcome.cure)
            codes.append(outcome.exit_code)
        elif outcome:
            console.note(f"The command exited with {outcome} on {name}.")
            codes.append(1)

    run_on_each(cluster, console, names, program, show, ended)
    return max(codes)
