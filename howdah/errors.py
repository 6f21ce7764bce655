"""The failures that users are meant to read. Hosts import this module too."""

from __future__ import annotations


class HowdahError(Exception):
    """The work failed. The message says what, where and why; the cure says what to do next."""

    exit_code = 1

    def __init__(self, message: str, cure: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.cure = cure

    def __str__(self) -> str:
        return f"{self.message}\n{self.cure}" if self.cure else self.message


class RequestError(HowdahError):
    """The request was wrong, and nothing was changed."""

    exit_code = 2


class StopAllError(HowdahError):
    """Nothing may go on, on any host."""


class ContactLostError(HowdahError):
    """A host stopped answering, and work on it may still be running."""

    exit_code = 3
