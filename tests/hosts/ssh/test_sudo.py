import pytest

from howdah.errors import HowdahError

pytestmark = pytest.mark.lab

AWKWARD = ["it's", 'a "b"', "c\\\\d\\", "e\nf", "!g", "$HOME `id`", "", "%s", "é*"]


def shadow_sudo(node, user, script):
    """Put a `sudo` of our own first on the user's PATH."""
    setup = "mkdir bin; cat > bin/sudo; chmod +x bin/sudo; echo 'PATH=~/bin:$PATH' > .bashrc"
    node.run(setup, user=user, input=f"#!/bin/bash\n{script}\n")


def test_one_sudo_password_serves_every_host_and_goes_nowhere_else(
    client, ssh_lab, node, account, progress
):
    user = account(*ssh_lab.hosts, key=node.key, password="s3cret 'word'")
    progress.secrets = ["s3cret typo", "s3cret 'word'"]
    assert client.whoami_everywhere(ssh_lab.hosts, user=user, root=True) == ["root"] * 3
    link = client.connect(node, user=user)
    assert client.output(link, "cat", root=True, stdin=b"mine\n") == "mine\n"
    traces = "cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ 2>&1; journalctl --no-pager"
    seen = client.output(link, "sh", "-c", traces, root=True)
    assert "COMMAND=" in seen
    assert "s3cret" not in seen
    assert len(progress.prompts) == 2


def test_a_password_that_sudo_leaves_unread_does_not_reach_the_program(
    client, node, account, progress
):
    user = account(node, key=node.key)
    shadow_sudo(node, user, 'printf "[sudo: %s] Password: " "$3" >&2; sleep 0.2; exec "${@:5}"')
    progress.secrets = ["s3cret"]
    assert client.output(client.connect(node, user=user), "cat", root=True, stdin=b"in") == "in"
    assert len(progress.prompts) == 1


def test_a_missing_or_wrong_password_is_named(client, node, account, monkeypatch):
    link = client.connect(node, user=account(node, key=node.key, password="right"))
    with pytest.raises(HowdahError, match=r"(?s)none was given.*HOWDAH_SUDO_PASSWORD"):
        link.start(["true"], root=True)
    monkeypatch.setenv("HOWDAH_SUDO_PASSWORD", "wrong")
    with pytest.raises(HowdahError, match="refused the password"):
        link.start(["true"], root=True)
    monkeypatch.setenv("HOWDAH_SUDO_PASSWORD", "right")
    assert client.output(link, "whoami", root=True) == "root\n"


def test_a_user_who_is_not_in_sudoers_is_told_how_to_get_there(client, node, account, progress):
    user = account(node, key=node.key, password="right", sudo=False)
    progress.secrets = ["right"]
    with pytest.raises(HowdahError, match="not in the sudoers file") as caught:
        client.whoami(node, user=user, root=True)
    assert f"usermod -aG sudo {user}" in caught.value.cure


def test_requiretty_is_named(client, node, account):
    user = account(node, key=node.key)
    node.run(f"echo 'Defaults:{user} requiretty' > /etc/sudoers.d/{user}")
    with pytest.raises(HowdahError, match="!requiretty"):
        client.whoami(node, user=user, root=True)


def test_only_root_manages_without_sudo(client, node):
    node.run("cp -r ~ubuntu/.ssh ~; mv /usr/bin/sudo /usr/bin/sudo.away")
    try:
        assert client.whoami(node, user="root", root=True) == "root"
        with pytest.raises(HowdahError, match="node1 has no sudo"):
            client.whoami(node, root=True)
    finally:
        node.run("mv /usr/bin/sudo.away /usr/bin/sudo")


@pytest.mark.parametrize("root", [False, True])
def test_what_a_login_script_prints_is_dropped(client, node, account, progress, root):
    user = account(node, key=node.key, password="right")
    noise = 'seq 30000; printf "Password: " >&2; echo "$BASH_EXECUTION_STRING" | tee /dev/stderr'
    node.run("cat > .bashrc", user=user, input=noise)
    progress.secrets = ["right"]
    assert client.output(client.connect(node, user=user), "echo", "hi", root=root) == "hi\n"


def test_words_arrive_whole_through_any_login_shell(client, node, account, progress):
    node.run("apt-get update; apt-get install -y --no-install-recommends tcsh fish")
    progress.secrets = ["right"] * 3
    for shell in ("/bin/dash", "/bin/tcsh", "/usr/bin/fish"):
        link = client.connect(node, user=account(node, key=node.key, password="right", shell=shell))
        for root in (False, True):
            output = client.output(link, "printf", r"%s\0", *AWKWARD, root=root)
            assert output.split("\0")[:-1] == AWKWARD


def test_an_account_without_a_shell_is_named(client, node, account):
    user = account(node, key=node.key, shell="/usr/sbin/nologin")
    for root in (False, True):
        with pytest.raises(HowdahError, match=r"runs no commands.*not available"):
            client.whoami(node, user=user, root=root)
