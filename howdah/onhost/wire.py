"""The frames that pass between the controlling machine and the agent on a host.

Values travel as JSON, never as pickles, so a host cannot run code on the controlling machine.
Beyond JSON's own types, bytes and the dataclasses of `howdah.onhost` survive. Tuples become lists.
"""

from __future__ import annotations

import base64
import dataclasses
import importlib
import json
import struct
from typing import Any, Callable

CALL = b"C"
BYTES = b"B"  # one item of a stream, raw
ITEM = b"I"  # one item of a stream, as JSON
END = b"E"  # the caller's stream is complete
ABORT = b"A"  # the caller's stream broke off
NOTE = b"N"
HEARTBEAT = b"H"
RESULT = b"R"
ERROR = b"X"

HEARTBEAT_SECONDS = 2
LEASE_SECONDS = 30  # how long an agent that holds the cluster's lock waits for its caller
GREETING = b"\x00howdah-agent\x00"  # whatever a login script prints comes before this
_HEADER = struct.Struct("!cI")


def _flatten(value: object) -> object:
    if isinstance(value, bytes):
        return {"\0bytes": base64.b64encode(value).decode()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {"\0type": address(type(value)), **vars(value)}
    raise TypeError(f"cannot send a {type(value).__name__}")


def _revive(fields: dict[str, Any]) -> object:
    if "\0bytes" in fields:
        return base64.b64decode(fields["\0bytes"])
    if "\0type" in fields:
        kind = resolve(fields.pop("\0type"))
        if not (isinstance(kind, type) and dataclasses.is_dataclass(kind)):
            raise TypeError(f"{kind} is not a record")
        return kind(**fields)
    return fields


def address(thing: Callable[..., object]) -> str:
    return f"{thing.__module__}:{thing.__name__}"


def resolve(where: str) -> Any:
    module, name = where.split(":")
    if not module.startswith("howdah.onhost."):
        raise TypeError(f"{where} is not part of the agent")
    return getattr(importlib.import_module(module), name)


def encode(value: object) -> bytes:
    return json.dumps(value, default=_flatten).encode()


def decode(data: bytes) -> Any:
    return json.loads(data, object_hook=_revive)


def frame(kind: bytes, body: bytes = b"") -> bytes:
    return _HEADER.pack(kind, len(body)) + body


def item_frame(item: object) -> bytes:
    return frame(BYTES, item) if isinstance(item, bytes) else frame(ITEM, encode(item))


def read_frame(read_exactly: Callable[[int], bytes]) -> tuple[bytes, bytes]:
    kind, length = _HEADER.unpack(read_exactly(_HEADER.size))
    return kind, read_exactly(length)
