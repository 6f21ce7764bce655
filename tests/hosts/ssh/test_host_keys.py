import subprocess

import pytest

from howdah.errors import HowdahError
from howdah.hosts.ssh import HostKeyChangedError

pytestmark = pytest.mark.lab


def host_key(node, kind="ed25519"):
    return (node.root / f"etc/ssh/ssh_host_{kind}_key.pub").read_text()


@pytest.mark.parametrize("hashed", ["yes", "no"])
def test_new_keys_are_recorded_once_and_openssh_accepts_them(client, ssh_lab, hashed):
    client.configure(f"HashKnownHosts {hashed}")
    client.known_hosts.write_text("a damaged line with no end")
    assert client.whoami_everywhere(ssh_lab.hosts * 2) == ["ubuntu"] * 6
    assert len(client.known_hosts.read_text().splitlines()) == 4
    node = ssh_lab["node2"]
    assert (node.address in client.known_hosts.read_text()) == (hashed == "no")
    strict = ["ssh", "-F", client.folder / "config", "-oStrictHostKeyChecking=yes", "-i", node.key]
    subprocess.run([*strict, f"ubuntu@{node.address}", "true"], check=True)


@pytest.mark.parametrize("hashed", [True, False])
def test_a_changed_key_stops_the_login_until_its_cure_is_run(
    client, ssh_lab, node, sshd, progress, hashed
):
    port = sshd()
    client.configure("StrictHostKeyChecking no")
    client.known_hosts.write_text(f"[{node.address}]:{port} {host_key(ssh_lab['node2'])}")
    if hashed:
        client.keygen("-H", "-f", client.known_hosts)
    with pytest.raises(HostKeyChangedError, match=r"node1 .* has changed") as caught:
        client.connect(node, port=port, key=None)
    assert progress.prompts == []
    subprocess.run(["sh", "-c", caught.value.cure.splitlines()[-1]], check=True)
    assert client.whoami(node, port=port) == "ubuntu"


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_the_recorded_type_of_key_is_the_one_asked_for(client, node, kind):
    client.configure("HostKeyAlias first\nStrictHostKeyChecking yes")
    client.known_hosts.write_text(f"other,f?r* {host_key(node, kind)}")
    assert client.whoami(node) == "ubuntu"


def test_a_host_cannot_pass_as_new_by_showing_another_type_of_key(client, node, sshd):
    port = sshd("HostKey /etc/ssh/ssh_host_ecdsa_key")
    client.known_hosts.write_text(f"[{node.address}]:{port} {host_key(node)}")
    with pytest.raises(HostKeyChangedError):
        client.connect(node, port=port)


def test_a_revoked_key_is_refused_even_if_it_is_known(client, node):
    client.known_hosts.write_text(f"{node.address} {host_key(node)}@revoked * {host_key(node)}")
    with pytest.raises(HostKeyChangedError, match="line 2, marks as revoked"):
        client.connect(node)


def test_strict_checking_refuses_an_unknown_host_and_gives_the_line_to_add(client, node):
    client.configure("StrictHostKeyChecking yes")
    client.known_hosts.write_text(f"*,!{node.address} {host_key(node)}")
    with pytest.raises(HowdahError, match="is not known") as caught:
        client.connect(node)
    client.known_hosts.write_text(caught.value.cure.splitlines()[-1])
    assert client.whoami(node) == "ubuntu"


def test_a_host_certificate_counts_only_for_its_own_name(client, node, sshd):
    authority, public = client.key("ca"), client.folder / "host.pub"
    public.write_text(host_key(node))
    client.keygen("-s", authority, "-I", "test", "-h", "-n", "first", public)
    node.run("cat > /etc/ssh/host-cert.pub", input=(client.folder / "host-cert.pub").read_text())
    port = sshd("HostCertificate /etc/ssh/host-cert.pub")
    client.known_hosts.write_text(f"@cert-authority * {authority.with_suffix('.pub').read_text()}")
    client.configure("StrictHostKeyChecking yes\nHostKeyAlias first")
    assert client.whoami(node, port=port) == "ubuntu"
    client.configure("StrictHostKeyChecking yes\nHostKeyAlias second")
    with pytest.raises(HowdahError, match="is not known"):
        client.connect(node, port=port)


def test_a_jump_hosts_key_is_checked_too(client, ssh_lab, node):
    client.known_hosts.write_text(f"{node.address} {host_key(ssh_lab['node2'])}")
    with pytest.raises(HostKeyChangedError, match="jump host"):
        client.connect(ssh_lab["node2"], jump=f"ubuntu@{node.address}")
