"""Hadoop and Spark as one tar each, in Apache's layout, whichever source they came from."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from howdah.cluster.model import Release
from howdah.dist import cache, launchers, origins, pins
from howdah.dist.pins import Product
from howdah.progress import Progress

LAYOUT = 1
"""Raise this when a change to the code changes what an archive holds."""


@dataclass(frozen=True)
class Archive:
    name: str
    """The folder to unpack it into: what `identify` returns."""
    path: Path
    """An uncompressed tar with no top folder, and no link that leads out of it."""
    sha256: str
    size: int


def identify(product: Product, release: Release) -> str:
    """A folder name that changes exactly when the content would. Needs no network."""
    origins.check(product, release)
    slim = release.source == origins.SLIM
    content = pins.read(product, release.version) if slim else origins.fingerprint(release)
    scripts = {}
    if product == "hadoop":
        scripts = launchers.for_slim() if slim else launchers.for_release()
    recipe = repr((LAYOUT, content, sorted(scripts.items())))
    return f"{product}-{release.version}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"


def obtain(product: Product, release: Release, architecture: str, progress: Progress) -> Archive:
    """The archive for hosts whose `uname -m` is `architecture`, assembled unless it is cached."""
    name = identify(product, release)
    path = cache.folder("archives") / f"{name}{origins.variant(product, release, architecture)}.tar"
    if archive := _remembered(name, path):
        return archive
    with cache.turn(path, progress):
        if archive := _remembered(name, path):
            return archive
        cache.drop_drafts(path)
        receipt(path).unlink(missing_ok=True)
        _assemble(product, release, architecture, path, progress)
        archive = Archive(name, path, cache.digest(path, "sha256"), path.stat().st_size)
        with cache.replacing(receipt(path)) as file:
            file.write(json.dumps({"sha256": archive.sha256, "size": archive.size}).encode())
        return archive


def cached(product: Product, release: Release) -> Archive | None:
    """An archive that is ready, for whichever architecture."""
    name = identify(product, release)
    paths = (cache.folder("archives") / f"{name}{end}.tar" for end in ("", origins.ARM))
    return next(filter(None, (_remembered(name, path) for path in paths)), None)


def receipt(path: Path) -> Path:
    """The file that remembers an archive's hash. Without it the archive does not count."""
    return path.with_suffix(".json")


def _remembered(name: str, path: Path) -> Archive | None:
    try:
        archive = Archive(name, path, **json.loads(receipt(path).read_bytes()))
        return archive if path.stat().st_size == archive.size else None
    except (OSError, ValueError):
        return None


def _assemble(
    product: Product, release: Release, architecture: str, path: Path, progress: Progress
) -> None:
    from howdah.dist import slim, tarballs
    from howdah.dist.packing import Packer

    with cache.replacing(path) as file:
        packer = Packer(file)
        if release.source != origins.SLIM:
            tarballs.pack(product, release, architecture, packer, progress)
        elif product == "hadoop":
            slim.pack_hadoop(release.version, packer, progress)
        else:
            slim.pack_spark(release.version, packer, progress)
        packer.close()
