"""One test host: an overlay on an image, booted by systemd-nspawn."""

import contextlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path

from dev.lab import image, machine
from dev.lab.cgroup import Cgroup
from dev.lab.machine import Result, run, wait_until
from dev.lab.network import Network
from howdah.errors import HowdahError

_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_ENVIRONMENT = (_PATH, "LANG=C.UTF-8", "DEBIAN_FRONTEND=noninteractive")

_AUTHORIZE = f"""
install -d -m 700 -o {image.USER} -g {image.USER} ~{image.USER}/.ssh
cat > ~{image.USER}/.ssh/authorized_keys
chown {image.USER}: ~{image.USER}/.ssh/authorized_keys
"""

# No namespace has a wall clock of its own, and libfaketime hangs Python's timed waits.
_SKEWED_CLOCK = """
import time
_true_ns = time.time_ns
time.time_ns = lambda: _true_ns() + {seconds} * 10**9
time.time = lambda: time.time_ns() / 1e9
"""


@dataclass(frozen=True)
class LabHost:
    """Keeps no state in memory, so any process can take over a running host."""

    name: str
    number: int
    """The last part of its addresses."""
    image: Path
    folder: Path
    network: Network
    key: Path
    apt_source: str

    @property
    def address(self) -> str:
        return self.network.address(self.number)

    @property
    def address6(self) -> str:
        return self.network.address6(self.number)

    @property
    def root(self) -> Path:
        """Its disk, running or not. What it mounts itself, such as /run, is not here."""
        return self.folder / "root"

    @property
    def is_running(self) -> bool:
        return self._init() is not None

    def run(
        self, script: str, user: str = "root", input: str | None = None, check: bool = True
    ) -> Result:
        """Run `bash -e` in the user's home, as at the console: no network, no profile."""
        init = self._init()
        if init is None:
            raise HowdahError(f"{self.name} is not running.")
        enter = ["nsenter", f"--target={init}", "--all", "--root", "--wd"]
        become = ["env", "-i", *_ENVIRONMENT, "runuser", "-u", user, "--"]
        return run(*enter, *become, "bash", "-ec", f"cd; {script}", input=input, check=check)

    def ssh(
        self, command: str, user: str | None = None, input: str | None = None, check: bool = True
    ) -> Result:
        """Run `ssh host command` with OpenSSH's client and the lab's key."""
        options = {
            "BatchMode": "yes",
            "ConnectTimeout": "20",
            "IdentitiesOnly": "yes",
            "StrictHostKeyChecking": "accept-new",
            "UserKnownHostsFile": self.folder / "known_hosts",
        }
        client = ["ssh", "-F", "none", "-i", self.key, "-o", "LogLevel=ERROR"]
        client += [f"-o{option}={value}" for option, value in options.items()]
        login = f"{user or image.USER}@{self.address}"
        return run(*client, login, command, input=input, check=check)

    def boot(self) -> None:
        """Return once systemd has finished starting, sshd included."""
        self.switch_on()
        self.wait_for_boot()

    def switch_on(self) -> None:
        if self.is_running:
            return
        self._release()
        if not self.root.is_mount():
            self._make_disk()
        self._cgroup.start(
            # Ubuntu keeps /tmp on the disk.
            *("env", "-i", _PATH, "SYSTEMD_NSPAWN_TMPFS_TMP=0"),
            *("systemd-nspawn", "--boot", f"--directory={self.root}"),
            *(f"--machine={self.network.lab}.{self.number}", f"--hostname={self.name}"),
            *("--register=no", "--keep-unit", "--console=passive", "--link-journal=no"),
            *("--resolv-conf=off", "--timezone=off", "--capability=CAP_NET_ADMIN"),
            f"--network-namespace-path={self.network.plug(self.number)}",
            log=self.folder / "nspawn.log",
        )

    def wait_for_boot(self) -> None:
        wait_until(self._has_booted, f"{self.name} to boot", seconds=300)

    def shutdown(self) -> None:
        """Stop every unit in order, as `poweroff` does."""
        self._stop(signal.SIGRTMIN + 4)

    def power_off(self) -> None:
        """Kill every process at once. Unlike in a real power cut, unsynced writes survive."""
        self._stop(signal.SIGKILL)

    def reboot(self) -> None:
        self.shutdown()
        self.boot()

    def wipe(self) -> None:
        """Boot again as a newly installed machine, with new host keys."""
        self.power_off()
        machine.remove(self.folder)
        self.boot()

    def partition(self) -> None:
        """Silently drop all traffic to and from this host, until `heal` or the next boot."""
        self.network.connect(self.number, connected=False)

    def heal(self) -> None:
        self.network.connect(self.number, connected=True)

    def add_disk(self, path: str, megabytes: int) -> None:
        """Mount a new ext4 disk at `path`. It stays through reboots."""
        machine.install({"mkfs.ext4": "e2fsprogs"})
        disk = self.folder / f"disk{path.replace('/', '-')}"
        point = self.root / path.lstrip("/")
        point.mkdir(parents=True, exist_ok=True)
        run("mkfs.ext4", "-q", "-m", "0", disk, f"{megabytes}M")
        run("mount", "-o", "loop", disk, point)

    def skew_clock(self, seconds: int) -> None:
        """Shift `time.time` in each Python started from now on. Other programs keep true time."""
        (hook,) = self.root.glob("etc/python3.*/sitecustomize.py")
        hook.write_text(_SKEWED_CLOCK.format(seconds=seconds))

    @property
    def _cgroup(self) -> Cgroup:
        # Hosts that shared a group would stop each other's units.
        return Cgroup(f"{self.network.lab}/host{self.number}")

    def _init(self) -> int | None:
        """This machine's id for the host's process 1."""
        for pid in sorted(self._cgroup.pids()):
            with contextlib.suppress(OSError):
                status = Path(f"/proc/{pid}/status").read_text().splitlines()
                if any(line.startswith("NSpid:") and line.endswith("\t1") for line in status):
                    return pid
        return None

    def _has_booted(self) -> bool:
        if not self._cgroup.pids():
            log = (self.folder / "nspawn.log").read_text()
            raise HowdahError(f"{self.name} did not boot:\n{log}")
        init = self._init()
        if init is None or not os.path.exists(f"/proc/{init}/root/run/systemd/private"):
            return False
        state = self.run("timeout 10 systemctl is-system-running --wait", check=False)
        return state.stdout.strip() in ("running", "degraded")

    def _stop(self, signal_number: int) -> None:
        if init := self._init():
            os.kill(init, signal_number)
            # Left to end by itself, systemd-nspawn tidies up its files in /run.
            wait_until(lambda: not self._cgroup.pids(), f"{self.name} to stop", seconds=300)
        self._release()

    def _release(self) -> None:
        self._cgroup.remove()
        self.network.unplug(self.number)

    def _make_disk(self) -> None:
        upper, work = self.folder / "upper", self.folder / "work"
        for folder in (upper, work, self.root):
            folder.mkdir(parents=True)
            folder.chmod(0o755)
        layers = f"lowerdir={self.image},upperdir={upper},workdir={work}"
        # Shared, so that a disk added later appears in the running host.
        run("mount", "--make-shared", "-t", "overlay", "-o", layers, "overlay", self.root)
        etc = self.root / "etc"
        (etc / "hostname").write_text(f"{self.name}\n")
        (etc / "hosts").write_text(
            f"127.0.0.1 localhost\n127.0.1.1 {self.name}\n::1 ip6-localhost ip6-loopback\n"
        )
        (etc / "apt/sources.list").write_text(f"{self.apt_source}\n")
        for kind in ("ed25519", "ecdsa"):
            run("ssh-keygen", "-q", "-N", "", "-t", kind, "-f", etc / f"ssh/ssh_host_{kind}_key")
        public_key = self.key.with_suffix(".pub").read_text()
        run("chroot", self.root, "sh", "-ec", _AUTHORIZE, input=public_key)
