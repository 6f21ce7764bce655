"""Tarballs shaped like Apache's releases, for tests that cannot download a real one."""

import hashlib
import io
import tarfile
from pathlib import Path

from howdah.cluster.model import Release
from howdah.dist import archives


def build(product, version, folder: Path, progress) -> Release:
    """Write a working tarball and its .sha512 at Apache's path under `folder`.

    It has the slim distribution's jars and launchers, and the parts of a release that Howdah must
    drop or replace. To use `folder` as a mirror, keep the returned `sha512`: Apache's would differ.
    """
    top = f"{product}-{version}"
    if product == "hadoop":
        path = folder / "hadoop/common" / top / f"{top}.tar.gz"
        extras = ("etc/hadoop/core-site.xml", "share/doc/index.html", "sbin/start-dfs.sh")
    else:
        path = folder / "spark" / top / f"{top}-bin-hadoop3.tgz"
        top, extras = f"{top}-bin-hadoop3", ("conf/spark-env.sh.template",)
    path.parent.mkdir(parents=True, exist_ok=True)
    slim = archives.obtain(product, Release(version), "x86_64", progress)
    with tarfile.open(slim.path) as source, tarfile.open(path, "w:gz", compresslevel=0) as sink:
        for entry in source:
            if entry.name not in extras:
                content = source.extractfile(entry)
                entry.name = f"{top}/{entry.name}"
                sink.addfile(entry, content)
        for name in extras:
            _add(sink, f"{top}/{name}", b"exit 99\n")
    sha512 = hashlib.sha512(path.read_bytes()).hexdigest()
    line = f"SHA512 ({path.name}) = {sha512}" if product == "hadoop" else f"{sha512}  {path.name}"
    path.with_name(f"{path.name}.sha512").write_text(f"{line}\n")
    return Release(version, str(path), sha512)


def miniature(*entries, version="3.4.1") -> bytes:
    """A Hadoop tarball that runs nothing. An entry is (name, bytes) or (name, type, target)."""
    jar = f"top/share/hadoop/common/hadoop-common-{version}.jar"
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as sink:
        for entry in (("top/bin/hdfs", b"apache"), (jar, b"jar"), *entries):
            _add(sink, *entry)
    return buffer.getvalue()


def _add(sink, name, content, target=None):
    entry = tarfile.TarInfo(name)
    entry.mode, entry.uid = 0o6777, 1000
    if target is None:
        entry.size = len(content)
        sink.addfile(entry, io.BytesIO(content))
    else:
        entry.type, entry.linkname = content, target
        sink.addfile(entry)
