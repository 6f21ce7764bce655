"""Starts a program through any login shell, and through sudo."""

import os
import re
import secrets
import shlex
import time
from collections.abc import Callable, Sequence

from howdah.errors import ContactLostError, HowdahError
from howdah.hosts.ssh_pipe import ChannelPipe
from howdah.hosts.ssh_secrets import SUDO_PASSWORD, Secrets

_SUDO_SECONDS = 60  # sudo first waits for DNS when the host's own name does not resolve

# Each script gets a random word as $0 and the program as its arguments. The markers are put
# together on the host, so that a login script which echoes the command line shows none of them.
_PLAIN = 'echo "$0:ready"; echo "$0:ready" >&2; exec "$@"'
# Input is thrown away up to the `go` line, so a password that sudo left unread stops here.
_GATED = (
    'echo "$0:ready"; echo "$0:ready" >&2; '
    'while read -r line; do [ "$line" = "$0:go" ] && exec "$@"; done; exit 1'
)
_ROOT = (
    f'[ "$(id -u)" = 0 ] && {{ {_GATED}; }}; '
    'command -v sudo >/dev/null || { echo "$0:nosudo" >&2; exit 1; }; echo "$0:sudo" >&2; '
    f'exec sudo -S -p "$0:password" -- /bin/sh -c {shlex.quote(_GATED)} "$0" "$@"'
)

Execute = Callable[[str, bytes], ChannelPipe]
"""Gives a command line to the login shell. The second argument is the pipe's marker."""


def command_line(argv: Sequence[str]) -> str:
    """A line that sh, bash, zsh, fish and csh all read as these words.

    They disagree about quotes, backslashes, `!` and newlines, so those travel as octal escapes.
    """
    script = os.fsencode(f"exec {shlex.join(argv)}")
    escaped = re.sub(rb"[^ -~]|['\\!]", lambda found: b"\\0%03o" % found[0][0], script)
    return f"""exec /bin/sh -c 'eval "$(printf %b "$0")"' '{escaped.decode()}'"""


def _launch(execute: Execute, script: str, argv: Sequence[str]) -> tuple[ChannelPipe, str]:
    word = f"howdah-{secrets.token_hex(6)}"
    line = command_line(["/bin/sh", "-c", script, word, *argv])
    return execute(line, f"{word}:ready\n".encode()), word


def as_user(execute: Execute, argv: Sequence[str]) -> ChannelPipe:
    return _launch(execute, _PLAIN, argv)[0]


class Sudo:
    """Root on one host. The password goes to sudo's stdin, and only when sudo asks for it."""

    def __init__(self, name: str, user: str, asker: Secrets, login_password: str | None) -> None:
        self._name, self._user, self._secrets = name, user, asker
        self._likely = login_password
        self._accepted: str | None = None

    def start(self, execute: Execute, argv: Sequence[str]) -> ChannelPipe:
        prompt = f"sudo password for {self._user} on {self._name}"
        guesses = self._secrets.guesses(SUDO_PASSWORD, self._user, prompt, likely=self._likely)
        refused = False
        while True:  # a new sudo for each guess, whatever its own limit on tries
            pipe, word = _launch(execute, _ROOT, argv)
            try:
                guess = None
                while self._asks(pipe, word, answered=int(guess is not None)) and guess is None:
                    guess, self._accepted = self._accepted, None
                    guess = next(guesses, None) if guess is None else guess
                    if guess is None:
                        raise self._no_password(refused=refused)
                    self._say(pipe, guess)
                if f"{word}:ready".encode() in pipe.stderr:
                    self._accepted = self._accepted if guess is None else guess
                    self._say(pipe, f"{word}:go")
                    return pipe
            except BaseException:
                pipe.close()
                raise
            pipe.close()
            refused = True

    def _say(self, pipe: ChannelPipe, line: str) -> None:
        try:
            pipe.send(os.fsencode(line) + b"\n")
        except OSError:  # the next read finds the reason
            return

    def _asks(self, pipe: ChannelPipe, word: str, answered: int) -> bool:
        """Wait for a new prompt (True) or for the program (False).

        sudo-rs wraps our prompt in words of its own, so only the marker is looked for.
        """
        deadline = time.monotonic() + _SUDO_SECONDS
        while f"{word}:ready\n".encode() not in pipe.stderr:
            if pipe.stderr.count(f"{word}:password".encode()) > answered:
                return True
            if time.monotonic() > deadline:
                raise ContactLostError(
                    f"sudo on {self._name} did not answer in {_SUDO_SECONDS} s.",
                    "Check that logging in there and running `sudo true` need no other answer.",
                )
            if not pipe.read_stderr():
                raise self._failure(pipe, word)
        return False

    def _no_password(self, *, refused: bool) -> HowdahError:
        if refused:
            return HowdahError(
                f"sudo on {self._name} refused the password of {self._user}.",
                f"Try again with that account's own password, typed or in {SUDO_PASSWORD}.",
            )
        return HowdahError(
            f"sudo on {self._name} needs the password of {self._user}, and none was given.",
            f"Run this in a terminal, or set {SUDO_PASSWORD}.",
        )

    def _failure(self, pipe: ChannelPipe, word: str) -> HowdahError:
        name, user = self._name, self._user
        status, stderr = pipe.outcome()
        if status < 0:
            return ContactLostError(f"The connection to {name} was lost.", "Try again.")
        if f"{word}:nosudo" in stderr:
            return HowdahError(
                f"{name} has no sudo.",
                f"As root there, run `apt install sudo && usermod -aG sudo {user}`, "
                "or set `user: root` under `ssh` in the inventory.",
            )
        _, reached_sudo, said = stderr.rpartition(f"{word}:sudo\n")
        if not reached_sudo:
            pipe.receive(1, _SUDO_SECONDS)  # raises what the login shell said
        said = " ".join(re.sub(rf".*{word}:password(\] \w+:)?", "", said).split())[-500:]
        cure = f"As root there, run `usermod -aG sudo {user}`: Howdah needs sudo for any command."
        if "tty" in said:
            cure = f"Add `Defaults:{user} !requiretty` there with `sudo visudo`."
        elif "incorrect" in said.lower():
            return self._no_password(refused=True)
        return HowdahError(f"sudo on {name} refused {user}: {said}", cure)
