"""Which entities are wanted, in what order, and which page of them."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeAlias

import orjson

from semhub.hub.mastering.ids import PREFIX
from semhub.model.errors import InputError, LimitError

MAX_PAGE = 1_000


class Operator(StrEnum):
    EQ = "eq"
    NE = "ne"
    LT = "lt"
    LTE = "lte"
    GT = "gt"
    GTE = "gte"
    IN = "in"
    CONTAINS = "contains"
    STARTS_WITH = "starts_with"
    EXISTS = "exists"


@dataclass(frozen=True, slots=True)
class Condition:
    """Some value at a dotted path passes. `NE` holds where no value is equal, so also where there is none."""

    property: str
    operator: Operator
    value: Any


@dataclass(frozen=True, slots=True)
class AllOf:
    filters: Sequence[Filter]


@dataclass(frozen=True, slots=True)
class AnyOf:
    filters: Sequence[Filter]


@dataclass(frozen=True, slots=True)
class Not:
    filter: Filter


Filter: TypeAlias = Condition | AllOf | AnyOf | Not


@dataclass(frozen=True, slots=True)
class Selection:
    entity_type: str
    filter: Filter | None = None
    search: str = ""
    """Words that must each be part of some value, in any case and with or without accents."""
    source: str | None = None
    """A source that has a record in the entity."""
    merged: bool | None = None
    """Whether the entity has several records."""

    @property
    def needs_values(self) -> bool:
        return self.filter is not None or bool(self.search.strip())

    @property
    def is_everything(self) -> bool:
        return not self.needs_values and self.source is None and self.merged is None


@dataclass(frozen=True, slots=True)
class Order:
    """Entities with no value come last, in either direction. Ties go to the oldest id."""

    property: str
    """A dotted path, or `_entity_id` for the age of the id."""
    descending: bool = False


@dataclass(frozen=True, slots=True)
class Window:
    """The first `size` entities between two cursors or, `from_end`, the last."""

    size: int = 20
    after: str | None = None
    before: str | None = None
    from_end: bool = False

    def __post_init__(self) -> None:
        check_page_size(self.size)


def check_page_size(size: int, offset: int = 0) -> None:
    if min(size, offset) < 0:
        raise InputError("a page's size or offset is negative", "Give 0 or more.")
    if size > MAX_PAGE:
        raise LimitError(f"a page has at most {MAX_PAGE:,} entries", "Ask for several pages.")


@dataclass(frozen=True, slots=True)
class Position:
    """An entity's place in an order. It stays valid when entities come and go, that one included."""

    age: int
    values: tuple[str | None, ...] = ()

    @property
    def entity_id(self) -> str:
        return f"{PREFIX}{self.age}"

    @property
    def cursor(self) -> str:
        return base64.urlsafe_b64encode(orjson.dumps([self.age, *self.values])).decode()

    @classmethod
    def of(cls, cursor: str, order: Sequence[Order]) -> Position:
        try:
            age, *values = orjson.loads(base64.urlsafe_b64decode(cursor))
        except (ValueError, TypeError):
            age, values = None, []
        texts = all(isinstance(value, str | None) for value in values)
        if not (isinstance(age, int) and 0 <= age < 2**62 and texts and len(values) == len(order)):
            raise InputError(
                f"{cursor!r} is not a cursor of this listing", "Give one from a page in the same order."
            )
        return cls(age, tuple(values))
