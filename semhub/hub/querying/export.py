"""Views and the store as files, whole or since a commit."""

from __future__ import annotations

import gzip
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

import polars as pl

from semhub.durable import replacing
from semhub.hub.querying.queries import Queries
from semhub.ingest.spreadsheet import write_csv
from semhub.model.errors import InputError, unwritable
from semhub.model.templates import ENTITY_ID, HUB_SCHEMA
from semhub.query.limits import Limits
from semhub.store.dump import write_n_quads
from semhub.store.lookups import Lookups
from semhub.store.reader import among
from semhub.store.shelves import shelves_of

if TYPE_CHECKING:
    from semhub.query.catalog import View

N_QUADS = (".nq", ".nquads")
WRITERS: Mapping[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    ".csv": write_csv,
    ".parquet": pl.DataFrame.write_parquet,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".ndjson": pl.DataFrame.write_ndjson,
}
# The column that says whose a row is. A change replaces all the rows of one id.
_OWNERS = {"crosswalk": "entity_id", "lineage": "entity_id", "links": "entity_id", "redirects": "old_id"}


@dataclass(frozen=True, slots=True)
class Exported:
    rows: int | None
    """None for N-Quads."""
    tombstones: int
    commit: int
    """What the next export should be `since`."""


class Export(Queries):
    def export(self, view: str | None, out: str | PathLike[str], *, since: int | None = None) -> Exported:
        """The format follows the extension. With no view, the only entity type or, for N-Quads, the store."""
        from semhub.ingest.text import suffix_of

        path, commit = Path(out), self.commit
        suffix = suffix_of(path)
        if suffix in N_QUADS:
            if view or since is not None:
                raise InputError("N-Quads holds the whole store", "Leave out the view and --since.", path)
            self.require_clearance("the store")
            with self._replacing(path) as stream:
                write_n_quads(self.workspace.store, stream)
            return Exported(None, 0, commit)
        if suffix not in WRITERS:
            fix = f"End its name in one of: {', '.join([*WRITERS, *N_QUADS])}."
            raise InputError("the extension names no format", fix, path)
        rows = self.view(view, since=since)
        with self._replacing(path) as stream:
            WRITERS[suffix](rows, stream)
        return Exported(rows.height, int(rows["_deleted"].sum()) if "_deleted" in rows else 0, commit)

    def view(self, name: str | None = None, *, since: int | None = None) -> pl.DataFrame:
        """A view's rows or, with `since`, those of the entity ids that later commits changed.

        Such an id that has no rows any more gets a tombstone: `_deleted`, with the id it is `_merged_into`.
        """
        from semhub.views.table import quoted  # DuckDB is slow to import.

        found = self._find(name)
        if since is not None and not 0 <= since <= self.commit:
            raise InputError(f"there is no commit {since}", f"The last is {self.commit}.")
        ours = found.name.schema == HUB_SCHEMA
        owner = _OWNERS.get(found.name.view) if ours else ENTITY_ID if ENTITY_ID in found.schema else None
        is_log = ours and "commit" in found.schema
        if since is not None and not owner and not is_log:
            raise InputError(f"the rows of {found.name} belong to no entity", "Export it without --since.")
        # Read before the rows, so that a write in between is exported twice rather than never.
        changed = self._changed(found, since) if since is not None and owner else None
        table = f"{quoted(found.name.schema)}.{quoted(found.name.view)}"
        unlimited = replace(Limits.from_environment(), seconds=24 * 3600, result_mb=math.inf, rows=math.inf)
        rows = self.sql(f"SELECT * FROM {table}", limits=unlimited).to_polars()
        if is_log:
            return rows.filter(pl.col("commit") > (since or 0)).sort("commit", maintain_order=True)
        if changed is not None and owner:
            rows = rows.filter(among(owner, changed["key"]))
            gone = changed.filter(~among("key", rows[owner]))
            tombstones = gone.select(pl.col("key").alias(owner), _deleted=True, _merged_into="other_id")
            rows = pl.concat([rows.with_columns(_deleted=False), tombstones], how="diagonal")
        return rows.sort(pl.col(owner).str.len_bytes(), owner, maintain_order=True) if owner else rows

    def _find(self, name: str | None) -> View:
        if name is None:
            models = list(self.models)
            if len(models) != 1:
                views = ", ".join([*models, f"{HUB_SCHEMA}.crosswalk"])
                raise InputError("no view is named", f"Name one, such as {views}; or write a .nq file.")
            name = models[0]
        schema, _, view = name.rpartition(".")
        return self.catalog().find(schema or None, view)

    def _changed(self, view: View, since: int) -> pl.DataFrame:
        """[key, other_id] of the ids whose rows in this view may have changed."""
        store, types = self.workspace.store, self.workspace.activation.types
        frames = [pl.DataFrame(schema={"key": pl.String, "other_id": pl.String})]
        with store.gate.reading():
            for name in [view.name.schema] if view.name.schema in types else types:
                shelves = shelves_of(name)
                ids = set(store.changed(shelves.entities, since, store.head))
                if view.name.view in ("crosswalk", "lineage"):  # A record can change, and its entity not.
                    keys = store.changed(shelves.records, since, store.head)
                    ids.update(Lookups(store, name).entity_ids(keys)["entity_id"])
                rows = store.rows(shelves.entities, ids)
                frames.append(rows.select("key", pl.when(pl.col("members").is_null()).then("other_id")))
        return pl.concat(frames)

    @contextmanager
    def _replacing(self, path: Path) -> Iterator[IO[bytes]]:
        """Whoever watches the file never sees half of it."""
        if path.resolve().is_relative_to(self.workspace.data):
            raise InputError("that folder holds the store", "Write the export elsewhere.", path)
        try:
            with (
                replacing(path) as file,
                gzip.open(file, "wb") if path.suffix.lower() == ".gz" else file as stream,
            ):
                yield cast(IO[bytes], stream)
        except OSError as error:
            raise unwritable(error, path) from error
