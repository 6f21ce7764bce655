"""The two shared clusters. A test leaves them as healthy as it found them."""

import pytest

from tests.driving import Howdah, lab_cluster, share_class_archives


@pytest.fixture(scope="package")
def local(tmp_path_factory):
    """The embedded cluster, running. Mark its tests `local_cluster`."""
    howdah = Howdah("local", tmp_path_factory.mktemp("local") / "a home")
    try:
        howdah("start")
        yield howdah
    finally:
        howdah("destroy", "--data", "--yes")


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """Three hosts, provisioned from bare. Mark its tests `lab`."""
    with lab_cluster("e2e", tmp_path_factory.mktemp("cluster"), preinstalled=()) as howdah:
        howdah("provision")
        share_class_archives(howdah.lab)
        yield howdah
