"""Who is asking, and what they may do."""

from dataclasses import dataclass
from enum import StrEnum

from semhub.model.errors import ForbiddenError


class Role(StrEnum):
    """Each role may do all that the ones before it may."""

    READER = "reader"
    STEWARD = "steward"
    DEVELOPER = "developer"
    ADMIN = "admin"


@dataclass(frozen=True, slots=True)
class Principal:
    name: str
    role: Role
    cleared: bool = False
    """Whether the principal may read `pii` values."""

    def has(self, role: Role) -> bool:
        order = list(Role)
        return order.index(self.role) >= order.index(role)

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise ForbiddenError(f"{self.name} is a {self.role}", f"Ask an admin for the {role} role.")


def not_cleared(problem: str) -> ForbiddenError:
    """The refusal of what would show, or lose, `pii` values."""
    return ForbiddenError(problem, "Ask an admin for the pii right.")
