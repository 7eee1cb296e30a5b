"""How the columns of a user's table are to be read."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from typing import Any

from semhub.model.errors import InputError, suggest


class DateOrder(StrEnum):
    DAY_FIRST = "DMY"
    MONTH_FIRST = "MDY"


@dataclass(frozen=True, slots=True)
class ColumnFormat:
    """What a column holds. What is None is decided from the whole column."""

    datatype: str = "string"
    date_order: DateOrder | None = None
    decimal_mark: str | None = None


@dataclass(frozen=True, slots=True)
class Layout:
    """How a file is laid out. What is None is found out from the file."""

    separator: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    sheet: str | None = None


AS_FOUND = Layout()


@dataclass(frozen=True, slots=True)
class Columns:
    """The columns that say which record a row is. They are never evidence for a match."""

    id: str | None = None
    source: str | None = None
    updated: str | None = None
    deleted: str | None = None
    unique_per_source: bool = False
    date_order: DateOrder | None = None
    """For the columns whose own dates do not show it."""
    decimal_mark: str | None = None
    layout: Layout = AS_FOUND
    per_source: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Other names for `id`, `source`, `updated` or `deleted`, by source."""

    def of(self, source: str) -> Columns:
        """The columns of the file that stands for this source."""
        own: Mapping[str, Any] = self.per_source.get(source, {})
        return replace(self, **own)

    def require_sources(self, sources: Collection[str]) -> None:
        """A misspelt source would leave the one that was meant without its column."""
        for name in self.per_source:
            if name not in sources:
                problem = f"a column is given for {name!r}, which is none of the sources"
                raise InputError(problem, suggest(name, sources))

    @property
    def named(self) -> dict[str, str]:
        """The name of each column that is given, by role."""
        return {role: name for role in ROLES if (name := getattr(self, role))}


ROLES = ("id", "source", "updated", "deleted")


def columns_of(
    id_: str | Mapping[str, str] | None,
    source: str | None,
    updated: str | Mapping[str, str] | None,
    unique: bool,
) -> Columns:
    """The id and the time are each one column, or a column for each source."""
    per_source: dict[str, dict[str, str]] = {}
    for role, given in (("id", id_), ("updated", updated)):
        for name, column in given.items() if isinstance(given, Mapping) else ():
            per_source.setdefault(name, {})[role] = column
    id_, updated = (None if isinstance(given, Mapping) else given for given in (id_, updated))
    return Columns(id_, source, updated, unique_per_source=unique, per_source=per_source)


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    """What `First Name`, `FIRST_NAME` and `firstName` have in common."""
    return re.sub(r"[\W_]+", "", name).casefold() or name


def find_header(name: str, headers: Iterable[str]) -> str | None:
    """The header spelt like this, or else the only one that differs in case and punctuation."""
    listed = list(headers)
    if name in listed:
        return name
    alike = [header for header in listed if header_key(header) == header_key(name)]
    return alike[0] if len(alike) == 1 else None


def unused_name(taken: Iterable[str], *choices: str) -> str:
    """The first choice that no taken name could be mistaken for, or else the last one with a number."""
    used = set(map(header_key, taken))
    numbered = (f"{choices[-1]}_{number}" for number in range(2, len(used) + 3))
    return next(name for name in (*choices, *numbered) if header_key(name) not in used)
