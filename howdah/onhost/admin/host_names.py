"""Makes members' names resolve to their cluster addresses. Runs at every boot too.

A block alone is not enough: the resolver sorts 127.0.1.1 ahead of a real address wherever it stands.
So lines that name a member are set aside behind a marker, and `destroy` brings them back.
"""

from __future__ import annotations

import socket
from pathlib import Path

from howdah.onhost.admin import blocks, files, layout
from howdah.onhost.admin.records import Resource, digest

HOSTS = Path("/etc/hosts")
_SET_ASIDE = "#howdah# "


def restored(text: str) -> str:
    lines = blocks.without(text).splitlines(keepends=True)
    return "".join(
        line[len(_SET_ASIDE) :] if line.startswith(_SET_ASIDE) else line for line in lines
    )


def rewritten(text: str, members: str, own_name: str, hostname: str) -> str:
    """`members` has an `address name` line each. The system's own name joins this host's line."""
    block = [line.split() for line in members.splitlines()]
    names = {name for _, name in block}
    if hostname.lower() not in names and not hostname.startswith("localhost"):
        names.add(hostname.lower())
        block = [[*words, hostname] if words[1] == own_name else words for words in block]
    rest = []
    for line in restored(text).splitlines(keepends=True):
        words = line.partition("#")[0].split()
        others = [word for word in words[1:] if word.lower() not in names]
        clashes = len(others) < len(words[1:])
        rest.append(_SET_ASIDE + line if clashes else line)
        if clashes and others:
            block.append([words[0], *others])
    lines = "".join(" ".join(words) + "\n" for words in block)
    return blocks.BEGIN + lines + blocks.END + "".join(rest)


def _members() -> str:
    return files.read(f"{layout.here().etc}/members") or ""


def _texts() -> tuple[str, str]:
    own_name = (files.read(f"{layout.here().etc}/host") or "").strip()
    text = files.read(HOSTS) or ""
    return text, rewritten(text, _members(), own_name, socket.gethostname())


def refresh() -> None:
    now, wanted = _texts()
    if now != wanted:
        blocks.rewrite(HOSTS, wanted)


class HostNames(files.Kind):
    """Its content is the digest of the list of members."""

    def holds(self, summary: Resource) -> bool:
        now, wanted = _texts()
        return now == wanted and digest(_members()) == summary.content

    def apply(self, resource: Resource) -> None:
        refresh()

    def remove(self, summary: Resource) -> None:
        blocks.rewrite(HOSTS, restored(files.read(HOSTS) or ""))
