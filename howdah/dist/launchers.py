"""Howdah's own scripts, by their place in a Hadoop folder."""

from howdah import places

_SBIN = {
    "start-stop.sh": [f"{a}-{b}.sh" for a in ("start", "stop") for b in ("all", "dfs", "yarn")],
    "one-daemon.sh": ["hadoop-daemon.sh", "yarn-daemon.sh", "mr-jobhistory-daemon.sh"],
}


def for_slim() -> dict[str, bytes]:
    own = ("bin/hadoop", "bin/hdfs", "bin/mapred", "bin/yarn", "libexec/launcher.sh")
    return {path: _read(path) for path in own} | _sbin()


def for_release() -> dict[str, bytes]:
    """What takes the place of Apache's scripts that start daemons by SSH and pid files."""
    return {"libexec/shellprofile.d/howdah.sh": _read("libexec/shellprofile.sh")} | _sbin()


def _sbin() -> dict[str, bytes]:
    return {
        f"sbin/{name}": _read(f"sbin/{text}") for text, names in _SBIN.items() for name in names
    }


def _read(path: str) -> bytes:
    # Git on Windows may have checked these out with CRLF, which bash cannot run.
    return (places.bundled("templates") / "launchers" / path).read_text(encoding="utf-8").encode()
