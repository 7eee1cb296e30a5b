"""Users and their secrets. They live in a file beside the store, so they can change while a server holds that."""

import fcntl
import hashlib
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from semhub.durable import replacing
from semhub.hub.folders import USERS, data_folder
from semhub.model.access import Principal, Role
from semhub.model.errors import InputError, NotFoundError, suggest, unwritable

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}")


def _digest(secret: str) -> str:
    # A secret is 256 random bits, never a chosen password, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class UserFile:
    def __init__(self, project: Path) -> None:
        self.path = data_folder(project) / USERS

    def users(self) -> list[Principal]:
        return sorted(self._read().values(), key=lambda user: user.name)

    def authenticate(self, secret: str, name: str | None = None) -> Principal | None:
        user = self._read().get(_digest(secret))
        return user if user and name in {None, user.name} else None

    def add(self, user: Principal) -> str:
        """Returns the new user's secret, which is not kept."""
        if not _NAME.fullmatch(user.name):
            raise InputError(
                f"{user.name!r} cannot be a user's name", "Use up to 64 letters, digits and _ . @ -"
            )
        secret = f"sh_{secrets.token_urlsafe(32)}"
        with self._editing() as users:
            if any(known.name == user.name for known in users.values()):
                raise InputError(
                    f"there is already a user {user.name}", "Revoke that user first, or choose another name."
                )
            users[_digest(secret)] = user
        return secret

    def revoke(self, name: str) -> None:
        with self._editing() as users:
            digests = {user.name: digest for digest, user in users.items()}
            if name not in digests:
                raise NotFoundError(f"there is no user {name!r}", suggest(name, digests))
            del users[digests[name]]

    def _read(self) -> dict[str, Principal]:
        stored = orjson.loads(self.path.read_bytes()) if self.path.exists() else {}
        return {
            digest: Principal(user["name"], Role(user["role"]), user["cleared"])
            for digest, user in stored.items()
        }

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Principal]]:
        with self.path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            users = self._read()
            yield users
            try:
                with replacing(self.path) as file:
                    file.write(orjson.dumps(users, option=orjson.OPT_INDENT_2))
            except OSError as error:
                raise unwritable(error, self.path, "Check the folder's permissions.") from error
