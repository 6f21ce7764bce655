"""The layering of the package."""

import ast
import sys
from importlib.util import resolve_name

import pytest

from howdah.places import PACKAGE

# A package may import from earlier rows only. Modules at the top of howdah/ come before them all.
LAYERS = (
    ("onhost",),
    ("cluster",),
    ("hosts", "dist"),
    ("services",),
    ("lifecycle",),
    ("runs",),
    ("cli",),
)
RANK = {package: rank for rank, row in enumerate(LAYERS) for package in row}


def imported_by(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
    for node in statements(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def statements(node):
    """Like ast.walk, but quicker for not entering expressions."""
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, field, ()):
            yield child
            yield from statements(child)


@pytest.fixture(scope="module")
def imports():
    """Pairs of a file, relative to the package, and the parts of a name that it imports."""
    return [
        (path.relative_to(PACKAGE), name.split("."))
        for path in PACKAGE.rglob("*.py")
        for name in imported_by(path)
    ]


def test_code_that_runs_on_hosts_needs_only_the_standard_library(imports):
    on_hosts = [pair for pair in imports if pair[0].parts[0] in ("onhost", "errors.py")]
    assert on_hosts
    assert not [
        (str(path), ".".join(name))
        for path, name in on_hosts
        if name[0] not in sys.stdlib_module_names
        and name[:2] not in (["howdah", "onhost"], ["howdah", "errors"])
    ]


def test_every_package_has_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(RANK)


def test_imports_between_packages_point_one_way(imports):
    assert not [
        (str(path), ".".join(name))
        for path, name in imports
        if name[0] == "howdah" and len(name) > 1 and name[1] in RANK and path.name != "__main__.py"
        if name[1] != path.parts[0] and RANK[name[1]] >= RANK.get(path.parts[0], -1)
    ]
