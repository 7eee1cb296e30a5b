"""What happened to entities: the versions of one, and the feed of all."""

import io
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

import polars as pl

from semhub.hub.entities.entities import entities_in
from semhub.hub.outcome import Change
from semhub.hub.references import checked_id, entity_rows, locate_live
from semhub.hub.session import Session
from semhub.model.errors import InputError
from semhub.store.reader import Reader
from semhub.store.shelves import COMMITS, EVENT_SCHEMA, FEED, shelves_of


@dataclass(frozen=True, slots=True)
class Commit:
    number: int
    time: datetime
    author: str
    action: str
    reason: str
    job: str | None


@dataclass(frozen=True, slots=True)
class Version:
    """An entity id after one change. A merged or retired id has no members and no values."""

    entity_id: str
    number: int
    kind: Change
    other_id: str | None
    members: tuple[str, ...]
    values: Mapping[str, Any]
    commit: Commit


@dataclass(frozen=True, slots=True)
class ValueChange:
    property: str
    old: Any
    new: Any
    commit: Commit


@dataclass(frozen=True, slots=True)
class Event:
    """Setting each event's `members` as those of its id, in order, rebuilds the crosswalk."""

    cursor: str
    commit: int
    kind: Change
    entity_type: str
    entity_id: str
    other_id: str | None
    members: tuple[str, ...]


def events_of(reader: Reader, commit: int) -> pl.DataFrame:
    text = reader.content(FEED, str(commit))
    if not text:
        return pl.DataFrame(schema=EVENT_SCHEMA)
    return pl.read_ndjson(io.StringIO(text), schema=EVENT_SCHEMA)


def _value_at(value: Any, path: str) -> Any:
    """Below a list, it is the list of the members' values."""
    if isinstance(value, list):
        return [found for member in value if (found := _value_at(member, path)) is not None] or None
    if not isinstance(value, Mapping):
        return None
    name, _, rest = path.partition(".")
    return value[path] if path in value else _value_at(value.get(name), rest)


class History(Session):
    def history(self, reference: str, entity_type: str | None = None) -> list[Version]:
        """Every version of an id, oldest first. A record stands for the entity that it is in."""
        workspace, reference = self.workspace, checked_id(reference)
        with workspace.store.gate.reading():
            found = next(entity_rows(workspace, [reference]), None)
            if found is None:
                home = locate_live(workspace, reference, entity_type).entity_id
                found = next(entity_rows(workspace, [str(home)]))
            name, current = found
            entity_id, last = current["key"][0], current["version"][0]
            older_keys = [f"{entity_id}/{number}" for number in range(1, last)]
            older = workspace.store.rows(shelves_of(name).revisions, older_keys)
        rows = pl.concat([older, current]).sort("version")
        live = entities_in(self, name, rows.drop_nulls("members"))
        values = {entity.version: entity.values for entity in live}
        commits = self.commits(rows["commit"].unique().to_list())
        return [
            Version(
                entity_id,
                row["version"],
                Change(row["kind"]),
                row["other_id"],
                tuple(row["members"] or ()),
                values.get(row["version"], {}),
                commits[row["commit"]],
            )
            for row in rows.iter_rows(named=True)
        ]

    def property_history(
        self, reference: str, name: str | None = None, entity_type: str | None = None
    ) -> list[ValueChange]:
        """Each time that a served value changed, oldest first. `name` may be a dotted path."""
        found: list[ValueChange] = []
        before: Mapping[str, Any] = {}
        for version in self.history(reference, entity_type):
            after = {name: _value_at(version.values, name)} if name else version.values
            changed = [key for key in {**before, **after} if before.get(key) != after.get(key)]
            found += [ValueChange(key, before.get(key), after.get(key), version.commit) for key in changed]
            before = after
        return found

    def commits(self, numbers: Collection[int]) -> dict[int, Commit]:
        rows = self.workspace.store.rows(COMMITS, [str(number) for number in numbers])
        return {
            row[0]: Commit(*row)
            for row in rows.select("commit", "time", "author", "action", "reason", "job").iter_rows()
        }

    def changes(self, after: str | int = 0, limit: int = 1000, entity_type: str | None = None) -> list[Event]:
        """The events after a cursor, or after all of a commit."""
        wanted = (event for event in self._events(str(after)) if entity_type in {None, event.entity_type})
        return list(islice(wanted, limit))

    def _events(self, cursor: str) -> Iterator[Event]:
        commit, _, position = cursor.partition(".")
        if not (commit + position).isdecimal() or not commit:
            raise InputError(
                f"{cursor!r} is not a cursor of the change feed",
                "Give an event's cursor, or a commit number.",
            )
        first, skip = (int(commit), int(position)) if position else (int(commit) + 1, 0)
        for number in range(first, self.commit + 1):
            rows = events_of(self.workspace.store, number).slice(skip).iter_rows()
            for at, (kind, name, entity_id, other_id, members) in enumerate(rows, skip + 1):
                yield Event(
                    f"{number}.{at}", number, Change(kind), name, entity_id, other_id, tuple(members or ())
                )
            skip = 0
