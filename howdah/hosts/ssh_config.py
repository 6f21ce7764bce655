"""What the user's ssh config says of a host. `ssh -G` reads it, so Include and Match count."""

import getpass
import os
import re
import socket
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from howdah.cluster.model import Ssh
from howdah.errors import RequestError

MOST_JUMPS = 8
_READ_SECONDS = 30  # `Match exec` runs the user's own programs
# These go into a ProxyCommand's shell line, as they do in ssh.
_PLAIN_NAME = re.compile(r"[\w.:@%+][\w.:@%+-]*")


@dataclass(frozen=True)
class Route:
    """Everything needed to log in to one host."""

    hostname: str
    port: int
    user: str
    key: Path | None
    """The inventory's key, which is offered first."""
    identities: tuple[Path, ...]
    certificates: tuple[Path, ...]
    identities_only: bool
    agent: str | None
    forward_agent: bool
    methods: tuple[str, ...]
    batch: bool
    known_as: str
    """The name under which its host key is recorded."""
    known_hosts: tuple[Path, ...]
    """New keys go into the first."""
    system_known_hosts: tuple[Path, ...]
    strict: bool
    hash_known_hosts: bool
    proxy_command: str | None
    jump: "Route | None" = None

    @property
    def login(self) -> str:
        return f"{self.user}@{self.hostname}"

    @property
    def address(self) -> str:
        return f"{self.hostname} port {self.port}"


def resolve(ssh: Ssh, depth: int = 0) -> Route:
    """The inventory's settings win over ssh config, as ssh's command line does."""
    options = _ask_ssh(ssh)
    route = _route(ssh, options)
    jumps = ssh.jump or options.get("proxyjump", ["none"])[0]
    if jumps == "none":
        return route
    if depth == MOST_JUMPS:
        raise RequestError(
            f"The jump hosts before {ssh.host} form a loop, or are more than {MOST_JUMPS}.",
            "Give the first of them `ProxyJump none` in your ssh config.",
        )
    earlier, _, last = jumps.rpartition(",")
    hop = _hop(_expand(last.strip(), ssh, options))
    hop = replace(hop, jump=earlier or None, key=ssh.key, known_hosts=ssh.known_hosts)
    return replace(route, jump=resolve(hop, depth + 1), proxy_command=None)


def _hop(text: str) -> Ssh:
    pattern = r"(?:ssh://)?(?:(.+)@)?(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?"
    if not (found := re.fullmatch(pattern, text)):
        raise RequestError(f"{text!r} is not a jump host.", "Write it as [user@]host[:port].")
    user, bracketed, plain, port = found.groups()
    return Ssh(bracketed or plain, user, int(port) if port else None)


def _ask_ssh(ssh: Ssh) -> dict[str, list[str]]:
    if not _PLAIN_NAME.fullmatch(ssh.host):
        raise RequestError(f"{ssh.host!r} is not a host name.", "Correct it in the inventory.")
    argv = ["ssh", "-G", "-T"]
    given = {"-F": os.environ.get("HOWDAH_SSH_CONFIG"), "-l": ssh.user, "-p": ssh.port}
    argv += [word for flag, value in given.items() if value for word in (flag, str(value))]
    try:
        done = subprocess.run(
            [*argv, "--", ssh.host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_READ_SECONDS,
            check=False,
        )
    except FileNotFoundError:
        raise RequestError(
            "Howdah reads your ssh config with `ssh`, which is not installed.",
            "Install OpenSSH's client: `sudo apt install openssh-client`.",
        ) from None
    except subprocess.TimeoutExpired:
        raise RequestError(
            f"`ssh -G {ssh.host}` did not end in {_READ_SECONDS} s.",
            "Check the `Match exec` lines of your ssh config.",
        ) from None
    if done.returncode:
        raise RequestError(
            f"ssh rejects the settings for {ssh.host}: {done.stderr.strip()}",
            f"Correct them until `ssh -G {ssh.host}` works.",
        )
    options: dict[str, list[str]] = {}
    for line in done.stdout.splitlines():
        name, _, value = line.partition(" ")
        options.setdefault(name, []).append(value)
    return options


def _expand(text: str, ssh: Ssh, options: dict[str, list[str]]) -> str:
    """The TOKENS of ssh_config(5), which `ssh -G` leaves in place."""
    tokens = {
        "%": lambda: "%",
        "d": lambda: str(Path.home()),
        "h": lambda: options["hostname"][0],
        "i": lambda: str(os.getuid()),
        "k": lambda: options.get("hostkeyalias", [ssh.host])[0],
        "L": lambda: socket.gethostname().partition(".")[0],
        "l": socket.gethostname,
        "n": lambda: ssh.host,
        "p": lambda: options["port"][0],
        "r": lambda: options["user"][0],
        "u": getpass.getuser,
    }
    return re.sub(f"%([{''.join(tokens)}])", lambda found: tokens[found[1]](), text)


def _route(ssh: Ssh, options: dict[str, list[str]]) -> Route:
    def one(name: str, default: str = "") -> str:
        return options.get(name, [default])[0]

    def on(name: str) -> bool:
        return one(name) in ("yes", "true")

    def paths(values: list[str]) -> tuple[Path, ...]:
        texts = (os.path.expandvars(_expand(value, ssh, options)) for value in values)
        return tuple(Path(text).expanduser() for text in texts if text not in ("", "none"))

    def listed(name: str) -> tuple[Path, ...]:
        return paths(re.split(r" (?=[/~%$])", one(name)))  # ssh prints them unquoted

    hostname, port = one("hostname"), int(one("port"))
    proxy = one("proxycommand", "none")
    if proxy != "none" and "%r" in proxy and not _PLAIN_NAME.fullmatch(one("user")):
        raise RequestError(f"{one('user')!r} is not a user name.", "Correct it in the inventory.")
    agent = one("identityagent", "SSH_AUTH_SOCK")
    if re.fullmatch(r"SSH_AUTH_SOCK|\$\w+", agent):
        agent = os.environ.get(agent.lstrip("$"), "")
    allowed = {
        "publickey": one("pubkeyauthentication") not in ("no", "false"),
        "keyboard-interactive": on("kbdinteractiveauthentication"),
        "password": on("passwordauthentication"),
    }
    # A password in one message is a round trip less than keyboard-interactive.
    preferred = one("preferredauthentications", "publickey,password,keyboard-interactive")
    return Route(
        hostname=hostname,
        port=port,
        user=one("user"),
        key=ssh.key.expanduser() if ssh.key else None,
        identities=paths(options.get("identityfile", [])),
        certificates=paths(options.get("certificatefile", [])),
        identities_only=on("identitiesonly"),
        agent=next(map(str, paths([agent])), None),
        forward_agent=on("forwardagent"),
        methods=tuple(method for method in preferred.split(",") if allowed.get(method)),
        batch=on("batchmode"),
        known_as=one("hostkeyalias") or (hostname if port == 22 else f"[{hostname}]:{port}"),
        known_hosts=(
            (ssh.known_hosts.expanduser(),) if ssh.known_hosts else listed("userknownhostsfile")
        ),
        system_known_hosts=listed("globalknownhostsfile"),
        strict=on("stricthostkeychecking"),
        hash_known_hosts=on("hashknownhosts"),
        proxy_command=None if proxy == "none" else _expand(proxy, ssh, options),
    )
