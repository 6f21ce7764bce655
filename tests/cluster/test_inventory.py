import base64
import json
import re
import socket
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.cluster import inventory_keys, inventory_values
from howdah.cluster.inventory import load
from howdah.cluster.model import Host, Release, Ssh, User
from howdah.errors import RequestError
from howdah.hosts.fanout import Fleet

KEY = "ssh-ed25519 " + base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0 " + b"k" * 32).decode()
ONE_HOST = "name: lab\nhosts:\n  node1: {address: 10.0.0.1}\n"
FULL = f"""\
name: lab  # café
ssh: {{user: ubuntu, key: ~/id, port: 22}}
hosts:
  Node1: 10.0.0.1
  no:
    address: 10.0.0.2
    roles: [worker]
    ssh: {{host: door.example, port: 2222, known_hosts: seen}}
    data_dirs: [/disk1/hadoop/, /disk10]
    rack: r1
    memory: 4 GB
    cores: 2
  edge: {{address: 8.8.8.8, roles: client}}
config:
  hdfs-site: {{a: 010, b: 1e3, c: no, d: 3.10, e: True, f: "True", g: '', h: "<&>$(x)"}}
  yarn-site:
hadoop: {{version: 3.3.6, source: dist/hadoop.tar.gz, sha512: {"AB" * 64}}}
spark: 3.5.1
java: 11
trusted_networks: [8.8.8.0/24]
users:
  alice: {{keys: [alice.pub, {KEY} laptop], quota: 10g}}
  bob:
"""


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """Keeps look-ups off the network."""
    zone = {
        "good": ["127.0.1.1", "10.0.0.9"],
        "own": ["127.0.1.1"],
        "two": ["10.0.0.7", "10.0.0.8"],
    }

    def getaddrinfo(name, *_):
        if name not in zone:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, 0)) for address in zone[name]]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("inventory").resolve()
    (path / "alice.pub").write_text(f"# desktop\r\n{KEY}\r\n")
    return path


def loaded(folder, text, encoding="utf-8"):
    (folder / "lab.yml").write_bytes(text.encode(encoding))
    return load(folder / "lab.yml")


def refusal(folder, text):
    with pytest.raises(RequestError) as caught:
        loaded(folder, text)
    return caught.value.message


def test_every_key_reaches_the_cluster(folder):
    cluster = loaded(folder, FULL)
    login = Ssh("10.0.0.1", "ubuntu", 22, Path.home() / "id")
    door = replace(login, host="door.example", port=2222, known_hosts=folder / "seen")
    disks = ("/disk1/hadoop", "/disk10")
    assert cluster.hosts == (
        Host("node1", "10.0.0.1", login),
        Host("no", "10.0.0.2", door, frozenset({"worker"}), disks, "/r1", 4096, 2),
        Host("edge", "8.8.8.8", replace(login, host="8.8.8.8"), frozenset()),
    )
    typed = ["010", "1e3", "no", "3.10", "true", "True", "", "<&>$(x)"]
    assert cluster.config == {"hdfs-site": dict(zip("abcdefgh", typed, strict=True))}
    assert cluster.config_lines["hdfs-site", "a"] == 15
    assert cluster.hadoop == Release("3.3.6", str(folder / "dist/hadoop.tar.gz"), "ab" * 64)
    assert (cluster.spark, cluster.java) == (Release("3.5.1"), 11)
    assert cluster.users == (User("alice", (KEY, f"{KEY} laptop"), 10 << 30), User("bob"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_means_the_same(folder, encoding):
    assert loaded(folder, FULL.replace("\n", "\r\n"), encoding) == loaded(folder, FULL)


@pytest.mark.parametrize("text", ["4g", "4GB", "4 G", "4096m", "4Gi", "4.0 GiB"])
def test_sizes_can_be_spelt_in_the_usual_ways(text):
    assert inventory_values.memory_mb(text) == 4096


def test_names_are_resolved_and_ssh_keeps_the_name(folder):
    for entry in ("good:", "a: good", "a: {ssh: {host: good}}"):
        (host,) = loaded(folder, f"name: lab\nhosts:\n  {entry}").hosts
        assert (host.address, host.ssh.host) == ("10.0.0.9", "good")


def test_every_mistake_is_reported_at_once_with_its_line(folder):
    message = refusal(
        folder,
        "Name: lab\nhosts:\n  a: {address: 10.0.0.1, memory: 1g}\n"
        "  b: {address: 10.0.0.1, core: 2}\njava: 9\nusers: {root: {}}\n",
    )
    assert re.findall(r"lab\.yml:(\d+): ([\w.]+)", message) == [
        ("1", "Name"),
        ("3", "hosts.a.memory"),
        ("4", "hosts.b.core"),
        ("4", "hosts.b"),
        ("5", "java"),
        ("6", "users.root"),
    ]
    assert "Did you mean name?" in message


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("  node_2: 10.0.0.2", "underscore"),
        ("  localhost: 10.0.0.2", "calls itself"),
        ("  NODE1: 10.0.0.2", "same name as node1 on line 3"),
        ("  node1: 10.0.0.2", "already set on line 3"),
        ("  10.0.0.2:", "Give the host a name"),
        ("  address: 10.0.0.2", "indentation"),
        ("  b: own", "cannot reach 127.0.1.1"),
        ("  b: absent", "does not resolve"),
        ("  b: two", "several addresses"),
        ("  b: 010.0.0.2", "leading zeros"),
        ("  b: 'fd00::2'", "IPv4"),
        ("  b: 0.0.0.0", "cannot be the address"),
        ("  b: 8.8.8.8", "public address"),
        ("  b: {ip: 10.0.0.2}", "Did you mean address?"),
        ("  b: {address:10.0.0.2}", "space after the colon"),
        ("  b: {address: 10.0.0.2, ssh: {host: 10.0.0.1}}", "same SSH host"),
        ("  b: {memory: 4096}", "with its unit"),
        ("  b: {roles: [wroker]}", "Did you mean worker?"),
        (
            "  b: {address: 10.0.0.2, roles: master}\n  c: {address: good, roles: master}",
            "one master",
        ),
        ("  b: {data_dirs: data}", "absolute"),
        ("  b: {data_dirs: ['/a,b']}", "absolute"),
        ("  b: {data_dirs: //tmp/./x}", "emptied"),
        ("  b: {data_dirs: /data/../etc}", "without `..`"),
        ("  b: {data_dirs: /usr/x}", "system"),
        ("  b: {data_dirs: /home/me}", "other things"),
        ("  b: {address: 10.0.0.2, data_dirs: [/d/e, /d]}", "overlap"),
        ("ssh: {jump: -oProxyCommand=x}", "ssh -J"),
        ("ssh: {port: 70000}", "65535"),
        ("config: {hdfs-site.xml: {a: b}}", "Did you mean hdfs-site?"),
        ("config: {hdfs-site: {a: x,y}}", "quote one that has commas"),
        ('config: {hdfs-site: {a: "\\0"}}', "control character"),
        ('config: {spark-defaults: {spark.a: "x\\nspark.b y"}}', "single line"),
        ("hadoop: 2.10.2", "Hadoop 3"),
        ("spark: 4.0.0", "Spark 3.5"),
        ("hadoop: {source: apach}", "Did you mean apache?"),
        ("hadoop: {source: h.tgz}", "Add `version`"),
        ("trusted_networks: [0.0.0.0/0]", "could run code"),
        ("trusted_networks: [10.0.0.5/24]", "10.0.0.0/24 for the whole network"),
        ("users: {hdfs: }", "system account"),
        (f'users: {{a: {{keys: "{KEY}\\n{KEY}"}}}}', "single line"),
        (f"users: {{a: {{keys: {KEY[:-4]}}}}}", "cut short"),
        ("users: {a: {keys: absent.pub}}", "Cannot read"),
    ],
)
def test_a_mistake_is_named_once(folder, line, cause):
    message = refusal(folder, ONE_HOST + line)
    assert cause in message
    assert "\n" not in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no hosts"),
        ("name: lab\nhosts: [node1, node2]", "with no dash"),
        ("name: local\nhosts: {a: 10.0.0.1}", "embedded cluster"),
        ("name: lab\nhosts: {a: {address: 10.0.0.1, roles: master}}", "No host is a worker"),
    ],
)
def test_what_is_not_a_cluster_is_refused(folder, text, cause):
    assert cause in refusal(folder, text)


@pytest.mark.parametrize(
    "line",
    [
        "ssh: {password: hunter2}",
        "ssh: {sudo_password:hunter2}",
        "hadoop: {source: 'https://me:hunter2@mirror.example/'}",
    ],
)
def test_a_password_is_refused_and_not_repeated(folder, line):
    message = refusal(folder, ONE_HOST + line)
    assert "holds no passwords" in message
    assert "hunter2" not in message


def test_too_many_hosts_are_refused(folder, monkeypatch):
    monkeypatch.setattr(inventory_keys, "MAX_HOSTS", 1)
    assert "the limit is 1" in refusal(folder, ONE_HOST + "  b: 10.0.0.2")


@given(
    st.sampled_from(
        [
            "name: @\nhosts: {a: 10.0.0.1}",
            "name: lab\nhosts: {@: 10.0.0.1}",
            "name: lab\nhosts: {a: {address: 10.0.0.1, rack: @}}",
            "name: lab\nhosts: {a: {address: 10.0.0.1, data_dirs: @}}",
            ONE_HOST + "ssh: {user: @}",
            ONE_HOST + "ssh: {host: @}",
            ONE_HOST + "users: {@: {}}",
            ONE_HOST + "config: {core-site: {@: x}}",
        ]
    ),
    st.from_regex(r"/?[a-z]{1,3}[ \n;$`'\"<&|%\\(#\x00][a-z]{0,3}", fullmatch=True),
)
def test_a_name_with_a_character_that_shells_xml_or_units_act_on_is_refused(folder, template, name):
    assert "lab.yml:" in refusal(folder, template.replace("@", json.dumps(name)))


@given(
    st.integers(0, len(FULL)), st.integers(0, 12), st.text(":-[]{}&*!|>'\"#,?% \n\ta1", max_size=3)
)
def test_a_damaged_file_loads_or_is_refused_but_never_crashes(folder, start, length, insert):
    try:
        outcome = loaded(folder, FULL[:start] + insert + FULL[start + length :]).hosts[0].address
    except RequestError as error:
        outcome = error.message
    assert re.search(r"^[\d.]+$|lab\.yml:\d+: ", outcome)


def test_the_examples_in_the_reference_load(folder):
    page = (Path(__file__).parents[2] / "docs/inventory.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", re.sub(r"keys/[\w-]+", "alice", page), re.DOTALL)
    assert examples
    for example in examples:
        assert loaded(folder, example if "hosts:" in example else ONE_HOST + example).hosts


def test_vagrant_supplies_the_login_and_nobody_knocks_before_it_has_made_the_machine(
    tmp_path, progress
):
    text = ONE_HOST + "vagrant:\nssh: {user: me}"
    with pytest.raises(RequestError, match="Vagrant has not made node1"):
        Fleet(loaded(tmp_path, text), progress)
    record = {"folder": str(tmp_path), "id": "1", "host": "127.0.0.1", "port": 2222}
    (records := tmp_path / ".vagrant/lab.yml").mkdir(parents=True)
    (records / "node1.json").write_text(json.dumps({**record, "user": "vagrant", "key": "/k"}))
    (tmp_path / "id").write_text("1")
    (host,) = loaded(tmp_path, text).hosts
    assert (host.address, host.ssh.port, host.ssh.user) == ("10.0.0.1", 2222, "me")
