"""What a release's `source` means, as far as that can be told without the network."""

import hashlib
import re
from pathlib import Path
from urllib.parse import urlsplit

from howdah.cluster.model import Release
from howdah.dist import cache, pins
from howdah.dist.pins import Product
from howdah.errors import RequestError

SLIM = "slim"
APACHE = "apache"
ARM = "-aarch64"

_SUPPORTED = {"hadoop": ("3.x.y", r"3\.\d+\.\d+"), "spark": ("3.5.x", r"3\.5\.\d+")}
_SUFFIX = r"([-.][A-Za-z0-9][A-Za-z0-9.-]*)?"


def check(product: Product, release: Release) -> None:
    title = f"{product.title()} {release.version}"
    family, pattern = _SUPPORTED[product]
    if not re.fullmatch(pattern + _SUFFIX, release.version):
        raise RequestError(f"{title} is not supported.", f"Choose a version of the form {family}.")
    if release.sha512 and not re.fullmatch("[0-9a-fA-F]{128}", release.sha512):
        raise RequestError(
            f"The `sha512` of {title} is not a SHA-512.", "Give its 128 hexadecimal digits."
        )
    if release.source == SLIM:
        locked = pins.locked_versions(product)
        if release.version not in locked:
            raise RequestError(
                f"There is no slim {title}: the locked versions are {', '.join(locked)}.",
                f"Choose one of those, or add `source: apache` under `{product}:` "
                "to use Apache's release tarball.",
            )
        if release.sha512:
            raise RequestError(
                f"`sha512` is for a release tarball, and the source of {title} is `slim`.",
                f"Remove it, or add `source: apache` under `{product}:`.",
            )
    elif not (release.source == APACHE or is_url(release) or is_file(release)):
        raise RequestError(
            f"The source of {title} is not one that Howdah can read.",
            "Give `slim`, `apache`, an http or https URL, or the path of a tarball.",
        )


def is_file(release: Release) -> bool:
    return Path(release.source).is_absolute()


def is_url(release: Release) -> bool:
    return release.source.startswith(("http://", "https://"))


def is_mirrored(release: Release) -> bool:
    """Whether the source is a tree like Apache's, in which the version leads to the tarball."""
    names_tarball = urlsplit(release.source).path.endswith((".tgz", ".tar", ".gz", ".bz2", ".xz"))
    return release.source == APACHE or (is_url(release) and not names_tarball)


def variant(product: Product, release: Release, architecture: str) -> str:
    """What the tarball's name gains for such hosts.

    Only Hadoop has native libraries, and a pinned hash stands for one tarball on every host.
    """
    arm = architecture in ("aarch64", "arm64") and not release.sha512
    return ARM if arm and product == "hadoop" and is_mirrored(release) else ""


def fingerprint(release: Release) -> str:
    """Equal for two sources of one version when they are known to give the same tarball."""
    if release.sha512:
        return release.sha512.lower()
    if is_file(release):
        return file_sha512(Path(release.source))
    if is_mirrored(release):
        return APACHE
    # A new password or signature is not new content.
    url = urlsplit(release.source)
    return url.netloc.rpartition("@")[2] + url.path


def file_sha512(path: Path) -> str:
    """Remembered for as long as the file stays as it is."""
    try:
        stat = path.stat()
        state = repr((str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
        memo = cache.folder("digests") / hashlib.sha256(state.encode()).hexdigest()
        if memo.exists():
            return memo.read_text(encoding="ascii")
        sha512 = cache.digest(path, "sha512")
    except OSError as error:
        raise RequestError(
            f"Cannot read the tarball {path}: {error.strerror}.",
            "Put it there, or correct `source` in the inventory.",
        ) from error
    with cache.replacing(memo) as file:
        file.write(sha512.encode())
    return sha512
