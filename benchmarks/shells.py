"""A user's shell on the test host, with Hadoop's commands pointed at one cluster."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.site import Site
from benchmarks.trials import Trial, timed


@dataclass(frozen=True)
class Shell:
    site: Site
    exports: str = ""

    def __call__(self, script: str) -> Trial:
        """At the host's console, so a peer pays for no SSH login."""
        whole = f"set -o pipefail; . /etc/profile.d/howdah.sh\n{self.exports}\n{script}"
        return timed(lambda: self.site.master.run(whole, self.site.lab.user))

    def stored(self, source: Path, clearing: str) -> str:
        """The file's path in HDFS, after putting it there if need be, and deleting `clearing`."""
        name = self.site.place(source)
        self(f"hdfs dfs -test -e /{name} || hdfs dfs -put {name} /{name}")
        self.remove(clearing)
        return f"/{name}"

    def remove(self, path: str) -> None:
        self(f"hdfs dfs -rm -r -f -skipTrash {path}")
