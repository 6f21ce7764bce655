"""The configuration keys of one release, read from its own jars."""

import io
import json
import re
import tarfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from xml.etree import ElementTree

from howdah.cluster.model import Release
from howdah.dist import archives, cache, classfiles
from howdah.dist.pins import Product
from howdah.progress import Progress

FORMAT = 1
"""Raise this when a change to the code changes what is read."""

_JARS = {
    "hadoop": re.compile(
        r"share/hadoop/(?!client/).*/hadoop-(?!shaded|client|.*-(tests|sources)\.jar)[^/]*\.jar"
    ),
    "spark": re.compile(r"jars/spark-(?!mllib|graphx|kubernetes|mesos)[^/]*\.jar"),
}
_DEFAULTS = {f"{name}-default.xml": f"{name}-site" for name in ("core", "hdfs", "yarn", "mapred")}


@dataclass(frozen=True)
class Keys:
    documented: Mapping[str, Sequence[str]]
    """The keys of each `*-default.xml`, by the file that overrides it, such as `hdfs-site`."""
    deprecated: Mapping[str, Sequence[str]]
    """Each old key's replacements."""
    mentioned: Sequence[str]
    """Constants in the code that are spelt like keys. Those that end in a dot are prefixes."""
    queue_settings: Sequence[str]
    """Words of the capacity scheduler, whose keys are made of a queue's path and one of these."""


def known_keys(
    release: Release, progress: Progress, product: Product = "hadoop", architecture: str = "x86_64"
) -> Keys:
    """Spark has no XML of defaults, so all its keys are `mentioned`.

    `architecture` only says which tarball to download if none is cached.
    """
    path = cache.folder("keys") / f"{archives.identify(product, release)}.{FORMAT}.json"
    if not path.exists():
        archive = archives.cached(product, release)
        archive = archive or archives.obtain(product, release, architecture, progress)
        line = f"{product.title()} {release.version}"
        with cache.turn(path, progress):
            progress.update(line, "reading its configuration keys")
            with cache.replacing(path) as file:
                file.write(json.dumps(asdict(_read(product, archive.path))).encode())
            progress.finish(line)
    return Keys(**json.loads(path.read_bytes()))


def _read(product: Product, archive: Path) -> Keys:
    documented: dict[str, list[str]] = {}
    deprecated: dict[str, list[str]] = {}
    words: set[str] = set()
    queue_settings: set[str] = set()
    for jar, name in _contents(product, archive):
        content = jar.read(name)
        if name in _DEFAULTS:
            names = ElementTree.fromstring(content).iterfind("property/name")
            documented[_DEFAULTS[name]] = sorted({(name.text or "").strip() for name in names})
        else:
            words.update(classfiles.words(content))
            for old, heirs in classfiles.deprecations(content, jar.read):
                deprecated.setdefault(old, heirs)  # As in Hadoop, the first one counts.
            if name.endswith("/CapacitySchedulerConfiguration.class"):
                queue_settings.update(w.rpartition(".")[2] for w in classfiles.words(content))
    roots = {key.partition(".")[0] for keys in documented.values() for key in keys} or {product}
    mentioned = (word for word in words if "." in word and word.partition(".")[0] in roots)
    return Keys(documented, deprecated, sorted(mentioned), sorted(queue_settings))


def _contents(product: Product, archive: Path) -> Iterator[tuple[zipfile.ZipFile, str]]:
    with tarfile.open(archive) as tar:
        for entry in tar:
            wanted = entry.isreg() and _JARS[product].fullmatch(entry.name)
            if wanted and (file := tar.extractfile(entry)):
                with zipfile.ZipFile(io.BytesIO(file.read())) as jar:
                    for name in jar.namelist():
                        # Generated protocol classes are large, and name no key.
                        if name in _DEFAULTS or (name.endswith(".class") and "/proto/" not in name):
                            yield jar, name
