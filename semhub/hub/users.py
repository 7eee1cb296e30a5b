"""Who may use the hub."""

from typing import Self

from semhub.hub.session import Session
from semhub.hub.user_file import UserFile
from semhub.model.access import Principal, Role
from semhub.model.errors import ForbiddenError


class Users(Session):
    def sign_in(self, secret: str, name: str | None = None) -> Self | None:
        """The hub as the user with this secret sees it."""
        principal = UserFile(self.workspace.folder).authenticate(secret, name)
        return self.acting_as(principal) if principal else None

    def users(self) -> list[Principal]:
        return self._user_file().users()

    def add_user(self, name: str, role: Role | str, *, pii: bool = False) -> str:
        """Returns the user's secret, which is shown this once."""
        file = self._user_file()
        if pii and not self.principal.cleared:
            raise ForbiddenError(
                "only a user with the pii right can give it", "Use `semhub user add` on the hub's machine."
            )
        return file.add(Principal(name, Role(role), pii))

    def revoke_user(self, name: str) -> None:
        self._user_file().revoke(name)

    def _user_file(self) -> UserFile:
        self.principal.require(Role.ADMIN)
        return UserFile(self.workspace.folder)
