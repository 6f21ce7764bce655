import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howdah.cluster.model import Ssh
from howdah.errors import RequestError
from howdah.hosts.ssh_config import resolve
from howdah.hosts.ssh_launch import command_line


def test_include_match_and_tokens_are_honoured(client):
    included = client.folder / "more"
    included.write_text("Match originalhost db\nHostName db.test\nUser ann\nPort 2022\n")
    client.configure(f"Include {included}\nHost db\nIdentityFile /keys/%r@%h\nIdentitiesOnly yes")
    route = resolve(Ssh("db"))
    assert (route.login, route.known_as) == ("ann@db.test", "[db.test]:2022")
    assert route.identities[0] == Path("/keys/ann@db.test")
    assert route.identities_only
    assert route.known_hosts == (client.known_hosts,)


def test_the_inventory_wins_over_ssh_config(client):
    client.configure("Host db\nUser ann\nPort 2022\nProxyJump gate")
    route = resolve(Ssh("db", "bob", 23, jump="none", known_hosts=Path("/mine")))
    assert (route.user, route.port, route.jump) == ("bob", 23, None)
    assert route.known_hosts == (Path("/mine"),)


def test_a_chain_of_jump_hosts_is_read_from_the_far_end(client):
    route = resolve(Ssh("db", jump="ann@outer:2022,ssh://bob@[fd00::1]:23"))
    assert (route.jump.login, route.jump.port) == ("bob@fd00::1", 23)
    assert (route.jump.jump.login, route.jump.jump.port) == ("ann@outer", 2022)


@pytest.mark.parametrize(
    ("config", "host", "complaint"),
    [
        ("", "-oProxyCommand=x", "not a host name"),
        ("", "a;b", "not a host name"),
        ("Prot 22", "db", "Bad configuration option: prot"),
        ("Host db\nProxyJump gate\nHost gate\nProxyJump db", "db", "loop"),
    ],
)
def test_bad_settings_are_named(client, config, host, complaint):
    client.configure(config)
    with pytest.raises(RequestError, match=complaint):
        resolve(Ssh(host))


@settings(max_examples=25)
@given(st.lists(st.text("'\"\\!\n\t $`%;*é0c-"), min_size=1))
def test_any_words_pass_through_a_shell_whole(words):
    line = command_line(["printf", r"%s\0", *words])
    output = subprocess.run(["sh", "-c", line], capture_output=True, check=True).stdout
    assert output.decode().split("\0")[:-1] == words
