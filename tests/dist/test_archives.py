"""The slim sources, on miniature locks and a loopback mirror."""

import hashlib
import io
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from howdah import places
from howdah.cluster.model import Release
from howdah.dist import archives, locking, maven, pins
from howdah.errors import HowdahError, RequestError

HADOOP, SPARK = Release("3.9.9"), Release("3.5.99")


def pin(coordinates, content):
    return pins.Pin(coordinates, len(content), hashlib.sha256(content).hexdigest())


def contents(archive):
    with tarfile.open(archive.path) as tar:
        return {e.name: (e.mode, tar.extractfile(e).read()) for e in tar if e.isreg()}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".m2").mkdir()
    frame = '<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">{}</settings>'
    return lambda xml: (tmp_path / ".m2/settings.xml").write_text(frame.format(xml))


def mirror(name, of, url):
    return f"<mirror><id>{name}</id><mirrorOf>{of}</mirrorOf><url>{url}</url></mirror>"


@pytest.fixture
def locks(tmp_path, monkeypatch):
    monkeypatch.setattr(pins, "LOCKS", tmp_path)


@pytest.fixture
def hadoop_mirror(server, settings, locks, monkeypatch):
    pages = io.BytesIO()
    with zipfile.ZipFile(pages, "w") as jar:
        jar.writestr("webapps/hdfs/index.html", "page")
        jar.writestr("log4j.properties", "for tests")
    jars = {
        "org.apache.hadoop:hadoop-hdfs:3.9.9": b"hdfs",
        "org.apache.hadoop:hadoop-hdfs:3.9.9:tests": pages.getvalue(),
        "org.apache.hadoop:hadoop-streaming:3.9.9": b"streaming",
        "com.google.guava:guava:27": b"guava",
    }
    pins.write("hadoop", "3.9.9", [pin(*jar) for jar in jars.items()])
    server.files = {f"/m2/{pins.Jar.at(name).repository_path}": jars[name] for name in jars}
    server.login = "me:s@cret"
    monkeypatch.setenv("MIRROR_PASSWORD", "s@cret")
    settings(
        f"<mirrors>{mirror('ours', '*', f'{server.url}/m2/')}</mirrors><servers><server><id>ours"
        "</id><username>me</username><password>${env.MIRROR_PASSWORD}</password></server></servers>"
    )


def test_hadoop_comes_from_the_users_mirror_in_apaches_layout(hadoop_mirror, progress):
    archive = archives.obtain("hadoop", HADOOP, "x86_64", progress)
    files = contents(archive)
    assert {name: file for name, file in files.items() if name.startswith("share/")} == {
        "share/hadoop/common/lib/guava-27.jar": (0o644, b"guava"),
        "share/hadoop/hdfs/hadoop-hdfs-3.9.9.jar": (0o644, b"hdfs"),
        "share/hadoop/hdfs/webapps/hdfs/index.html": (0o644, b"page"),
        "share/hadoop/tools/lib/hadoop-streaming-3.9.9.jar": (0o644, b"streaming"),
    }
    assert files["bin/hdfs"][0] == files["sbin/start-all.sh"][0] == 0o755
    assert archive.name == archives.identify("hadoop", HADOOP)
    assert archive.sha256 == hashlib.sha256(archive.path.read_bytes()).hexdigest()


def test_a_damaged_archive_is_made_again_the_same_with_no_network(hadoop_mirror, server, progress):
    first = archives.obtain("hadoop", HADOOP, "x86_64", progress)
    first.path.write_bytes(b"cut short")
    killed = first.path.with_name(f".{first.path.name}.0000.draft")
    killed.touch()
    server.requests.clear()
    assert archives.obtain("hadoop", HADOOP, "aarch64", progress) == first
    assert not server.requests
    assert not killed.exists()


def test_a_failed_download_leaves_no_archive(hadoop_mirror, server, progress, empty_cache):
    server.login = "someone:else"
    with pytest.raises(HowdahError, match="HTTP 401"):
        archives.obtain("hadoop", HADOOP, "x86_64", progress)
    assert not [p for p in (empty_cache / "archives").iterdir() if p.suffix != ".lock"]


def test_the_name_follows_the_lock_and_the_launchers(locks, tmp_path, monkeypatch):
    shutil.copytree(places.bundled("templates") / "launchers", tmp_path / "templates/launchers")
    pins.write("hadoop", "3.9.9", [pin("a:b:1", b"one")])
    first = archives.identify("hadoop", HADOOP)
    monkeypatch.setattr(places, "PACKAGE", tmp_path)
    assert archives.identify("hadoop", HADOOP) == first
    pins.write("hadoop", "3.9.9", [pin("a:b:1", b"two")])
    second = archives.identify("hadoop", HADOOP)
    (tmp_path / "templates/launchers/bin/yarn").write_text("changed")
    assert len({first, second, archives.identify("hadoop", HADOOP)}) == 3


def test_identify_needs_no_cache_and_no_network_library(empty_cache):
    code = (
        "import sys; from howdah.dist.archives import *; identify('hadoop', Release('3.4.2'));"
        "print({'requests', 'jgo', 'filelock'} & set(sys.modules))"
    )
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=places.PACKAGE.parent)
    assert shown == b"set()\n"
    assert not empty_cache.exists()


@pytest.mark.parametrize(
    ("product", "release", "message"),
    [
        ("hadoop", Release("3.3.6"), "(?s)3.3.5, 3.4.2.*source: apache"),
        ("hadoop", Release("2.10.2", "apache"), "3.x.y"),
        ("hadoop", Release("3.4.1/../x", "apache"), "not supported"),
        ("spark", Release("4.0.0", "apache"), "3.5.x"),
        ("spark", Release("3.5.1", "apache", "abc"), "128"),
        ("spark", Release("3.5.1", "ftp://x"), "not one that Howdah can read"),
        ("spark", Release("3.5.1", "/no/such.tgz"), "Cannot read the tarball /no/such.tgz"),
    ],
)
def test_a_release_that_cannot_be_had_is_refused(product, release, message):
    with pytest.raises(RequestError, match=message):
        archives.identify(product, release)


def test_the_committed_locks_are_those_that_refresh_writes():
    assert pins.locked_versions("hadoop") == sorted(locking.HADOOP_VERSIONS)
    assert pins.locked_versions("spark") == sorted(locking.SPARK_VERSIONS)


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [("*", "central", "b"), ("*,!central", "external:*", "b"), ("x, central", "*", "a")],
)
def test_the_mirror_is_the_one_that_maven_would_choose(settings, first, second, winner):
    settings(f"<mirrors>{mirror('a', first, 'a')}{mirror('b', second, 'b')}</mirrors>")
    assert maven.repository().url == winner


@pytest.mark.parametrize(
    ("more", "proxy"),
    [
        ("<username>a</username><password>b/c</password>", "http://a:b%2Fc@gate:3128"),
        ("<active>false</active>", None),
        ("<nonProxyHosts>x|*.example</nonProxyHosts>", None),
    ],
)
def test_mavens_proxy_is_honoured(settings, more, proxy):
    settings(
        f"<mirrors>{mirror('a', '*', 'https://m.example')}</mirrors>"
        f"<proxies><proxy><host>gate</host><port>3128</port>{more}</proxy></proxies>"
    )
    assert maven.repository().route.proxy == proxy


@pytest.mark.slow
def test_spark_comes_from_pips_index_with_its_password(server, locks, progress, monkeypatch):
    package = io.BytesIO()
    with tarfile.open(fileobj=package, mode="w:gz") as tar:
        for name in ("deps/jars/a.jar", "deps/bin/a.cmd", "lib/pyspark.zip", "setup.py"):
            tar.addfile(tarfile.TarInfo(f"pyspark-3.5.99/{name}"))
    pins.write("spark", "3.5.99", [pin("pyspark==3.5.99", package.getvalue())])
    server.login = "me:s@cret"
    server.files = {
        "/simple/pyspark/": b'<a href="../../files/pyspark-3.5.99.tar.gz#sha256=0">it</a>',
        "/files/pyspark-3.5.99.tar.gz": package.getvalue(),
    }
    monkeypatch.setenv("PIP_INDEX_URL", server.url.replace("://", "://me:s%40cret@") + "/simple")
    archive = archives.obtain("spark", SPARK, "x86_64", progress)
    assert set(contents(archive)) == {"jars/a.jar", "python/lib/pyspark.zip", "RELEASE"}
