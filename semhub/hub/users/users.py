"""Who may use the hub."""

from typing import Self

from semhub.hub.mastering.personal_keys import is_searched, path_in_keys
from semhub.hub.session import Session
from semhub.hub.users.user_file import UserFile
from semhub.model.access import Principal, Role
from semhub.model.errors import ForbiddenError


class Users(Session):
    def sign_in(self, secret: str, name: str | None = None) -> Self | None:
        """The hub as the user with this secret sees it."""
        principal = UserFile(self.workspace.folder).authenticate(secret, name)
        if principal is None:
            return None
        user = self.acting_as(principal)
        if not principal.cleared:
            _require_impersonal_keys(user)
        return user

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


def _require_impersonal_keys(user: Session) -> None:
    workspace = user.workspace
    models, stored = user.models, workspace.activation.types
    guarded = [model for name, model in models.items() if model.has_pii and name in stored]
    if user.awaits_flags or not all(is_searched(workspace.store, model) for model in guarded):
        user.apply_configuration()  # A flag that was added by hand has yet to mark any record.
    for model in guarded:
        if path := path_in_keys(workspace.store, model):
            raise ForbiddenError(
                f"ids or URIs of {model.name} records are built from {path}, which is personal data",
                "Every user needs the pii right until those records are loaded under other ids and the old"
                " ones, even if deleted, are erased with `semhub erase`.",
            )
