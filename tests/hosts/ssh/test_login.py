import subprocess

import pytest

from dev.lab.machine import wait_until
from howdah.errors import HowdahError

pytestmark = pytest.mark.lab


@pytest.fixture
def agent(client, monkeypatch, tmp_path_factory):
    """Adds keys to a new ssh-agent."""
    socket = tmp_path_factory.mktemp("a") / "s"
    monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as process:
        wait_until(socket.exists, "ssh-agent")
        yield lambda *keys: subprocess.run(["ssh-add", "-q", *keys], check=True)
        process.terminate()


@pytest.mark.parametrize(
    "options", ["-ted25519", "-tecdsa", "-trsa -b2048", "-trsa -b2048 -mPEM", "-tecdsa -mPKCS8"]
)
def test_one_passphrase_opens_every_host(client, ssh_lab, account, progress, options):
    key = client.key("locked", *options.split(), passphrase="open sesame")
    user = account(*ssh_lab.hosts, key=key)
    key.with_suffix(".pub").unlink()
    progress.secrets = ["a typo", "open sesame"]
    assert client.whoami_everywhere(ssh_lab.hosts, user=user, key=key) == [user] * 3
    assert progress.prompts == [f"Passphrase for {key}", f"Refused. Passphrase for {key}"]


def test_no_passphrase_is_asked_for_a_key_that_the_host_would_refuse(
    client, node, account, progress, monkeypatch
):
    other, right = client.key("other", passphrase="hidden"), client.key("right", passphrase="known")
    client.configure(f"IdentityFile {other}\nIdentityFile {right}")
    monkeypatch.setenv("HOWDAH_SSH_PASSPHRASE", "known")
    user = account(node, key=right)
    assert client.whoami(node, user=user, key=None) == user
    assert progress.prompts == []


def test_the_agent_signs_for_many_hosts_at_once(client, ssh_lab, account, agent):
    key = client.key("held", "-trsa", "-b2048")
    agent(key)
    user = account(*ssh_lab.hosts, key=key)
    assert client.whoami_everywhere(ssh_lab.hosts, user=user, key=None) == [user] * 3


def test_identities_only_hides_the_agents_other_keys(client, node, account, agent):
    key = client.key("held")
    agent(key)
    user = account(node, key=key)
    client.configure("IdentitiesOnly yes")
    with pytest.raises(HowdahError, match="Cannot log in"):
        client.connect(node, user=user, key=None)
    client.configure(f"IdentitiesOnly yes\nIdentityFile {key}.pub")
    assert client.whoami(node, user=user, key=None) == user


def test_a_crowded_agent_does_not_hide_the_right_key(client, node, account, agent):
    keys = [client.key(f"key{number}") for number in range(8)]
    agent(*keys)
    user = account(node, key=keys[-1])
    assert client.whoami(node, user=user, key=None) == user


@pytest.mark.parametrize("options", ["-ted25519", "-trsa -b2048"])
def test_a_certificate_beside_the_key_is_used(client, node, account, sshd, options):
    authority, key, user = client.key("ca"), client.key("k", *options.split()), account(node)
    client.keygen("-s", authority, "-I", "test", "-n", user, f"{key}.pub")
    node.run("cat > /etc/ssh/ca.pub", input=authority.with_suffix(".pub").read_text())
    port = sshd("TrustedUserCAKeys /etc/ssh/ca.pub")
    assert client.whoami(node, user=user, key=key, port=port) == user


def test_a_password_is_asked_again_only_for_the_host_that_refuses_it(
    client, ssh_lab, account, progress
):
    first, second, third = ssh_lab.hosts
    user = account(first, second, third, password="shared")
    third.run("chpasswd", input=f"{user}:ünusual one\n")
    progress.secrets = ["shared", "ünusual one"]
    assert client.whoami_everywhere(ssh_lab.hosts, user=user, key=None, root=True) == ["root"] * 3
    assert len(progress.prompts) == 2
    assert progress.prompts[1].endswith(f"SSH password for {user} on node3")


@pytest.mark.parametrize(
    "setting",
    [
        "PasswordAuthentication no",
        "AuthenticationMethods publickey,password",
        "AuthenticationMethods keyboard-interactive,publickey",
    ],
)
def test_keyboard_interactive_and_two_step_logins_work(
    client, node, account, sshd, progress, setting
):
    key = client.key("key")
    user = account(node, key=key if "publickey" in setting else None, password="right")
    progress.secrets = ["wrong", "right"]
    assert client.whoami(node, user=user, key=key, port=sshd(setting)) == user
    assert len(progress.prompts) == 2


def test_a_refused_key_is_reported_as_refused(client, node, sshd, capfd):
    key = client.key("stranger")
    port = sshd("AuthenticationMethods publickey")
    with pytest.raises(HowdahError) as caught:
        client.connect(node, key=key, port=port)
    assert caught.value.message == (
        f"Cannot log in to node1 as ubuntu: it refused {key}; it takes only keys."
    )
    assert "authorized_keys" in caught.value.cure
    assert capfd.readouterr().err == ""


def test_a_key_that_cannot_be_used_is_named_with_the_reason(client, node, account):
    locked, junk = client.key("locked", passphrase="hidden"), client.folder / "junk"
    junk.write_text("PuTTY-User-Key-File-3: ssh-ed25519\n")
    user = account(node, key=locked)
    for key, reason in (
        (locked, "needs a passphrase"),
        (junk, "is not an RSA"),
        (client.folder / "missing", "cannot be read"),
    ):
        with pytest.raises(HowdahError, match=f"{key} {reason}.*no password was given"):
            client.connect(node, user=user, key=key)


def test_a_wrong_password_is_named_but_never_shown(client, node, account, monkeypatch):
    monkeypatch.setenv("HOWDAH_SSH_PASSWORD", "mistaken")
    with pytest.raises(HowdahError, match="it refused the password") as caught:
        client.connect(node, user=account(node, password="right"), key=None)
    assert "mistaken" not in str(caught.value)


def test_an_expired_password_is_named_and_left_as_it_is(client, node, account, sshd, progress):
    user = account(node, password="right")
    node.run(f"chage -d 0 {user}")
    progress.secrets = ["right"]
    for port in (22, sshd("PasswordAuthentication no")):
        with pytest.raises(HowdahError, match="has expired"):
            client.whoami(node, user=user, key=None, port=port, root=True)
