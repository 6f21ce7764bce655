"""What the tests of users' own jobs share: small programs, their input and its counts."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.driving import eventually

PROGRAMS = Path(__file__).with_name("programs")
TEXT = PROGRAMS / "input.txt"
COUNTS = ["grey\t3", "long\t1", "trunk\t2", "tusk\t1"]
AWKWARD = "two  words, \"quoted\" 'twice' $HOME ${PWD} {{PWD}} $(touch x) `id` \\ é=海; <CPS>"


def copy_programs(folder):
    return shutil.copytree(PROGRAMS, folder, dirs_exist_ok=True)


def lines(text):
    return sorted(text.splitlines())


def together(*calls):
    """Their results. A job spends much of its time waiting, so a few at once end sooner."""
    with ThreadPoolExecutor(3) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


def state_of(howdah, run):
    listed = json.loads(howdah("runs", "--json", "--limit=200").stdout)
    return next(each["state"] for each in listed if each["id"] == run)


def read_until(process, pattern):
    """The first match in the lines of a running command's stderr."""
    said = ""
    for line in process.stderr:
        said += line
        if found := re.search(pattern, line):
            return found
    raise AssertionError(f"It ended without saying {pattern}:\n{said}")


class Gate:
    """A mapper for the local cluster that says when it runs, and copies its input when let go."""

    def __init__(self, folder, name="gate"):
        self._pid, self._open = folder / f"{name}.pid", folder / f"{name}.open"
        script = folder / f"{name}.sh"
        script.write_text(
            f"echo $$ > '{self._pid}.new' && mv '{self._pid}.new' '{self._pid}'\n"
            f"for _ in $(seq 1200); do [ -e '{self._open}' ] && exec cut -f1; sleep 0.1; done\n"
            "exit 1\n"
        )
        self.job = ("run-job", f"--mapper={script}", f"--input={TEXT}")
        self.result = "".join(f"{line}\t\n" for line in TEXT.read_text().splitlines())

    def wait(self):
        """Returns the mapper's process id."""
        eventually(self._pid.exists)
        return int(self._pid.read_text())

    def open(self):
        self._open.touch()
