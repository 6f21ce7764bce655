"""What a copy has to do, in either direction. Pure.

A copy grows in a hidden folder beside its target, and takes its final name only when complete.
"""

import hashlib
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from howdah.errors import RequestError

FOLDER = -1
"""The size given to a folder in a `Tree`."""
UNKNOWN = -2
Tree = Mapping[str, int]
"""Sizes by relative name, parents first. The name of the thing copied is empty."""

_ROOT = "copy"


@dataclass(frozen=True)
class Plan:
    needed: list[str]
    """Files and folders that the target lacks or that replace its own."""
    moves: list[str]
    """The topmost of those."""


@dataclass(frozen=True)
class Copied:
    target: str
    files: int
    size: int
    unchanged: int
    """Files that were there already, with the same bytes."""


def join(folder: str, name: str) -> str:
    return posixpath.join(folder, name) if name else folder


def held(name: str) -> str:
    """Where a name is inside the hidden folder."""
    return join(_ROOT, name)


def version(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def plan(
    source: Tree,
    present: Tree,
    target: str,
    overwrite: bool,
    identical: Callable[[list[str]], list[bool]],
) -> Plan:
    """Refuses, before anything is changed, a copy that would replace something unasked."""
    shared = [name for name in source if name in present]
    for name in shared:
        if (source[name] == FOLDER) != (present[name] == FOLDER):
            kind = "a folder" if present[name] == FOLDER else "not a folder"
            message = f"{join(target, name)} is in the way: it is {kind}."
            raise RequestError(message, "Remove it, or choose another target.")
    kept = {name for name in shared if source[name] == FOLDER}
    if not overwrite:
        files = [name for name in shared if name not in kept]
        differing = [name for name in files if source[name] != present[name] or source[name] < 0]
        if files and not differing:
            differing = [n for n, same in zip(files, identical(files), strict=True) if not same]
        if differing:
            more = f", as do {len(differing) - 1} more" if len(differing) > 1 else ""
            message = f"{join(target, differing[0])} exists already and differs{more}."
            raise RequestError(message, "Add --overwrite to replace, or choose another target.")
        kept.update(files)
    needed = [name for name in source if name not in kept]
    return Plan(needed, [name for name in needed if not name or posixpath.dirname(name) in kept])
