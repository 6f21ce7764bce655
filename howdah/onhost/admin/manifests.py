"""Reads and writes what a host remembers: its manifest, and the cluster's roster."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path
from typing import Any

from howdah.errors import HowdahError, RequestError
from howdah.onhost.admin import files, layout
from howdah.onhost.admin.records import Daemon, Manifest, Member, Resource, Roster

FORMAT = 1


def path_of(name: str) -> Path:
    return Path(layout.here().data, f"{name}.json")


def load(name: str) -> dict[str, Any] | None:
    text = files.read(path_of(name))
    if text is None:
        return None
    try:
        fields: dict[str, Any] = json.loads(text)
        version = fields.pop("format")
    except (ValueError, KeyError):
        raise HowdahError(
            f"{path_of(name)} is damaged.", "Delete it there; `provision` then writes it again."
        ) from None
    if version > FORMAT:
        raise RequestError(
            f"{path_of(name)} has format {version}, and this Howdah reads up to {FORMAT}.",
            "A newer Howdah provisioned this cluster. Upgrade yours.",
        )
    return fields


def store(name: str, fields: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **fields}, indent=1, default=vars)
    if text != files.read(path_of(name)):
        files.write(path_of(name), text)


def as_manifest(fields: dict[str, Any]) -> Manifest:
    resources = [Resource(**resource) for resource in fields["resources"]]
    daemons = [Daemon(**daemon) for daemon in fields["daemons"]]
    return Manifest(**{**fields, "resources": resources, "daemons": daemons})


def manifest() -> Manifest | None:
    fields = load("manifest")
    return as_manifest(fields) if fields else None


def installed() -> Manifest:
    found = manifest()
    if not found or not found.resources:
        raise HowdahError("Howdah is not installed on this host.", "Run `invoke provision`.")
    return found


def roster() -> Roster | None:
    fields = load("roster")
    if not fields:
        return None
    return Roster(**{**fields, "members": [Member(**member) for member in fields["members"]]})


def amend(**changes: Any) -> None:
    found = manifest()
    if found:
        store("manifest", vars(dataclasses.replace(found, **changes)))


def mark_done(step: str, value: str) -> None:
    amend(done={**installed().done, step: value})
