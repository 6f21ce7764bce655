"""A JDK for the local cluster: one that the machine has, or else one in Howdah's cache."""

import glob
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from howdah.dist import cache
from howdah.errors import HowdahError
from howdah.progress import Progress

USUAL_PLACES = (
    "/usr/lib/jvm/*",
    "/usr/lib64/jvm/*",
    "/usr/java/*",
    "/opt/java/*",
    "/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "/opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home",
    "/usr/local/opt/openjdk*/libexec/openjdk.jdk/Contents/Home",
    "~/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "~/.sdkman/candidates/java/*",
    "~/.jdks/*",
)


def find(major: int, progress: Progress) -> Path:
    """The home of a JDK of that major version, with `java` and `javac` in its `bin`."""
    for home in _candidates(major):
        if _major(home) == major:
            return home
    return _download(major, progress)


def _candidates(major: int) -> Iterator[Path]:
    if home := os.environ.get("JAVA_HOME"):
        yield Path(home).absolute()
    if javac := shutil.which("javac"):
        yield Path(javac).resolve().parent.parent
    for pattern in USUAL_PLACES:
        yield from map(Path, sorted(glob.glob(os.path.expanduser(pattern))))
    yield _downloaded(major)


def _major(home: Path) -> int | None:
    """Read from files, since starting each JVM to ask would take far longer."""
    if not all(os.access(home / "bin" / tool, os.X_OK) for tool in ("java", "javac")):
        return None
    try:
        release = (home / "release").read_text(encoding="utf-8", errors="replace")
    except OSError:
        # Debian's and Ubuntu's Java 8 has no such file. Java 9 did away with tools.jar.
        return 8 if (home / "lib" / "tools.jar").exists() else None
    version = re.search(r'^JAVA_VERSION="(?:1\.)?(\d+)', release, re.MULTILINE)
    return int(version[1]) if version else None


def _downloaded(major: int) -> Path:
    """A link to cjdk's folder, so that later runs need neither cjdk nor its index."""
    return cache.folder("jdk") / str(major)


def _download(major: int, progress: Progress) -> Path:
    import cjdk

    link, line = _downloaded(major), f"Java {major}"
    with cache.turn(link, progress):
        if _major(link) == major:
            return link
        progress.update(line, "downloading a JDK, since this machine has none of that version")
        try:
            home = cjdk.java_home(
                vendor="zulu", version=str(major), cache_dir=link.parent, progress=False
            )
        except Exception as error:  # cjdk lets several kinds through besides its own.
            raise HowdahError(
                f"This machine has no JDK {major}, and none could be downloaded: {error}",
                f"Install one (`sudo apt install openjdk-{major}-jdk-headless`, or "
                f"`brew install openjdk@{major}`), or point JAVA_HOME at one.",
            ) from error
        finally:
            progress.finish(line)
        link.unlink(missing_ok=True)
        link.symlink_to(home)
    return link
