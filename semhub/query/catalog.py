"""The views that a query can name. Names are found in any letter case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl
from sqlglot import exp

from semhub.model.errors import suggest
from semhub.model.templates import HUB_SCHEMA, ViewName
from semhub.query.errors import UnknownViewError
from semhub.query.results import Column, type_name
from semhub.views.feeds import HasViews
from semhub.views.tables import relation_name

_ANY_SCHEMA = ("", "public")
"""PostgreSQL's tools put `public` where the user gave no schema."""


@dataclass(frozen=True, slots=True)
class View:
    name: ViewName
    schema: pl.Schema
    columns: tuple[Column, ...]

    def table(self, with_owner: bool = False) -> exp.Table:
        """The view in a FROM clause, with the hidden `OWNER` column if that is asked for."""
        return exp.Table(this=exp.to_identifier(relation_name(self.name, with_owner), quoted=True))


class Catalog:
    """Compiled queries are kept for as long as their catalog is, so build one per configuration."""

    def __init__(
        self, feeds: Iterable[HasViews], datatypes: Mapping[ViewName, Mapping[str, str]] | None = None
    ) -> None:
        """`datatypes` has the XML Schema types of columns, which say more than `String` does."""
        schemas: dict[ViewName, pl.Schema] = {}
        for feed in feeds:
            for name, schema in feed.views.items():
                schemas.setdefault(name, pl.Schema()).update(schema)
        self._views = [
            _view(name, schemas[name], (datatypes or {}).get(name, {})) for name in sorted(schemas)
        ]

    def __iter__(self) -> Iterator[View]:
        return iter(self._views)

    def find(self, schema: str | None, view: str) -> View:
        named = [found for found in self._views if found.name.view.lower() == view.lower()]
        wanted = (schema or "").lower()
        matches = [found for found in named if found.name.schema.lower() == wanted]
        if not matches and wanted in _ANY_SCHEMA:
            best = min(map(_rank, named), default=0)
            matches = [found for found in named if _rank(found) == best]
        if len(matches) == 1:
            return matches[0]
        if matches:
            choices = " or ".join(str(found.name) for found in matches)
            raise UnknownViewError(f"several schemas have a view named {view!r}", f"Write {choices}.")
        asked = f"{schema}.{view}" if schema else view
        known = [str(found.name) if schema else found.name.view for found in named or self._views]
        raise UnknownViewError(f"Unknown table: Table {asked!r} not found", suggest(asked, known))


def _rank(view: View) -> int:
    """A name with no schema means first the view in `main`, then an entity type, and last the hub's own."""
    schema = view.name.schema.lower()
    return {HUB_SCHEMA: 3, view.name.view.lower(): 1, "main": 0}.get(schema, 2)


def _view(name: ViewName, schema: pl.Schema, datatypes: Mapping[str, str]) -> View:
    columns = []
    for field in schema.to_frame().to_arrow().schema:
        reported = type_name(field.type)
        if reported == "xs:string" and (datatype := datatypes.get(field.name)):
            reported = "sem:iri" if datatype.lower() == "iri" else f"xs:{datatype}"
        columns.append(Column(field.name, f"{name}.{field.name}", reported, (name.schema, name.view)))
    return View(name, schema, tuple(columns))
