"""Class-data archives, which halve a JVM's start, and the small Java classes of our own."""

import functools
import gzip
import json
from collections.abc import Iterator

from howdah import places
from howdah.onhost.admin import class_archives
from howdah.onhost.admin.layout import Layout
from howdah.onhost.admin.records import Resource, digest
from howdah.services.view import Whole

_HADOOP_FOLDERS = ("common/lib", "common", "hdfs/lib", "hdfs", "mapreduce", "yarn/lib", "yarn")


def hadoop_jars(layout: Layout) -> str:
    """An archive is used only by a JVM whose classpath begins with exactly this."""
    return ":".join(f"{layout.hadoop}/share/hadoop/{folder}/*" for folder in _HADOOP_FOLDERS)


def _jars(layout: Layout, product: str) -> str:
    return hadoop_jars(layout) if product == "hadoop" else f"{layout.spark}/jars/*"


@functools.cache
def _class_list(product: str) -> str:
    path = places.bundled("templates") / f"classes/{product}.txt.gz"
    return gzip.decompress(path.read_bytes()).decode()


def _recipe(
    whole: Whole, product: str, sources: list[Resource], argv: list[str]
) -> dict[str, list[str]]:
    digests = [digest(source.content) for source in sources]
    return {"argv": argv, "depends": [*digests, whole.releases[product]]}


def archives(whole: Whole) -> Iterator[Resource]:
    layout, recipes = whole.layout, {}
    for product in whole.releases if whole.shares_classes else ():
        names = Resource("file", f"{layout.opt}/{product}.classlist", _class_list(product))
        argv = [
            f"{layout.java}/bin/java",
            "-Xshare:dump",
            "-Xmx256m",
            "-cp",
            _jars(layout, product),
        ]
        argv += [f"-XX:SharedClassListFile={names.name}", "-XX:SharedArchiveFile={out}"]
        recipes[f"{layout.opt}/{product}.jsa"] = _recipe(whole, product, [names], argv)
        yield names
    yield Resource("file", f"{layout.etc}/{class_archives.RECIPES}", json.dumps(recipes, indent=1))


def own(whole: Whole) -> Iterator[Resource]:
    layout, folder = whole.layout, places.bundled("templates") / "classes"
    ours = {"hadoop": ["PromptCommitter", *(["WebGuard"] if whole.cluster.is_local else [])]}
    ours.update({"spark": ["LocalFiles"]} if whole.roster.has_spark else {})
    for product, names in ours.items():
        sources = [
            Resource("file", f"{layout.opt}/{name}.java", (folder / f"{name}.java").read_text())
            for name in names
        ]
        argv = [f"{layout.java}/bin/javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn"]
        argv += ["-cp", _jars(layout, product), "-d", "{out}", *(each.name for each in sources)]
        recipe = {**_recipe(whole, product, sources, argv), "java": whole.cluster.java}
        yield from sources
        yield Resource("build", f"{layout.opt}/{product}-classes", json.dumps(recipe))
