"""Finding a release tarball, and a SHA-512 for it that deserves trust."""

import re
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from howdah.cluster.model import Release
from howdah.dist import origins
from howdah.dist.download import Address, Downloader, UnavailableError, Wanted, intact, stored
from howdah.dist.pins import Product
from howdah.errors import HowdahError, RequestError
from howdah.progress import Progress

# The first is the fastest. Only the last keeps old releases.
APACHE_SITES = (
    "https://dlcdn.apache.org",
    "https://downloads.apache.org",
    "https://archive.apache.org/dist",
)
CHECKSUM_SITES = APACHE_SITES[1:]

_CURE = "Check `version`, `source` and the network, then run the command again."


def fetch(product: Product, release: Release, architecture: str, progress: Progress) -> Path:
    """The tarball on this machine, checked."""
    if origins.is_file(release):
        return _checked_file(release)
    pinned = (release.sha512 or "").lower()
    if pinned and intact(pinned, "sha512"):
        return stored(pinned)
    with Downloader(f"{product.title()} {release.version}", progress) as downloader:
        if not origins.is_mirrored(release):
            urls = [release.source]
            sha512 = pinned or _beside(release.source, downloader)
        else:
            sites = APACHE_SITES if release.source == origins.APACHE else (release.source,)
            paths = _paths(product, release, architecture)
            sha512 = pinned
            if not pinned:
                path, sha512 = _published(paths, release, downloader, progress)
                paths = [path]
            urls = [f"{site.rstrip('/')}/{path}" for path in paths for site in sites]
        if not sha512:
            raise HowdahError(f"There is no checksum beside {Address(urls[0])}.", _pin(product))
        if not intact(sha512, "sha512"):
            downloader.fetch([Wanted([Address(url) for url in urls], "sha512", sha512)], _CURE)
    return stored(sha512)


def parse_sha512(text: str) -> str | None:
    """The digest in `sha512sum`'s, BSD's or `gpg --print-md`'s format. The name may be wrong."""
    match = re.search(r"(?i)\b(?:[0-9a-f]{128}|(?:[0-9a-f]{8}\s+){15}[0-9a-f]{8})\b", text)
    return "".join(match[0].split()).lower() if match else None


def _paths(product: Product, release: Release, architecture: str) -> list[str]:
    """Best first. Not every release has an ARM build, and the plain one runs there as pure Java."""
    name = f"{product}-{release.version}"
    if product == "spark":
        return [f"spark/{name}/{name}-bin-hadoop3.tgz"]
    variants = dict.fromkeys((origins.variant(product, release, architecture), ""))
    return [f"hadoop/common/{name}/{name}{variant}.tar.gz" for variant in variants]


def _published(
    paths: list[str], release: Release, downloader: Downloader, progress: Progress
) -> tuple[str, str]:
    """The first path with a checksum, and that checksum: Apache's, unless Apache is out of reach."""
    product = paths[0].partition("/")[0]
    outages = []
    for path in paths:
        for site in CHECKSUM_SITES:
            try:
                if sha512 := _beside(f"{site}/{path}", downloader):
                    return path, sha512
            except UnavailableError as error:
                outages.append(f"\n  {error}")
        if outages:
            break
    else:
        raise RequestError(
            f"Apache publishes no checksum for {paths[-1]}.",
            f"Correct `version`. For a build of your own: {_pin(product)}",
        )
    # Over plain HTTP, whoever could change the tarball could change its checksum as well.
    if origins.is_url(release) and _protected(release.source):
        for path in paths:
            if sha512 := _beside(f"{release.source.rstrip('/')}/{path}", downloader):
                progress.note(
                    f"Apache is out of reach, so {path} is checked against the mirror's own "
                    "checksum. Set `sha512` in the inventory to rely on the mirror for nothing."
                )
                return path, sha512
    raise HowdahError(f"Could not get Apache's checksum:{''.join(outages)}", _pin(product))


def _beside(url: str, downloader: Downloader) -> str | None:
    """The digest in the tarball's `.sha512` file. None if there is none that can be trusted."""
    parts = urlsplit(url)
    address = Address(parts._replace(path=f"{parts.path}.sha512").geturl())
    if not _protected(url):
        return None
    try:
        body, final_url = downloader.read(address, limit=1 << 16)
    except UnavailableError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return None
        raise
    if sha512 := _protected(final_url) and parse_sha512(body.decode(errors="replace")):
        return sha512
    raise UnavailableError(address, "it holds no SHA-512, or came over plain HTTP")


def _protected(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or parts.hostname in ("localhost", "127.0.0.1", "::1")


def _checked_file(release: Release) -> Path:
    path = Path(release.source)
    found, expected = origins.file_sha512(path), release.sha512
    beside = path.with_name(f"{path.name}.sha512")
    if not expected and beside.is_file():
        expected = parse_sha512(beside.read_text(encoding="utf-8", errors="replace"))
        if not expected:
            raise RequestError(f"{beside} holds no SHA-512.", "Download it again, or remove it.")
    if expected and expected.lower() != found:
        raise RequestError(
            f"The SHA-512 of {path} is {found}, not {expected}.", "Download the tarball again."
        )
    return path


def _pin(product: str) -> str:
    return f"Add the tarball's `sha512:` under `{product}:` in the inventory."
