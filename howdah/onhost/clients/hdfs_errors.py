"""Turns the exceptions that WebHDFS reports into errors that name their cure."""

from __future__ import annotations

import json
import re

from howdah.errors import HowdahError, RequestError
from howdah.onhost.clients.http import DaemonError, UnavailableError


class MissingError(RequestError):
    """The path does not exist."""


class ExistsError(RequestError):
    """The path exists already."""


class DeniedError(RequestError):
    """The user may not do that."""


_PASSING = ("StandbyException", "RetriableException", "ConnectException", "EOFException")
_STARTING = ("in startup mode", "Namesystem has not been initialized", "Failed to find datanode")
_DOCTOR = "Run `doctor` to find the cause."


def translate(status: int, body: bytes, path: str) -> HowdahError:
    try:
        remote = json.loads(body)["RemoteException"]
        kind, text = remote["exception"], remote["message"] or ""
    except (ValueError, KeyError):
        kind, text = "", body[:300].decode(errors="replace")
    text = re.split(r"\n\s*at ", text)[0].strip()
    if kind == "SafeModeException" or "Name node is in safe mode" in text:
        reason = " ".join(text.split("safe mode.", 1)[-1].split())
        return UnavailableError(f"the NameNode is in safe mode. {reason}", _DOCTOR, status)
    if kind in _PASSING or status == 503 or any(words in text for words in _STARTING):
        return UnavailableError(text, _DOCTOR, status)
    if kind == "FileNotFoundException":
        return MissingError(f"{path} does not exist in HDFS.", "`ls` shows what is there.")
    if kind == "FileAlreadyExistsException":
        return ExistsError(f"{path} exists already in HDFS.", "Choose another name.")
    if kind == "ParentNotDirectoryException" or "(is not a directory)" in text:
        return RequestError(f"Part of {path} is a file, not a folder.", "Choose another path.")
    if kind == "AccessControlException":
        return DeniedError(f"HDFS refused access to {path}. {text}", "`ls` shows who owns it.")
    if kind == "PathIsNotEmptyDirectoryException":
        return RequestError(f"{path} is a folder that is not empty.")
    if "QuotaExceededException" in kind:
        cure = "Free some space with `rm --skip-trash`, or ask for a larger quota."
        return DaemonError(f"There is no room for {path}. {text}", cure, status)
    if "could only be written to" in text:
        message = f"No DataNode could store {path}: they are full, stopped or unreachable."
        return DaemonError(message, _DOCTOR, status)
    return DaemonError(f"HDFS failed on {path}: {kind or status}: {text}", _DOCTOR, status)
