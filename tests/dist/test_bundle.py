import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from howdah.cluster.model import LOCAL, Release
from howdah.dist import archives, bundle, bundle_start
from howdah.errors import RequestError

# Everything that a provision asks of this package, after importing all that it could import.
OFFLINE = """
import dataclasses, importlib, pkgutil, sys, howdah, cjdk, fabric, jgo, nacl.signing, pip
from unittest.mock import Mock
from howdah import places
from howdah.cluster.model import LOCAL
from howdah.dist import archives, defaults
for module in pkgutil.walk_packages(howdah.__path__, "howdah."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
assert places.bundled("templates").is_relative_to(sys.prefix)
assert list(places.bundled("jobs").iterdir())
config = {"hdfs-site": {"dfs.blocksize": "1m"}}
defaults.check_overrides(dataclasses.replace(LOCAL, config=config), Mock())
for product in ("hadoop", "spark"):
    print(archives.obtain(product, getattr(LOCAL, product), "x86_64", Mock()).sha256)
"""


@pytest.mark.slow
@pytest.mark.lab
def test_a_bare_python_with_no_network_gets_all_it_needs_from_the_bundle(tmp_path, progress):
    path = tmp_path / "my bundle.pyz"
    bundle.write(LOCAL, path, progress)
    environment = {"HOME": str(tmp_path), "PATH": os.defpath}

    def offline(*words):
        command = [shutil.which("unshare"), "--net", *words]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    # -S hides this Python's own libraries.
    assert "bundle" in offline(os.path.realpath(sys.executable), "-S", path, "--list")
    [python] = tmp_path.glob(".cache/howdah/bundles/*/bin/python")
    assert offline(python, "-I", "-c", OFFLINE).split() == [
        archives.obtain(product, getattr(LOCAL, product), "x86_64", progress).sha256
        for product in ("hadoop", "spark")
    ]


def test_a_bundle_for_another_python_says_so(tmp_path):
    with zipfile.ZipFile(tmp_path / "b.pyz", "w") as file:
        file.write(bundle_start.__file__, "__main__.py")
        file.writestr("needs.json", '"CPython 3.99 on Linux s390x"')
    command = [sys.executable, "-S", tmp_path / "b.pyz"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "is for CPython 3.99 on Linux s390x" in result.stderr


def test_a_file_that_is_no_bundle_is_never_replaced(tmp_path, progress):
    (tmp_path / "lab.yml").write_text("mine")
    with pytest.raises(RequestError, match="not an earlier bundle"):
        bundle.write(LOCAL, tmp_path / "lab.yml", progress)
    assert (tmp_path / "lab.yml").read_text() == "mine"


def test_a_local_tarball_must_be_pinned_since_it_stays_behind(tmp_path, empty_cache, progress):
    (tmp_path / "h.tgz").touch()
    cluster = replace(LOCAL, hadoop=Release("3.4.1", str(tmp_path / "h.tgz")))
    with pytest.raises(RequestError, match="sha512: cf83e1357eef"):
        bundle.write(cluster, tmp_path / "b.pyz", progress)
