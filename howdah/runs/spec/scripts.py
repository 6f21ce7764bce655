"""Turns a mapper, combiner or reducer as the user typed it into a command and its files."""

import ast
import codecs
import re
import shlex
import warnings
from collections.abc import Iterator
from pathlib import Path

from howdah.errors import RequestError
from howdah.runs.spec.model import Command, Step

Typed = str | list[str]

INTERPRETERS: dict[str, Command] = {
    ".py": ("python3",),
    ".sh": ("bash",),
    ".pl": ("perl",),
    ".rb": ("ruby",),
    ".r": ("Rscript",),
    ".js": ("node",),
    ".awk": ("awk", "-f"),
}
# Wherever the author's Python was, it is not there on the workers.
PYTHON_SHEBANG = re.compile(
    rb"#![^\n]*\bpython(?:3[.\d]*)?(?:\.exe)?(?P<flags>(?: +-\w+)*) *$", re.M
)
SHELL_OPERATORS = {"|", "||", "&&", "<", ">", ">>", "2>", "2>&1"}
# The workers have their own copies of these, built for their own system.
SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")


def head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4096).removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise RequestError(f"Cannot read {path}: {error.strerror}.") from None


def repair(script: bytes) -> bytes:
    """Undo what editors on other systems do to a script. Every line keeps its number."""
    script = script.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    if shebang := PYTHON_SHEBANG.match(script):
        return b"#!/usr/bin/env python3" + script[shebang.end() :]
    return script


def add(files: dict[str, Path], name: str, path: Path) -> None:
    if not files.setdefault(name, path).samefile(path):
        raise RequestError(
            f"{files[name]} and {path} would both be shipped as {name}.",
            "Rename one, or put the job in a folder: `new-job NAME` makes one.",
        )


def streaming_step(
    mapper: Typed | None,
    combiner: Typed | None,
    reducer: Typed | None,
    folder: Path,
    files: dict[str, Path],
) -> Step:
    """One reducer, since more can change a job's answer. With no reducer, the step only maps."""
    if combiner is not None and reducer is None:
        raise RequestError("A combiner runs only in a job with a reducer.", "Add a reducer.")
    return Step(
        "streaming",
        mapper=("cat",) if mapper is None else _command(mapper, folder, files),
        combiner=() if combiner is None else _command(combiner, folder, files),
        reducer=() if reducer is None else _command(reducer, folder, files),
        reducers=0 if reducer is None else 1,
    )


def _command(typed: Typed, folder: Path, files: dict[str, Path]) -> Command:
    """The command to run in a task. Files that it names under `folder` are added to `files`."""
    words = _words(typed, folder)
    shipped = []
    for position, word in enumerate(words):
        path = folder / _expanded(word)
        if position == 0 and re.fullmatch(r"python(3[.\d]*)?", path.name):
            shipped.append("python3")
        elif _is_file(path) and not word.startswith(SYSTEM_FOLDERS):
            name = next((name for name, known in files.items() if known == path), path.name)
            add(files, name, path)
            runner = _interpreter(path)
            if runner[:1] == ("python3",):
                add_imports(path, files)
            shipped += [name] if position else [*runner, name if runner else f"./{name}"]
        elif _names_a_script(position, word, shipped):
            raise RequestError(f"There is no file {path}.", "Check the name and the folder.")
        else:
            shipped.append(word)
    return tuple(shipped)


def add_imports(script: Path, files: dict[str, Path]) -> None:
    """Add the modules and packages beside a Python script that it imports, however indirectly."""
    waiting, seen = [script], set[str]()
    while waiting:
        for module in set(_imports(waiting.pop())) - seen:
            seen.add(module)
            package = script.parent / module
            for path in [package.with_suffix(".py"), *sorted(package.rglob("*.py"))]:
                if path.is_file():
                    waiting.append(path)
                    if path not in files.values():
                        add(files, path.relative_to(script.parent).as_posix(), path)


def _words(typed: Typed, folder: Path) -> list[str]:
    if isinstance(typed, list):
        words = typed
    elif _is_file(folder / _expanded(typed)):
        words = [typed]
    else:
        try:
            words = shlex.split(typed)
        except ValueError as error:
            raise RequestError(f"Cannot read the command {typed!r}: {error}.") from None
        # Quoted, as in `cut -d '|'`, an operator is only an argument.
        if SHELL_OPERATORS.intersection(re.sub(r"'[^']*'|\"[^\"]*\"|\\.", "x", typed).split()):
            raise RequestError(
                f"The command {typed!r} needs a shell, and commands run without one.",
                f"Put it in a script, or write: sh -c {shlex.quote(typed)}",
            )
    if not words:
        raise RequestError("A mapper, combiner or reducer is empty.", "Name a script or a command.")
    return words


def _expanded(word: str) -> Path:
    return Path.home() / word[2:] if word.startswith("~/") else Path(word)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # An inline program can be longer than any file name.
        return False


def _names_a_script(position: int, word: str, before: list[str]) -> bool:
    scripted = Path(word).suffix.lower() in INTERPRETERS
    if position == 0:
        return scripted or ("/" in word and not word.startswith("/"))
    return scripted and tuple(before) in INTERPRETERS.values()


def _interpreter(path: Path) -> Command:
    """What must run the file. Nothing, if it can run by itself."""
    start = head(path).replace(b"\r", b"")
    if b"\0" in start:
        return ()
    if shebang := PYTHON_SHEBANG.match(start):
        return ("python3", *shebang["flags"].decode().split())
    if start.startswith(b"#!"):
        return ()
    if path.suffix.lower() in INTERPRETERS:
        return INTERPRETERS[path.suffix.lower()]
    pythonic = re.search(rb"^\s*(import \w|from [\w.]+ import |print\()", start, re.M)
    return INTERPRETERS[".py" if pythonic else ".sh"]


def _imports(script: Path) -> Iterator[str]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(script.read_bytes())
    except (SyntaxError, ValueError):
        return  # Running it will report this, with the line.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
