"""Checksummed files that a test writes first and reads back last, and a job that can be held up."""

import hashlib
import json
import random
import tempfile
from pathlib import Path

from tests.driving import eventually

# Each map waits for its host to be given a file, so a fault can strike in the middle of the job.
_MAPPER = """
import os, sys, time
while not os.path.exists("/var/tmp/go-on"):
    sys.stderr.write("reporter:status:waiting\\n")
    sys.stderr.flush()
    time.sleep(0.5)
for line in sys.stdin:
    print(line.strip(), 1, sep="\\t")
"""
_REDUCER = """
import collections, sys
for word, count in collections.Counter(line.split()[0] for line in sys.stdin).items():
    print(word, count, sep="\\t")
"""


def checksums(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


class Witness:
    def __init__(self, howdah, folder, name="witness"):
        self.howdah, self.folder, self.name = howdah, folder / name, name
        self.folder.mkdir()
        seeded = random.Random(name)
        for index, size in enumerate([0, 1, 4096, 70_000, 3_000_000, *[500] * 15]):
            (self.folder / f"file{index}").write_bytes(seeded.randbytes(size))

    def write(self):
        self.howdah("put", self.folder, self.name)
        return self

    def check(self):
        with tempfile.TemporaryDirectory() as copy:
            self.howdah("get", self.name, f"{copy}/files")
            assert checksums(copy) == checksums(self.folder)


def ask(host, port, path):
    """JSON from a daemon on that host, or None if it does not answer."""
    url = f"http://localhost:{port}{path}"
    script = f"import urllib.request as r; print(r.urlopen({url!r}, timeout=3).read().decode())"
    done = host.run("python3 -", input=script, check=False)
    return None if done.returncode else json.loads(done.stdout)


def bean(host, name):
    found = ask(host, 9870, f"/jmx?qry=Hadoop:service=NameNode,name={name}")
    return found["beans"][0] if found and found["beans"] else {}


def replications(host, path="/user/ubuntu/witness"):
    listing = ask(host, 9870, f"/webhdfs/v1{path}?op=LISTSTATUS&user.name=ubuntu")
    return {each["replication"] for each in listing["FileStatuses"]["FileStatus"]}


def fully_replicated(host):
    return bean(host, "FSNamesystemState").get("UnderReplicatedBlocks") == 0


class HeldJob:
    """Six maps, spread over the workers, that run until `finish`."""

    def __init__(self, howdah, folder):
        self.howdah, self.folder = howdah, Path(tempfile.mkdtemp(dir=folder))
        (self.folder / "in").mkdir()
        for index in range(6):
            (self.folder / f"in/{index}.txt").write_text(f"all\nonly{index}\n")
        (self.folder / "mapper.py").write_text(_MAPPER)
        (self.folder / "reducer.py").write_text(_REDUCER)
        self._on_all("rm -f /var/tmp/go-on")
        words = ["--mapper=mapper.py", "--reducer=reducer.py", "--input=in", "--detach"]
        words.append("--conf=mapreduce.job.ubertask.enable=false")
        self.run = howdah("run-job", *words, cwd=self.folder).stdout.strip()
        eventually(lambda: len(self.busy_hosts()) >= 2)

    def _on_all(self, script):
        hosts = [host for host in self.howdah.lab.hosts if host.is_running]
        return {host.name: host.run(script, check=False) for host in hosts}

    def busy_hosts(self):
        found = self._on_all("pgrep -u yarn -f 'YarnChil[d]'")
        return [name for name, done in found.items() if done.stdout]

    def finish(self):
        self._on_all("touch /var/tmp/go-on")
        lines = self.howdah("attach", self.run).stdout.splitlines()
        assert sorted(lines) == ["all\t6", *(f"only{index}\t1" for index in range(6))]
