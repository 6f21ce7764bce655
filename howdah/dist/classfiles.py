"""What compiled Java classes say about configuration keys, read without a JVM."""

import re
from collections.abc import Callable, Iterator

_DELTA = "org/apache/hadoop/conf/Configuration$DeprecationDelta"

# A Utf8 constant is its tag, two bytes of length, and the text.
_WORD = re.compile(rb"\x01\x00(.)([a-z][\w.-]{2,250})", re.DOTALL)

_UTF8, _LONG, _DOUBLE, _CLASS, _FIELD = 1, 5, 6, 7, 9
_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 17: 4, 18: 4}
"""Bytes after a constant's tag (JVM specification, 4.4). The other tags but Utf8 have two."""

# `ldc`, `ldc_w` and `getstatic` push a value. The rest fill an array with some.
_PUSH = rb"\x12(.)|[\x13\xb2](..)|[\x03-\x08\x59\x53]|\xbd.."


def words(compiled: bytes) -> Iterator[str]:
    """The constants that could be a key or a part of one."""
    for length, text in _WORD.findall(compiled):
        if length[0] == len(text):
            yield text.decode()


def deprecations(compiled: bytes, read: Callable[[str], bytes]) -> Iterator[tuple[str, list[str]]]:
    """The old key and the new ones of each `new DeprecationDelta(...)`, in the class's order.

    `read` gives a file of the same jar, and raises KeyError if there is none.
    """
    if _DELTA.encode() not in compiled:
        return
    pool = _Pool(compiled)
    for index in pool.find(_CLASS, _DELTA):
        # `new`, the arguments, `invokespecial`.
        call = b"\xbb" + re.escape(index) + b"((?:" + _PUSH + b")+)\xb7"
        for match in re.finditer(call, pool.code, re.DOTALL):
            pushed = filter(None, map(b"".join, re.findall(_PUSH, match[1], re.DOTALL)))
            try:
                strings = [pool.string(operand, read) for operand in pushed]
            except KeyError:
                continue
            # A last argument with spaces is a message.
            if len(keys := [string for string in strings if " " not in string]) > 1:
                yield keys[0], keys[1:]


class _Pool:
    """A class's constants. An index is the bytes that stand for it in the code."""

    def __init__(self, compiled: bytes) -> None:
        self._entries: dict[int, tuple[int, bytes]] = {}
        index, at = 1, 10
        while index < _number(compiled[8:10]):
            tag, start = compiled[at], at + 1
            at = start + _SIZES.get(tag, 2)
            if tag == _UTF8:
                start, at = at, at + _number(compiled[start:at])
            self._entries[index] = (tag, compiled[start:at])
            index += 2 if tag in (_LONG, _DOUBLE) else 1
        self.code = compiled[at:]

    def name(self, index: bytes) -> str:
        """The text of a string, the name of a class, or a field as `class.name`."""
        tag, body = self._entries[_number(index)]
        if tag == _UTF8:
            return body.decode(errors="replace")
        return self.name(body[:2]) + (f".{self.name(body[2:])}" if tag == _FIELD else "")

    def find(self, tag: int, name: str) -> list[bytes]:
        indexes = (i.to_bytes(2, "big") for i, entry in self._entries.items() if entry[0] == tag)
        return [index for index in indexes if self.name(index) == name]

    def string(self, index: bytes, read: Callable[[str], bytes]) -> str:
        """A string constant, or the one that a static field starts with."""
        name = self.name(index)
        if self._entries[_number(index)][0] != _FIELD:
            return name
        owner = _Pool(read(name.partition(".")[0] + ".class"))
        for field in owner.find(_FIELD, name):
            # `ldc` or `ldc_w`, then `putstatic`.
            store = rb"(?:\x12(.)|\x13(..))\xb3" + re.escape(field)
            if match := re.search(store, owner.code, re.DOTALL):
                return owner.name(match[1] or match[2])
        raise KeyError(name)


def _number(digits: bytes) -> int:
    return int.from_bytes(digits, "big")
