"""Runs Howdah as a user does, and makes the labs that tests run it on."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from dev.lab import Lab
from howdah.onhost.admin.class_archives import RECIPES

WITH_JAVA = ("openjdk-17-jdk-headless", "nftables")


@dataclass
class Howdah:
    """`howdah("run-job", "wordcount").stdout`, on one cluster."""

    hosts: object
    home: Path
    lab: Lab | None = None
    env: dict = field(default_factory=dict)

    def argv(self, task, *words):
        return [sys.executable, "-m", "howdah", task, f"--hosts={self.hosts}", *map(str, words)]

    def environment(self, more=None):
        return {**os.environ, "HOWDAH_HOME": str(self.home), **self.env, **(more or {})}

    def __call__(self, *words, status=0, env=None, timeout=600, text=True, **options):
        """Fails the test unless it exits with `status`. None accepts any."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            self.argv(*words),
            env=self.environment(env),
            capture_output=True,
            text=text,
            timeout=timeout,
            check=False,
            **options,
        )
        assert status in (None, done.returncode), f"{words}: {done.returncode}\n{done.stderr}"
        return done

    def start(self, *words, env=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            self.argv(*words), env=self.environment(env), text=True, **{**pipes, **options}
        )

    def sh(self, line, **options):
        """A line for a member's shell."""
        return self("shell", "--", line, **options)

    def edit(self, hosts=None, **top_level):
        """Rewrite the inventory, as `Lab.inventory` does."""
        self.lab.inventory(self.hosts, hosts, **top_level)

    def pids(self, names=None):
        """Of every daemon, by `host daemon`."""
        found = {}
        for host in self.lab.hosts:
            if host.is_running and (names is None or host.name in names):
                for line in host.run(
                    "/etc/howdah/hadoop/daemons jps", check=False
                ).stdout.splitlines():
                    pid, title = line.split()
                    found[f"{host.name} {title}"] = int(pid)
        return found


def without_class_archives(host):
    """They take 40 s of idle CPU on each host, and here all hosts share a few cores."""
    folder = host.root / "etc/systemd/system/howdah-classes.service.d"
    folder.mkdir(exist_ok=True)
    (folder / "off.conf").write_text("[Unit]\nConditionPathExists=/nowhere\n")


def share_class_archives(lab):
    """Make each once, by the hosts' own recipe, and copy it to the rest."""
    first, *others = lab.hosts
    recipes = json.loads((first.root / "etc/howdah" / RECIPES).read_text())

    def make(path):
        first.run(shlex.join(word.replace("{out}", path) for word in recipes[path]["argv"]))
        for host in others:
            shutil.copy(f"{first.root}{path}", f"{host.root}{path}")

    with ThreadPoolExecutor() as pool:
        list(pool.map(make, recipes))


@contextlib.contextmanager
def lab_cluster(name, folder, hosts=3, preinstalled=WITH_JAVA, **top_level):
    """Booted hosts and their inventory, not yet provisioned."""
    with Lab(name, hosts, preinstalled=preinstalled) as lab:
        for host in lab.hosts:
            without_class_archives(host)
        yield Howdah(lab.inventory(folder / "hosts.yml", **top_level), folder / "home", lab)


def eventually(check, seconds=120):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {check}"
        time.sleep(0.3)
    return result
