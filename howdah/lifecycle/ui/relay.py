"""Answers one browser connection."""

import contextlib
import http.client
import itertools
import re
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import TYPE_CHECKING
from urllib.parse import quote, urljoin

from howdah.errors import HowdahError
from howdah.lifecycle.ui import links, upstream
from howdah.lifecycle.ui.front_page import front_page, notice
from howdah.lifecycle.ui.links import Endpoint

if TYPE_CHECKING:
    from howdah.lifecycle.ui.proxy import Origin

_CHUNK = 1 << 18
# Nothing else goes upstream: the rest is about this hop, or would get the answer compressed.
_ASKED = (
    *("Accept", "Accept-Language", "Cache-Control", "Content-Length", "Content-Type"),
    *("If-Modified-Since", "If-None-Match", "If-Range", "Range", "User-Agent"),
)
_WITHHELD = re.compile(
    r"(?i)access-control-.*|connection|content-length|keep-alive|referrer-policy|transfer-encoding"
)


class Relay(BaseHTTPRequestHandler):
    server: "Origin"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 600  # an idle connection, or a paused download

    def do_GET(self) -> None:
        self._begun = False
        try:
            self._route()
        except HowdahError as error:
            self._refuse(HTTPStatus.BAD_GATEWAY, str(error))
            self.server.proxy.failures.put(error)
        except (ValueError, http.client.InvalidURL):
            self._refuse(HTTPStatus.BAD_REQUEST, "That request is malformed.")

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        """Only `cli` prints."""

    def _route(self) -> None:
        proxy, origin = self.server.proxy, self.server.url
        # A hostile name that resolves to this machine shows here.
        if f"http://{self.headers['Host']}" != origin or not self.path.startswith("/"):
            return self._refuse(HTTPStatus.FORBIDDEN, f"This server answers only as {origin}.")
        if self.path.startswith("/?token=") and (cookie := proxy.admit(self.path[8:])):
            return self._show_front_page(("Set-Cookie", cookie))
        if reason := proxy.door.refusal(self.headers, origin, proxy.urls()):
            return self._refuse(HTTPStatus.FORBIDDEN, reason)
        if "Transfer-Encoding" in self.headers:
            return self._refuse(HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length.")
        if self.path == links.SCRIPT_PATH:
            return self._say(HTTPStatus.OK, proxy.links.script(), kind="text/javascript")
        endpoint, path = links.detour(self.path) or (self.server.endpoint, self.path)
        if endpoint is None:
            if path.partition("?")[0] == "/":
                return self._show_front_page()
            return self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        if endpoint.host not in proxy.links.members:
            return self._refuse(HTTPStatus.FORBIDDEN, f"{endpoint.host} is not in the cluster.")
        # A page needs an origin of its own, for its links start with `/`. Data is relayed in
        # place, since a script's request to another origin would carry no cookie.
        if path != self.path and self._wants_page() and not path.startswith("/webhdfs/"):
            location = proxy.origin(endpoint).url + path
            return self._say(HTTPStatus.TEMPORARY_REDIRECT, b"", ("Location", location))
        return self._forward(endpoint, path)

    def _wants_page(self) -> bool:
        guess = "navigate" if self.headers.get("Accept", "").startswith("text/html") else ""
        return self.headers.get("Sec-Fetch-Mode", guess) == "navigate"

    def _forward(self, endpoint: Endpoint, path: str) -> None:
        proxy = self.server.proxy
        headers = {name: self.headers[name] for name in _ASKED if name in self.headers}
        if cookies := proxy.door.cookies_for_cluster(self.headers):
            headers["Cookie"] = cookies
        headers |= {name.title(): value for name, value in proxy.site.http_headers.items()}
        headers["Host"] = str(endpoint)
        length = int(headers.get("Content-Length", 0))
        try:
            with contextlib.closing(proxy.dial(endpoint)) as pipe:
                body = self._upload(length) if length else None
                answer = upstream.request(pipe, self.command, _as(proxy.user, path), headers, body)
                self._pass_on(answer, endpoint, path)
        except (OSError, http.client.HTTPException) as error:
            why = f"{endpoint} gave no page ({error}). `status` shows which daemons are running."
            self._refuse(HTTPStatus.BAD_GATEWAY, why)

    def _upload(self, length: int) -> Iterator[bytes]:
        while length > 0:
            if not (data := self.rfile.read(min(length, _CHUNK))):
                raise ConnectionError("the upload broke off")
            length -= len(data)
            yield data

    def _pass_on(self, answer: http.client.HTTPResponse, endpoint: Endpoint, path: str) -> None:
        proxy = self.server.proxy
        headers = []
        for name, value in answer.getheaders():
            if name.lower() == "location":
                headers.append((name, proxy.links.url(urljoin(f"http://{endpoint}{path}", value))))
            elif name.lower() == "set-cookie":
                headers.append((name, proxy.door.cookie_from_cluster(value)))
            elif not _WITHHELD.fullmatch(name):
                headers.append((name, value))
        kind, length = answer.headers.get_content_type(), answer.length
        body: Iterable[bytes] = _download(answer)
        if self.command == "HEAD" or answer.status == HTTPStatus.NOT_MODIFIED:
            length = int(answer.getheader("Content-Length", 0))
        elif kind == "text/html" and self._wants_page() and length != 0:
            body, length = itertools.chain(proxy.links.html(body), [links.SCRIPT_TAG]), None
        elif kind == "application/json" and answer.status == HTTPStatus.OK and _is_referral(path):
            referral = proxy.links.webhdfs_location(answer.read())
            body, length = [referral], len(referral)
        self._send(answer.status, headers, body, length)

    def _show_front_page(self, *headers: tuple[str, str]) -> None:
        proxy = self.server.proxy
        self._say(HTTPStatus.OK, front_page(proxy.site.cluster, proxy.pages()), *headers)

    def _refuse(self, status: HTTPStatus, text: str) -> None:
        self.close_connection = True  # which is also how a browser learns of a broken download
        if not self._begun:
            self._say(status, notice(status.phrase, text))

    def _say(
        self, status: int, body: bytes, *headers: tuple[str, str], kind: str = "text/html"
    ) -> None:
        fixed = [("Content-Type", f"{kind}; charset=utf-8"), ("Cache-Control", "no-store")]
        if self.close_connection or "Content-Length" in self.headers:  # a body may be unread
            fixed.append(("Connection", "close"))
        self._send(status, [*fixed, *headers], [body], len(body))

    def _send(
        self, status: int, headers: list[tuple[str, str]], body: Iterable[bytes], length: int | None
    ) -> None:
        self._begun = True
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        # The door reads the referrer's origin. The rest of it could hold a token.
        self.send_header("Referrer-Policy", "origin")
        if length is None:
            self.send_header("Transfer-Encoding", "chunked")
        else:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        if self.command == "HEAD":
            return
        for data in filter(None, body):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data) if length is None else data)
        if length is None:
            self.wfile.write(b"0\r\n\r\n")


def _as(user: str, path: str) -> str:
    """Hadoop takes a request that names nobody for `dr.who`'s, who may not enter anyone's home."""
    if not path.startswith("/webhdfs/") or re.search(r"(?i)[?&]user\.name=", path):
        return path
    return f"{path}{'&' if '?' in path else '?'}user.name={quote(user, safe='')}"


def _download(answer: http.client.HTTPResponse) -> Iterator[bytes]:
    yield from iter(lambda: answer.read1(_CHUNK), b"")
    if answer.length:
        raise http.client.IncompleteRead(b"", answer.length)


def _is_referral(path: str) -> bool:
    return bool(re.match(r"(?i)/webhdfs/(?=.*[?&]noredirect=true).*[?&]op=(open|create)\b", path))
