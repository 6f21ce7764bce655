"""One file that holds Howdah, its libraries, Hadoop and Spark, for a machine with no internet."""

import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from howdah import places
from howdah.cluster.model import Cluster, Release
from howdah.dist import archives, bundle_start, cache, origins
from howdah.dist.pins import Product
from howdah.errors import RequestError
from howdah.progress import Progress


def write(
    cluster: Cluster, path: Path, progress: Progress, architectures: Sequence[str] = ("x86_64",)
) -> None:
    """Write a zip application that takes Howdah's tasks: `python3 PATH provision --hosts=...`."""
    _check_destination(path)
    releases: dict[Product, Release] = {"hadoop": cluster.hadoop, "spark": cluster.spark}
    for product, release in releases.items():
        if origins.is_file(release) and not release.sha512:
            raise RequestError(
                f"Without {release.source}, the other machine could not tell which "
                f"{product.title()} the inventory means.",
                f"Add this under `{product}:`\n  sha512: {origins.fingerprint(release)}",
            )
    files = {"__main__.py": Path(bundle_start.__file__)}
    files |= {f"lib/{name}": file for name, file in (*_libraries(), *_howdah())}
    for product, release in releases.items():
        for architecture in architectures:
            tar = archives.obtain(product, release, architecture, progress).path
            # The receipt follows its archive, and is unpacked in that order.
            files |= {f"archives/{file.name}": file for file in (tar, archives.receipt(tar))}

    done, total = 0, sum(file.stat().st_size for file in files.values())
    with cache.replacing(path) as sink:
        sink.write(b"#!/usr/bin/env python3\n")
        with zipfile.ZipFile(sink, "w", strict_timestamps=False) as bundle:
            bundle.writestr("needs.json", json.dumps(bundle_start.interpreter()))
            for name, file in files.items():
                progress.update(path.name, "writing", done, total)
                # Jars are compressed already.
                method = zipfile.ZIP_STORED if name.endswith(".tar") else zipfile.ZIP_DEFLATED
                bundle.write(file, name, method)
                done += file.stat().st_size
    path.chmod(path.stat().st_mode | 0o111)
    progress.finish(path.name)


def _check_destination(path: Path) -> None:
    if path.is_file() and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as earlier:
            if "needs.json" in earlier.namelist():
                return
    if path.exists():
        raise RequestError(f"{path} exists, and is not an earlier bundle.", "Name another file.")


def _howdah() -> Iterator[tuple[str, Path]]:
    folders = {"howdah": places.PACKAGE}
    folders |= {f"howdah/{name}": places.bundled(name) for name in ("templates", "jobs")}
    for name, folder in folders.items():
        for file in sorted(folder.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                yield f"{name}/{file.relative_to(folder).as_posix()}", file


def _libraries() -> Iterator[tuple[str, Path]]:
    """The very files that this Howdah runs on. What is not installed is for another platform."""
    lock = places.PACKAGE.parent / "requirements" / "run.txt"
    waiting = ["howdah"]
    if lock.exists():
        waiting += re.findall(r"^([\w.-]+)==", lock.read_text(encoding="utf-8"), re.MULTILINE)
    seen = set()
    while waiting:
        try:
            library = metadata.distribution(waiting.pop())
        except metadata.PackageNotFoundError:
            continue
        if library.name in seen:
            continue
        seen.add(library.name)
        needs = (need for need in library.requires or () if not re.search(r"\bextra\b *==", need))
        waiting += (re.split(r"[^\w.-]", need)[0] for need in needs)
        for file in library.files or ():
            # Of Howdah's own, only the version: an editable install would point back here.
            wanted = library.name != "howdah" or file.name == "METADATA"
            if wanted and not {"..", "__pycache__"} & set(file.parts):
                yield file.as_posix(), Path(str(file.locate()))
