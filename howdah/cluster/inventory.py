"""An inventory file as a Cluster. docs/inventory.md is the reference."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from howdah.cluster import inventory_values as values
from howdah.cluster.document import Document, Place
from howdah.cluster.inventory_hosts import beside, read_hosts
from howdah.cluster.inventory_keys import CONFIG_FILES, InventoryKeys, ReleaseKeys, UserKeys, advice
from howdah.cluster.model import Cluster, Release, Ssh, User
from howdah.errors import RequestError
from howdah.spelling import suggest

_MAX_KEY_FILE = 64 * 1024


def load(path: Path) -> Cluster:
    """Raises RequestError, listing every mistake with its line."""
    if not os.path.exists(path):
        raise RequestError(
            f"There is no inventory at {path}.",
            "--hosts takes the path of an inventory file, or `local`. The `init` task writes one.",
        )
    document = Document(path, advice)
    keys = document.salvage(InventoryKeys, document.value)
    if isinstance(document.value, dict):
        for key, example in (("name", "lab"), ("hosts", "{node1: {address: 192.168.56.11}}")):
            # A faulty or misspelt key has been reported already.
            faulty = (each for each in document.value if document.is_faulty((each,)))
            if not getattr(keys, key) and not any(suggest(each, [key]) for each in faulty):
                document.complain((), f"The inventory has no {key}. Add `{key}: {example}`.")
    inventory = document.folder / path.name
    names = [name.lower() for name in keys.hosts if values.is_host_name(name)]
    logins: dict[str, Ssh] = {}
    if uses_vagrant := bool(names) and "vagrant" in document.value:
        from howdah.cluster import vagrant

        logins = vagrant.logins(inventory, names)
    config = _config(document, keys.config)
    cluster = Cluster(
        name=keys.name,
        hosts=read_hosts(document, keys, logins),
        inventory=inventory,
        hadoop=_release(document, "hadoop", keys.hadoop, Cluster.hadoop, values.hadoop_version),
        spark=_release(document, "spark", keys.spark, Cluster.spark, values.spark_version),
        java=int(keys.java or Cluster.java),
        config=config,
        config_lines={
            (file, key): document.line(("config", file, key))
            for file, settings in config.items()
            for key in settings
        },
        trusted_networks=tuple(dict.fromkeys(keys.trusted_networks)),
        users=tuple(_user(document, name, given) for name, given in keys.users.items()),
        ha=keys.ha,
        unmade=tuple(name for name in names if uses_vagrant and name not in logins),
    )
    if keys.ha and sum(host.roles != frozenset() for host in cluster.hosts) < 3:
        document.complain(("ha",), "High availability needs three hosts that are not clients.")
    if document.mistakes:
        raise document.error()
    return cluster


def _config(document: Document, files: dict[str, object]) -> dict[str, dict[str, str]]:
    config = {}
    for file, settings in files.items():
        if file not in CONFIG_FILES:
            hint = suggest(file, CONFIG_FILES) or f" The files are {', '.join(CONFIG_FILES)}."
            document.complain(("config", file), f"Unknown file.{hint}")
        elif isinstance(settings, dict):
            config[file] = {key: _setting(document, file, key, settings[key]) for key in settings}
        elif settings is not None:
            document.complain(("config", file), "Write each setting as `name: value`.")
    return config


def _setting(document: Document, file: str, key: str, given: object) -> str:
    place = ("config", file, key)
    if not document.check(place, values.setting_name, key):
        return ""
    text = document.check(place, values.setting_value, given) or ""
    if file == "spark-defaults":
        if not key.startswith("spark."):
            document.complain(place, "Spark ignores a setting that does not start with `spark.`.")
        if "\n" in text:
            document.complain(place, "A Spark setting must be a single line.")
    is_boolean = text.lower() in ("true", "false") and not document.is_quoted(place)
    return text.lower() if is_boolean else text


def _release(
    document: Document,
    name: str,
    keys: ReleaseKeys | None,
    default: Release,
    check_version: Callable[[str], str],
) -> Release:
    if keys is None:
        return default
    release = Release(keys.version or default.version, keys.source, keys.sha512)
    document.check((name, "version"), check_version, release.version)
    if keys.sha512 and keys.source == "slim":
        document.complain((name, "sha512"), "This is a tarball's hash, so set `source` as well.")
    if keys.source.endswith(values.TARBALL):
        if not keys.version:
            document.complain((name,), "Add `version`, to say which release the tarball holds.")
        if "://" not in keys.source:
            return replace(release, source=str(beside(document, keys.source)))
    return release


def _user(document: Document, name: str, given: object) -> User:
    place = ("users", name)
    if name in UserKeys.model_fields:
        document.complain(place, "This is a key, not a user. Check its indentation.")
        return User(name)
    document.check(place, values.user_name, name)
    keys = document.salvage(UserKeys, given, place)
    lines = [
        line
        for index, key in enumerate(keys.keys)
        for line in _public_keys(document, (*place, "keys", index), key)
    ]
    return User(name, tuple(dict.fromkeys(lines)), keys.quota)


def _public_keys(document: Document, place: Place, given: str) -> list[str]:
    lines = [given]
    if given.endswith(".pub") and " AAAA" not in given:
        lines = document.check(place, lambda path: _key_file(document, path), given) or []
    return [key for line in lines if (key := document.check(place, values.public_key, line))]


def _key_file(document: Document, given: str) -> list[str]:
    path = beside(document, values.local_path(given))
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(_MAX_KEY_FILE + 1)
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from None
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    if not lines or len(text) > _MAX_KEY_FILE:
        raise ValueError(f"{path} is empty, or too large for a file of public keys.")
    return lines
