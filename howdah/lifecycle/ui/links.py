"""Points the links between a cluster's pages at the proxy.

`http://node2:8042/x` becomes `/.howdah/node2:8042/x`, which any of the proxy's origins serves.
Only links change: the text of a log or of a file is never touched.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

PREFIX = "/.howdah/"
SCRIPT_PATH = f"{PREFIX}links.js"
SCRIPT_TAG = f'<script src="{SCRIPT_PATH}"></script>'.encode()

_AUTHORITY = r"(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>[0-9]{1,5})(?=[/?#'\"]|$)"
_URL = re.compile(rf"(?:http:)?//{_AUTHORITY}", re.ASCII)
_DETOUR = re.compile(re.escape(PREFIX) + _AUTHORITY, re.ASCII)
_IN_HTML = re.compile(
    rf"""((?:\b(?:href|src|action)=["']|content="\d+; ?url=))({_URL.pattern})""".encode(), re.I
)
_LONGEST_TAG = 8192

# HDFS and Spark put many links together in the browser, out of bare host names and ports.
_SCRIPT = """
const howdahMembers = new Set(%s);
function howdahLinks() {
  for (const link of document.querySelectorAll('a[href*="//"]')) {
    const elsewhere = link.protocol === "http:" && link.port && link.origin !== location.origin;
    if (elsewhere && howdahMembers.has(link.hostname)) {
      link.href = %s + link.host + link.pathname + link.search + link.hash;
    }
  }
}
new MutationObserver(howdahLinks).observe(
  document, {subtree: true, childList: true, attributeFilter: ["href"]});
howdahLinks();
"""


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int

    @classmethod
    def parse(cls, authority: str) -> "Endpoint":
        host, _, port = authority.rpartition(":")
        return cls(host.lower(), int(port))

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def detour(path: str) -> tuple[Endpoint, str] | None:
    """Where a rewritten link leads: the daemon, and the path there."""
    found = _DETOUR.match(path)
    if not found or not 0 < int(found["port"]) < 1 << 16:
        return None
    rest = path[found.end() :]
    return Endpoint(found["host"].lower(), int(found["port"])), "/" + rest.removeprefix("/")


@dataclass(frozen=True)
class Links:
    members: Mapping[str, str]
    """The address to dial, by every name that a URL may use for a member, in lower case."""

    def url(self, text: str) -> str:
        found = _URL.match(text)
        if found and found["host"].lower() in self.members:
            return PREFIX + text[found.start("host") :]
        return text

    def html(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """A page of any size, in constant memory."""
        held = b""
        for chunk in chunks:
            held += chunk
            cut = held.rfind(b"<", max(len(held) - _LONGEST_TAG, 0))  # this tag may be unfinished
            cut = len(held) if cut < 0 else cut
            yield self._tags(held[:cut])
            held = held[cut:]
        yield self._tags(held)

    def _tags(self, html: bytes) -> bytes:
        if b"//" not in html:
            return html
        return _IN_HTML.sub(lambda found: found[1] + self.url(found[2].decode()).encode(), html)

    def webhdfs_location(self, body: bytes) -> bytes:
        """With `noredirect=true`, WebHDFS names the DataNode in JSON, for a script to follow."""
        answer = json.loads(body)
        return json.dumps({**answer, "Location": self.url(answer["Location"])}).encode()

    def script(self) -> bytes:
        return (_SCRIPT % (json.dumps(sorted(self.members)), json.dumps(PREFIX))).encode()
