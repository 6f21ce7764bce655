"""How work speaks to the user without printing. `cli` supplies the implementation."""

from typing import Protocol


class Progress(Protocol):
    """Safe to call from any thread."""

    def update(
        self, line: str, text: str, done: int | None = None, total: int | None = None
    ) -> None:
        """Set the live line named `line`, such as a host or a download. Amounts are bytes."""

    def finish(self, line: str, text: str = "") -> None:
        """End a live line, leaving `text` in its place if there is any."""

    def note(self, text: str) -> None:
        """Say something that stays on the screen."""

    def secret(self, prompt: str) -> str:
        """Ask for a password. Raises RequestError when nobody can answer."""

    def confirm(self, question: str) -> None:
        """Return if the user agrees or gave `--yes`; otherwise raise RequestError."""
