"""A release tarball, repacked so that it is safe to unpack as root and fits Howdah's layout."""

import fnmatch
import lzma
import posixpath
import re
import tarfile
import zlib
from gzip import BadGzipFile
from pathlib import Path

from howdah.cluster.model import Release
from howdah.dist import launchers, mirrors
from howdah.dist.packing import Packer
from howdah.dist.pins import Product
from howdah.errors import RequestError
from howdah.progress import Progress

# Several times what Apache's largest release holds.
MOST_BYTES = 8 << 30
MOST_ENTRIES = 200_000
MOST_FOLDERS = 100

# Howdah links the configuration folder to what it renders. The rest is of no use on a host.
_LEFT_OUT = {
    "hadoop": re.compile(r"(etc/hadoop|share/doc|share/hadoop/\w+/(jdiff|sources))(/|$)|.*\.cmd$"),
    "spark": re.compile(r"conf(/|$)|.*\.cmd$"),
}
_LANDMARKS = {
    "hadoop": ("bin/hdfs", "share/hadoop/common/hadoop-common-{version}.jar"),
    "spark": ("bin/spark-submit", "jars/spark-yarn_2.1[23]-{version}.jar"),
}


def pack(
    product: Product, release: Release, architecture: str, packer: Packer, progress: Progress
) -> None:
    path = mirrors.fetch(product, release, architecture, progress)
    line = f"{product.title()} {release.version}"
    if product == "hadoop":
        packer.folder("etc")
        for name, script in launchers.for_release().items():
            packer.data(name, script, executable=True)
    cure = f"Give `source` a binary release of {line}, or correct `version`."
    try:
        names = _copy(product, path, packer, line, progress)
    except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, BadGzipFile) as error:
        raise RequestError(f"The tarball of {line} is refused: {error}.", cure) from error
    finally:
        progress.finish(line)
    for landmark in _LANDMARKS[product]:
        pattern = landmark.format(version=release.version)
        if not fnmatch.filter(names, pattern):
            raise RequestError(f"The tarball is not {line}: it has no {pattern}.", cure)


def _copy(product: Product, path: Path, packer: Packer, line: str, progress: Progress) -> list[str]:
    names: list[str] = []
    top, unpacked, size = None, 0, path.stat().st_size
    with path.open("rb") as file, tarfile.open(fileobj=file) as source:
        for count, entry in enumerate(source):
            progress.update(line, "unpacking", file.tell(), size)
            unpacked += entry.size
            if unpacked > MOST_BYTES or count >= MOST_ENTRIES:
                raise tarfile.TarError(
                    f"it holds more than {MOST_BYTES >> 30} GB or {MOST_ENTRIES} files"
                )
            parts = _parts(entry.name)
            # macOS's tar adds a `._` twin for each file, and Java would take those for jars.
            if not parts or parts[-1].startswith("._"):
                continue
            top = top or parts[0]
            if parts[0] != top:
                raise tarfile.TarError(f"{entry.name!r} is outside its top folder, {top!r}")
            name = "/".join(parts[1:])
            if not name or _LEFT_OUT[product].match(name):
                continue
            names.append(name)
            _add(name, entry, source, packer)
    return names


def _add(name: str, entry: tarfile.TarInfo, source: tarfile.TarFile, packer: Packer) -> None:
    if entry.isdir():
        packer.folder(name)
    elif entry.issym():
        packer.link(name, _inward(name, entry.linkname))
    elif entry.islnk():
        # As a symbolic link, since a copy would mean unpacking the tarball again up to there.
        original = "/".join(_parts(entry.linkname)[1:])
        if not original or original not in packer:
            raise tarfile.TarError(f"{name!r} is a hard link to nothing in it")
        packer.link(name, "../" * name.count("/") + original)
    elif entry.isreg() and (content := source.extractfile(entry)):
        packer.file(name, content, entry.size, executable=bool(entry.mode & 0o100))
    else:
        raise tarfile.TarError(f"{name!r} is not a file, a folder or a link")


def _parts(name: str) -> list[str]:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if len(parts) > MOST_FOLDERS:
        raise tarfile.TarError(f"it has folders more than {MOST_FOLDERS} deep")
    if name.startswith("/") or ".." in parts:
        raise tarfile.TarError(f"{name!r} leads out of its folder")
    return parts


def _inward(name: str, target: str) -> str:
    """The link's target, with any `..` at its front.

    Those climb real folders only, since nothing is packed behind a link. A `..` further on could
    climb from wherever another link leads.
    """
    reached = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
    if target.startswith("/") or reached.split("/")[0] == "..":
        raise tarfile.TarError(f"the link {name!r} leads out of its folder, to {target!r}")
    return posixpath.normpath(target)
