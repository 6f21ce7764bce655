"""`shell --on`, as a user runs it, on bare hosts."""

import os
import pty
import random
import select
import signal
import subprocess
import sys
import termios

import pytest

from dev.lab import Lab
from dev.lab.machine import wait_until
from howdah.cluster.model import Cluster, Host, Ssh
from howdah.errors import RequestError
from howdah.lifecycle.shell import chosen_hosts


def test_hosts_are_chosen_by_name_and_a_typo_is_caught():
    cluster = Cluster("lab", tuple(Host(name, "", Ssh("")) for name in ("ant", "bee", "cow")))
    assert chosen_hosts(cluster, ["cow, ant", "cow"]) == ["ant", "cow"]
    assert chosen_hosts(cluster, ["all"]) == ["ant", "bee", "cow"]
    with pytest.raises(RequestError, match=r"no host named 'bees'.*bee"):
        chosen_hosts(cluster, ["bees"])


@pytest.fixture(scope="module")
def lab():
    with Lab("shell", hosts=3) as made:
        yield made


@pytest.fixture
def argv(lab, tmp_path):
    inventory = lab.inventory(tmp_path / "lab.yml")
    return [sys.executable, "-m", "howdah", "shell", f"--hosts={inventory}"]


@pytest.fixture
def shell(argv):
    def run(*words, stdin=b""):
        return subprocess.run([*argv, *words], input=stdin, capture_output=True, check=False)

    return run


@pytest.mark.lab
class TestOnHosts:
    def test_one_host_passes_bytes_and_the_exit_status_through(self, shell):
        data = random.Random(1).randbytes(20 << 20)
        done = shell("--on=node2", "--", "cat; hostname >&2; exit 42", stdin=data)
        assert (done.returncode, done.stdout == data) == (42, True)
        assert done.stderr.endswith(b"\nnode2\n")

    def test_several_words_each_arrive_whole(self, shell):
        assert shell("--on=node1", "--", "printf", "<%s>", "a b", "$c").stdout == b"<a b><$c>"

    def test_a_script_can_be_piped_into_the_login_shell(self, shell):
        assert shell("--on=node3", stdin=b"hostname\n").stdout.endswith(b"node3\n")

    def test_every_line_is_labelled_and_a_failure_anywhere_shows(self, shell):
        script = "seq 20000; printf end; echo oops >&2; [ $(hostname) != node2 ]"
        done = shell("--on=all", "--", script)
        lines = done.stdout.decode().splitlines()
        for name in ("node1", "node2", "node3"):
            own = [line.removeprefix(f"{name}: ") for line in lines if line.startswith(name)]
            assert own == [*map(str, range(1, 20001)), "end"]
            assert f"{name}: oops\n" in done.stderr.decode()
        assert done.returncode == 1
        assert b"exited with 1 on node2" in done.stderr
        assert shell("--on=node1,node3", "--", script).returncode == 0

    def test_many_hosts_need_a_command(self, shell):
        assert shell("--on=all").returncode == 2

    def test_a_host_that_is_down_does_not_hold_up_the_rest(self, shell, lab):
        lab["node3"].run("systemctl stop ssh")
        done = shell("--on=all", "--", "echo up")
        lab["node3"].run("systemctl start ssh")
        assert sorted(done.stdout.splitlines()) == [b"node1: up", b"node2: up"]
        assert done.returncode == 3
        assert b"Cannot reach node3" in done.stderr

    def test_a_changed_host_key_stops_the_command_everywhere(self, shell, lab):
        stranger = lab.key.with_suffix(".pub").read_text()
        lab.known_hosts.write_text(f"{lab['node3'].address} {stranger}")
        done = shell("--on=all", "--", "touch ran")
        lab.known_hosts.write_text("")
        assert (done.returncode, b"has changed" in done.stderr) == (1, True)
        assert not any((host.root / "home/ubuntu/ran").exists() for host in lab.hosts)

    def test_ctrl_c_ends_the_command_on_every_host(self, argv, lab):
        def sleepers():
            return sum(
                host.run("pgrep -x sleep", check=False).returncode == 0 for host in lab.hosts
            )

        with subprocess.Popen([*argv, "--on=all", "--", "sleep 600"]) as process:
            wait_until(lambda: sleepers() == 3, "the commands to start", 30)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        wait_until(lambda: sleepers() == 0, "the commands to end", 30)

    def test_a_reader_that_leaves_ends_an_endless_command(self, argv):
        for on in ("--on=node1", "--on=all"):
            with subprocess.Popen([*argv, on, "--", "yes"], stdout=subprocess.PIPE) as process:
                try:
                    process.stdout.readline()
                    process.stdout.close()
                    assert process.wait(30) == 141
                finally:
                    process.kill()

    def test_a_terminal_gets_keys_and_sizes_and_is_given_back_as_it_was(self, argv):
        keyboard, terminal = pty.openpty()
        before = termios.tcgetattr(terminal)

        def expect(text, typed=b""):
            os.write(keyboard, typed)
            screen = b""
            while text not in screen:
                assert select.select([keyboard], [], [], 30)[0], screen
                screen += os.read(keyboard, 4096)

        resize = ["stty", "rows", "31", "cols", "97"]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        process = subprocess.Popen(["setsid", "--ctty", *argv, "--on=node2"], **streams)
        try:
            expect(b"ubuntu@node2")
            subprocess.run(resize, stdin=terminal, check=True)
            expect(b"31 97", b"until stty size | grep 31; do sleep 0.1; done\r")
            expect(b"42", b"sh -c 'echo $((6 * 7)); exec sleep 600'\r")
            expect(b"ubuntu@node2", b"\x03")
            expect(b"logout", b"exit 5\r")
            assert process.wait(30) == 5
            assert termios.tcgetattr(terminal) == before
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
