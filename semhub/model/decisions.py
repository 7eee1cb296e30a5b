"""What stewards decide. Decisions name record keys, come in revocable bundles, and outrank rules."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Same:
    """These records are one entity. Their order breaks ties in merging."""

    entity_type: str
    keys: tuple[str, ...]
    surviving_id: str | None = None
    """The entity id to keep, in place of the oldest."""
    kind: Literal["same"] = "same"


@dataclass(frozen=True, slots=True)
class NotSame:
    """None of `keys` shares an entity with any of `others`. They leave older same-sets that hold any of those."""

    entity_type: str
    keys: tuple[str, ...]
    others: tuple[str, ...]
    lapses: bool = False
    """If so, it ends when one of its records changes."""
    kind: Literal["not-same"] = "not-same"


@dataclass(frozen=True, slots=True)
class Pin:
    """The entity that holds this record has this value, whatever its records say. None blanks it."""

    entity_type: str
    key: str
    property: str
    value: Any
    heirs: tuple[str, ...] = ()
    """The records that the pin follows, in turn, once `key` is deleted."""
    kind: Literal["pin"] = "pin"


@dataclass(frozen=True, slots=True)
class Relink:
    """A foreign key of the entity that holds this record points at the entity that holds `target_key`."""

    entity_type: str
    key: str
    property: str
    target_key: str
    kind: Literal["relink"] = "relink"


@dataclass(frozen=True, slots=True)
class Retire:
    """These records are kept, but belong to no entity."""

    entity_type: str
    keys: tuple[str, ...]
    kind: Literal["retire"] = "retire"


Decision = Same | NotSame | Pin | Relink | Retire


@dataclass(frozen=True, slots=True)
class Bundle:
    """Decisions that are made and revoked together. A higher number outranks a lower one."""

    number: int
    action: str
    author: str
    time: datetime
    reason: str
    decisions: tuple[Decision, ...]
    reference: str | None = None
    """What it answers: a review task or a hierarchy plan."""
    revoked: bool = False
    lapsed: bool = False
    """A record has changed, so the not-same decisions that lapse no longer hold."""


def named_keys(decision: Decision) -> tuple[str, ...]:
    """The records whose entities the decision bears on."""
    if isinstance(decision, Pin):
        return (decision.key, *decision.heirs)
    if isinstance(decision, Relink):
        return (decision.key,)
    return decision.keys + decision.others if isinstance(decision, NotSame) else decision.keys
