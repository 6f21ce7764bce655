import json

import pytest

from howdah.cluster import vagrant


@pytest.fixture
def inventory(tmp_path):
    return tmp_path / "lab.yml"


def make(inventory, name, machine_id):
    folder = inventory.parent / "machines" / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "id").write_text(machine_id)
    record = inventory.parent / ".vagrant" / inventory.name / f"{name}.json"
    record.parent.mkdir(parents=True, exist_ok=True)
    login = {"host": "127.0.0.1", "port": 2222, "user": "vagrant", "key": str(folder / "key")}
    record.write_text(json.dumps({"id": machine_id, "folder": str(folder), **login}))
    return folder


def test_only_machines_that_vagrant_made_have_a_login(inventory):
    folder = make(inventory, "node1", "a1")
    found = vagrant.logins(inventory, ["node1", "node2"])
    assert list(found) == ["node1"]
    assert (found["node1"].port, found["node1"].key) == (2222, folder / "key")


def test_the_record_of_a_destroyed_or_replaced_machine_is_not_used(inventory):
    (make(inventory, "node1", "a1") / "id").unlink()
    (make(inventory, "node2", "a2") / "id").write_text("another")
    assert vagrant.logins(inventory, ["node1", "node2"]) == {}


def test_a_machine_made_again_gets_a_new_known_hosts_file(inventory):
    make(inventory, "node1", "a1")
    before = vagrant.logins(inventory, ["node1"])["node1"].known_hosts
    make(inventory, "node1", "b1")
    assert vagrant.logins(inventory, ["node1"])["node1"].known_hosts != before
