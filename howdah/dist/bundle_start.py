"""A bundle's `__main__`: unpacks it into the cache once, then becomes `howdah`.

Any Python 3 may be given this file, and has to get as far as saying that it is the wrong one.
"""

import fcntl
import hashlib
import json
import os
import platform
import shutil
import sys
import zipfile
from pathlib import Path


def interpreter() -> str:
    """What the libraries' compiled parts were built for."""
    version = ".".join(platform.python_version_tuple()[:2])
    return " ".join(
        (platform.python_implementation(), version, "on", platform.system(), platform.machine())
    )


def main() -> None:
    path = Path(__file__).absolute().parent
    with zipfile.ZipFile(path) as bundle:
        needs = json.loads(bundle.read("needs.json"))
        if needs != interpreter():
            sys.stderr.write(
                f"This bundle is for {needs}, and this is {interpreter()}.\n"
                "Run it with that Python, or make it again on a machine like this one.\n"
            )
            sys.exit(2)
        sys.path.insert(0, str(path / "lib"))
        from howdah import places

        contents = [(entry.filename, entry.CRC) for entry in bundle.infolist()]
        # A virtual environment is tied to the interpreter that made it.
        name = hashlib.sha256(repr((os.path.realpath(sys.executable), contents)).encode())
        environment = places.cache() / "bundles" / name.hexdigest()[:16]
        environment.parent.mkdir(parents=True, exist_ok=True)
        with (environment.parent / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not environment.exists():
                _install(bundle, environment)
            for entry in bundle.infolist():
                target = places.cache() / entry.filename
                if entry.filename.startswith("archives/") and not target.exists():
                    _unpack(bundle, entry, target)
    os.environ["HOWDAH_PROGRAM"] = f"python3 {sys.argv[0]}"
    python = str(environment / "bin" / "python")
    os.execv(python, [python, "-I", "-m", "howdah", *sys.argv[1:]])


def _install(bundle: zipfile.ZipFile, environment: Path) -> None:
    import venv

    sys.stderr.write(f"Unpacking the bundle into {environment.parents[1]}\n")
    draft = environment.with_suffix(".draft")
    venv.create(draft, clear=True, symlinks=True)
    [packages] = draft.glob("lib/*/site-packages")
    for entry in bundle.infolist():
        if entry.filename.startswith("lib/"):
            _unpack(bundle, entry, packages / entry.filename.removeprefix("lib/"))
    draft.rename(environment)


def _unpack(bundle: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.unpacking")
    with bundle.open(entry) as source, draft.open("wb") as sink:
        shutil.copyfileobj(source, sink, 1 << 20)
    draft.chmod(0o755 if entry.external_attr >> 16 & 0o100 else 0o644)
    draft.replace(target)


if __name__ == "__main__":
    try:
        main()
    except zipfile.BadZipFile as error:
        sys.exit(f"The bundle is damaged: {error}.\nCopy it again.")
    except OSError as error:
        sys.exit(f"Could not unpack the bundle: {error}.\nHOWDAH_CACHE chooses another folder.")
    except KeyboardInterrupt:
        sys.exit(130)
