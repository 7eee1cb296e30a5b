"""Who may use the hub."""

import strawberry

from semhub.model.access import Principal, Role
from semhub.server.graphql.context import Info
from semhub.server.graphql.declaring import about, copied

strawberry.enum(Role)


@strawberry.type
class User:
    """A person or a program that has a secret."""

    name: str
    role: Role
    pii: bool = about("Whether the user may read personal data.")


@strawberry.type
class NewUser:
    """A user who has just been added."""

    user: User
    secret: str = about("It is shown this once.")


def _user(principal: Principal) -> User:
    return copied(User, principal, pii=principal.cleared)


@strawberry.type
class UserQueries:
    @strawberry.field
    def me(self, info: Info) -> User:
        """The user who is asking."""
        return _user(info.context.hub.principal)

    @strawberry.field
    def users(self, info: Info) -> list[User]:
        """All users. Needs an admin."""
        return list(map(_user, info.context.hub.users()))


@strawberry.type
class UserMutations:
    @strawberry.mutation
    def add_user(self, info: Info, name: str, role: Role = Role.READER, pii: bool = False) -> NewUser:
        """Needs an admin, who can give the pii right only if they have it."""
        secret = info.context.hub.add_user(name, role, pii=pii)
        return NewUser(user=User(name=name, role=role, pii=pii), secret=secret)

    @strawberry.mutation
    def revoke_user(self, info: Info, name: str) -> bool:
        """Ends a user's access at once, and says whether there was such a user. Needs an admin."""
        hub = info.context.hub
        if known := any(user.name == name for user in hub.users()):
            hub.revoke_user(name)
        return known
