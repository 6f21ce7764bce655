"""Finding a release tarball, and a SHA-512 for it that deserves trust."""

import re
from dataclasses import dataclass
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


@dataclass(frozen=True)
class _Choice:
    urls: tuple[str, ...]
    path: str | None
    """Where Apache's sites have this tarball. None for a name that Apache does not use."""


def fetch(product: Product, release: Release, architecture: str, progress: Progress) -> Path:
    """The tarball on this machine, checked."""
    if origins.is_file(release):
        return _checked_file(release)
    choices = _choices(product, release, architecture)
    with Downloader(f"{product.title()} {release.version}", progress) as downloader:
        if release.sha512:
            choice, sha512 = choices[0], release.sha512.lower()
        else:
            choice, sha512 = _published(product, choices, downloader, progress)
        if not intact(sha512, "sha512"):
            downloader.fetch([Wanted(list(map(Address, choice.urls)), "sha512", sha512)], _CURE)
    return stored(sha512)


def parse_sha512(text: str) -> str | None:
    """The digest in `sha512sum`'s, BSD's or `gpg --print-md`'s format. The name may be wrong."""
    match = re.search(r"(?i)\b(?:[0-9a-f]{128}|(?:[0-9a-f]{8}\s+){15}[0-9a-f]{8})\b", text)
    return "".join(match[0].split()).lower() if match else None


def _choices(product: Product, release: Release, architecture: str) -> list[_Choice]:
    """Best first. Not every release has an ARM build, and the plain one runs there as pure Java."""
    name = f"{product}-{release.version}"
    if product == "spark":
        paths = {"": f"spark/{name}/{name}-bin-hadoop3.tgz"}
    else:
        paths = {end: f"hadoop/common/{name}/{name}{end}.tar.gz" for end in ("", origins.ARM)}
    if not origins.is_mirrored(release):
        filename = urlsplit(release.source).path.rpartition("/")[2]
        path = next((path for path in paths.values() if path.endswith(f"/{filename}")), None)
        return [_Choice((release.source,), path)]
    sites = APACHE_SITES if release.source == origins.APACHE else (release.source.rstrip("/"),)
    return [
        _Choice(tuple(f"{site}/{paths[end]}" for site in sites), paths[end])
        for end in dict.fromkeys((origins.variant(product, release, architecture), ""))
    ]


def _published(
    product: Product, choices: list[_Choice], downloader: Downloader, progress: Progress
) -> tuple[_Choice, str]:
    """The first choice that has a checksum: Apache's, or with consent the source's own."""
    failures: list[UnavailableError] = []

    def first(urls: list[str]) -> str | None:
        for url in urls:
            try:
                if sha512 := _beside(url, downloader):
                    return sha512
            except UnavailableError as error:
                failures.append(error)
        return None

    for choice in choices:
        if failures:
            break
        if choice.path and (sha512 := first([f"{s}/{choice.path}" for s in CHECKSUM_SITES])):
            return choice, sha512
    for choice in choices:
        if choice.urls[0].startswith(APACHE_SITES) or not (sha512 := first([choice.urls[0]])):
            continue
        if choice.path:
            progress.confirm(
                f"Apache's checksum of {Address(choice.urls[0])} cannot be had, and the inventory "
                "has no `sha512`. Trust the checksum from that same server?"
            )
        return choice, sha512
    why = "".join(f"\n  {failure}" for failure in failures)
    raise (HowdahError if failures else RequestError)(
        f"Found no checksum to trust for {Address(choices[-1].urls[0])}.{why}",
        f"Check `version` and `source`, or add the tarball's `sha512:` under `{product}:`.",
    )


def _beside(url: str, downloader: Downloader) -> str | None:
    """The digest in the tarball's `.sha512` file. None if there is none that can be trusted."""
    parts = urlsplit(url)
    address = Address(parts._replace(path=f"{parts.path}.sha512").geturl())
    # Over plain HTTP, whoever could change the tarball could change its checksum as well.
    if not _protected(url):
        return None
    try:
        body, final_url = downloader.read(address, limit=1 << 16)
    except UnavailableError as error:
        if error.absent:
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
