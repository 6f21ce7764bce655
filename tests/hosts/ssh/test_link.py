import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

import paramiko
import pytest

from howdah.errors import ContactLostError, HowdahError
from howdah.hosts import ssh_transport
from howdah.hosts.session import Session
from howdah.onhost import sources

pytestmark = pytest.mark.lab


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(ssh_transport, "TICK_SECONDS", 0.05)


def test_the_agent_answers_through_the_link(client, node):
    for root in (False, True):
        assert Session(client.connect(node), root=root).call(sources.package) == sources.package()


def test_bytes_survive_both_ways_at_once_and_through_new_keys(client, node, monkeypatch):
    monkeypatch.setattr(paramiko.Packetizer, "REKEY_BYTES", 8 << 20)
    data = random.Random(1).randbytes(40 << 20)
    pipe = client.connect(node).start(["tee", "/dev/stderr"])
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: (pipe.send(data), pipe.end_input()))
        echoed = b"".join(iter(lambda: pipe.receive(1 << 20, 30), b""))
    assert hashlib.sha256(echoed).digest() == hashlib.sha256(data).digest()


def test_a_programs_end_is_reported(client, node):
    link = client.connect(node)
    pipe = link.start(["sh", "-c", "read line; echo oops >&2; exit 7"])
    with pytest.raises(TimeoutError):
        pipe.receive(1, 0.2)
    pipe.send(b"\n")
    assert (pipe.receive(1, 10), pipe.outcome()) == (b"", (7, "oops\n"))
    with pytest.raises(BrokenPipeError):
        pipe.send(bytes(8 << 20))
    missing = link.start(["no-such-program"], root=True)
    assert (missing.receive(1, 10), missing.outcome()[0]) == (b"", 127)


def test_dial_connects_from_the_host(client, node, sshd):
    link = client.connect(node)
    assert link.dial("127.0.0.1", 22).receive(8, 10) == b"SSH-2.0-"
    with pytest.raises(ConnectionError):
        link.dial("127.0.0.1", 9)
    with pytest.raises(HowdahError, match="forbids forwarding"):
        client.connect(node, port=sshd("AllowTcpForwarding no")).dial("127.0.0.1", 22)


def test_hosts_share_one_connection_to_each_jump_host(client, ssh_lab, account, progress):
    outer, inner, target = ssh_lab.hosts
    user = account(outer, password="gate")
    progress.secrets = ["gate"]
    jump = f"{user}@{outer.address},ubuntu@{inner.address}"
    assert client.whoami_everywhere([target] * 5, jump=jump) == ["ubuntu"] * 5
    origin = client.output(client.connect(target, jump=jump), "printenv", "SSH_CLIENT")
    assert origin.split()[0] == inner.address
    assert outer.run(f"pgrep -c -u {user} sshd").stdout == "1\n"
    assert len(progress.prompts) == 1


def test_a_proxy_command_carries_the_connection_or_says_why_not(client, ssh_lab, node):
    target = ssh_lab["node2"]
    ssh = f"ssh -F none -i {node.key} -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null"
    client.configure(f"ProxyCommand {ssh} -W %h:%p ubuntu@{node.address}")
    assert client.output(client.connect(target), "printenv", "SSH_CLIENT").startswith(node.address)
    with pytest.raises(ContactLostError, match=r"(?s)ProxyCommand said.*Connection refused"):
        client.connect(target, port=9)


def test_an_unreachable_host_is_named_with_the_cause(client, ssh_lab, node, capfd):
    with pytest.raises(ContactLostError, match=r"node1 .* port 9\): connection refused"):
        client.connect(node, port=9)
    with pytest.raises(ContactLostError, match=f"node2 .* from {node.address}: the connection"):
        client.connect(ssh_lab["node2"], port=9, jump=f"ubuntu@{node.address}")
    node.run("systemd-run --socket-property=ListenStream=8000 sleep 600")
    with pytest.raises(ContactLostError, match=r"no SSH server answered in 0\.5 s"):
        client.connect(node, port=8000, timeout=0.5)
    assert capfd.readouterr().err == ""


def test_a_quiet_host_is_kept_but_a_dead_one_ends_every_wait(client, ssh_lab, impatient):
    node = ssh_lab["node3"]
    reader, writer = (client.connect(node).start(["cat"]) for _ in range(2))
    link = client.connect(node)
    with pytest.raises(TimeoutError):
        reader.receive(1, 2)
    node.partition()
    try:
        with pytest.raises(BrokenPipeError):
            writer.send(bytes(64 << 20))
        assert (reader.receive(1, None), reader.outcome()[0]) == (b"", -1)
        with pytest.raises(ContactLostError):
            link.start(["true"])
        with pytest.raises(ContactLostError, match=r"no answer in 0\.5 s"):
            client.connect(node, timeout=0.5)
    finally:
        node.heal()
