"""Checks host keys against OpenSSH's known_hosts files, and records new ones there."""

import base64
import contextlib
import fcntl
import functools
import hashlib
import hmac
import os
import re
import shlex
import time
from dataclasses import dataclass
from pathlib import Path

from howdah.errors import HowdahError, StopAllError
from howdah.hosts.ssh_config import Route

CERTIFICATE = "-cert-v01@openssh.com"


class HostKeyChangedError(StopAllError):
    """A host is not the machine it was."""


@dataclass(frozen=True)
class Entry:
    file: Path
    line: int
    marker: str
    names: str
    key: bytes

    def covers(self, name: str) -> bool:
        if self.names.startswith("|1|"):
            with contextlib.suppress(ValueError):
                return self.names == _hashed(name, base64.b64decode(self.names.split("|")[2]))
            return False
        matching = [each for each in self.names.lower().split(",") if _fits(name, each.lstrip("!"))]
        return bool(matching) and not any(each.startswith("!") for each in matching)


def kind_of(key: bytes) -> str:
    """The type with which a public key's wire form begins, such as `ssh-ed25519`."""
    return key[4 : 4 + int.from_bytes(key[:4], "big")].decode(errors="replace")


def fingerprint(key: bytes) -> str:
    return "SHA256:" + base64.b64encode(hashlib.sha256(key).digest()).decode().rstrip("=")


def expected_kinds(route: Route) -> set[str]:
    """The key types to ask for first, since a host with several shows only one."""
    entries = _entries(route, route.known_as)
    kinds = {kind_of(entry.key) for entry in entries if not entry.marker}
    return kinds | {CERTIFICATE for entry in entries if entry.marker == "@cert-authority"}


def check(name: str, route: Route, key: bytes, certificate: bytes | None = None) -> bool:
    """Raise unless the host may be trusted. Says whether its key was new and has been recorded."""
    if _is_known(name, route, key, certificate):
        return False
    if route.strict:
        raise HowdahError(
            f"The host key of {name} ({fingerprint(key)}) is not known, and your ssh config says "
            "StrictHostKeyChecking yes.",
            f"If that is its key, add this line to {(*route.known_hosts, 'known_hosts')[0]}:\n"
            f"{route.known_as} {_text(key)}",
        )
    if not route.known_hosts or route.known_hosts[0] == Path(os.devnull):
        return False
    file = route.known_hosts[0]
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with file.open("a+b") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX)  # holds off other threads and other Howdahs
            if _is_known(name, route, key, certificate):
                return False
            stream.seek(max(stream.tell() - 1, 0))
            gap = "" if stream.read()[-1:] in (b"", b"\n") else "\n"
            hashed = _hashed(route.known_as.lower(), os.urandom(20))
            names = hashed if route.hash_known_hosts else route.known_as
            stream.write(f"{gap}{names} {_text(key)}\n".encode())
    except OSError as error:
        raise HowdahError(
            f"The host key of {name} cannot be recorded in {file}: {error.strerror}.",
            "Make that file writable, or name another as `known_hosts` under `ssh`.",
        ) from None
    return True


def _is_known(name: str, route: Route, key: bytes, certificate: bytes | None) -> bool:
    entries = _entries(route, route.known_as)
    # As in ssh, a line with no port vouches for a key on any port, but never accuses one.
    portless = re.sub(r"^\[(.*)\]:\d+$", r"\1", route.known_as)
    vouching = entries if portless == route.known_as else entries + _entries(route, portless)
    signer = _signer(certificate, portless) if certificate else None
    for entry in vouching:
        if entry.marker == "@revoked" and entry.key in (key, signer):
            raise HostKeyChangedError(
                f"{name} shows a host key that {entry.file}, line {entry.line}, marks as revoked "
                f"({fingerprint(entry.key)}).",
                "Do not use this host until its administrator has given it a new key.",
            )
    if any(
        (entry.marker, entry.key) in (("", key), ("@cert-authority", signer)) for entry in vouching
    ):
        return True
    if recorded := [entry for entry in entries if not entry.marker]:
        files = dict.fromkeys(str(entry.file) for entry in recorded)
        forget = [shlex.join(["ssh-keygen", "-f", file, "-R", route.known_as]) for file in files]
        raise HostKeyChangedError(
            f"The host key of {name} ({route.address}) has changed: it is now {fingerprint(key)}, "
            f"not the one in {recorded[0].file}, line {recorded[0].line}. Either the machine was "
            "rebuilt, or another one is answering in its place.",
            "If you know that it was rebuilt, forget the old key and try again:\n"
            + "\n".join(forget),
        )
    return False


def _signer(certificate: bytes, hostname: str) -> bytes | None:
    """The authority's key, if this is a host certificate that is valid now and for this name."""
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as formats

    with contextlib.suppress(InvalidSignature, UnsupportedAlgorithm, ValueError):
        parsed = formats.load_ssh_public_identity(_text(certificate).encode())
        if (
            isinstance(parsed, formats.SSHCertificate)
            and parsed.type is formats.SSHCertificateType.HOST
            and parsed.valid_after <= time.time() < parsed.valid_before
            and not parsed.critical_options
            and any(_fits(hostname, each.decode()) for each in parsed.valid_principals)
        ):
            parsed.verify_cert_signature()
            line = parsed.signature_key().public_bytes(
                formats.Encoding.OpenSSH, formats.PublicFormat.OpenSSH
            )
            return base64.b64decode(line.split()[1])
    return None


def _entries(route: Route, name: str) -> list[Entry]:
    entries: list[Entry] = []
    for file in route.known_hosts + route.system_known_hosts:
        try:
            entries += _parse(file, file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise HowdahError(
                f"Host keys cannot be checked against {file}: {error.strerror}.",
                "Make it a file that you can read.",
            ) from None
    return [entry for entry in entries if entry.covers(name.lower())]


@functools.lru_cache(maxsize=8)
def _parse(file: Path, content: bytes) -> list[Entry]:
    entries = []
    for number, line in enumerate(content.decode(errors="replace").splitlines(), 1):
        words = line.split()
        if words and not words[0].startswith("#"):
            marker = words.pop(0) if words[0].startswith("@") else ""
            with contextlib.suppress(ValueError, IndexError):  # ssh skips a damaged line too
                entries.append(Entry(file, number, marker, words[0], base64.b64decode(words[2])))
    return entries


def _fits(name: str, pattern: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return name == pattern
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."), name))


def _hashed(name: str, salt: bytes) -> str:
    digest = hmac.digest(salt, name.encode(), "sha1")
    return f"|1|{base64.b64encode(salt).decode()}|{base64.b64encode(digest).decode()}"


def _text(key: bytes) -> str:
    return f"{kind_of(key)} {base64.b64encode(key).decode()}"
