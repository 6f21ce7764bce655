"""How to log in to machines that the Vagrantfile made, from the records it leaves."""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path

from howdah.cluster.model import Ssh
from howdah.errors import RequestError


def logins(inventory: Path, names: Iterable[str]) -> dict[str, Ssh]:
    """By host name. A machine that was never made, or has been destroyed, is left out."""
    inventory = inventory.resolve()
    records = inventory.parent / ".vagrant" / inventory.name
    by_name = {record.stem.lower(): record for record in records.glob("*.json")}
    found = {name: _login(by_name[name.lower()]) for name in names if name.lower() in by_name}
    return {name: login for name, login in found.items() if login}


def not_created(inventory: Path, names: Iterable[str]) -> RequestError:
    return RequestError(
        f"{inventory} describes Vagrant's machines, and Vagrant has not made {', '.join(names)}.",
        f"In Howdah's checkout, run `HOWDAH_HOSTS={shlex.quote(str(inventory))} vagrant up`. "
        "If the hosts are not Vagrant's, remove the inventory's `vagrant:` key.",
    )


def _login(path: Path) -> Ssh | None:
    try:
        record = json.loads(path.read_bytes())
        folder = Path(record["folder"])
        if (folder / "id").read_text().strip() != record["id"]:
            return None
        return Ssh(
            host=record["host"],
            user=record["user"],
            port=record["port"],
            key=Path(record["key"]),
            # A machine made again has a new id, so only then is a new host key accepted.
            known_hosts=folder / f"known_hosts-{record['id']}",
        )
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        return None
