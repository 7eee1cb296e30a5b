"""The rows that were set aside."""

from collections.abc import Sequence
from dataclasses import dataclass

from semhub.hub.querying.queries import Queries

_LISTING = "SELECT file, line, reason FROM semhub.rejects ORDER BY file, line, reason LIMIT ? OFFSET ?"


@dataclass(frozen=True, slots=True)
class Reject:
    file: str | None
    line: int | None
    reason: str


@dataclass(frozen=True, slots=True)
class RejectPage:
    total: int
    rows: Sequence[Reject]


class Rejects(Queries):
    def rejects(self, limit: int = 100, offset: int = 0) -> RejectPage:
        [(total,)] = self.sql("SELECT count(*) FROM semhub.rejects").rows()
        listed = self.sql(_LISTING, [limit, offset]).rows() if total else []
        return RejectPage(total, [Reject(*row) for row in listed])
