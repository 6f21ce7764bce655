"""Makes the class-data archives with idle CPU. Each takes 20 s, and only speed depends on it."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from howdah.onhost.admin import files, layout, programs, supervisors
from howdah.onhost.admin.records import digest

UNIT = "howdah-classes.service"
RECIPES = "class-archives.json"
"""By archive: `argv`, in which `{out}` is the product, and what else it `depends` on."""


def pending() -> dict[str, tuple[list[str], str]]:
    """The command and the stamp of each archive that is missing or out of date."""
    place, found = layout.here(), {}
    release = files.read(f"{place.java}/release")  # apt may update the JDK on its own
    for path, recipe in json.loads(files.read(f"{place.etc}/{RECIPES}") or "{}").items():
        stamp = digest(json.dumps([recipe, release]))
        if files.read(f"{path}.stamp") != stamp:
            found[path] = (recipe["argv"], stamp)
    return found


def begin() -> None:
    place = layout.here()
    if not pending():
        return
    if place.is_local:
        argv, run = [sys.executable, "-I", f"{place.opt}/agent.zip", "classes"], Path(place.run)
        supervisors.spawn(argv, dict(os.environ), run / "classes.pid", run / "classes.out")
    else:
        programs.run(["systemctl", "start", UNIT])


def make() -> None:
    os.nice(19)
    while work := pending():
        path, (argv, stamp) = next(iter(work.items()))
        draft = Path(f"{path}.new")
        files.delete(draft)
        words = [word.replace("{out}", str(draft)) for word in argv]
        if programs.attempt(words, timeout=86400).returncode == 0:
            files.sync_folder(draft)
            draft.replace(path)
        files.delete(draft)
        files.write(f"{path}.stamp", stamp)
