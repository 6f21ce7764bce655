"""The text of `--help`."""

import inspect
import os
import shutil
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from howdah.cli.arguments import Grammar, Parameter

_GROUPS = {
    "Build": ("init", "provision", "render", "bundle", "destroy"),
    "Jobs": ("run-job", "jobs", "new-job", "runs", "attach", "kill"),
    "Data": ("put", "get", "ls", "cat", "rm"),
}


def program_name() -> str:
    """What the user typed to get here. The `inv` wrapper says so in the environment."""
    if "invoke.main" not in sys.modules:
        return "howdah"
    return os.environ.get("HOWDAH_PROGRAM") or "invoke"


def usage(grammar: Grammar) -> str:
    words = [program_name(), grammar.task]
    for each in grammar.positionals:
        word = each.spelling + "..." * each.repeats
        words.append(word if each.required else f"[{word}]")
    words += [_with_value(flag) for flag in grammar.flags if flag.required]
    words.append("[options]")
    if grammar.rest:
        words.append(f"[-- {grammar.rest.name.upper()}...]")
    return "Usage: " + " ".join(words)


def task_help(grammar: Grammar, docstring: str) -> str:
    arguments = [(each.spelling, each.help) for each in grammar.positionals]
    if grammar.rest:
        arguments.append((grammar.rest.name.upper(), grammar.rest.help))
    options = [(_with_value(flag), _described(flag)) for flag in grammar.flags]
    sections = _columns({"Arguments": arguments, "Options": options})
    return f"{usage(grammar)}\n\n{inspect.cleandoc(docstring)}\n\n{sections}"


def overview(docstrings: Mapping[str, str]) -> str:
    left = {name: text.strip().partition("\n")[0] for name, text in sorted(docstrings.items())}
    groups = {
        title: [(name, left.pop(name)) for name in names if name in left]
        for title, names in _GROUPS.items()
    }
    return (
        "Usage: howdah TASK [options]\n\n"
        "Hadoop and Spark clusters over SSH, and the jobs that run on them.\n"
        "Try `howdah run-job wordcount`, which needs no other machine.\n\n"
        f"{_columns({**groups, 'Operate': list(left.items())})}\n"
        "`howdah TASK --help` describes a task, and `howdah --version` prints the version.\n"
    )


def _with_value(flag: Parameter) -> str:
    if flag.is_switch:
        return flag.spelling
    usual = "FILE" if flag.name == "hosts" else "VALUE"
    value = "|".join(flag.choices) or {int: "N", float: "N", Path: "PATH"}.get(flag.kind, usual)
    return f"{flag.spelling}={value}"


def _described(flag: Parameter) -> str:
    if flag.default and not (flag.is_switch or flag.repeats or "default" in flag.help.lower()):
        return f"{flag.help} Default: {flag.default}."
    return flag.help


def _columns(sections: Mapping[str, Sequence[tuple[str, str]]]) -> str:
    indent = 4 + max((len(name) for rows in sections.values() for name, _ in rows), default=0)
    width = max(min(shutil.get_terminal_size().columns, 100) - indent, 30)
    blocks = []
    for title, rows in sections.items():
        lines = [f"{title}:"]
        for name, text in rows:
            wrapped = ("\n" + " " * indent).join(textwrap.wrap(text, width, break_on_hyphens=False))
            lines.append(f"{'  ' + name:<{indent}}{wrapped}".rstrip())
        if rows:
            blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)
