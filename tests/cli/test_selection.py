from concurrent.futures import ThreadPoolExecutor

import pytest

from howdah.cli.display import Console
from howdah.cli.selection import select
from howdah.cluster import known
from howdah.cluster.inventory import load
from howdah.cluster.model import LOCAL
from howdah.errors import RequestError


@pytest.fixture
def cluster(tmp_path, home):
    def write(file, name="lab", address="10.0.0.1"):
        (tmp_path / file).write_text(f"name: {name}\nhosts: {{node1: {address}}}\n")
        return load(tmp_path / file)

    return write


def test_the_flag_beats_the_environment_which_beats_the_provisioned_cluster(cluster, monkeypatch):
    provisioned, other = cluster("a.yml"), cluster("b.yml", "other")
    assert select(None) == LOCAL
    known.remember(provisioned)
    assert select(None) == provisioned
    monkeypatch.setenv("HOWDAH_HOSTS", str(other.inventory))
    assert select(None) == other
    assert select("local") == LOCAL


def test_the_first_line_names_the_cluster(cluster, capsys):
    path = cluster("a.yml").inventory
    Console().cluster(str(path))
    assert capsys.readouterr() == ("", f"Cluster: lab (1 host, {path})\n")


def test_two_clusters_are_listed_even_if_they_share_a_name(cluster):
    first, second = cluster("a.yml"), cluster("b.yml", address="10.0.0.2")
    known.remember(first)
    known.remember(second)
    with pytest.raises(RequestError, match=r"(?s)--hosts=.*a\.yml.*--hosts=.*b\.yml"):
        select(None)
    known.forget(first)
    assert select(None) == second


def test_a_vanished_inventory_is_an_error_until_it_is_provisioned_from_its_new_place(cluster):
    old = cluster("a.yml")
    known.remember(old)
    old.inventory.unlink()
    with pytest.raises(RequestError, match="is gone"):
        select(None)
    known.remember(moved := cluster("b.yml"))
    assert select(None) == moved


def test_nothing_wrong_falls_back_to_local(home, monkeypatch):
    with pytest.raises(RequestError, match="is empty"):
        select("")
    home.mkdir()
    known.file().write_text("[{")
    with pytest.raises(RequestError, match="damaged"):
        select(None)
    monkeypatch.setenv("HOWDAH_HOSTS", str(home / "absent.yml"))
    with pytest.raises(RequestError, match="HOWDAH_HOSTS"):
        select(None)


def test_provisions_that_end_together_are_all_remembered(cluster):
    clusters = [cluster(f"{name}.yml", name) for name in "abcd"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(known.remember, [*clusters, LOCAL]))
    assert sorted(each.name for each in known.entries()) == list("abcd")
