"""Decides who may use the proxy: one user's browser, on behalf of the proxy's own pages."""

import hmac
import re
import secrets
import threading
from collections.abc import Collection
from email.message import Message
from urllib.parse import urlsplit

# Not `localhost`, which may mean ::1, where another account could listen on the same port.
LOOPBACK = "127.0.0.1"


class Door:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.token = secrets.token_urlsafe(24)
        self._key = secrets.token_urlsafe(24)
        # Browsers share cookies among all ports of a host, so ours need names of their own.
        self._name = f"howdah-{secrets.token_hex(4)}"

    def redeem(self, token: str) -> str | None:
        """The Set-Cookie value that a token buys. It works once, and another takes its place."""
        with self._lock:
            if not hmac.compare_digest(token.encode(), self.token.encode()):
                return None
            self.token = secrets.token_urlsafe(24)
        return f"{self._name}={self._key}; Path=/; HttpOnly; SameSite=Strict"

    def refusal(self, headers: Message, origin: str, ours: Collection[str]) -> str | None:
        """Why a request that came to `origin`, one of `ours`, may not pass."""
        # A page on any other port of this machine is `same-site`, and gets our cookie sent.
        site, referrer = headers["Sec-Fetch-Site"], headers["Referer"]
        from_ours = referrer is not None and "{}://{}".format(*urlsplit(referrer)) in ours
        if headers.get("Origin", origin) != origin or not (
            site in ("none", "same-origin")
            or (site in ("same-site", None) and from_ours)
            or (site is None and referrer is None)
        ):
            return "Other web pages may not use this address. Paste it into the address bar."
        expected = f"{self._name}={self._key}".encode()
        if not any(hmac.compare_digest(each.encode(), expected) for each in _cookies(headers)):
            return "First open the newest link that `ui` printed. Each link works once."
        return None

    def cookie_from_cluster(self, set_cookie: str) -> str:
        return f"{self._name}." + re.sub(r"(?i);\s*domain=[^;]*", "", set_cookie.lstrip())

    def cookies_for_cluster(self, headers: Message) -> str:
        """Only what the cluster set: neither our key, nor the cookies of other local servers."""
        mark = f"{self._name}."
        return "; ".join(each[len(mark) :] for each in _cookies(headers) if each.startswith(mark))


def _cookies(headers: Message) -> list[str]:
    return [each.strip() for each in headers.get("Cookie", "").split(";")]
