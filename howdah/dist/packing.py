"""A tar whose bytes depend only on the names and contents put into it."""

import io
import posixpath
import shutil
import tarfile
from typing import IO

from howdah.dist import cache

# The same on every host, since a class-data archive is valid only for jars of the recorded time.
MODIFIED = 1_700_000_000


class Packer:
    """Writes root-owned entries, each after its folders. The first entry of a name wins."""

    def __init__(self, sink: IO[bytes]) -> None:
        self._sink = sink
        self._kinds = {"": tarfile.DIRTYPE}

    def __contains__(self, name: str) -> bool:
        return name in self._kinds

    def folder(self, name: str) -> None:
        self._begin(name, tarfile.DIRTYPE, 0o755)

    def file(self, name: str, content: IO[bytes], size: int, *, executable: bool = False) -> None:
        if self._begin(name, tarfile.REGTYPE, 0o755 if executable else 0o644, size):
            shutil.copyfileobj(content, self._sink, cache.CHUNK)
            self._sink.write(bytes(-size % tarfile.BLOCKSIZE))

    def data(self, name: str, content: bytes, *, executable: bool = False) -> None:
        self.file(name, io.BytesIO(content), len(content), executable=executable)

    def link(self, name: str, target: str) -> None:
        self._begin(name, tarfile.SYMTYPE, 0o777, target=target)

    def close(self) -> None:
        self._sink.write(bytes(2 * tarfile.BLOCKSIZE))

    def _begin(self, name: str, kind: bytes, mode: int, size: int = 0, target: str = "") -> bool:
        if name in self._kinds:
            return False
        parent = posixpath.dirname(name)
        self.folder(parent)
        if self._kinds[parent] != tarfile.DIRTYPE:
            raise tarfile.TarError(f"{name} lies behind a link or a file")
        self._kinds[name] = kind
        entry = tarfile.TarInfo(name)
        entry.type, entry.mode, entry.size, entry.linkname = kind, mode, size, target
        entry.mtime = MODIFIED
        self._sink.write(entry.tobuf(tarfile.GNU_FORMAT, "utf-8"))
        return True
