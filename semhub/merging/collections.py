"""The collections that each event gives a document."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import polars as pl

from semhub.merging.custom import Hooks
from semhub.merging.encoding import encoded
from semhub.model.errors import HookError
from semhub.model.merge_options import CollectionChange, Event, MergeOptions

_DEFAULTS = {
    Event.MERGE: (("content", "merged"), ("archived",)),
    Event.ARCHIVE: (("archived",), ("content",)),
    Event.NO_MATCH: (("content",), ("archived",)),
    Event.NOTIFICATION: (("notification",), ()),
    Event.AUDITING: (("auditing",), ()),
}
"""The kinds of collection that each event adds, and those that it removes."""
_SEPARATOR = "\x1f"


class Collections:
    def __init__(
        self, options: MergeOptions, type_name: str | None, content: Sequence[str], hooks: Hooks
    ) -> None:
        self._options, self._hooks = options, hooks
        typed = options.conventions.typed_collections and type_name
        prefix = f"sm-{type_name}" if typed else "mdm"
        names = {kind: (f"{prefix}-{kind}",) for kind in ("merged", "archived", "notification", "auditing")}
        usual_content = (f"{prefix}-mastered",) if typed else tuple(content) or ("mdm-content",)
        self._names = {**names, "content": usual_content, **options.collection_names}
        self._type = (type_name,) if type_name else ()

    def calls_hook(self, event: Event) -> bool:
        return event in self._options.events and self._options.events[event].function is not None

    def after(self, event: Event, current: Mapping[str, Sequence[str]]) -> list[str]:
        """`current` has the collections of the document, or of each member of a merge, by URI."""
        change = self._options.events.get(event, CollectionChange())
        if change.function:
            names = self._hooks.collections(change.function.hook, event, change, current)
        elif change.set:
            names = list(change.set)
        else:
            added, removed = ([n for kind in kinds for n in self._names[kind]] for kinds in _DEFAULTS[event])
            if event in (Event.MERGE, Event.NO_MATCH):
                added += self._type
            elif event is Event.ARCHIVE and self._options.conventions.typed_collections:
                removed += self._type
            kept = [name for held in current.values() for name in held if name not in removed]
            names = [name for name in kept + added if name not in change.remove] + list(change.add)
        return [name for name in dict.fromkeys((*names, *self._options.step_collections)) if name]

    def after_each(self, event: Event, members: pl.DataFrame) -> tuple[pl.Series, dict[int, HookError]]:
        """The collections of each run of `members` (entity, uri, collections), and the hook's failures."""
        dtype = pl.List(pl.String)
        if not self.calls_hook(event):
            # Few sets of collections are distinct, so each is worked out once.
            held = members.select("entity", pl.col("collections").list.join(_SEPARATOR))
            if event is Event.MERGE:
                held = held.group_by("entity", maintain_order=True).agg(
                    pl.col("collections").str.join(_SEPARATOR)
                )
            codes, distinct = encoded(held["collections"])
            lists = [self.after(event, {"": names.split(_SEPARATOR)}) for names in distinct]
            return pl.Series("collections", lists, dtype).gather(codes), {}
        current: dict[int, dict[str, list[str]]] = {}
        for entity, uri, names in members.select("entity", "uri", "collections").iter_rows():
            current.setdefault(entity, {})[uri] = names
        lists, failures = [], {}
        for entity, by_uri in current.items():
            try:
                lists.append(self.after(event, by_uri))
            except HookError as error:
                lists.append([])
                failures[entity] = error
        return pl.Series("collections", lists, dtype), failures
