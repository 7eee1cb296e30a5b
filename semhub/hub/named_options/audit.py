"""Merges and rollbacks by URI, read from the versions of entities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from semhub.hub.history import Commit, History, Version
from semhub.hub.outcome import Change
from semhub.merging.envelopes import merged_uri
from semhub.model.documents import Format
from semhub.store.lookups import Lookups
from semhub.store.shelves import shelves_of

Group = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Activity:
    kind: str
    """`merge` or `rollback`."""
    result: str
    inputs: tuple[str, ...]
    commit: Commit


class Audit:
    """The past of some records: every id that followed one of them, and the ids that those led to."""

    def __init__(self, history: History, entity_type: str, keys: Sequence[str], entity_id: str) -> None:
        self._store, self._entity_type = history.workspace.store, entity_type
        lookups = Lookups(self._store, entity_type)
        self._versions: dict[str, list[Version]] = {}
        unread, seen = {entity_id, *lookups.anchored_ids(keys)}, set(keys)
        while unread:
            self._versions[id_] = versions = history.history(id_ := unread.pop())
            members = {key for version in versions for key in version.members} - seen
            seen |= members
            unread.update(lookups.anchored_ids(members), filter(None, (v.other_id for v in versions)))
            unread -= self._versions.keys()

    def activities(self, uri: str) -> list[Activity]:
        """Those that have the URI as an input or as their result, newest first."""
        found = (activity for versions in self._versions.values() for activity in self._of(versions))
        return sorted(
            (activity for activity in found if uri in (activity.result, *activity.inputs)),
            key=lambda activity: (-activity.commit.number, activity.kind, activity.result),
        )

    def last_inputs(self, entity_id: str) -> list[Group]:
        """The entity's records, as they were grouped before the last merge that is still in it."""
        versions = self._versions[entity_id]
        members = versions[-1].members
        for version in reversed(versions):
            groups: dict[str, list[str]] = {}
            for key in members:
                earlier = self._holder(key, version.commit.number - 1)
                groups.setdefault(earlier.entity_id if earlier else key, []).append(key)
            if len(groups) > 1:
                return [tuple(keys) for keys in groups.values()]
        return [(key,) for key in members]

    def _of(self, versions: list[Version]) -> Iterator[Activity]:
        for before, after in pairwise([None, *versions]):
            if after is None:
                continue
            commit, held = after.commit, before.members if before else ()
            if len(after.members) > 1:
                inputs = sorted({self._uri(key, commit.number - 1) for key in after.members})
                if len(inputs) > 1:
                    yield Activity("merge", self._uri(after.members[0], commit.number), tuple(inputs), commit)
            if len(held) > 1 and after.kind is not Change.MERGED:
                merged = self._uri(held[0], commit.number - 1)
                living = (key for key in held if self._holder(key, commit.number))
                for result in {self._uri(key, commit.number) for key in living} - {merged}:
                    yield Activity("rollback", result, (merged,), commit)

    def _holder(self, key: str, commit: int) -> Version | None:
        for versions in self._versions.values():
            version = next((v for v in reversed(versions) if v.commit.number <= commit), None)
            if version and key in version.members:
                return version
        return None

    def _uri(self, key: str, commit: int) -> str:
        """Of the document that stood for the record after this commit."""
        holder = self._holder(key, commit)
        if not holder or len(holder.members) == 1:
            return self._records.get(key, (key, ""))[0]
        formats = {self._records[member][1] for member in holder.members if member in self._records}
        return merged_uri(holder.entity_id, Format.XML if formats == {Format.XML} else Format.JSON)

    @cached_property
    def _records(self) -> dict[str, tuple[str, str]]:
        keys = {key for versions in self._versions.values() for v in versions for key in v.members}
        rows = self._store.rows(shelves_of(self._entity_type).records, keys)
        return {key: (uri, format_) for key, uri, format_ in rows.select("key", "uri", "format").iter_rows()}
