"""Each command is run again and again, and struck at each new step, until it gets through.

So every run must pick up after the fault before it. The tests run in order, on one cluster.
"""

import json
import subprocess
import sys

import pytest

from howdah import places
from tests.driving import eventually, lab_cluster, without_class_archives
from tests.faults.witness import Witness, bean, replications

pytestmark = [pytest.mark.lab, pytest.mark.faults]
OLD, NEW = "3.3.5", "3.4.2"
TWO = ["node1", "node2"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("interruptions")


@pytest.fixture(scope="module")
def howdah(folder):
    with lab_cluster("struck", folder, hosts=2, hadoop=OLD) as howdah:
        yield howdah


@pytest.fixture(scope="module")
def witness(howdah, folder):
    return Witness(howdah, folder)


@pytest.fixture
def persist(howdah, folder, request):
    """Returns the steps that were struck, and the last run, which was not."""
    ledger = folder / f"ledger-{request.node.name}.json"

    def struck():
        return json.loads(ledger.read_text()) if ledger.exists() else {}

    def run(*words):
        argv = [sys.executable, "-m", "tests.faults.interrupted", howdah.lab.name, ledger]
        while True:
            before = struck()
            assert len(before) < 70, "the same step is being struck again and again"
            done = subprocess.run(
                [*argv, *howdah.argv(*words)[3:]],
                env=howdah.environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=400,
                check=False,
            )
            assert "did not expect" not in done.stderr
            if struck() == before:
                assert done.returncode == 0, f"after {list(before.items())[-1:]}:\n{done.stderr}"
                print(f"\n{words[0]} was struck at {len(before)} steps: {before}")
                return before, done

    return run


def version(howdah):
    return bean(howdah.lab["node1"], "NameNodeInfo")["SoftwareVersion"]


def test_provision(howdah, persist):
    steps, _ = persist("provision")
    assert steps["node1 name_folder.format_new"] == "power off"
    assert "node1 archives.receive" in steps
    assert "Nothing to do" in howdah("provision").stderr
    assert version(howdah) == OLD
    howdah.env["ALIKE_ARE_STRUCK"] = "yes"


def test_put(witness, persist):
    assert persist("put", witness.folder, witness.name)[0]
    witness.check()


def test_run_job(howdah, witness, persist):
    steps, done = persist("run-job", "wordcount")
    assert steps
    assert done.stdout == (places.bundled("jobs") / "wordcount/expected.txt").read_text()
    witness.check()


@pytest.mark.parametrize("job", ["java-wordcount", "word-frequency", "spark-wordcount"])
def test_every_kind_of_job_runs_on_the_older_hadoop(howdah, job):
    assert "howdah\t2" in howdah("run-job", job).stdout


def test_an_upgrade_is_rolled_back_to_hdfs_as_it_was(howdah, witness):
    howdah.edit(hadoop=NEW)
    assert "is open" in howdah("provision", "--yes").stderr
    assert version(howdah) == NEW
    howdah("put", "-", "after-upgrade", input="x")
    howdah("rm", "--skip-trash", "--yes", witness.name)
    howdah.edit(hadoop=OLD)
    assert "upgrade --rollback" in howdah("provision", status=2).stderr
    howdah("upgrade", "--rollback", "--yes")
    assert version(howdah) == OLD
    assert "after-upgrade" not in howdah("ls").stdout
    witness.check()


def test_upgrade(howdah, witness, persist):
    howdah.edit(hadoop=NEW)
    assert persist("provision", "--yes")[0]["node1 name_folder.upgrade"] == "power off"
    persist("upgrade", "--finalize", "--yes")
    assert version(howdah) == NEW
    assert "No upgrade is open" in howdah("upgrade", "--rollback", "--yes", status=2).stderr
    howdah.edit(hadoop=OLD)
    assert "cannot read" in howdah("provision", status=2).stderr
    witness.check()


def test_adding_a_bare_host(howdah, witness, persist):
    new = howdah.lab.add_host(preinstalled=())
    without_class_archives(new)
    howdah.edit()
    with howdah.start("provision") as first:
        eventually(lambda: new.run("ls -d /usr/lib/jvm/*", check=False).stdout)  # dpkg is at work
        new.power_off()
        first.kill()
    new.boot()
    assert persist("provision")[0]["node3 resources.begin"]
    assert replications(howdah.lab["node1"]) == {3}
    witness.check()


def test_removing_a_host(howdah, witness, persist):
    howdah.edit(["node1", "node3"])
    assert persist("provision", "--yes")[0]["node1 decommission.wait"]
    assert not (howdah.lab["node2"].root / "etc/howdah").exists()
    witness.check()


def test_destroy(howdah, witness, persist):
    assert persist("destroy", "--yes")[0]
    for host in howdah.lab.hosts:
        assert not host.run("pgrep java; ls -d /opt/* /etc/howdah", check=False).stdout
    howdah("provision")
    witness.check()


def test_the_lock_of_a_controller_that_was_cut_off_frees_itself(howdah, witness):
    howdah("stop")
    with howdah.start("start") as frozen:
        next(line for line in frozen.stderr if "starting" in line)
        frozen.send_signal(19)  # SIGSTOP: its connections stay open and silent
        try:
            assert "who is changing this cluster" in howdah("start").stderr
        finally:
            frozen.kill()
    witness.check()


def test_there_were_at_least_a_hundred_points(folder):
    faults = [
        each for path in folder.glob("ledger-*") for each in json.loads(path.read_text()).values()
    ]
    print(f"\n{len(faults)} points:", {kind: faults.count(kind) for kind in set(faults)})
    assert len(faults) >= 100
