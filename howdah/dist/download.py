"""Parallel downloads that resume, retry, and are kept only if their hash is right."""

import hashlib
import queue
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
import urllib3

from howdah.dist import cache
from howdah.errors import HowdahError
from howdah.progress import Progress

CONNECTIONS = 16
TIMEOUTS = (15, 60)
"""Seconds to connect, and to wait for more bytes."""
PAUSES = (0.25, 1.0, 3.0)
"""Seconds before each new try. A try that brought bytes starts the list again."""
TRANSIENT = frozenset({408, 425, 429, 500, 502, 503, 504})
CHUNK = 1 << 16


@dataclass(frozen=True)
class Route:
    """How to reach a server. What is unset is left to the environment and ~/.netrc."""

    login: tuple[str, str] | None = None
    proxy: str | None = None
    authorities: str | bool | None = None
    """A file of certificates, or False for a host that the user trusts without one."""
    client_certificate: str | None = None


@dataclass(frozen=True)
class Address:
    url: str
    route: Route = Route()

    def __str__(self) -> str:
        return without_passwords(self.url)


@dataclass(frozen=True)
class Wanted:
    addresses: Sequence[Address]
    """Tried in order."""
    algorithm: str
    digest: str
    size: int | None = None


class UnavailableError(HowdahError):
    """One address did not give what was asked of it."""

    def __init__(
        self, address: Address, why: str, *, transient: bool = False, absent: bool = False
    ) -> None:
        super().__init__(f"{address}: {without_passwords(why)}")
        self.transient = transient
        self.absent = absent


def without_passwords(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def stored(digest: str) -> Path:
    """Downloads are named by their hash, so versions share their jars."""
    return cache.folder("downloads") / digest[:64]


def intact(digest: str, algorithm: str) -> bool:
    """Whether that download is in the cache. One that was damaged there is removed."""
    path = stored(digest)
    if path.exists() and cache.digest(path, algorithm) != digest:
        path.unlink(missing_ok=True)
    return path.exists()


class Downloader:
    """Keeps its connections open between files, and shows all of them as one live line."""

    def __init__(self, line: str, progress: Progress) -> None:
        self._line = line
        self._progress = progress
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, requests.adapters.HTTPAdapter(pool_maxsize=CONNECTIONS))
        self._abandoned = threading.Event()
        self._counting = threading.Lock()
        self._amounts: dict[str, tuple[int, int]] = {}

    def __enter__(self) -> "Downloader":
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()
        self._progress.finish(self._line)

    def read(self, address: Address, limit: int = 16 << 20) -> tuple[bytes, str]:
        """A small document, and the URL that it came from after redirects."""
        found: list[tuple[bytes, str]] = []

        def attempt() -> None:
            with self._open(address, 0) as reply:
                body = bytearray()
                for chunk in reply.chunks:
                    body += chunk
                    if len(body) > limit:
                        raise UnavailableError(address, f"more than {limit} bytes")
                found.append((bytes(body), reply.url))

        self._persist(attempt, lambda: 0)
        return found[0]

    def fetch(self, wanted: Sequence[Wanted], cure: str) -> None:
        """Put each file where `stored` says."""
        self._amounts = {file.digest: (0, file.size or 0) for file in wanted}
        slots = threading.Semaphore(CONNECTIONS)
        outcomes: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

        def work(file: Wanted) -> None:
            try:
                with slots:
                    if not self._abandoned.is_set():
                        self._one(file, cure)
                outcomes.put(None)
            except Exception as error:
                outcomes.put(error)

        try:
            # Not a pool, which would hold up Ctrl-C until a stalled server timed out.
            for file in sorted(wanted, key=lambda file: -(file.size or 0)):
                threading.Thread(target=work, args=(file,), daemon=True).start()
            for _ in wanted:
                if failure := outcomes.get():
                    raise failure
        except BaseException:
            self._abandoned.set()
            raise

    def _one(self, file: Wanted, cure: str) -> None:
        path = stored(file.digest)
        with cache.turn(path, self._progress):
            if path.exists():
                return
            part = path.with_suffix(".part")
            failures = []
            for address in file.addresses:
                try:
                    self._complete(file, address, part)
                except UnavailableError as error:
                    failures.append(f"\n  {error}")
                else:
                    part.replace(path)
                    return
        raise HowdahError(f"Could not download {self._line}:{''.join(failures)}", cure)

    def _complete(self, file: Wanted, address: Address, part: Path) -> None:
        def size() -> int:
            return part.stat().st_size if part.exists() else 0

        # Bytes left by an earlier run may be the wrong ones, so they earn a second, clean try.
        for _ in range(2 if size() else 1):
            self._persist(lambda: self._append(file, address, part, size()), size)
            found = cache.digest(part, file.algorithm)
            if found == file.digest:
                return
            part.unlink()
        name = hashlib.new(file.algorithm).name.upper().replace("SHA", "SHA-")
        raise UnavailableError(address, f"its {name} is {found}, not {file.digest}")

    def _append(self, file: Wanted, address: Address, part: Path, offset: int) -> None:
        with self._open(address, offset) as reply, part.open("ab") as sink:
            sink.truncate(reply.offset)
            done, total = reply.offset, file.size or reply.offset + reply.length
            for chunk in reply.chunks:
                if self._abandoned.is_set():
                    raise HowdahError("The download was abandoned.")
                done += sink.write(chunk)
                if file.size is not None and done > file.size:
                    return
                self._count(file, done, total)

    def _count(self, file: Wanted, done: int, total: int) -> None:
        with self._counting:
            self._amounts[file.digest] = (done, total)
            done, total = map(sum, zip(*self._amounts.values(), strict=True))
            if not self._abandoned.is_set():
                self._progress.update(self._line, "downloading", done, total or None)

    def _persist(self, attempt: Callable[[], None], gained: Callable[[], int]) -> None:
        pauses, best = list(PAUSES), gained()
        while True:
            try:
                attempt()
            except UnavailableError as error:
                if gained() > best:
                    pauses, best = list(PAUSES), gained()
                if not (error.transient and pauses) or self._abandoned.wait(pauses.pop(0)):
                    raise
            else:
                return

    @contextmanager
    def _open(self, address: Address, offset: int) -> Iterator["_Reply"]:
        if address.url.startswith("file:"):
            path = Path(url2pathname(urlsplit(address.url).path))
            if not path.is_file():
                raise UnavailableError(address, "no such file", absent=True)
            with path.open("rb") as source:
                chunks = iter(lambda: source.read(cache.CHUNK), b"")
                yield _Reply(address.url, 0, path.stat().st_size, chunks)
            return
        route = address.route
        if route.authorities is False:
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
        try:
            with self._session.get(
                address.url,
                headers={"Accept-Encoding": "identity"}
                | ({"Range": f"bytes={offset}-"} if offset else {}),
                auth=route.login,
                proxies={"http": route.proxy, "https": route.proxy} if route.proxy else None,
                verify=route.authorities,
                cert=route.client_certificate,
                timeout=TIMEOUTS,
                stream=True,
            ) as response:
                status = response.status_code
                if offset and status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    yield _Reply(response.url, offset, 0, iter(()))
                    return
                if not response.ok:
                    raise UnavailableError(
                        address,
                        f"HTTP {status} {response.reason}",
                        transient=status in TRANSIENT,
                        absent=status == HTTPStatus.NOT_FOUND,
                    )
                # Raw bytes: some servers label a .tar.gz as gzip-encoded, and its hash is of that.
                yield _Reply(
                    response.url,
                    offset if status == HTTPStatus.PARTIAL_CONTENT else 0,
                    int(response.headers.get("Content-Length", 0)),
                    response.raw.stream(CHUNK, decode_content=False),
                )
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            # A firewall that drops packets, or a bad certificate, will still be there next time.
            lasting = isinstance(error, requests.ConnectTimeout | requests.exceptions.SSLError)
            raise UnavailableError(address, _root_cause(error), transient=not lasting) from error


@dataclass(frozen=True)
class _Reply:
    url: str
    offset: int
    length: int
    chunks: Iterator[bytes]


def _root_cause(error: BaseException) -> str:
    """`Connection refused`, without the four layers that the libraries wrap it in."""
    through_proxy = isinstance(error, requests.exceptions.ProxyError)
    while inner := error.__cause__ or error.__context__:
        error = inner
    return f"{error} (at the proxy)" if through_proxy else str(error)
