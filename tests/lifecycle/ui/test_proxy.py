"""The proxy's own rules, with a small web server for a daemon. Real pages are in tests/e2e."""

import contextlib
import http.client
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from howdah.cluster.model import LOCAL
from howdah.errors import ContactLostError, RequestError
from howdah.lifecycle.ui.proxy import Proxy


class Daemon(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = json.dumps({"path": self.path, "size": len(body), **self.headers}).encode()
        self.send_response_only(302 if self.path == "/moved" else 200)
        self.send_header("Location", "/new")
        self.send_header("Set-Cookie", "auth=1; Domain=node1; Path=/")
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Content-Length", len(reply) + (self.path in ("/cut", "/slow")))
        self.end_headers()
        self.wfile.write(reply)
        if self.path == "/slow":
            self.rfile.read(1)

    do_PUT = do_GET  # noqa: N815


def dial(host, port):
    peer = socket.create_connection((host, port))
    return SimpleNamespace(send=peer.sendall, receive=lambda n, _: peer.recv(n), close=peer.close)


def ask(url, headers=(), method="GET", body=None):
    parts = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=10)) as connection:
        target = url.partition(parts.netloc)[2]
        connection.request(method, target, body, {"Connection": "close", **dict(headers)})
        response = http.client.HTTPResponse(connection.sock)  # outlives the connection
        response.begin()
        return response


@pytest.fixture(scope="module")
def served():
    with ThreadingTCPServer(("127.0.0.1", 0), Daemon) as daemon, socket.socket() as dead:
        daemon.daemon_threads = True
        threading.Thread(target=daemon.serve_forever, args=(0.01,)).start()
        dead.bind(("127.0.0.1", 0))
        up, down = (f"localhost:{each.getsockname()[1]}" for each in (daemon.socket, dead))
        site = SimpleNamespace(
            cluster="<lab>",
            namenodes=[down, up],
            resourcemanagers=[up],
            job_history=down,
            spark_history="",
            http_headers={"X-Secret": "yes"},
        )
        link = SimpleNamespace(dial=dial)
        with contextlib.closing(Proxy(LOCAL, link, site, "a b")) as proxy:
            cookie = {"Cookie": ask(proxy.invitation).headers["Set-Cookie"].split(";")[0]}
            front = proxy.origin(None).url
            via = f"{front}/.howdah/{up}"
            yield SimpleNamespace(
                proxy=proxy, link=link, cookie=cookie, front=front, via=via, up=up, down=down
            )
        daemon.shutdown()


def test_a_link_admits_one_browser_and_nobody_else(served):
    link = served.proxy.invitation
    assert ask(f"{link}x").status == 403
    assert "HttpOnly; SameSite=Strict" in ask(link).headers["Set-Cookie"]
    assert ask(link).status == 403
    assert ask(served.via).status == 403
    assert ask(served.via, {"Cookie": served.cookie["Cookie"] + "é"}).status == 403
    assert ask(served.via, served.cookie).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "same-site", "Referer": "http://127.0.0.1:1/"},
        {"Referer": "http://other.test/"},
    ],
)
def test_other_pages_are_refused_even_with_the_cookie(served, headers):
    assert ask(served.via, served.cookie | headers).status == 403


def test_only_members_are_reached(served):
    response = ask(f"{served.front}/.howdah/127.0.0.2:9/", served.cookie)
    assert response.status == 403
    assert b"127.0.0.2 is not in the cluster" in response.read()


def test_a_page_gets_an_origin_of_its_own_and_redirects_stay_in_the_proxy(served):
    visit = served.cookie | {"Sec-Fetch-Mode": "navigate"}
    location = ask(f"{served.via}/moved", visit).headers["Location"]
    assert not location.startswith(served.front + "/")
    moved = ask(location, visit | {"Sec-Fetch-Site": "same-site", "Referer": served.front})
    assert (moved.status, moved.headers["Location"]) == (302, f"/.howdah/{served.up}/new")


def test_a_daemon_gets_the_sites_headers_and_only_its_own_cookies(served):
    first = ask(served.via, served.cookie)
    assert "Access-Control-Allow-Origin" not in first.headers
    assert "Domain" not in first.headers["Set-Cookie"]
    own = first.headers["Set-Cookie"].split(";")[0]
    cookies = {"Cookie": f"jupyter=private; {served.cookie['Cookie']}; {own}"}
    seen = json.load(ask(f"{served.via}/a%20b?c", cookies, "PUT", bytes(1 << 20)))
    assert (seen["Cookie"], seen["X-Secret"], seen["Host"]) == ("auth=1", "yes", served.up)
    assert (seen["path"], seen["size"]) == ("/a%20b?c", 1 << 20)


def test_webhdfs_is_asked_as_the_login_unless_the_page_names_someone(served):
    def arriving(path):
        return json.load(ask(served.via + path, served.cookie))["path"]

    assert arriving("/webhdfs/v1/x?op=OPEN") == "/webhdfs/v1/x?op=OPEN&user.name=a%20b"
    assert arriving("/webhdfs/v1/x?user.name=c") == "/webhdfs/v1/x?user.name=c"


def test_a_download_flows_before_its_end_and_a_broken_one_looks_broken(served):
    with ask(f"{served.via}/slow", served.cookie) as slow:
        assert slow.read(7) == b'{"path"'
    with pytest.raises(http.client.IncompleteRead):
        ask(f"{served.via}/cut", served.cookie).read()


def test_the_front_page_offers_the_daemons_that_answer(served):
    page = ask(f"{served.front}/", served.cookie).read().decode()
    assert f'<a href="/.howdah/{served.up}/">HDFS</a>' in page
    assert f"Job history<td>Not answering<td>{served.down}" in page
    assert page.count(served.down) == 1
    assert "&lt;lab&gt;" in page
    assert ask(f"{served.front}/.howdah/{served.down}/", served.cookie).status == 502


def test_a_lost_link_ends_the_wait(served, monkeypatch):
    def lost(host, port):
        raise ContactLostError("Gone.")

    monkeypatch.setattr(served.link, "dial", lost)
    assert ask(served.via, served.cookie).status == 502
    with pytest.raises(ContactLostError):
        served.proxy.wait()


def test_a_port_in_use_is_named(served):
    with pytest.raises(RequestError, match="already in use"):
        Proxy(LOCAL, served.link, served.proxy.site, "me", urlsplit(served.front).port)
