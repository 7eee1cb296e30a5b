"""Browsers that are signed in. A session is a random token for a secret, and ends with the process."""

import hmac
import secrets
import threading
import time
from collections import OrderedDict

from semhub.hub.workspace import Workspace

SESSION_SECONDS = 12 * 3600
INVITATION_SECONDS = 15 * 60
_TOKENS_PER_SECRET = 100


class Tokens:
    """Each stands for a secret, which is checked on every use, so revoking a user ends them all."""

    def __init__(self, lifetime_seconds: float) -> None:
        self._lifetime, self._lock = lifetime_seconds, threading.Lock()
        self._issued: OrderedDict[str, tuple[str, float]] = OrderedDict()

    def issue(self, secret: str) -> str:
        token, now = secrets.token_urlsafe(32), time.time()
        with self._lock:
            own = [known for known, (holder, _) in self._issued.items() if holder == secret]
            expired = [known for known, (_, end) in self._issued.items() if end <= now]
            for known in {*own[: 1 - _TOKENS_PER_SECRET], *expired}:
                del self._issued[known]
            self._issued[token] = secret, now + self._lifetime
        return token

    def secret(self, token: str) -> str | None:
        return _unexpired(self._issued.get(token))

    def take(self, token: str) -> str | None:
        """Its secret, for the last time."""
        with self._lock:
            return _unexpired(self._issued.pop(token, None))


def _unexpired(issued: tuple[str, float] | None) -> str | None:
    return issued[0] if issued and issued[1] > time.time() else None


class Sessions:
    def __init__(self, _: Workspace) -> None:
        self.cookies = Tokens(SESSION_SECONDS)
        self.invitations = Tokens(INVITATION_SECONDS)
        """Of links that sign in once."""
        self._key = secrets.token_bytes(32)

    def form_token(self, credentials: str) -> str:
        """What a page served for these credentials puts in its forms, and no other site can know."""
        return hmac.new(self._key, credentials.encode(), "sha256").hexdigest()
