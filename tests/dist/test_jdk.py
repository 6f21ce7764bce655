import pytest

from howdah.dist import jdk
from howdah.errors import HowdahError


@pytest.fixture
def install(tmp_path, monkeypatch, empty_cache):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(jdk, "USUAL_PLACES", (f"{tmp_path}/jvm/*",))

    def make(name, version, tools=("java", "javac")):
        home = tmp_path / name
        (home / "bin").mkdir(parents=True)
        (home / "release").write_text(f'IMPLEMENTOR="x"\nJAVA_VERSION="{version}"\n')
        for tool in tools:
            (home / "bin" / tool).touch(0o755)
        return home

    return make


def test_java_home_comes_before_the_path_and_the_usual_places(
    install, tmp_path, monkeypatch, progress
):
    assert install("jvm/a", "17.0.1") == jdk.find(17, progress)
    on_path = install("elsewhere", "17")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/javac").symlink_to(on_path / "bin/javac")
    assert jdk.find(17, progress) == on_path.resolve()
    monkeypatch.setenv("JAVA_HOME", str(install("chosen", "17.0.9")))
    assert jdk.find(17, progress) == tmp_path / "chosen"


def test_another_version_or_a_runtime_without_javac_is_passed_over(install, monkeypatch, progress):
    monkeypatch.setenv("JAVA_HOME", str(install("new", "25")))
    install("jvm/a", "1.8.0_1", tools=["java"])
    assert install("jvm/b", "1.8.0_402") == jdk.find(8, progress)


@pytest.mark.slow
def test_with_no_jdk_and_no_download_the_error_says_how_to_install_one(
    install, server, monkeypatch, progress
):
    monkeypatch.setenv("CJDK_INDEX_URL", "https://127.0.0.1:1/index.json")
    monkeypatch.setenv("https_proxy", server.url)
    with pytest.raises(HowdahError, match="apt install openjdk-17-jdk-headless"):
        jdk.find(17, progress)
