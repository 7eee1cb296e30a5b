"""Merges and rollbacks by URI, read from the versions of entities."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from semhub.hub.entities.history import Commit, Version
from semhub.hub.entities.past import Past
from semhub.hub.outcome import Change
from semhub.hub.references import Located
from semhub.hub.session import Session
from semhub.merging.envelopes import merged_uri
from semhub.model.documents import Format
from semhub.store.shelves import shelves_of


@dataclass(frozen=True, slots=True)
class Activity:
    kind: str
    """`merge` or `rollback`."""
    result: str
    inputs: tuple[str, ...]
    commit: Commit


class Audit:
    def __init__(self, session: Session, located: Located) -> None:
        self._store, self._entity_type = session.workspace.store, located.entity_type
        self._past = Past(session, located.entity_type, located.members, str(located.entity_id))

    def activities(self, uri: str) -> list[Activity]:
        """Those that have the URI as an input or as their result, newest first."""
        found = (activity for versions in self._past.versions.values() for activity in self._of(versions))
        return sorted(
            (activity for activity in found if uri in (activity.result, *activity.inputs)),
            key=lambda activity: (-activity.commit.number, activity.kind, activity.result),
        )

    def _of(self, versions: list[Version]) -> Iterator[Activity]:
        held_before = [(), *(version.members for version in versions)]
        for held, after in zip(held_before, versions, strict=False):
            commit = after.commit
            if len(after.members) > 1:
                inputs = sorted({self._uri(key, commit.number - 1) for key in after.members})
                if len(inputs) > 1:
                    yield Activity("merge", self._uri(after.members[0], commit.number), tuple(inputs), commit)
            if len(held) > 1 and after.kind is not Change.MERGED:
                merged = self._uri(held[0], commit.number - 1)
                living = (key for key in held if self._past.holder(key, commit.number))
                for result in {self._uri(key, commit.number) for key in living} - {merged}:
                    yield Activity("rollback", result, (merged,), commit)

    def _uri(self, key: str, commit: int) -> str:
        """Of the document that stood for the record after this commit."""
        holder = self._past.holder(key, commit)
        if not holder or len(holder.members) == 1:
            return self._records.get(key, (key, ""))[0]
        formats = {self._records[member][1] for member in holder.members if member in self._records}
        return merged_uri(holder.entity_id, Format.XML if formats == {Format.XML} else Format.JSON)

    @cached_property
    def _records(self) -> dict[str, tuple[str, str]]:
        keys = {key for versions in self._past.versions.values() for v in versions for key in v.members}
        rows = self._store.rows(shelves_of(self._entity_type).records, keys)
        return {key: (uri, format_) for key, uri, format_ in rows.select("key", "uri", "format").iter_rows()}
