"""A steward speaks of entities, and a decision names records. These turn the one into the other."""

from __future__ import annotations

from collections.abc import Sequence

from semhub.hub.references import Located
from semhub.model.decisions import NotSame, Same
from semhub.model.errors import InputError, OutdatedError


def same_of(entities: Sequence[Located], surviving_id: str | None = None) -> Same:
    """A steward judges whole entities, so the decision names all their records, the ones asked for first."""
    keys = (key for entity in entities for key in (entity.key, *entity.members) if key)
    return Same(entities[0].entity_type, tuple(dict.fromkeys(keys)), surviving_id)


def parting(entity: Located, parts: Sequence[tuple[str, ...]], block: bool) -> list[NotSame]:
    """Keeps each of these parts of an entity from the rest of it."""
    staying, decisions = entity.members, []
    for part in parts:
        if staying := tuple(key for key in staying if key not in part):
            decisions.append(NotSame(entity.entity_type, part, staying, lapses=not block))
    return decisions


def apart_within(keys: tuple[str, ...], others: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Two sides of one entity. Where one side is the whole entity, it stands for the rest of it."""
    leaving, staying = sorted((keys, others), key=len) if len(keys) != len(others) else (others, keys)
    staying = tuple(key for key in staying if key not in leaving)
    if not staying:
        raise InputError("both ids name the same thing", "Name two of its records, or use unmerge.")
    return leaving, staying


def require_unchanged(entities: Sequence[Located], seen: int | None) -> None:
    for entity in entities:
        if seen is not None and entity.commit > seen:
            raise OutdatedError(
                f"{entity.entity_id} has changed since you saw it, and now holds {', '.join(entity.members)}",
                "Look at it again, then decide.",
            )
