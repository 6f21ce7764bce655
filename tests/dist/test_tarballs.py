import hashlib
import os
import subprocess
import tarfile
import textwrap
from tarfile import CHRTYPE, LNKTYPE, SYMTYPE

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.cluster.model import Release
from howdah.dist import archives, jdk, mirrors, tarballs
from howdah.errors import HowdahError, RequestError
from tests.dist.release_tarball import build, miniature

PLAIN = "hadoop/common/hadoop-3.4.1/hadoop-3.4.1.tar.gz"
ARM = PLAIN.replace(".tar", "-aarch64.tar")
DIGEST = hashlib.sha512(b"").hexdigest()


def publish(server, site, path, mark=b"real", *, tarball=True):
    content = server.files.setdefault(mark, miniature(("top/mark", mark)))
    sha512 = hashlib.sha512(content).hexdigest()
    server.files[f"/{site}/{path}.sha512"] = f"SHA512 (hadoop-RC1.tar.gz) = {sha512}".encode()
    if tarball:
        server.files[f"/{site}/{path}"] = content
    return sha512


@pytest.fixture
def mark(progress):
    def obtain(source, architecture="x86_64", sha512=None):
        release = Release("3.4.1", source, sha512)
        with tarfile.open(archives.obtain("hadoop", release, architecture, progress).path) as tar:
            return tar.extractfile("mark").read()

    return obtain


@pytest.fixture
def repack(tmp_path, empty_cache, progress):
    def run(content):
        (tmp_path / "h.tgz").write_bytes(content)
        return archives.obtain("hadoop", Release("3.4.1", str(tmp_path / "h.tgz")), "", progress)

    return run


@pytest.mark.parametrize(
    "text",
    [
        f"SHA512 (hadoop-3.3.6-RC1.tar.gz) = {DIGEST}\n",
        f"{DIGEST}  spark-3.5.1-bin-hadoop3.tgz\r\n",
        DIGEST,
        "hadoop-3.1.1.tar.gz: " + "\n      ".join(textwrap.wrap(DIGEST.upper(), 8)),
        "hadoop-3.0.0.tar.gz: SHA512 = " + " ".join(textwrap.wrap(DIGEST.upper(), 8)),
    ],
)
def test_every_format_of_checksum_file_is_read(text):
    assert mirrors.parse_sha512(text) == DIGEST


def test_an_error_page_is_no_checksum():
    assert mirrors.parse_sha512(f"<html>{DIGEST[:64]} {DIGEST}0</html>") is None


def test_an_old_release_comes_from_apaches_archive_once(server, mark):
    publish(server, "archive", PLAIN)
    assert mark("apache") == mark("apache") == b"real"
    asked = [path.split("/")[1] for path, _ in server.requests if path.endswith(".gz")]
    assert asked == ["dlcdn", "downloads", "archive"]


def test_arm_hosts_get_the_arm_build_and_the_others_do_not(server, mark):
    publish(server, "downloads", PLAIN)
    publish(server, "downloads", ARM, b"arm")
    assert (mark("apache", "aarch64"), mark("apache")) == (b"arm", b"real")


def test_arm_hosts_get_the_plain_build_when_there_is_no_other(server, mark):
    publish(server, "downloads", PLAIN)
    assert mark("apache", "aarch64") == b"real"


@pytest.mark.parametrize("tail", ["", f"/{PLAIN}"])
def test_a_mirror_is_held_to_apaches_checksum_and_not_its_own(server, mark, tail):
    publish(server, "downloads", PLAIN, tarball=False)
    publish(server, "mirror", PLAIN, b"tampered")
    with pytest.raises(HowdahError, match="its SHA-512 is"):
        mark(f"{server.url}/mirror{tail}")
    publish(server, "mirror", PLAIN)
    assert mark(f"{server.url}/mirror{tail}") == b"real"


def test_without_apache_a_mirrors_own_checksum_needs_consent(server, mark, progress):
    publish(server, "mirror", PLAIN)
    server.faults = {f"/{site}/{PLAIN}.sha512": [403, 403] for site in ("downloads", "archive")}
    with pytest.raises(RequestError, match="Trust the checksum"):
        mark(f"{server.url}/mirror")
    progress.yes = True
    assert mark(f"{server.url}/mirror") == b"real"


def test_a_checksum_over_plain_http_is_not_trusted_but_a_pin_is(server, mark, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    sha512 = publish(server, "x", "own.tgz")
    for end in ("", ".sha512"):
        server.files[f"http://127.0.0.2/own.tgz{end}"] = server.files[f"/x/own.tgz{end}"]
    with pytest.raises(RequestError, match="sha512:"):
        mark("http://127.0.0.2/own.tgz")
    assert mark("http://127.0.0.2/own.tgz", sha512=sha512.upper()) == b"real"
    assert server.requests == [("http://127.0.0.2/own.tgz", 0)]


def test_a_version_that_was_never_released_is_a_wrong_request(server, mark):
    with pytest.raises(RequestError, match="Check `version`"):
        mark("apache")


def test_a_local_tarball_is_known_by_its_content_and_checked(repack, tmp_path):
    one, two = (miniature(("top/a", content)) for content in (b"1", b"22"))
    assert repack(one).name == repack(one).name != repack(two).name
    (tmp_path / "h.tgz.sha512").write_text(DIGEST)
    with pytest.raises(RequestError, match=f"not {DIGEST}"):
        repack(miniature())


def test_a_release_loses_its_configuration_owners_and_ssh_scripts(repack):
    archive = repack(
        miniature(
            ("top/etc/hadoop/workers", b""),
            ("top/bin/._hdfs", b""),
            ("top/sbin/start-dfs.sh", b"ssh"),
            ("top/lib/native/libhadoop.so.1", b"native"),
            ("top/lib/native/libhadoop.so", SYMTYPE, "libhadoop.so.1"),
            ("top/lib/same", LNKTYPE, "top/bin/hdfs"),
        )
    )
    with tarfile.open(archive.path) as tar:
        assert not {"etc/hadoop", "bin/._hdfs"} & set(tar.getnames())
        assert b"/daemons" in tar.extractfile("sbin/start-dfs.sh").read()
        assert tar.extractfile("lib/native/libhadoop.so").read() == b"native"
        assert tar.extractfile("lib/same").read() == b"apache"
        assert {(e.uid, e.mode) for e in tar if not e.issym()} == {(0, 0o755)}


@pytest.mark.parametrize(
    "entries",
    [
        [("top/../evil", b"")],
        [("/top/evil", b"")],
        [("other/evil", b"")],
        [("top/link", SYMTYPE, "/etc")],
        [("top/a/link", SYMTYPE, "../../etc")],
        [("top/a/link", SYMTYPE, ".."), ("top/a/link/up", SYMTYPE, "..")],
        [("top/link", LNKTYPE, "/etc/shadow")],
        [("top/link", LNKTYPE, "top/absent")],
        [("top/device", CHRTYPE, "")],
        [("top/" + "a/" * 2000, b"")],
    ],
    ids=range(10),
)
def test_an_entry_that_could_leave_the_folder_is_refused(repack, entries):
    with pytest.raises(RequestError, match="is refused"):
        repack(miniature(*entries))


def paths(*parts):
    return st.lists(st.sampled_from(parts), min_size=1, max_size=3).map("/".join)


def test_no_chain_of_links_leads_out(repack, tmp_path_factory):
    @given(st.dictionaries(paths("a", "b"), paths("a", "b", "..", "."), max_size=3))
    def check(links):
        entries = [(f"top/{name}", SYMTYPE, to) for name, to in {"d/up": "..", **links}.items()]
        entries.append(("top/sly", SYMTYPE, "d/up/.."))
        try:
            archive = repack(miniature(*entries))
        except RequestError:
            return
        folder = tmp_path_factory.mktemp("links").resolve()
        subprocess.run(["tar", "xf", archive.path, "-C", folder], check=True)
        for name in ("sly", *links):
            assert os.path.commonpath([os.path.realpath(folder / name), folder]) == str(folder)

    check()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (miniature(version="3.3.6"), "is not Hadoop 3.4.1"),
        (b"<html>", "is refused"),
        (miniature(("top/a", os.urandom(50_000)))[:30_000], "is refused"),
        (miniature(("top/a", bytes(200_000))), "holds more than"),
    ],
    ids=["another version", "no tarball", "cut short", "too large"],
)
def test_a_tarball_that_is_not_the_release_is_refused(repack, monkeypatch, content, message):
    monkeypatch.setattr(tarballs, "MOST_BYTES", 100_000)
    with pytest.raises(RequestError, match=message):
        repack(content)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("product", "version", "command"),
    [("hadoop", "3.3.5", "hadoop version"), ("spark", "3.5.10", "spark-submit --version")],
)
def test_a_whole_release_from_a_mirror_runs(product, version, command, tmp_path, progress, request):
    built = build(product, version, tmp_path / "mirror", progress)
    server = request.getfixturevalue("server")
    with open(built.source, "rb") as file:
        server.files[built.source.removeprefix(str(tmp_path))] = file.read()
    release = Release(version, f"{server.url}/mirror", built.sha512)
    archive = archives.obtain(product, release, "x86_64", progress)
    subprocess.run(["tar", "xf", archive.path, "-C", tmp_path], check=True)
    environment = {"JAVA_HOME": str(jdk.find(17, progress)), "PATH": os.defpath}
    words = f"bin/{command}".split()
    shown = subprocess.check_output(words, cwd=tmp_path, env=environment, stderr=subprocess.STDOUT)
    assert version.encode() in shown
