import tarfile

import pytest

from howdah.cluster.model import Release
from howdah.dist import archives, download, mirrors
from tests.dist.server import Server


@pytest.fixture(autouse=True)
def apache_is_on_loopback(monkeypatch, request):
    """No test may reach Apache's real sites."""
    base = request.getfixturevalue("server").url if "server" in request.fixturenames else "file://"
    sites = tuple(f"{base}/{name}" for name in ("dlcdn", "downloads", "archive"))
    monkeypatch.setattr(mirrors, "APACHE_SITES", sites)
    monkeypatch.setattr(mirrors, "CHECKSUM_SITES", sites[1:])


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOWDAH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(empty_cache, monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory, new_progress):
    """The folder of a slim distribution, unpacked once."""
    homes = {}

    def unpack(product, version):
        if (product, version) not in homes:
            archive = archives.obtain(product, Release(version), "x86_64", new_progress())
            homes[product, version] = tmp_path_factory.mktemp(product)
            with tarfile.open(archive.path) as tar:
                tar.extraction_filter = getattr(tarfile, "data_filter", None)
                tar.extractall(homes[product, version])
        return homes[product, version]

    return unpack
