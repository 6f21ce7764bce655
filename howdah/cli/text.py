"""Values as text that is safe to put on a terminal."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Controls but for tab and newline, the marks that reorder a line, and undecodable bytes.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Spell out whatever would let text from a host move the cursor or command the terminal."""
    text = _COLOUR.sub("", text).replace("\r\n", "\n")
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return harmless(text).replace("\n", "\\n").replace("\t", "\\t")


def size(count: float) -> str:
    """Bytes in the binary units that Hadoop prints: `512 B`, `1.5 GB`."""
    for unit in ("B", "KB", "MB", "GB", "TB", "PB"):
        if count < 1024 or unit == "PB":
            break
        count /= 1024
    return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"


def columns(rows: Iterable[Sequence[object]]) -> str:
    cells = [["" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
    widths: dict[int, int] = {}
    for row in cells:
        for index, cell in enumerate(row):
            widths[index] = max(widths.get(index, 0), _width(cell))
    return "".join(
        "  ".join(cell + " " * (widths[i] - _width(cell)) for i, cell in enumerate(row)).rstrip()
        + "\n"
        for row in cells
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    letters = [each for each in text if not unicodedata.combining(each)]
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in letters)
