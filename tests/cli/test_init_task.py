import re

from howdah.cli.init_task import init
from howdah.cluster.inventory import load


def test_init_writes_an_inventory_that_loads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert init.run([]) == 0
    assert len(load(tmp_path / "inventory.yml").hosts) == 3


def test_the_commented_examples_load_too(tmp_path):
    path = tmp_path / "new" / "lab.yml"
    assert init.run([str(path)]) == 0
    text = re.sub(r"(?m)^( *)# (  |\w+:(?= [\[{\d]|$))", r"\1\2", path.read_text())
    path.write_text(text.replace("keys/alice.pub", ""))
    cluster = load(path)
    assert (cluster.hosts[3].cores, cluster.java, cluster.users[0].name) == (4, 11, "alice")


def test_init_never_writes_over_a_file_or_through_a_link(tmp_path):
    (tmp_path / "mine.yml").write_text("mine")
    (tmp_path / "link.yml").symlink_to("elsewhere")
    assert init.run([str(tmp_path / "mine.yml")]) == init.run([str(tmp_path / "link.yml")]) == 2
    assert (tmp_path / "mine.yml").read_text() == "mine"
    assert not (tmp_path / "elsewhere").exists()
