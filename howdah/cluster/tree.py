"""YAML as a tree that remembers its lines, and in which every scalar is the text that was typed.

YAML's own guesses would make 8 of `010`, 3.1 of `3.10` and False of a host named `no`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

MAX_DEPTH = 20
MAX_WEIGHT = 10_000_000
_NODE_WEIGHT = 20

_CURLY_QUOTES = ("\u2018", "\u2019", "\u201c", "\u201d", "\u201e")
_INVISIBLE = re.compile("[\u00a0\u2000-\u200b\u202f\u2060\u3000\ufeff]")


@dataclass(frozen=True, order=True)
class Mistake:
    line: int
    text: str


class UnreadableError(Exception):
    """A mistake past which the file cannot be read."""

    def __init__(self, line: int, text: str) -> None:
        super().__init__(text)
        self.mistake = Mistake(line, text)


@dataclass(frozen=True)
class Node:
    value: Any
    """A str, None, list or dict."""
    line: int
    children: dict[str | int, tuple[int, "Node"]] = field(default_factory=dict)
    """The line of each key or item, and its node."""
    quoted: bool = False
    weight: int = _NODE_WEIGHT
    """About how many characters this would take with its aliases written out."""


def parse(content: bytes) -> tuple[Node, list[Mistake]]:
    """The tree, and the mistakes that did not stop the reading."""
    builder = _Builder(YAML(typ="base", pure=True).parse(content))
    try:
        return builder.document(), builder.mistakes
    except ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise UnreadableError(line, "This is not plain text in UTF-8. Save it as that.") from None
    except MarkedYAMLError as error:
        raise _syntax_error(error, content.splitlines()) from None
    except (ValueError, OverflowError, AssertionError) as error:  # Wild escapes and directives.
        raise UnreadableError(builder.line, f"This is not valid YAML: {error}.") from None


def _syntax_error(error: MarkedYAMLError, lines: list[bytes]) -> UnreadableError:
    problem, context = str(error.problem), str(error.context)
    # A bracket, quote or key that never ends is noticed later than the line that needs the fix.
    unfinished = any(word in context for word in ("flow", "quoted", "simple key"))
    line = (error.context_mark if unfinished else error.problem_mark).line + 1
    text = b"".join(lines[line - 1 : line])
    if "'\\t'" in problem or b"\t" in text:
        advice = "YAML does not allow tabs here. Use spaces."
    elif text.startswith(b"```"):
        advice = "Remove the ``` lines, which are Markdown."
    elif "\u00a0".encode() in text:
        advice = "The line has a no-break space, as text from a web page does. Retype its spaces."
    elif unfinished and "simple key" not in context:
        advice = "Look for a missing comma, bracket or quote from this line on."
    else:
        advice = "Check the indentation, put a space after each key's colon, and quote odd values."
    return UnreadableError(line, f"This is not valid YAML: {problem}. {advice}")


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self.mistakes: list[Mistake] = []
        self.line = 1
        self._stream = stream
        self._anchors: dict[str, Node] = {}
        self._weight = 0

    def document(self) -> Node:
        root = Node(None, 1)
        for event in self._stream:
            if isinstance(event, events.DocumentStartEvent):
                node = self._node(next(self._stream), 0)
                if root.value is None:
                    root = node
                elif node.value is not None:
                    raise UnreadableError(
                        event.start_mark.line + 1, "This `---` starts a second document. Remove it."
                    )
        return root

    def _node(self, event: Any, depth: int) -> Node:
        line = self.line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            if (anchored := self._anchors.get(event.anchor)) is None:
                raise UnreadableError(line, "Quote this value: a leading * refers to an &anchor.")
            self._weigh(anchored.weight)
            return anchored
        if depth > MAX_DEPTH:
            raise UnreadableError(line, f"This is nested more than {MAX_DEPTH} levels deep.")
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self.mistakes.append(Mistake(line, "Quote this value: a leading ! is a YAML tag."))
        before = self._weight
        self._weigh(_NODE_WEIGHT)
        if isinstance(event, events.ScalarEvent):
            node = self._scalar(event, line)
        else:
            value: object
            if isinstance(event, events.MappingStartEvent):
                children = self._pairs(depth + 1)
                value = {key: child.value for key, (_, child) in children.items()}
            else:
                children = {i: (each.line, each) for i, each in enumerate(self._items(depth + 1))}
                value = [child.value for _, child in children.values()]
            node = Node(value, line, children, weight=self._weight - before)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _weigh(self, weight: int) -> None:
        self._weight += weight
        if self._weight > MAX_WEIGHT:
            raise UnreadableError(self.line, "The file has too many values, counting aliases.")

    def _scalar(self, event: Any, line: int) -> Node:
        text, quoted = event.value, bool(event.style or event.tag)
        self._weigh(len(text))
        if not quoted and not text.isascii():
            if text.startswith(_CURLY_QUOTES):
                self.mistakes.append(
                    Mistake(line, 'Replace the curly quotes with straight ones (").')
                )
            elif found := _INVISIBLE.search(text):
                advice = f"Retype this line: it has an invisible character (U+{ord(found[0]):04X})."
                raise UnreadableError(line, advice)
        empty = not quoted and text in ("", "~", "null")
        return Node(None if empty else text, line, quoted=quoted, weight=_NODE_WEIGHT + len(text))

    def _items(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield self._node(event, depth)

    def _pairs(self, depth: int) -> dict[str | int, tuple[int, Node]]:
        own: dict[str | int, tuple[int, Node]] = {}
        merged: dict[str | int, tuple[int, Node]] = {}
        items = self._items(depth)
        for key, value in zip(items, items, strict=True):
            if not isinstance(key.value, str):
                advice = "A key must be plain text. Quote it, or the value if it starts with {{."
                self.mistakes.append(Mistake(key.line, advice))
            elif key.value == "<<" and not key.quoted:
                self._merge(value, merged, key.line)
            elif key.value in own:
                text = f"{key.value[:80]} is already set on line {own[key.value][0]}. Keep one."
                self.mistakes.append(Mistake(key.line, text))
            else:
                own[key.value] = key.line, value
        return merged | own

    def _merge(self, node: Node, into: dict[str | int, tuple[int, Node]], line: int) -> None:
        several = isinstance(node.value, list)
        for source in [child for _, child in node.children.values()] if several else [node]:
            if isinstance(source.value, dict):
                for key, child in source.children.items():
                    into.setdefault(key, child)
            else:
                self.mistakes.append(Mistake(line, "`<<` takes an alias of `key: value` pairs."))
