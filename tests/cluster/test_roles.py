from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.cluster.roles import place
from howdah.errors import RequestError
from tests.cluster.test_sizing import cluster_of


def holders(placed, daemon):
    return [name for name, daemons in placed.items() if daemon in daemons]


@given(st.integers(1, 12), st.integers(0, 12), st.booleans(), st.randoms())
def test_reordering_and_growing_moves_no_daemon(count, more, ha, seeded):
    ha = ha and count >= 3
    before, grown = place(cluster_of(count, ha=ha), {}), cluster_of(count + more, ha=ha)
    after = place(replace(grown, hosts=tuple(seeded.sample(grown.hosts, count + more))), before)
    assert list(after.items())[:count] == list(before.items())


def test_a_large_cluster_has_a_master_of_its_own():
    assert "n0" in holders(place(cluster_of(7), {}), "datanode")
    assert "n0" not in holders(place(cluster_of(8), {}), "datanode")


def test_high_availability_keeps_history_off_both_masters_and_cannot_be_dropped():
    placed = place(cluster_of(4, ha=True), place(cluster_of(4), {}))
    assert holders(placed, "namenode") == holders(placed, "resourcemanager") == ["n0", "n1"]
    assert holders(placed, "zookeeper") == ["n0", "n1", "n2"]
    assert holders(placed, "historyserver") == ["n2"]
    with pytest.raises(RequestError, match="ha: true"):
        place(cluster_of(4), placed)
    without_third = tuple(host for host in cluster_of(4).hosts if host.name != "n2")
    with pytest.raises(RequestError, match="n2 is one of the three"):
        place(replace(cluster_of(4, ha=True), hosts=without_third), placed)
