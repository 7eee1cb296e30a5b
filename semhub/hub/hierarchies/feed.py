"""The tables of the latest plan, as SQL views."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import polars as pl

from semhub.hierarchy.tables import SHAPES
from semhub.hub.hierarchies.plans import PLAN_TABLES, PLANS, StoredTables, hidden_name
from semhub.hub.session import Session
from semhub.model.templates import OWNER, ViewName
from semhub.views.feeds import Batch

_VIEWS = {name: ViewName(shape.sql_schema, name) for name, shape in SHAPES.items()}


class PlanFeed:
    name = "hierarchy"

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def fingerprint(self) -> str:
        return repr([SHAPES, self._session.hidden])

    @cached_property
    def views(self) -> Mapping[ViewName, pl.Schema]:
        return {view: SHAPES[name].schema for name, view in _VIEWS.items()}

    def changes(self, since: int | None) -> Iterator[Batch]:
        store = self._session.workspace.store
        is_new = since is None or any(store.changed(own, since, store.head) for own in (PLANS, PLAN_TABLES))
        if not is_new or hidden_name(self._session):
            return
        for latest in store.rows(PLANS).sort("commit")["key"].tail(1):
            tables, owner = StoredTables(self._session, latest), pl.lit(self.name).alias(OWNER)
            yield Batch(
                pl.Series([self.name]),
                {view: tables[name].with_columns(owner) for name, view in _VIEWS.items()},
            )
