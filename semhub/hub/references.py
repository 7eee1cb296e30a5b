"""Finds what a user means by an id: an entity id of any age, `SOURCE/ID`, `TYPE:SOURCE/ID` or a URI."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from semhub.hub.mastering.ids import PREFIX
from semhub.hub.workspace import Workspace
from semhub.model.entity_types import UNTYPED
from semhub.model.errors import InputError, NotFoundError, RetiredError, suggest
from semhub.store.lookups import Lookups
from semhub.store.shelves import shelves_of

_ENTITY_ID = re.compile(rf"(?:.*/merged/)?({PREFIX}\d+)(?:\.json|\.xml)?")


@dataclass(frozen=True, slots=True)
class Located:
    entity_type: str
    entity_id: str | None
    """The live entity. None only for a record that a steward has retired."""
    key: str | None = None
    """The record, if one was named."""
    members: tuple[str, ...] = ()
    anchor: str | None = None
    commit: int = 0
    """When the entity last changed."""
    redirected_from: str | None = None
    """The id that was named, if it has been merged away."""
    row: pl.DataFrame = field(default_factory=pl.DataFrame, compare=False, repr=False)
    """The entity's, as it is stored."""

    @property
    def records(self) -> tuple[str, ...]:
        """The record that was named, or else all of the entity's."""
        return (self.key,) if self.key else self.members


def type_named(workspace: Workspace, name: str) -> str:
    """The type's name as its model spells it."""
    models = workspace.project.models
    if name in models or name in workspace.activation.types:
        return name
    for known in (*models, UNTYPED):
        if known.lower() == name.lower():
            return known
    raise NotFoundError(f"there is no entity type {name!r}", suggest(name, models))


def entity_rows(workspace: Workspace, ids: Collection[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    """The rows of these ids, live or former, by entity type."""
    store, names, wanted = workspace.store, list(workspace.activation.types), set(ids)
    if len(names) > 1 and len(wanted) > 1:
        # Ids are mostly of one type, and looking for a row that is not there costs nearly as much as reading one.
        sample = next(iter(wanted))
        names.sort(key=lambda name: store.content(shelves_of(name).entities, sample) is None)
    for name in names:
        if wanted and (rows := store.rows(shelves_of(name).entities, wanted)).height:
            wanted.difference_update(rows["key"])
            yield name, rows


def checked_id(reference: object) -> str:
    """Python callers can pass anything, and a list of ids is the likely slip."""
    if not isinstance(reference, str):
        problem = f"an id is text, not {type(reference).__name__}"
        raise InputError(problem, "Pass each id as an argument of its own, as in merge(*ids).")
    return reference.strip()


def locate(workspace: Workspace, reference: str, entity_type: str | None = None) -> Located:
    reference = checked_id(reference)
    with workspace.store.gate.reading():
        if named := _ENTITY_ID.fullmatch(reference):
            return _entity(workspace, named[1], None)
        name, key = find_record(workspace, reference, entity_type)
        homes = Lookups(workspace.store, name).entity_ids([key])["entity_id"]
        return _entity(workspace, homes[0], key) if len(homes) else Located(name, None, key)


def locate_live(workspace: Workspace, reference: str, entity_type: str | None = None) -> Located:
    located = locate(workspace, reference, entity_type)
    if located.entity_id is None:
        raise RetiredError(f"{reference} is retired", "Undo the decision that retired it.")
    return located


def locate_together(workspace: Workspace, ids: Sequence[str], entity_type: str | None) -> list[Located]:
    """Two or more, live and of one type."""
    if len(set(map(checked_id, ids))) < 2:
        raise InputError(
            "this takes at least two different ids",
            f"Give entity ids such as {PREFIX}1, or records as SOURCE/ID.",
        )
    entities = [locate_live(workspace, reference, entity_type) for reference in ids]
    if len(names := sorted({entity.entity_type for entity in entities})) > 1:
        raise InputError(f"these are of different types: {', '.join(names)}", "Give ids of one type.")
    return entities


def find_record(workspace: Workspace, reference: str, entity_type: str | None = None) -> tuple[str, str]:
    """The type and key of a record."""
    names = [type_named(workspace, entity_type)] if entity_type else list(workspace.activation.types)
    prefix, _, rest = reference.partition(":")
    if prefix in names and rest:
        names, reference = [prefix], rest
    store = workspace.store
    found = [
        (name, reference) for name in names if store.content(shelves_of(name).records, reference) is not None
    ]
    for name in () if found else names:
        found += [(name, key) for key in Lookups(store, name).keys_with_uri([reference])["key"].sort()[:1]]
    if not found:
        raise NotFoundError(
            f"no {names[0] if entity_type else 'record or entity'} is called {reference!r}",
            f"Give an entity id such as {PREFIX}1, or a record as SOURCE/ID; semhub.crosswalk lists both.",
        )
    if len(found) > 1:
        choices = " or ".join(f"{name}:{key}" for name, key in found)
        raise InputError(f"{reference} names records of several types", f"Write {choices}.")
    return found[0]


def _entity(workspace: Workspace, entity_id: str, key: str | None) -> Located:
    for name, rows in entity_rows(workspace, [entity_id]):
        row = rows.row(0, named=True)
        if row["members"]:
            members = tuple(row["members"])
            return Located(name, entity_id, key, members, row["anchor"], row["commit"], row=rows)
        if row["other_id"]:
            return replace(_entity(workspace, row["other_id"], key), redirected_from=entity_id)
        raise RetiredError(
            f"{entity_id} is retired: none of its records is left", "Its history is still kept."
        )
    raise NotFoundError(
        f"no entity has ever had the id {entity_id}", "semhub.crosswalk lists the current ids."
    )
