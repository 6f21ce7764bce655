import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from howdah.dist.download import Address, Downloader, Wanted, intact, stored
from howdah.errors import HowdahError

BODY = random.Random(1).randbytes(600_000)
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def fetch(server, progress):
    server.files["/a"] = BODY

    def run(*urls):
        addresses = [Address(url) for url in urls or [f"{server.url}/a"]]
        with Downloader("A", progress) as downloader:
            downloader.fetch([Wanted(addresses, "sha256", SHA256, len(BODY))], "The cure.")
        return stored(SHA256).read_bytes()

    return run


def leave_part(content):
    stored(SHA256).parent.mkdir(parents=True)
    stored(SHA256).with_suffix(".part").write_bytes(content)


def test_a_download_shows_progress_and_happens_once(fetch, server, progress):
    assert fetch() == fetch() == BODY
    assert server.requests == [("/a", 0)]
    assert progress.updates[-1] == ("A", "downloading", len(BODY), len(BODY))


def test_a_cut_connection_is_resumed_for_as_long_as_it_brings_bytes(fetch, server):
    server.faults["/a"] = ["cut", 503, "cut", 429, "cut"]
    assert fetch() == BODY
    assert server.requests[-1][1] > len(BODY) // 2


def test_a_server_without_ranges_starts_again(fetch, server):
    server.faults["/a"], server.ranges = ["cut"], False
    assert fetch() == BODY


@pytest.mark.parametrize(
    ("part", "starts"), [(BODY[:99], [99]), (BODY, [len(BODY)]), (b"junk", [4, 0])], ids=range(3)
)
def test_what_an_interrupted_run_left_is_used_if_it_is_right(fetch, server, part, starts):
    leave_part(part)
    assert fetch() == BODY
    assert [start for _, start in server.requests] == starts


def test_wrong_bytes_are_never_kept_and_the_next_address_is_tried(fetch, server):
    server.files["/bad"] = BODY[::-1]
    with pytest.raises(HowdahError, match=f"its SHA-256 is .*, not {SHA256}"):
        fetch(f"{server.url}/bad")
    assert not list(stored(SHA256).parent.glob(f"{SHA256}*"))
    assert fetch(f"{server.url}/bad", f"{server.url}/a") == BODY


def test_a_lasting_failure_names_the_address_but_not_its_password(fetch, server):
    server.faults["/a"] = [503] * 9
    with pytest.raises(HowdahError, match="/a: HTTP 503") as caught:
        fetch(server.url.replace("://", "://me:secret@") + "/a")
    assert "secret" not in str(caught.value)
    assert len(server.requests) == 3


def test_a_missing_file_is_not_asked_for_again(fetch, server):
    with pytest.raises(HowdahError, match="HTTP 404"):
        fetch(f"{server.url}/none")
    assert len(server.requests) == 1


def test_several_at_once_share_one_download(fetch, server):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: fetch(), range(3))) == [BODY] * 3
    assert len(server.requests) == 1


def test_a_download_damaged_in_the_cache_is_fetched_again(fetch):
    fetch()
    stored(SHA256).write_bytes(b"rot")
    assert not intact(SHA256, "sha256")
    assert fetch() == BODY


def test_the_environments_proxy_is_used(fetch, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    server.files["http://localhost:1/a"] = BODY
    assert fetch("http://localhost:1/a") == BODY
