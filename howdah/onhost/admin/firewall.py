"""Loads our nftables table, and tells ufw about the members."""

from __future__ import annotations

from howdah.onhost.admin import blocks, files, programs
from howdah.onhost.admin.records import Resource

GUARD = "howdah-firewall.service"


def ufw_state() -> str:
    settings = files.read("/etc/ufw/ufw.conf")
    if settings is None or files.read("/etc/ufw/before.rules") is None:
        return ""
    return "active" if "ENABLED=yes" in settings.splitlines() else "inactive"


class Table(files.Kind):
    """Named by its file. Its content names an empty chain that marks this version of the rules."""

    def holds(self, summary: Resource) -> bool:
        loaded = programs.attempt(["nft", "list", "chain", "inet", "howdah", summary.content])
        return (
            not loaded.returncode
            and not programs.attempt(["systemctl", "is-active", GUARD]).returncode
        )

    def apply(self, resource: Resource) -> None:
        programs.run(["nft", "--file", resource.name])
        programs.run(["systemctl", "start", GUARD])

    def remove(self, summary: Resource) -> None:
        programs.attempt(["systemctl", "stop", GUARD])
        programs.attempt(["nft", "delete", "table", "inet", "howdah"])


class Ufw(blocks.Block):
    """An accept in our table cannot undo a drop in ufw's."""

    def _reload(self) -> None:
        if ufw_state() == "active":
            programs.run(["ufw", "reload"])

    def apply(self, resource: Resource) -> None:
        super().apply(resource)
        self._reload()

    def remove(self, summary: Resource) -> None:
        super().remove(summary)
        self._reload()
