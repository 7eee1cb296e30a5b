"""Tells what is kept in memory about the open reviews how they have changed."""

from collections.abc import Iterator, MutableMapping, Sequence
from typing import NamedTuple

import polars as pl

from semhub.hub.workspace import Workspace
from semhub.store.shelves import shelves_of


class ReviewChanges(NamedTuple):
    entity_type: str
    dropped: Sequence[str]
    """The ids to forget, before `rows` are added."""
    rows: pl.DataFrame


def review_changes(workspace: Workspace, reached: MutableMapping[str, int]) -> Iterator[ReviewChanges]:
    """Since the commit that each type has `reached`, which it moves on. A type that is not there is read whole."""
    store = workspace.store
    head = store.head
    for name in workspace.activation.types:
        shelf = shelves_of(name).reviews
        if name not in reached:
            yield ReviewChanges(name, (), store.rows(shelf))
        elif reached[name] < head and (changed := store.changed(shelf, reached[name], head)):
            yield ReviewChanges(name, changed, store.rows(shelf, changed))
        reached[name] = head
