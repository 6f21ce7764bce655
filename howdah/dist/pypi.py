"""Where a Python source package comes from: wherever the user's pip would look."""

import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from howdah.dist.download import Address, Downloader, Route, UnavailableError
from howdah.errors import HowdahError

CURE = (
    "Check the network and run the command again: it carries on where it stopped. "
    "HTTPS_PROXY and pip's settings (`pip config list`) are honoured. "
    "With no internet here, use the `bundle` task on a machine that has it."
)

# pip itself merges its files, variables and defaults. `pip download` is no use here: it runs the
# package's setup.py and shows no progress to a caller.
_PRINT_SETTINGS = """
import json
from pip._internal.commands import create_command
print(json.dumps(vars(create_command("download").parse_args([])[0]), default=str))
"""


def locate(name: str, version: str, downloader: Downloader) -> Address:
    """The address of the package's `.tar.gz`."""
    filename = f"{name}-{version}.tar.gz"
    settings = _pip_settings()
    pages = []
    for place in settings["find_links"]:
        local = Path(place.removeprefix("file://")).expanduser().absolute() / filename
        if local.is_file():
            return Address(local.as_uri())
        if place.startswith(("http://", "https://")):
            pages.append(place)
    if not settings["no_index"]:
        indexes = [settings["index_url"], *settings["extra_index_urls"]]
        pages += [f"{index.rstrip('/')}/{name}/" for index in indexes]

    failures = []
    for url in pages:
        page = Address(url, _route(settings, url))
        try:
            body, base = downloader.read(page)
        except UnavailableError as error:
            failures.append(f"\n  {error}")
            continue
        links = _Links()
        links.feed(body.decode(errors="replace"))
        for link in (urldefrag(urljoin(base, href)).url for href in links.found):
            if urlsplit(link).path.endswith(f"/{filename}"):
                # The index's password goes to the index's own host and to no other.
                return Address(link, _route(settings, url if _site(link) == _site(url) else link))
        failures.append(f"\n  {page}: not listed")
    why = "".join(failures) or " pip is set to use no index."
    raise HowdahError(f"Could not find {filename}:{why}", CURE)


def _pip_settings() -> dict[str, Any]:
    pip = subprocess.run(
        [sys.executable, "-c", _PRINT_SETTINGS],
        cwd="/",  # Away from any file of the user's that is named like a module.
        capture_output=True,
        text=True,
        check=False,
    )
    if pip.returncode:
        why = (pip.stderr or pip.stdout).strip().rpartition("\n")[2]
        raise HowdahError(f"Could not read pip's settings: {why}", "Try `pip config debug`.")
    settings: dict[str, Any] = json.loads(pip.stdout)
    return settings


def _route(settings: dict[str, Any], url: str) -> Route:
    parts = urlsplit(url)
    login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    trusted = {parts.hostname, _site(url)[1]} & set(settings["trusted_hosts"])
    authorities = False if trusted else settings["cert"]
    return Route(login, settings["proxy"] or None, authorities, settings["client_cert"])


def _site(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.rpartition("@")[2]


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (href := dict(attrs).get("href")):
            self.found.append(href)
