"""Three real hosts, and a user's side of SSH that is nothing but a temporary folder."""

import itertools
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from dev.lab import Lab
from howdah.cluster.model import Host, Ssh
from howdah.errors import HowdahError
from howdah.hosts.ssh import Dialer

_numbers = itertools.count(1)

_SET_UP = """
sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth
ssh-keygen -q -N '' -t rsa -b 2048 -f /etc/ssh/ssh_host_rsa_key
"""


@pytest.fixture(scope="session")
def ssh_lab():
    with Lab("ssh", hosts=3) as lab:
        for host in lab.hosts:
            host.run(_SET_UP)
        yield lab


@pytest.fixture
def node(ssh_lab):
    return ssh_lab["node1"]


class Client:
    def __init__(self, folder, progress):
        self.folder = folder
        self.known_hosts = folder / "known hosts"
        self.dialer = Dialer(progress)
        self.configure("")

    def configure(self, text):
        """ssh finds ~ in the password file, not in HOME, so each default is overridden."""
        (self.folder / "config").write_text(
            f'{text}\nHost *\nUserKnownHostsFile "{self.known_hosts}"\n'
            f"GlobalKnownHostsFile /dev/null\nIdentityFile {self.folder}/absent\n"
        )

    def key(self, name, *options, passphrase=""):
        path = self.folder / name
        self.keygen("-N", passphrase, "-a1", "-C", name, "-f", path, *(options or ["-ted25519"]))
        return path

    def keygen(self, *words):
        subprocess.run(["ssh-keygen", "-q", *map(str, words)], check=True, capture_output=True)

    def connect(self, node, timeout=10, **settings):
        ssh = replace(Ssh(node.address, "ubuntu", key=node.key), **settings)
        return self.dialer.connect(Host(node.name, node.address, ssh), timeout)

    def output(self, link, *argv, root=False, stdin=b""):
        pipe = link.start(argv, root=root)
        pipe.send(stdin)
        pipe.end_input()
        data = b"".join(iter(lambda: pipe.receive(1 << 20, 30), b""))
        assert pipe.outcome() == (0, "")
        return data.decode()

    def whoami(self, node, *, root=False, **settings):
        return self.output(self.connect(node, **settings), "whoami", root=root).strip()

    def whoami_everywhere(self, nodes, **settings):
        def attempt(node):
            try:
                return self.whoami(node, **settings)
            except HowdahError as error:
                return error

        with ThreadPoolExecutor(len(nodes)) as pool:
            return list(pool.map(attempt, nodes))


@pytest.fixture
def client(tmp_path, monkeypatch, progress):
    monkeypatch.setenv("HOWDAH_SSH_CONFIG", str(tmp_path / "config"))
    for name in ("SSH_PASSWORD", "SSH_PASSPHRASE", "SUDO_PASSWORD"):
        monkeypatch.delenv(f"HOWDAH_{name}", raising=False)
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    made = Client(tmp_path, progress)
    yield made
    made.dialer.close()


@pytest.fixture
def account():
    """Makes a new user on some hosts, and returns its name."""

    def make(*nodes, key=None, password=None, sudo=True, shell="/bin/bash"):
        name = f"user{next(_numbers)}"
        for node in nodes:
            node.run(f"useradd -m -s {shell} {'-G sudo' * sudo} {name}")
            if password:
                node.run("chpasswd -c SHA256", input=f"{name}:{password}\n")
            if key:
                public = key.with_suffix(".pub").read_text()
                node.run("mkdir .ssh; cat > .ssh/authorized_keys", user=name, input=public)
        return name

    return make


@pytest.fixture
def sshd(node):
    """Starts another sshd on `node` with these settings, and returns its port."""

    def start(*settings):
        port = 2200 + next(_numbers)
        lines = "\n".join([f"Port {port}", "PidFile none", "UsePAM yes", *settings, ""])
        node.run(f"cat > /etc/ssh/{port}.conf", input=lines)
        node.run(f"systemd-run -p Type=notify /usr/sbin/sshd -D -f /etc/ssh/{port}.conf")
        return port

    return start
