"""Rendering and planning, with no host."""

import re
import shlex
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howdah.cluster.model import User
from howdah.dist.defaults import judge, known_keys
from howdah.lifecycle import history, plan, rostering
from howdah.lifecycle.provision import whole_of
from howdah.lifecycle.survey import Survey
from howdah.onhost.admin import host_names
from howdah.onhost.admin.layout import Layout
from howdah.onhost.admin.records import DaemonState, Facts
from howdah.services import desired
from tests.cluster.test_sizing import cluster_of

KEYS = {
    "core-site": "fs.trash.interval",
    "hdfs-site": "dfs.datanode.handler.count",
    "yarn-site": "yarn.nodemanager.log.retain-seconds",
    "mapred-site": "mapreduce.task.timeout",
    "capacity-scheduler": "yarn.scheduler.capacity.maximum-applications",
    "spark-defaults": "spark.sql.shuffle.partitions",
}
EMPTY = Survey({}, {}, None)
clusters = st.builds(
    lambda count, files: cluster_of(count, config={file: {KEYS[file]: "7"} for file in files}),
    st.integers(1, 4),
    st.sets(st.sampled_from(sorted(KEYS))),
)


def wanted(cluster, survey):
    facts = {host.name: survey.facts.get(host.name, Facts()) for host in cluster.hosts}
    survey = replace(survey, facts=facts)
    whole = whole_of(cluster, rostering.wanted(cluster, survey, Layout(), spark=True), survey)
    return whole.roster, desired.of_hosts(whole, facts)


def applied(cluster, survey=EMPTY):
    """The survey of hosts that have exactly what is wanted."""
    roster, hosts = wanted(cluster, survey)
    facts = {
        name: Facts(
            manifest=each.manifest,
            daemons={
                d.name: DaemonState(True, 1, 0, d.stamp, d.reload_stamp)
                for d in each.manifest.daemons
            },
        )
        for name, each in hosts.items()
    }
    return Survey(facts, {}, roster)


def plans(cluster, survey):
    found = {}
    for name, each in wanted(cluster, survey)[1].items():
        facts = survey.facts.get(name, Facts())
        held = set(facts.manifest.resources if facts.manifest else [])
        found[name] = plan.of_host(each, facts, held, Layout().etc)
    return found


@settings(max_examples=12)
@given(clusters, clusters)
def test_applying_a_plan_leaves_an_empty_plan(first, second):
    before = applied(first)
    after = applied(second, before)
    for name, each in plans(second, before).items():
        held = (
            {r.key: r for r in before.facts[name].manifest.resources}
            if name in before.facts
            else {}
        )
        held.update({change.key: change.summary() for change in each.changes})
        assert set(held.values()) - set(each.removals) == set(after.facts[name].manifest.resources)
    assert all(each.is_empty for each in plans(second, after).values())


@pytest.mark.parametrize(
    ("file", "restarted"),
    [
        ("hdfs-site", {"datanode"}),
        ("yarn-site", {"nodemanager"}),
        ("capacity-scheduler", {"resourcemanager"}),
        ("mapred-site", set()),
        ("spark-defaults", set()),
    ],
)
def test_a_setting_restarts_only_the_daemons_that_read_it(file, restarted):
    found = plans(cluster_of(3, config={file: {KEYS[file]: "7"}}), applied(cluster_of(3)))
    assert {daemon for each in found.values() for daemon in each.restarts} == restarted


@pytest.mark.parametrize(("before", "after"), [(1, 2), (2, 3), (3, 40)])
def test_growing_restarts_nothing(before, after):
    found = plans(cluster_of(after), applied(cluster_of(before)))
    assert not any(each.restarts for each in found.values())
    assert found["n0"].reloads == ["namenode", "resourcemanager"]


def text_of(cluster, name, facts=None):
    survey = Survey({"n0": facts or Facts()}, {}, None)
    return next(
        r.content for r in wanted(cluster, survey)[1]["n0"].resources if r.name.endswith(name)
    )


printable = st.text(
    st.characters(exclude_categories=["Cc", "Cs", "Cn"]) | st.sampled_from("<>&\"'\\$`{}%\r\n\t")
)


@settings(max_examples=25)
@given(printable)
def test_any_text_stays_text_in_xml_properties_and_shell(text):
    config = {"core-site": {"my.key": text}, "spark-defaults": {"spark.my.key": text}}
    cluster = cluster_of(1, config=config)
    properties = ElementTree.fromstring(text_of(cluster, "core-site.xml")).iter("property")
    assert {p.findtext("name"): p.findtext("value") for p in properties}["my.key"] == text
    last = text_of(cluster, "spark-defaults.conf").removesuffix("\n").rpartition("\n")[2]
    assert (
        last.encode("latin-1", "backslashreplace").decode("unicode_escape")
        == f"spark.my.key={text}"
    )
    script = text_of(cluster, "/daemons", Facts(python_path=f"/{text}"))
    assert shlex.split(script.partition("\nexec ")[2])[0] == f"/{text}"


@given(
    st.lists(
        st.sampled_from(
            ["127.0.1.1 n0", "127.0.0.1 localhost N0", "10.9.9.9 n1 mail # x", "# c", ""]
        )
    )
)
def test_members_names_win_in_the_hosts_file_and_it_can_be_put_back(lines):
    text = "".join(f"{line}\n" for line in lines)
    ours = host_names.rewritten(text, "10.0.0.0 n0\n10.0.0.1 n1\n", "n0", "n0")
    entries = [line.partition("#")[0].lower().split() for line in ours.splitlines()]
    assert [words[0] for words in entries if "n0" in words] == ["10.0.0.0"]
    assert any("localhost" in words for words in entries) == ("localhost" in text)
    assert host_names.rewritten(ours, "10.0.0.0 n0\n10.0.0.1 n1\n", "n0", "n0") == ours
    assert host_names.restored(ours) == text


def test_only_taking_back_someone_elses_change_is_stale():
    old, new = cluster_of(2), cluster_of(3)
    known = history.extended(history.extended({}, old, "first"), new, "second")
    edited = replace(old, java=11)
    assert history.undone(known, edited, "first") == ["host n2, which second added"]
    assert history.undone(known, edited, "second") == []
    assert history.undone(known, cluster_of(4), "first") == []


@pytest.mark.slow
@pytest.mark.parametrize("ha", [False, True])
def test_every_setting_in_the_templates_is_one_that_the_release_knows(ha, progress):
    cluster = cluster_of(3, ha=ha, users=(User("student"),))
    hadoop = known_keys(cluster.hadoop, progress, "hadoop", "x86_64")
    spark = known_keys(cluster.spark, progress, "spark", "x86_64")
    doubts = [
        judge("spark-defaults", key, spark)
        for key in re.findall(r"(?m)^([\w.-]+)=", text_of(cluster, "spark-defaults.conf"))
    ]
    for file in set(KEYS) - {"spark-defaults"}:
        keys = re.findall("<name>(.*?)</name>", text_of(cluster, f"{file}.xml"))
        doubts += [judge(file, key, hadoop) for key in keys]
    # Jobs read some of HDFS's settings from mapred-site, so that daemons do not.
    assert [each.text for each in doubts if each and "belongs under" not in each.text] == []
