"""The user's keys and certificates, in files and in the agent."""

import base64
import contextlib
import functools
import io
import socket
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from paramiko.pkey import PublicBlob

from howdah.errors import HowdahError
from howdah.hosts.ssh_config import Route
from howdah.hosts.ssh_known_hosts import kind_of
from howdah.hosts.ssh_secrets import PASSPHRASE, Secrets
from howdah.hosts.ssh_transport import message

# From the SSH agent protocol.
_LIST, _LISTED, _SIGN, _SIGNED, _RSA_SHA2_512 = 11, 12, 13, 14, 4
_AGENT_SECONDS = 60  # it may wait for a touch or a confirmation
_OPENSSH = b"-----BEGIN OPENSSH PRIVATE KEY-----"


class UnusableKeyError(HowdahError):
    """This key cannot sign. Another may."""


@dataclass(frozen=True)
class Identity:
    label: str
    public: bytes
    """The key or certificate in wire form."""
    sign: Callable[[bytes], bytes]
    silent: bool
    """Whether it signs with no question to the user."""

    @property
    def algorithm(self) -> str:
        return kind_of(self.public).replace("ssh-rsa", "rsa-sha2-512")


class _KeyFile:
    """Read once and unlocked once, for all hosts."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        self._path, self._secrets = path, secrets
        self._unlocking = threading.Lock()
        self._content = path.read_bytes()
        self._key: paramiko.PKey | None = None
        self._fault = ""
        try:
            self._key = _private_key(self._content, None)
        except TypeError:  # how cryptography says that it is encrypted
            pass
        except (ValueError, UnsupportedAlgorithm):
            self._fault = (
                f"{path} is not an RSA, ECDSA or Ed25519 private key in OpenSSH or PEM form"
            )

    @property
    def silent(self) -> bool:
        return self._key is not None

    def public(self) -> bytes | None:
        if self._key:
            return self._key.asbytes()
        with contextlib.suppress(ValueError):
            if _OPENSSH in self._content:  # this format leaves the public half unencrypted
                text = self._content.partition(_OPENSSH)[2].partition(b"-----")[0]
                fields = paramiko.Message(base64.b64decode(text).partition(b"\0")[2])
                _cipher, _kdf, _salt = (fields.get_binary() for _ in range(3))
                fields.get_int()
                return fields.get_binary()
        return _public_key(Path(f"{self._path}.pub")) or _public_key(self._path)

    def sign(self, data: bytes, *, ask: bool) -> bytes:
        key = self.unlock(ask=ask)
        return key.sign_ssh_data(data, key.get_name().replace("ssh-rsa", "rsa-sha2-512")).asbytes()

    def unlock(self, *, ask: bool) -> paramiko.PKey:
        with self._unlocking:
            if not self._key and not self._fault:
                prompt = f"Passphrase for {self._path}"
                fault = f"{self._path} needs a passphrase (use `ssh-add`, or set {PASSPHRASE})"
                for guess in self._secrets.guesses(PASSPHRASE, "", prompt, ask=ask):
                    with contextlib.suppress(ValueError, TypeError, UnsupportedAlgorithm):
                        self._key = _private_key(self._content, guess.encode())
                        break
                    fault = f"the passphrase for {self._path} is wrong"
                self._fault = fault
            if not self._key:
                raise UnusableKeyError(self._fault)
            return self._key


class Keyring:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._reading = threading.Lock()
        self._files: dict[Path, _KeyFile] = {}

    def identities(self, route: Route, faults: list[str]) -> Iterator[Identity]:
        """The inventory's key, then whatever needs no passphrase, then the rest.

        Why a key cannot be offered is added to `faults`.
        """
        held = _agent_identities(route.agent) if route.agent else {}
        locked = []
        for path in dict.fromkeys(filter(None, (route.key, *route.identities))):
            try:
                file = self._file(path)
            except OSError as error:
                if path == route.key or not isinstance(error, FileNotFoundError):
                    faults.append(f"{path} cannot be read ({error.strerror})")
                continue
            if file.silent or path == route.key or file.public() in held:
                yield from _file_identities(path, file, route, held, faults)
            else:
                locked.append((path, file))
        if not route.identities_only:
            yield from held.values()
        for path, file in locked:
            yield from _file_identities(path, file, route, held, faults)

    def _file(self, path: Path) -> _KeyFile:
        with self._reading:
            if path not in self._files:
                self._files[path] = _KeyFile(path, self._secrets)
            return self._files[path]


def _file_identities(
    path: Path, file: _KeyFile, route: Route, held: dict[bytes, Identity], faults: list[str]
) -> Iterator[Identity]:
    try:
        public = file.public() or file.unlock(ask=not route.batch).asbytes()
    except UnusableKeyError as error:
        faults.append(error.message)
        return
    plain = Identity(
        str(path), public, functools.partial(file.sign, ask=not route.batch), file.silent
    )
    if public in held and not file.silent:
        plain = replace(held[public], label=str(path))
    for beside in (*route.certificates, Path(f"{path}-cert.pub")):
        certificate = _public_key(beside)
        # A certificate holds the fields of its key, all but the name of the type.
        if certificate and public[4 + len(kind_of(public)) :] in certificate:
            yield replace(plain, label=str(beside), public=certificate)
    yield plain


def _private_key(content: bytes, passphrase: bytes | None) -> paramiko.PKey:
    # Proving that the user's own RSA primes are prime would take longer than the whole login.
    load = formats.load_ssh_private_key if _OPENSSH in content else formats.load_pem_private_key
    key = load(content, passphrase, unsafe_skip_rsa_key_validation=True)
    if isinstance(key, rsa.RSAPrivateKey):
        return paramiko.RSAKey(key=key)
    if isinstance(key, ec.EllipticCurvePrivateKey):
        return paramiko.ECDSAKey(vals=(key, key.public_key()))
    if isinstance(key, ed25519.Ed25519PrivateKey):
        text = key.private_bytes(
            formats.Encoding.PEM, formats.PrivateFormat.OpenSSH, formats.NoEncryption()
        )
        return paramiko.Ed25519Key(file_obj=io.StringIO(text.decode()))
    raise ValueError("unsupported key type")


def _public_key(path: Path) -> bytes | None:
    with contextlib.suppress(OSError, ValueError):
        blob: bytes = PublicBlob.from_file(str(path)).key_blob
        return blob
    return None


def _ask_agent(path: str, request: paramiko.Message, expected: int) -> paramiko.Message:
    """A connection for each request, since many threads sign at once."""
    with socket.socket(socket.AF_UNIX) as agent:
        agent.connect(path)
        agent.settimeout(_AGENT_SECONDS)
        agent.sendall(paramiko.Message().add_string(request.asbytes()).asbytes())
        with agent.makefile("rb") as stream:
            reply = stream.read(int.from_bytes(stream.read(4), "big"))
    if reply[:1] != bytes([expected]):
        raise ConnectionError("it refused")
    return paramiko.Message(reply[1:])


def _agent_identities(path: str) -> dict[bytes, Identity]:
    def sign(public: bytes, data: bytes) -> bytes:
        flags = _RSA_SHA2_512 if kind_of(public).startswith("ssh-rsa") else 0
        try:
            return _ask_agent(path, message(_SIGN, public, data, flags), _SIGNED).get_binary()
        except OSError as error:
            raise UnusableKeyError(f"the ssh agent did not sign ({error})") from None

    try:
        reply = _ask_agent(path, message(_LIST), _LISTED)
    except OSError:  # a stale SSH_AUTH_SOCK is common, and ssh carries on too
        return {}
    held = {}
    for _ in range(reply.get_int()):
        public, comment = reply.get_binary(), reply.get_binary().decode(errors="replace")
        label = f"the agent's key {comment}"
        held[public] = Identity(label, public, functools.partial(sign, public), silent=False)
    return held
