"""Where Maven artifacts come from: the mirror in the user's settings, or else jgo's default."""

import os
import re
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree

from howdah.dist.download import Address, Route
from howdah.errors import RequestError

CURE = (
    "Check the network and run the command again: it carries on where it stopped. "
    "HTTPS_PROXY and a mirror in ~/.m2/settings.xml are honoured. "
    "With no internet here, use the `bundle` task on a machine that has it."
)

Section = dict[str, str]


def repository() -> Address:
    """The repository's base URL, with no slash at its end."""
    from jgo.constants import MAVEN_CENTRAL_URL

    mirrors = _sections("mirror")
    # As in Maven, a mirror of exactly `central` wins over an earlier pattern.
    mirrors.sort(key=lambda mirror: mirror.get("mirrorOf") != "central")
    mirror = next((m for m in mirrors if "url" in m and _covers_central(m)), {})
    url = mirror.get("url", MAVEN_CENTRAL_URL).rstrip("/")
    logins = {
        server.get("id"): (server["username"], server.get("password", ""))
        for server in _sections("server")
        if "username" in server
    }
    return Address(url, Route(logins.get(mirror.get("id", "central")), _proxy(url)))


def _covers_central(mirror: Section) -> bool:
    patterns = {pattern.strip() for pattern in mirror.get("mirrorOf", "").split(",")}
    return "!central" not in patterns and bool(patterns & {"central", "*", "external:*"})


def _proxy(url: str) -> str | None:
    target = urlsplit(url)
    # Maven sends HTTPS through an `http` proxy when there is no `https` one.
    for protocol in (target.scheme, "http"):
        for proxy in _sections("proxy"):
            exempt = re.split(r"\s*[|,]\s*", proxy.get("nonProxyHosts", ""))
            if (
                "host" in proxy
                and proxy.get("active", "true") == "true"
                and proxy.get("protocol", "http") == protocol
                and not any(fnmatch(target.hostname or "", pattern) for pattern in exempt)
            ):
                user, password = (
                    quote(proxy.get(k, ""), safe="") for k in ("username", "password")
                )
                login = f"{user}:{password}@" if user else ""
                return f"http://{login}{proxy['host']}:{proxy.get('port', '8080')}"
    return None


def _sections(tag: str) -> list[Section]:
    path = Path.home() / ".m2" / "settings.xml"
    if not path.is_file():
        return []
    try:
        settings = ElementTree.parse(path)
    except ElementTree.ParseError as error:
        raise RequestError(f"{path} is not valid XML: {error}.", "Correct it.") from error
    return [
        {field.tag.rpartition("}")[2]: _expand(field.text) for field in section if field.text}
        for section in settings.iterfind(f"*/{{*}}{tag}")
    ]


def _expand(text: str) -> str:
    text = text.strip().replace("${user.home}", str(Path.home()))
    return re.sub(r"\$\{env\.(\w+)\}", lambda match: os.environ.get(match[1], match[0]), text)
