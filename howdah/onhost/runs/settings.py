"""Reads and writes Hadoop's configuration files."""

from __future__ import annotations

import functools
import os
import re
import shutil
from pathlib import Path
from typing import Mapping
from xml.etree import ElementTree

from howdah.onhost import site

_SITES = ("core-site.xml", "hdfs-site.xml", "yarn-site.xml", "mapred-site.xml")


def folder() -> Path:
    return Path(site.current().environment["HADOOP_CONF_DIR"])


@functools.lru_cache(maxsize=None)
def of_site(name: str) -> dict[str, str]:
    """The cluster's own settings in one file, such as `core-site`."""
    properties = ElementTree.parse(folder() / f"{name}.xml").iter("property")
    return {item.findtext("name", ""): item.findtext("value", "") for item in properties}


def filesystem() -> str:
    """Such as `hdfs://node1:9000`."""
    return of_site("core-site")["fs.defaultFS"].rstrip("/")


@functools.lru_cache(maxsize=None)
def of_spark() -> dict[str, str]:
    """The cluster's spark-defaults."""
    path = Path(site.current().environment["SPARK_CONF_DIR"], "spark-defaults.conf")
    return dict(re.findall(r"(?m)^(spark\.[^\s=]+)[ \t=]+(.*?)\s*$", path.read_text("utf-8")))


def with_overrides(xml: bytes, values: Mapping[str, str]) -> bytes:
    """A configuration file with more settings at its end, where they outrank the others."""
    root = ElementTree.fromstring(xml)
    for name, value in values.items():
        item = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(item, "name").text = name
        ElementTree.SubElement(item, "value").text = value
    text: bytes = ElementTree.tostring(root, encoding="utf-8")
    return text.replace(b"\r", b"&#13;")  # a parser would read a bare one as a line feed


def write_folder(target: Path, values: Mapping[str, str], files: Mapping[str, str]) -> None:
    """A HADOOP_CONF_DIR for one step, so that settings reach even jars that ignore `-D`."""
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    for path in folder().iterdir():
        if path.name in _SITES:
            # In every one, since each is loaded after defaults that would undo the others.
            (target / path.name).write_bytes(with_overrides(path.read_bytes(), values))
        elif path.name not in files and os.access(path, os.R_OK):
            (target / path.name).symlink_to(path)
    for name, text in files.items():
        (target / name).write_text(text, "utf-8")
