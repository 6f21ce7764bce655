"""The embedded cluster's folder, its private network, and the processes that belong to it."""

import contextlib
import os
import re
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from howdah import places
from howdah.errors import HowdahError
from howdah.onhost.admin.layout import Layout
from howdah.onhost.admin.records import digest
from howdah.onhost.admin.supervisors import OWNER_VARIABLE, holder_of, spawn

PYTHON = os.path.realpath(sys.executable)
"""Not a virtual environment's, which may be deleted while the cluster runs."""
_KEPT = ("HOME", "USER", "LOGNAME", "PATH", "TZ", "SHELL", "TMPDIR")

# Holds the namespace open. It first tries in a child, as a refusal halfway cannot be undone.
_KEEPER = """
import ctypes, fcntl, os, signal, socket, struct, sys
def isolate():
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None).unshare(0x40000000 | (0x10000000 if user else 0)):  # NEWNET, NEWUSER
        sys.exit(1)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items() if user else ():
        with open("/proc/self/" + name, "w") as file:
            file.write(text)
    fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
private = sys.argv[1] == "private"
if private and os.fork() == 0:
    sys.exit(isolate())
if private and os.wait()[1] == 0:
    isolate()
    print("isolated")
print("ready", flush=True)
signal.pause()
"""


def folder() -> Path:
    return places.home() / "local"


def shares_network() -> bool:
    """Whether the user has asked for this machine's own network, as jobs that download need."""
    return os.environ.get("HOWDAH_LOCAL_NETWORK") == "host"


def layout() -> Layout:
    """Hadoop mishandles most punctuation in a path, so such a folder is reached through a link."""
    real = folder()
    if re.fullmatch(r"[\w./-]+", str(real), re.ASCII):
        return Layout.under(str(real))
    links = Path(f"/var/tmp/howdah-{os.geteuid()}")
    links.mkdir(0o700, exist_ok=True)
    if links.lstat().st_uid != os.geteuid() or links.lstat().st_mode & 0o077:
        raise HowdahError(
            f"{links} is not yours alone.", "Remove it, or set HOWDAH_HOME to a path with no space."
        )
    link = links / digest(str(real))[:10]
    with contextlib.suppress(FileExistsError):
        link.symlink_to(real)
    return Layout.under(str(link))


def environment() -> dict[str, str]:
    kept = {name: os.environ[name] for name in _KEPT if name in os.environ}
    return {**kept, "HOWDAH_ETC": layout().etc, OWNER_VARIABLE: layout().etc}


def _keeper() -> int:
    return holder_of(folder() / "network.pid")


def _keepers_words() -> list[str]:
    return (folder() / "network.out").read_text(errors="replace").splitlines()


def is_open() -> bool:
    return _keeper() != 0


def is_private() -> bool:
    return is_open() and "isolated" in _keepers_words()


def inside(argv: Sequence[str]) -> list[str]:
    """The command that runs `argv` in the cluster's network."""
    if not is_private():
        return list(argv)
    user = ["--user", "--preserve-credentials"] if os.geteuid() else []
    return ["nsenter", f"--target={_keeper()}", "--net", *user, "--", *argv]


def open_network() -> None:
    if is_open():
        return
    end_processes()  # whatever outlived the keeper is in a network that nobody can enter
    can_enter = sys.platform == "linux" and shutil.which("nsenter") and not shares_network()
    argv = [PYTHON, "-IS", "-c", _KEEPER, "private" if can_enter else "shared"]
    spawn(argv, environment(), folder() / "network.pid", folder() / "network.out")
    while "ready" not in _keepers_words():
        if not is_open():
            said = "\n".join(_keepers_words()[-3:]) or "Is the disk full?"
            raise HowdahError(f"The local cluster could not be set up in {folder()}. {said}")
        time.sleep(0.005)


def end_processes() -> None:
    """Containers and runs too. Each is known by a variable that only we give out."""
    import psutil

    mark = layout().etc
    for _ in range(10):  # one may have been starting another
        ours = [
            process
            for process in psutil.process_iter(["environ"], ad_value={})
            if (process.info["environ"] or {}).get(OWNER_VARIABLE) == mark
            and process.pid != os.getpid()
        ]
        if not ours:
            return
        for process in ours:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.05)
