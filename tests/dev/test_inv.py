"""`./inv` in a clean clone."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from dev.lab import Lab
from dev.lab.machine import wait_until

pytestmark = pytest.mark.slow

NOBODY = 65534
HADOOPS_PORTS = (8020, 9000, 9864, 9866, 9867, 9870, 8030, 8031, 8032, 8033, 8040, 8042, 8088)
HADOOPS_PORTS += (10020, 13562, 19888)


def start(*argv, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen(argv, text=True, **pipes, **options)


def finish(process):
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stdout + stderr
    return stdout, stderr


@pytest.mark.long
def test_after_a_killed_set_up_two_runs_at_once_share_one_repair(clone, tmp_path):
    inv = clone(tmp_path / "a checkout") / "inv"
    packages = ".venv/lib/*/site-packages"
    killed = start(inv, "--list", start_new_session=True)
    wait_until(lambda: any(inv.parent.glob(f"{packages}/invoke-*/RECORD")), "pip", seconds=600)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.communicate()
    # The worst moment: a package that pip believes to be whole, and is not.
    next(inv.parent.glob(f"{packages}/invoke/program.py")).unlink()

    results = [finish(each) for each in [start(inv, "--list") for _ in range(2)]]
    assert all("lab-up" in stdout for stdout, _ in results)
    assert sum("Installing" in stderr for _, stderr in results) == 1

    moved = inv.parent.rename(tmp_path / "moved")
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    (elsewhere / "json.py").write_text("raise SystemExit('the wrong json')")
    (elsewhere / "tasks.py").write_text("raise SystemExit('the wrong tasks')")
    _, stderr = finish(start(moved / "inv", "init", cwd=elsewhere))
    assert "Installing" not in stderr
    assert list(elsewhere.rglob("*.yml"))
    assert "init" in finish(start(moved / ".venv/bin/howdah", "--help", cwd=elsewhere))[0]


@pytest.mark.lab
@pytest.mark.long
def test_inv_needs_neither_root_nor_pip_nor_ensurepip(clone):
    with Lab("inv", hosts=1) as lab:
        host = lab["node1"]
        checkout = clone(host.root / "home/ubuntu/a checkout")
        # The host reaches apt but no package index, so its wheels wait in a folder.
        pip = [sys.executable, "-m", "pip", "--python=/usr/bin/python3", "download"]
        finish(start(*pip, "-r", checkout / "requirements/run.txt", "-d", host.root / "wheels"))
        host.run("chown -R ubuntu: /home/ubuntu; rm /etc/sudoers.d/90-ubuntu")
        assert host.ssh("python3 -m ensurepip --version", check=False).returncode != 0
        listing = host.ssh("PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels a\\ checkout/inv --list")
        assert "lab-up" in listing.stdout


@pytest.fixture
def ordinary_user(clone):
    """Popen's options for a user with a new home that holds a clone and nothing else."""
    # Not tmp_path, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="a home ") as folder:
        checkout = clone(Path(folder, "a checkout"))
        for path in (Path(folder), *Path(folder).rglob("*")):
            shutil.chown(path, NOBODY, NOBODY)
        own = ("HOWDAH_", "XDG_", "PYENV_")
        environment = {key: each for key, each in os.environ.items() if not key.startswith(own)}
        environment.update(HOME=folder, PATH="/usr/bin:/bin", USER="nobody", LOGNAME="nobody")
        yield {"cwd": checkout, "env": environment}


@pytest.fixture
def hadoops_ports_taken():
    with contextlib.ExitStack() as sockets:
        for port in HADOOPS_PORTS:
            # A port that somebody else holds serves as well.
            with contextlib.suppress(OSError):
                sockets.enter_context(socket.create_server(("127.0.0.1", port)))
        yield


@pytest.mark.lab
@pytest.mark.local_cluster
@pytest.mark.usefixtures("hadoops_ports_taken")
def test_an_ordinary_user_counts_words_with_one_command_and_again_with_no_network(ordinary_user):
    inv = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "./inv")
    offline = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
    expected = (ordinary_user["cwd"] / "jobs/wordcount/expected.txt").read_text()
    for place in ((), offline):
        try:
            assert (
                finish(start(*place, *inv, "run-job", "wordcount", **ordinary_user))[0] == expected
            )
        finally:
            finish(start(*inv, "stop", "--hosts=local", **ordinary_user))
