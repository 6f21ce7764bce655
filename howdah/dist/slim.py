"""Apache's layout, assembled from Apache's Maven artifacts and from the pyspark package."""

import tarfile
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from howdah.dist import launchers, maven, pins, pypi
from howdah.dist.download import Address, Downloader, Wanted, intact, stored
from howdah.dist.packing import Packer
from howdah.dist.pins import Jar, Pin
from howdah.progress import Progress

# The first prefix that fits gives a Hadoop jar's folder. All other jars go in common/lib.
_HADOOP_FOLDERS = (
    ("hadoop-common", "common"),
    ("hadoop-registry", "common"),
    ("hadoop-hdfs", "hdfs"),
    ("hadoop-yarn", "yarn"),
    ("hadoop-mapreduce", "mapreduce"),
    ("hadoop-streaming", "tools/lib"),
    ("hadoop-distcp", "tools/lib"),
)

# From the source package to the binary release. The first prefix that fits wins; None drops it.
_SPARK_PLACES = (
    ("deps/examples/", "examples/src/main/python/"),
    ("deps/", ""),
    ("lib/", "python/lib/"),
    ("pyspark/python/", None),
    ("pyspark/", "python/pyspark/"),
    ("LICENSE", "LICENSE"),
    ("NOTICE", "NOTICE"),
)


def pack_hadoop(version: str, packer: Packer, progress: Progress) -> None:
    for name, script in launchers.for_slim().items():
        packer.data(name, script, executable=True)
    for name in ("etc", "share/hadoop/hdfs/lib", "share/hadoop/yarn/lib"):
        packer.folder(name)
    for jar, path in hadoop_jars(version, progress).items():
        if jar.classifier == "tests":
            # Only this artifact has the pages of HDFS's web UI.
            with zipfile.ZipFile(path) as tests:
                for name in sorted(tests.namelist()):
                    if name.startswith("webapps/") and not name.endswith("/"):
                        packer.data(f"share/hadoop/hdfs/{name}", tests.read(name))
        else:
            folders = (to for start, to in _HADOOP_FOLDERS if jar.artifact.startswith(start))
            name = f"share/hadoop/{next(folders, 'common/lib')}/{jar.filename}"
            packer.data(name, path.read_bytes())


def pack_spark(version: str, packer: Packer, progress: Progress) -> None:
    def locate(missing: Sequence[Pin], downloader: Downloader) -> list[Address]:
        return [pypi.locate("pyspark", version, downloader) for _ in missing]

    line = f"Spark {version}"
    [package] = _fetch(line, pins.read("spark", version), locate, pypi.CURE, progress)
    size = package.stat().st_size
    with package.open("rb") as file, tarfile.open(fileobj=file, mode="r:gz") as source:
        for entry in source:
            progress.update(line, "unpacking", file.tell(), size)
            name = _spark_place(entry.name.partition("/")[2])
            if name and (content := source.extractfile(entry)):
                packer.file(name, content, entry.size, executable=bool(entry.mode & 0o100))
    # Spark's launcher takes this file as the sign of a release, as against a source tree.
    packer.data("RELEASE", f"Spark {version}, from Apache's pyspark package\n".encode())
    progress.finish(line)


def hadoop_jars(version: str, progress: Progress) -> dict[Jar, Path]:
    def locate(missing: Sequence[Pin], _: Downloader) -> list[Address]:
        base = maven.repository()
        paths = (Jar.at(pin.coordinates).repository_path for pin in missing)
        return [replace(base, url=f"{base.url}/{path}") for path in paths]

    locked = pins.read("hadoop", version)
    paths = _fetch(f"Hadoop {version}", locked, locate, maven.CURE, progress)
    return {Jar.at(pin.coordinates): path for pin, path in zip(locked, paths, strict=True)}


def _spark_place(name: str) -> str | None:
    for start, place in _SPARK_PLACES:
        if name.startswith(start) and not name.endswith(".cmd"):
            return None if place is None else place + name.removeprefix(start)
    return None


def _fetch(
    line: str,
    locked: Sequence[Pin],
    locate: Callable[[Sequence[Pin], Downloader], list[Address]],
    cure: str,
    progress: Progress,
) -> list[Path]:
    missing = [pin for pin in locked if not intact(pin.sha256, "sha256")]
    if missing:
        with Downloader(line, progress) as downloader:
            found = zip(missing, locate(missing, downloader), strict=True)
            downloader.fetch([Wanted([at], "sha256", p.sha256, p.size) for p, at in found], cure)
    return [stored(pin.sha256) for pin in locked]
