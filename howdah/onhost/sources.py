"""Carries the agent's source to a host, where it is imported from memory."""

from __future__ import annotations

import functools
import json
import zlib
from pathlib import Path

# The program given to `python3 -c`. Its stdin starts with what `package` returns.
LOADER = """
import importlib.machinery as machinery, json, os, sys, zlib
def read(count):
    data = b""
    while len(data) < count:
        data += os.read(0, count - len(data)) or sys.exit(1)
    return data
sources = json.loads(zlib.decompress(read(int(read(10)))))
class Memory:
    shipped = sources
    def find_spec(self, name, path, target=None):
        stem = name.replace(".", "/")
        for file in (stem + ".py", stem + "/__init__.py"):
            if file in sources:
                return machinery.ModuleSpec(name, self, origin=file, is_package=file != stem + ".py")
    def create_module(self, spec):
        pass
    def exec_module(self, module):
        file = module.__spec__.origin
        exec(compile(sources[file], file, "exec"), vars(module))
sys.meta_path.insert(0, Memory())
from howdah.onhost.agent import serve
serve()
"""


@functools.lru_cache(maxsize=None)
def files() -> dict[str, str]:
    """The text of every module that hosts may import, by path. Works on a host too."""
    shipped: dict[str, str] | None = getattr(__spec__.loader, "shipped", None)
    if shipped:
        return shipped
    package = Path(__file__).parents[1]
    paths = [package / "__init__.py", package / "errors.py", *(package / "onhost").rglob("*.py")]
    return {
        "howdah/" + path.relative_to(package).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(paths)
    }


@functools.lru_cache(maxsize=None)
def package() -> bytes:
    packed = zlib.compress(json.dumps(files()).encode(), 1)
    return b"%010d" % len(packed) + packed
