"""The nearest valid word to a mistyped one."""

from collections.abc import Iterable


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no valid word is close."""
    import difflib

    close = difflib.get_close_matches(word[:100].lower(), list(valid), n=1, cutoff=0.65)
    return f" Did you mean {close[0]}?" if close else ""
