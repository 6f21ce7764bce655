"""HDFS through WebHDFS. Paths are absolute and literal: no character in them is special."""

from __future__ import annotations

import builtins
import itertools
import json
import os
import posixpath
import pwd
import time
from dataclasses import dataclass
from typing import Any, Iterable, Iterator
from urllib.parse import quote, urlencode, urlsplit

from howdah.errors import RequestError
from howdah.onhost import site
from howdah.onhost.clients import http
from howdah.onhost.clients.hdfs_errors import MissingError, translate

_NAMENODE_SECONDS = 20
_DATANODE_SECONDS = 120  # long enough for it to give up on a dead replica and try another
_READ_ATTEMPTS = 4
_NAME_BYTES = 255  # dfs.namenode.fs-limits.max-component-length


@dataclass(frozen=True)
class Entry:
    path: str
    is_dir: bool
    size: int
    modified_ms: int
    owner: str
    group: str
    permission: int
    replication: int

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


@dataclass(frozen=True)
class Summary:
    files: int
    folders: int
    size: int
    space_used: int
    """With every replica counted, as in `space_quota`, which is -1 if there is none."""
    space_quota: int


def current_user() -> str:
    """The name under which Hadoop's own commands would act."""
    return os.environ.get("HADOOP_USER_NAME") or pwd.getpwuid(os.getuid()).pw_name


def check_path(path: str) -> None:
    """Refuse what HDFS cannot name."""
    for name in path.split("/"):
        if ":" in name or name in (".", ".."):
            reason = "a name cannot hold a colon, nor be `.` or `..`"
        elif any("\ud800" <= letter <= "\udfff" or letter == "\0" for letter in name):
            reason = "a name must be valid UTF-8"
        elif len(name.encode()) > _NAME_BYTES:
            reason = f"a name is at most {_NAME_BYTES} bytes long"
        else:
            continue
        raise RequestError(f"HDFS cannot hold {path!r}: {reason}.", "Use another name.")


def _entry(path: str, fields: dict[str, Any]) -> Entry:
    return Entry(
        posixpath.join(path, fields["pathSuffix"]) if fields["pathSuffix"] else path,
        fields["type"] == "DIRECTORY",
        fields["length"],
        fields["modificationTime"],
        fields["owner"],
        fields["group"],
        int(fields["permission"], 8),
        fields["replication"],
    )


class Hdfs:
    """Safe to share between threads. Waits `patience` seconds for a NameNode that can serve."""

    def __init__(self, user: str | None = None, *, patience: float = 60) -> None:
        self.user = user or current_user()
        self.home = f"/user/{self.user}"
        self._masters = http.Failover("HDFS", site.current().namenodes, self._is_active, patience)

    def status(self, path: str) -> Entry | None:
        try:
            return _entry(path, self._ask("GET", path, "GETFILESTATUS")["FileStatus"])
        except MissingError:
            return None

    def list(self, path: str, *, recursive: bool = False) -> Iterator[Entry]:
        """A folder's entries by name, each folder before its contents; or a file itself."""
        after: dict[str, str] = {}
        while True:
            page = self._ask("GET", path, "LISTSTATUS_BATCH", **after)["DirectoryListing"]
            for fields in page["partialListing"]["FileStatuses"]["FileStatus"]:
                entry = _entry(path, fields)
                yield entry
                if recursive and entry.is_dir and fields["childrenNum"]:
                    yield from self.list(entry.path, recursive=True)
                after = {"startafter": fields["pathSuffix"]}
            if not page["remainingEntries"]:
                return

    def summary(self, path: str) -> Summary:
        fields = self._ask("GET", path, "GETCONTENTSUMMARY")["ContentSummary"]
        names = ("fileCount", "directoryCount", "length", "spaceConsumed", "spaceQuota")
        return Summary(*(fields[name] for name in names))

    def check_access(self, path: str, action: str) -> None:
        """Raise DeniedError unless the user may do `action`, such as `-wx`."""
        self._ask("GET", path, "CHECKACCESS", fsaction=action)

    def mkdirs(self, path: str, permission: int = 0o755) -> None:
        """Make a folder and its parents. One that exists keeps its permission."""
        self._ask("PUT", path, "MKDIRS", permission=f"{permission:o}")

    def write(
        self,
        path: str,
        data: bytes | Iterable[bytes],
        *,
        overwrite: bool = False,
        permission: int = 0o644,
        replication: int | None = None,
    ) -> None:
        """Make a file and its parents. A write that breaks off leaves a short file behind."""
        options = {"overwrite": overwrite, "permission": f"{permission:o}"}
        options["replication"] = replication or site.current().replication

        def send(address: str, body: bytes | Iterable[bytes]) -> None:
            self._answer(address, "PUT", path, "CREATE", options, body).read()

        if not isinstance(data, bytes):
            chunks = filter(None, data)
            data, second = next(chunks, b""), next(chunks, None)
            if second:
                # A stream cannot be sent twice, so wait for a writable NameNode beforehand.
                self.mkdirs(posixpath.dirname(path))
                send(self._masters.run(str), itertools.chain([data, second], chunks))
                return
        self._masters.run(lambda address: send(address, data))

    def read(self, path: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        """A file's bytes. If a DataNode dies under the read, another carries on."""
        end = None if length is None else offset + length
        failures = 0
        while offset != end:
            span = {"offset": offset} if end is None else {"offset": offset, "length": end - offset}
            response = self._request("GET", path, "OPEN", span)
            try:
                for chunk in response.chunks():
                    offset, failures = offset + len(chunk), 0
                    yield chunk
                return
            except http.UnavailableError as error:
                failures += 1
                if failures == _READ_ATTEMPTS:
                    message = f"{path} cannot be read past byte {offset}: {error.message}"
                    raise http.DaemonError(message, error.cure) from None
                time.sleep(failures / 2)

    def read_bytes(self, path: str) -> bytes:
        return b"".join(self.read(path))

    def rename(self, source: str, target: str, *, overwrite: bool = False) -> None:
        """Atomic. The target's parent must exist; `overwrite` replaces a file or empty folder."""
        check_path(target)
        # Without options, a target that is a folder would silently receive the source.
        option = "OVERWRITE" if overwrite else "NONE"
        self._ask("PUT", source, "RENAME", destination=target, renameoptions=option)

    def delete(self, path: str, *, recursive: bool = False) -> bool:
        """Remove for good. Returns whether there was anything."""
        return bool(self._ask("DELETE", path, "DELETE", recursive=recursive)["boolean"])

    def set_owner(self, path: str, owner: str, group: str | None = None) -> None:
        self._ask("PUT", path, "SETOWNER", owner=owner, **({"group": group} if group else {}))

    def set_permission(self, path: str, permission: int) -> None:
        self._ask("PUT", path, "SETPERMISSION", permission=f"{permission:o}")

    def set_replication(self, path: str, replication: int) -> None:
        self._ask("PUT", path, "SETREPLICATION", replication=replication)

    def set_modified(self, path: str, modified_ms: int) -> None:
        self._ask("PUT", path, "SETTIMES", modificationtime=modified_ms)

    def set_quota(self, path: str, space_bytes: int | None) -> None:
        """Limit the space under a folder, every replica counted. None lifts the limit."""
        self._ask("PUT", path, "SETQUOTA", storagespacequota=space_bytes or -1)

    def _is_active(self, address: str) -> bool:
        return bool(self._answer(address, "GET", "/", "GETFILESTATUS", {}).read())

    def _ask(self, method: str, path: str, operation: str, **options: object) -> Any:
        body = self._request(method, path, operation, options).read()
        return json.loads(body) if body else None

    def _request(
        self, method: str, path: str, operation: str, options: dict[str, Any]
    ) -> http.Response:
        return self._masters.run(lambda at: self._answer(at, method, path, operation, options))

    def _answer(
        self,
        address: str,
        method: str,
        path: str,
        operation: str,
        options: dict[str, Any],
        body: bytes | Iterable[bytes] | None = None,
    ) -> http.Response:
        check_path(path)
        words: builtins.list[tuple[str, object]] = [("op", operation), ("user.name", self.user)]
        words += [(k, str(v).lower() if isinstance(v, bool) else v) for k, v in options.items()]
        target = "/webhdfs/v1" + quote(path)
        query = urlencode(words, quote_via=quote)
        response = http.request(address, method, f"{target}?{query}", timeout=_NAMENODE_SECONDS)
        if response.status == 307:
            response.read()
            # Our own spelling of the path is kept: the NameNode's normalises Unicode.
            datanode = urlsplit(response.location)
            response = http.request(
                datanode.netloc,
                method,
                f"{target}?{datanode.query}",
                body,
                timeout=_DATANODE_SECONDS,
                content_type="application/octet-stream",
            )
        if response.status >= 300:
            raise translate(response.status, response.read(), options.get("destination", path))
        return response
