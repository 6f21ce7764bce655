"""Judgements that the shared clusters cannot be brought to. tests/e2e causes the faults for real."""

from dataclasses import replace
from pathlib import Path

import pytest

from howdah.cli.health_text import status_text
from howdah.cluster import roles
from howdah.cluster.model import Cluster, Host, Ssh
from howdah.errors import ContactLostError
from howdah.lifecycle import status
from howdah.lifecycle.doctor import daemons, disks, hdfs, members
from howdah.lifecycle.doctor.case import Case, Clock
from howdah.lifecycle.sighting import Sighting
from howdah.onhost.admin.records import Facts, Member, Roster, Storage
from howdah.onhost.clients.namenode import DataNode, Report
from howdah.onhost.clients.yarn import Node
from howdah.onhost.watch.examination import Examination
from howdah.onhost.watch.glance import Glance, Scheduler

NAMES = ("a", "b", "c")
METRICS = ("totalMB", "allocatedMB", "totalVirtualCores", "containersAllocated", "activeNodes")


def sighting(*, ha=False, active="a", down=(), upgraded_from=None, **report):
    hosts = tuple(Host(name, f"10.0.0.{n}", Ssh(name)) for n, name in enumerate(NAMES, 1))
    cluster = Cluster("lab", hosts, Path("lab.yml"), ha=ha)
    placed = roles.place(cluster, {})
    everyone = [
        Member(h.name, h.address, placed[h.name], ["/d"], "", 0, 0, "", "", "", None, None)
        for h in hosts
    ]
    roster = Roster("lab", "id", everyone, {}, [], {"version": "3.4.2"}, True)
    roster = replace(roster, upgraded_from=upgraded_from)
    up = [host for host in hosts if host.name not in down]
    datanodes = [DataNode(host.address, True, "In Service", 0, 0, 1 << 40) for host in up]
    nodes = [Node(host.name, "RUNNING", "", "", 0, 0, 0) for host in up]
    glances = {}
    for name in (host.name for host in up):
        glances[name] = Glance(roster, dict.fromkeys(placed[name], "running"))
        if "namenode" in placed[name]:
            state = "active" if name == active else "standby"
            glances[name] = replace(
                glances[name],
                hdfs=replace(Report("", state, "", 0, 0, 0, 0, 0, datanodes, 0), **report),
                yarn=Scheduler(state, dict.fromkeys(METRICS, 1), nodes),
            )
    return Sighting(cluster, glances, {n: ContactLostError(f"Cannot reach {n}.") for n in down})


def case(seen, **more):
    facts = {name: Facts() for name in seen.glances}
    examined = {name: Examination() for name in seen.glances}
    return replace(Case(seen, seen.roster, facts, examined), **more)


def test_status_marks_the_active_master_and_survives_the_other():
    both = status.summarize(sighting(ha=True, active="b"))
    assert [host.daemons.get("namenode") for host in both.hosts] == ["standby", "active", None]
    assert both.exit_code == 0
    one = status.summarize(sighting(ha=True, active="b", down=["a"]))
    assert (one.hdfs.active, one.yarn.active, one.problems) == ("b", "b", ["Cannot reach a."])
    assert one.exit_code == 1


def test_status_with_no_host_answering_exits_with_3():
    nobody = status.summarize(sighting(down=NAMES))
    assert nobody.exit_code == 3
    assert "Cannot reach c." in status_text(nobody)


def test_an_open_upgrade_is_shown_and_is_no_problem():
    seen = sighting(upgraded_from={"version": "3.3.5"})
    assert status.summarize(seen).exit_code == 0
    assert "from Hadoop 3.3.5 to 3.4.2 is open" in status_text(status.summarize(seen))
    assert [each.is_problem for each in members.upgrade(case(seen))] == [False]


def test_two_standbys_point_to_the_quorum():
    found = list(daemons.masters(case(sighting(ha=True, active=None))))
    assert [each.kind for each in found] == ["no-master"] * 2
    assert "two of a, b, c" in found[0].cure


@pytest.mark.parametrize(
    ("offsets", "error", "blamed"),
    [
        ({"a": 900, "b": 901, "c": 0}, 0, ["c"]),
        ({"a": 900, "b": 901}, 0, []),
        ({"a": -60, "b": 1}, 0, ["a"]),
        ({"a": 0, "b": 60}, 0, ["b"]),
        ({"a": 0, "b": 14}, 3, []),
    ],
)
def test_a_clock_is_judged_by_the_other_hosts(offsets, error, blamed):
    clocks = {name: Clock(ahead, error) for name, ahead in offsets.items()}
    assert [each.host for each in members.clocks(case(sighting(), clocks=clocks))] == blamed


def test_nobody_is_told_to_delete_files_that_an_absent_worker_may_hold():
    [waiting] = hdfs.blocks(case(sighting(down=["c"], missing_blocks=1)))
    assert "may be on c" in waiting.cure
    assert "-delete" not in waiting.cure


def test_after_a_second_format_the_workers_data_is_kept():
    folders = {
        "a": Storage("id", namenode_id="new", has_image=True),
        "b": Storage("id", datanode_id="id"),
    }
    facts = {name: Facts(storage={"/d": disk}) for name, disk in folders.items()}
    [found] = disks.contents(case(sighting(down=["c"]), facts=facts))
    assert (found.kind, found.host) == ("cluster-id", "a")
    assert "restore" in found.cure
    assert "hdfs/data" not in found.cure
