"""A bundle, on a machine with nothing downloaded, provisions a host from a release tarball."""

import subprocess
import sys

import pytest

from tests.dist import release_tarball
from tests.driving import lab_cluster

pytestmark = [pytest.mark.lab, pytest.mark.faults]


def test_a_bundle_needs_no_download_and_a_host_with_java_needs_no_mirror(tmp_path, progress):
    release = release_tarball.build("hadoop", "3.4.2", tmp_path, progress)
    with lab_cluster("offline", tmp_path, hosts=1, hadoop=vars(release)) as howdah:
        howdah("bundle", f"--to={tmp_path}/howdah.pyz")
        howdah.lab["node1"].run(": > /etc/apt/sources.list")
        for tarball in tmp_path.rglob("*.tar.gz"):
            tarball.unlink()
        closed = "http://127.0.0.1:9"
        cut_off = {
            "HOWDAH_CACHE": str(tmp_path / "cache"),
            "https_proxy": closed,
            "http_proxy": closed,
        }

        def bundled(*words):
            argv = [sys.executable, "-IS", tmp_path / "howdah.pyz", *howdah.argv(*words)[3:]]
            done = subprocess.run(
                argv, env=howdah.environment(cut_off), capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        bundled("provision")
        for job in ("wordcount", "spark-wordcount"):
            assert "howdah\t2" in bundled("run-job", job)
        howdah.lab["node1"].ssh("stop-all.sh && ! jps | grep NameNode && start-all.sh")
        assert "Nothing to do" in howdah("provision", "--plan", env=cut_off).stdout
