"""Asks for each password once, however many hosts want it at the same moment."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from howdah.errors import RequestError
from howdah.progress import Progress

PASSWORD = "HOWDAH_SSH_PASSWORD"
PASSPHRASE = "HOWDAH_SSH_PASSPHRASE"
SUDO_PASSWORD = "HOWDAH_SUDO_PASSWORD"

TRIES = 3
"""How often one host asks, and how many answers meant for others it tries before that."""


@dataclass
class _Answers:
    given: list[str] = field(default_factory=list, repr=False)
    hopeless: bool = False


class Secrets:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._asking = threading.Lock()
        self._answers: dict[tuple[str, str], _Answers] = {}

    def guesses(
        self, variable: str, group: str, prompt: str, *, likely: str | None = None, ask: bool = True
    ) -> Iterator[str]:
        """What to try, in order. Taking another means that the last one was refused.

        An answer is shared only within its `group`, such as the hosts of one user name.
        """
        answers = self._answers.setdefault((variable, group), _Answers())
        tried = list(dict.fromkeys(filter(None, (os.environ.get(variable), likely))))
        yield from tried
        borrowed = asked = 0
        while True:
            with self._asking:  # whoever waits here finds the answer that is being typed
                untried = [answer for answer in answers.given if answer not in tried]
                if untried and borrowed < TRIES:
                    borrowed += 1
                    guess = untried[-1]
                elif answers.hopeless or not ask:
                    return
                elif asked == TRIES:
                    answers.hopeless = True  # or each further host would ask three times more
                    return
                else:
                    try:
                        guess = self._progress.secret(f"Refused. {prompt}" if asked else prompt)
                    except RequestError:  # nobody is there; the caller knows what to advise
                        return
                    asked += 1
                    answers.given.append(guess)
            tried.append(guess)
            yield guess

    def once(self, prompt: str) -> str:
        """An answer that is good for one use, such as a verification code."""
        with self._asking:
            return self._progress.secret(prompt)
