"""Runs a program on the host and turns its failure into a message."""

from __future__ import annotations

import os
import shlex
import subprocess
from typing import IO, Mapping, Sequence

from howdah.errors import HowdahError
from howdah.onhost.admin import layout


def attempt(
    argv: Sequence[str],
    *,
    account: str = "",
    env: Mapping[str, str] = {},
    timeout: float = 300,
    stdin: IO[bytes] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Its stdout and stderr come back as one text."""
    if account and not layout.here().is_local:
        argv = ["runuser", "-u", account, "--", *argv]
    path = os.environ.get("PATH", "") + ":/usr/sbin:/sbin:/usr/bin:/bin"
    try:
        return subprocess.run(
            argv,
            stdin=stdin or subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "PATH": path, "LC_ALL": "C.UTF-8", **env},
            cwd="/",
            timeout=timeout,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise HowdahError(f"`{shlex.join(argv)}` did not end within {timeout:g} s.") from None
    except FileNotFoundError as error:
        return subprocess.CompletedProcess(argv, 127, str(error))


def run(
    argv: Sequence[str],
    *,
    account: str = "",
    env: Mapping[str, str] = {},
    timeout: float = 300,
    stdin: IO[bytes] | None = None,
) -> str:
    done = attempt(argv, account=account, env=env, timeout=timeout, stdin=stdin)
    if done.returncode:
        raise HowdahError(f"`{shlex.join(argv)[:200]}` failed:\n{last_words(done.stdout)}")
    return done.stdout


def last_words(output: str, count: int = 8) -> str:
    """The end of a program's output, without Java's stack frames."""
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith("\t")]
    return "\n".join(f"  {line[:400]}" for line in lines[-count:])
