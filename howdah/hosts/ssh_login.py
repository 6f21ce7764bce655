"""Logs in (RFC 4252 and 4256), keeping the real reason for each refusal.

Paramiko's own login cannot ask whether a key would do before unlocking it, spends a round trip
on every attempt, and reports only the last failure.
"""

import functools
import queue
from collections.abc import Iterator

import paramiko
from paramiko import common

from howdah.errors import ContactLostError, HowdahError
from howdah.hosts.ssh_config import Route
from howdah.hosts.ssh_keys import Keyring, UnusableKeyError
from howdah.hosts.ssh_secrets import PASSWORD, Secrets
from howdah.hosts.ssh_transport import LOST, Transport, message

_REPLY_SECONDS = 60  # PAM may wait for a slow directory, or for a tap on a phone
_MORE = 60  # by method: the key would do, the password has expired, or here are questions
_ENDED = -1


class CutOffError(HowdahError):
    """The host hung up during the login."""


class _Replies:
    """Stands where Paramiko expects its authentication handler."""

    def __init__(self) -> None:
        self.queue: queue.SimpleQueue[tuple[int, paramiko.Message]] = queue.SimpleQueue()
        self._handler_table = {
            common.MSG_SERVICE_ACCEPT: lambda reply: None,
            common.MSG_USERAUTH_BANNER: lambda reply: None,
            **{
                kind: functools.partial(self._put, kind)
                for kind in (common.MSG_USERAUTH_SUCCESS, common.MSG_USERAUTH_FAILURE, _MORE)
            },
        }
        self.accepted = False

    def _put(self, kind: int, reply: paramiko.Message) -> None:
        self.queue.put((kind, reply))

    def abort(self) -> None:
        self._put(_ENDED, paramiko.Message())

    def is_authenticated(self) -> bool:
        return self.accepted


class Login:
    """One user's way into one host. It remembers what was refused if it has to reconnect."""

    def __init__(self, name: str, route: Route, keyring: Keyring, secrets: Secrets, group: str):
        self._name, self._route, self._keyring, self._secrets = name, route, keyring, secrets
        prompt = f"SSH password for {route.user} on {name}"
        self._guesses = secrets.guesses(PASSWORD, group, prompt, ask=not route.batch)
        self._guess: str | None = None
        self._refused: list[str] = []
        self._refused_keys: set[bytes] = set()
        self._faults: list[str] = []
        self.password: str | None = None
        """The one that worked, which sudo is likely to want too."""

    def run(self, transport: Transport) -> None:
        self._transport, self._replies = transport, _Replies()
        self._offered = list(self._route.methods)
        self._steps = 0  # sshd's AuthenticationMethods may ask for several
        transport.auth_handler = self._replies  # type: ignore[assignment]
        self._post(message(common.MSG_SERVICE_REQUEST, "ssh-userauth"))
        self._answered = False
        attempts = {
            "publickey": self._keys(),
            "password": self._passwords(),
            "keyboard-interactive": self._conversations(),
        }
        while not self._replies.accepted:
            usable = (each for each in self._route.methods if each in self._offered)
            method = next((each for each in usable if each in attempts), None)
            steps = self._steps
            if method != "publickey" and not self._answered:
                self._exchange(self._request("none"))  # to learn what the host takes
            elif method is None:
                raise self._rejection()
            elif not next(attempts[method], False):
                del attempts[method]
            elif method != "publickey" and self._steps > steps:  # keys may have come too early
                self._refused_keys.clear()
                attempts["publickey"] = self._keys()
        transport.authenticated = True

    def _keys(self) -> Iterator[bool]:
        seen = set(self._refused_keys)
        for identity in self._keyring.identities(self._route, self._faults):
            if identity.public in seen:
                continue
            seen.add(identity.public)
            steps, key = self._steps, (identity.algorithm, identity.public)
            if identity.silent or self._exchange(self._request("publickey", False, *key)):
                request = self._request("publickey", True, *key)
                session = paramiko.Message().add_string(self._transport.session_id or b"")
                try:
                    request.add_string(identity.sign(session.asbytes() + request.asbytes()))
                except UnusableKeyError as error:
                    self._faults.append(error.message)
                    continue
                self._exchange(request)
            if steps == self._steps:
                self._refused.append(identity.label)
                self._refused_keys.add(identity.public)
            yield True

    def _passwords(self) -> Iterator[bool]:
        while (guess := self._next_password()) is not None:
            steps = self._steps
            if self._exchange(self._request("password", False, guess)):
                raise self._expired()
            self._judge_password(steps)
            yield True

    def _conversations(self) -> Iterator[bool]:
        for _ in range(6):  # sshd's own default limit
            steps, gave_password, asked = self._steps, False, False
            questions = self._exchange(self._request("keyboard-interactive", "", ""))
            while questions:
                answers = []
                for prompt in _prompts(questions):
                    asked = True
                    if "password" in prompt.lower() and "one-time" not in prompt.lower():
                        if gave_password:
                            raise self._expired()
                        answer, gave_password = self._next_password(), True
                    else:
                        asking = f"{self._name}: {prompt.rstrip(': ')}"
                        answer = None if self._route.batch else self._secrets.once(asking)
                    if answer is None:
                        raise self._rejection()
                    answers.append(answer)
                response = message(common.MSG_USERAUTH_INFO_RESPONSE, len(answers), *answers)
                questions = self._exchange(response)
            if gave_password:
                self._judge_password(steps)
            elif asked and steps == self._steps:
                self._refused.append("the answers")
            if not asked and steps == self._steps:
                return
            yield True

    def _next_password(self) -> str | None:
        if self._guess is None:
            self._guess = next(self._guesses, None)
        return self._guess

    def _judge_password(self, steps_before: int) -> None:
        if self._steps > steps_before:
            self.password = self._guess
        else:
            self._guess = None
            self._refused.append("the password")

    def _request(self, method: str, *fields: str | bytes | bool) -> paramiko.Message:
        kind = common.MSG_USERAUTH_REQUEST
        return message(kind, self._route.user, "ssh-connection", method, *fields)

    def _post(self, request: paramiko.Message) -> None:
        try:
            self._transport.post(request)
        except LOST:
            self._replies.abort()
        if not self._transport.is_active():
            self._replies.abort()

    def _exchange(self, request: paramiko.Message) -> paramiko.Message | None:
        """Returns the reply if it asks for more; a verdict is recorded instead."""
        self._post(request)
        try:
            kind, reply = self._replies.queue.get(timeout=_REPLY_SECONDS)
        except queue.Empty:
            raise ContactLostError(
                f"{self._name} did not answer the login in {_REPLY_SECONDS} s.",
                f"Check that `ssh {self._route.login}` works.",
            ) from None
        self._answered = True
        if kind == _ENDED:
            raise self._cut_off()
        if kind == common.MSG_USERAUTH_FAILURE:
            self._offered = reply.get_list()
            self._steps += reply.get_boolean()
        elif kind == common.MSG_USERAUTH_SUCCESS:
            self._replies.accepted = True
            self._steps += 1
        return reply if kind == _MORE else None

    def _cut_off(self) -> HowdahError:
        if "too many" in self._transport.farewell.lower():  # sshd's MaxAuthTries
            if self._guess is not None and self.password is None:
                self._judge_password(self._steps)
            return CutOffError(
                f"{self._name} hung up after too many failed logins as {self._route.user}: "
                f"it refused {', '.join(dict.fromkeys(self._refused)) or 'the first key'}.",
                "Name the right key as `key` under `ssh` in the inventory.",
            )
        return CutOffError(
            f"{self._name} hung up during the login. {self._transport.farewell}".strip(),
            f"Check that `ssh {self._route.login}` works, and sshd's log there.",
        )

    def _expired(self) -> HowdahError:
        return HowdahError(
            f"The password of {self._route.user} on {self._name} has expired.",
            f"Log in with `ssh -p {self._route.port} {self._route.login}` and set a new one.",
        )

    def _rejection(self) -> HowdahError:
        route, reasons = self._route, list(dict.fromkeys(self._faults))
        if self._refused:
            reasons.append(f"it refused {', '.join(dict.fromkeys(self._refused))}")
        cure = (
            "Check `user` and `key` under `ssh` in the inventory, or give the host your key: "
            f"`ssh-copy-id -p {route.port} {route.login}`."
        )
        if not {"password", "keyboard-interactive"} & set(self._offered):
            reasons.append(
                "it takes only keys" if reasons else "it takes only keys, and you have none"
            )
            cure = (
                "Check `user` and `key` under `ssh` in the inventory. The key's public half must "
                f"be in ~{route.user}/.ssh/authorized_keys there."
            )
        elif "the password" not in self._refused:
            reasons.append("no password was given")
            cure += f" With no terminal, a password can come from {PASSWORD}."
        return HowdahError(
            f"Cannot log in to {self._name} as {route.user}: {'; '.join(reasons)}.", cure
        )


def _prompts(questions: paramiko.Message) -> Iterator[str]:
    _title, _instructions, _language = (questions.get_binary() for _ in range(3))
    for _ in range(questions.get_int()):
        prompt, _echo = questions.get_binary().decode(errors="replace"), questions.get_boolean()
        yield "".join(filter(str.isprintable, prompt))
