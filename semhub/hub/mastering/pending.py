"""A shelf of documents or records as it will be once a draft is committed."""

import operator

import numpy as np
import polars as pl

from semhub.hub.outcome import Tally
from semhub.model.documents import Documents
from semhub.model.records import RECORD_KEY
from semhub.store.lookups import Lookups
from semhub.store.quad_reader import Texts
from semhub.store.reader import among
from semhub.store.shelves import Shelf, shelves_of
from semhub.store.store import Store

EVERY_STEP = "*"
"""The probe mark of a record that `load` wrote."""

_MEANING = ("uri", "format", "collections", "metadata", "source", "source_id", "updated", "origin")


class PendingDocuments:
    """Rows have the shelf's columns and two more: `fresh` (not stored yet) and `edited` (more than its marks)."""

    def __init__(self, store: Store, shelf: Shelf) -> None:
        self.store, self.shelf = store, shelf
        self.written = self._stored([])
        self.removed: set[str] = set()
        self._edited_twice = False

    def __len__(self) -> int:
        """The number of changes."""
        return len(self.written) + len(self.removed)

    def get(self, keys: Texts | None = None) -> Documents:
        """The rows with these keys, or all of them."""
        if not self or (keys is not None and not len(keys)):
            return self._stored(keys)
        written = self.written if keys is None else self.written.filter(among("key", keys))
        hidden = pl.concat([written.frame["key"], pl.Series(list(self.removed), dtype=pl.String)])
        if keys is None:
            stored = self._stored(None).filter(~among("key", hidden))
        else:
            wanted = pl.Series(keys, dtype=pl.String)
            wanted = wanted.filter(~wanted.is_in(hidden.implode()))
            if not len(wanted):
                return written
            stored = self._stored(wanted)
        return Documents.concat([written, stored]) if len(stored) else written

    def put(self, documents: Documents, stamp: str) -> Tally:
        return self._put(documents.with_columns(key=pl.col("uri"), stamp=pl.lit(stamp)))

    def remove(self, keys: Texts) -> Tally:
        found = self.get(keys).frame
        self.removed.update(found.filter(~pl.col("fresh"))["key"])
        self.written = self.written.filter(~among("key", keys))
        return Tally(deleted=found.height, unknown=len(set(keys)) - found.height)

    def touch(self, keys: Texts) -> None:
        """Writes these rows again as they are, with all that is derived from them."""
        self._write(self.get(keys))

    def edit(self, rows: Documents) -> None:
        """Writes rows that `get` gave, with other content."""
        self._write(rows)

    def drop_reverted(self) -> None:
        """A row that one step edited and a later one edited back is no change, so a rerun writes nothing."""
        if self._edited_twice:
            rows = self.written.frame
            stored = self._stored(rows.filter("edited", ~pl.col("fresh"))["key"]).frame
            both = rows.join(stored, on="key", suffix="_old")
            marks = (
                pl.col(name) == pl.col(f"{name}_old") for name in ("probes", "marks") if name in rows.columns
            )
            self.written = self.written.filter(
                ~among("key", both.filter(_means_the_same(both), *marks)["key"])
            )

    def edited_keys(self) -> list[str]:
        """The stored rows that get other content, or go."""
        frame = self.written.frame
        return [*frame["key"].filter(frame["edited"] & ~frame["fresh"]), *self.removed]

    def _put(self, incoming: Documents) -> Tally:
        """Keeps the newest version of each row by source time or, without one, the last written."""
        given = len(incoming)
        if incoming.frame["key"].n_unique() < given:
            order = incoming.frame.select("key", "updated").with_row_index().sort("updated", "index")
            incoming = incoming.take(order.unique("key", keep="last")["index"].sort())
        new = self.shelf.rows(incoming.frame).with_columns(commit=pl.lit(None, pl.Int64))
        old = self.get(new["key"]).frame
        if not old.height:
            revived = among("key", list(self.removed))
            self._write(Documents(new.with_columns(fresh=~revived, edited=True), incoming.flat))
            return Tally(added=new.height, stale=given - new.height)

        both = new.join(old, on="key", how="left", suffix="_old", maintain_order="left")
        self._edited_twice |= bool(both["edited"].any())
        is_new = both["edited"].is_null()
        stale = (both["updated"] < both["updated_old"]).fill_null(False)
        same = ~is_new & ~stale & _means_the_same(both)
        rows = both.with_columns(
            *self._carried(),
            fresh=pl.col("fresh").fill_null(~among("key", list(self.removed))),
            edited=True,
        )
        kept = Documents(rows.select(self.written.frame.columns), incoming.flat).filter(~stale & ~same)
        self._write(kept)
        added, unchanged = int(is_new.sum()), int(same.sum())
        return Tally(added, len(kept) - added, unchanged, stale=given - len(kept) - unchanged)

    def _carried(self) -> list[pl.Expr]:
        """What a new version keeps of the old one."""
        return []

    def _write(self, rows: Documents) -> None:
        if not len(rows):
            return
        keys = rows.frame["key"]
        if self.removed:
            self.removed.difference_update(keys)
        others = self.written.filter(~among("key", keys)) if len(self.written) else self.written
        self.written = Documents.concat([others, rows])

    def _stored(self, keys: Texts | None) -> Documents:
        rows = self.store.rows(self.shelf, keys)
        no = pl.Series(np.zeros(rows.height, np.bool_))
        return Documents(rows.hstack([no.alias("fresh"), no.alias("edited")]))


def _means_the_same(both: pl.DataFrame) -> pl.Series:
    """Whether each row equals its old version, but for when and by whom it was loaded, and its place in a file."""
    same = [pl.col(name).eq_missing(pl.col(f"{name}_old")) for name in _MEANING]
    equal = pl.col("content") == pl.col("content_old")
    for old, new in both.select("stamp_old", "stamp").drop_nulls().unique().iter_rows():
        # The new content has the old stamp too where it quotes a source document that did not change.
        sides = (_as_loaded_now(pl.col(side), old, new) for side in ("content", "content_old"))
        equal |= (pl.col("stamp_old") == old) & operator.eq(*sides)
    return both.select(pl.all_horizontal(*same, equal).fill_null(False)).to_series()


def _as_loaded_now(content: pl.Expr, old_stamp: str, new_stamp: str) -> pl.Expr:
    """Headers that carry a stamp are the hub's, so their `createdBy` is who ran the step, and no fact."""
    parts = content.str.replace_all(old_stamp, new_stamp, literal=True).str.splitn("instance", 2).struct
    anonymous = parts[0].str.replace(r'"createdBy":"[^"]*"|[^>]*</createdBy>', "")
    head = pl.when(parts[0].str.contains(new_stamp, literal=True)).then(anonymous).otherwise(parts[0])
    return pl.concat_str(head, parts[1], separator="instance", ignore_nulls=True)


class PendingRecords(PendingDocuments):
    def __init__(self, store: Store, entity_type: str) -> None:
        self.shelves = shelves_of(entity_type)
        super().__init__(store, self.shelves.records)
        self.entity_type = entity_type
        self.lookups = Lookups(store, entity_type)
        self.tombstones = self.shelves.tombstones.rows()
        """When records were deleted at their source, so that an older version cannot bring them back."""

    def upsert(self, records: Documents, stamp: str, step: str | None, probe: bool) -> Tally:
        none = pl.lit([], pl.List(pl.String))
        records = records.with_columns(
            key=RECORD_KEY, stamp=pl.lit(stamp), step=pl.lit(step, pl.String), probes=none, marks=none
        )
        if probe:
            records = records.with_columns(probes=pl.lit([EVERY_STEP]))
        living = self.outliving_tombstones(records)
        tally = self._put(living) + Tally(stale=len(records) - len(living))
        if probe and tally.unchanged:
            self.mark(living.frame["key"], EVERY_STEP, column="probes")
        return tally

    def delete(self, keys: Texts, times: pl.Series | None = None) -> Tally:
        """Removes records, unless they are newer than the time at which the source deleted them."""
        if times is None:
            return self.remove(keys)
        asked = pl.DataFrame({"key": pl.Series(keys, dtype=pl.String), "deleted": times})
        found = asked.join(self.get(keys).frame.select("key", "updated"), on="key", how="left")
        due = found.filter((pl.col("deleted") >= pl.col("updated")).fill_null(True))
        marked = self.shelves.tombstones.rows(due.select("key", updated="deleted").drop_nulls())
        known = self._tombstones(marked["key"])
        newer = marked.join(known, on="key", how="left").filter(
            (pl.col("updated") > pl.col("deleted")).fill_null(True)
        )
        self.tombstones = (
            pl.concat([self.tombstones, newer.drop("deleted")]).sort("updated").unique("key", keep="last")
        )
        return self.remove(due["key"]) + Tally(stale=asked.height - due.height)

    def mark(self, keys: Texts, step: str, column: str = "marks") -> None:
        """Records that a matching step selected these records. They become probes with `promote_marks`."""
        lacking = ~(pl.col(column).list.contains(step) | pl.col("probes").list.contains(step))
        rows = self.get(keys).filter(lacking)
        self._write(rows.with_columns(**{column: pl.concat_list(column, pl.lit(step))}))

    def promote_marks(self) -> None:
        rows = self.get().filter(pl.col("marks").list.len() > 0)
        probes = pl.concat_list("probes", "marks").list.unique().list.sort()
        self._write(rows.with_columns(probes=probes, marks=pl.lit([], pl.List(pl.String))))

    def with_uri(self, uris: Texts) -> pl.DataFrame:
        """[uri, key] for the records that claim these URIs."""
        stored = self.lookups.keys_with_uri(uris)
        if not self:
            return stored
        written = self.written.frame.select("uri", "key")
        if stored.height:
            stored = stored.filter(~among("key", written["key"]) & ~among("key", list(self.removed)))
        return pl.concat([stored, written.filter(among("uri", uris))])

    def _carried(self) -> list[pl.Expr]:
        probes = pl.concat_list("probes", pl.col("probes_old").fill_null([])).list.unique().list.sort()
        return [probes, pl.coalesce("marks_old", "marks").alias("marks")]

    def _tombstones(self, keys: pl.Series) -> pl.DataFrame:
        found = pl.concat([self.store.rows(self.shelves.tombstones, keys), self.tombstones])
        return found.group_by("key").agg(deleted=pl.col("updated").max())

    def outliving_tombstones(self, records: Documents) -> Documents:
        """Those that their source has not deleted since."""
        if not self.tombstones.height and not self.store.holds(self.shelves.tombstones.predicate):
            return records
        times = records.frame.select("updated", key=RECORD_KEY)
        times = times.join(
            self._tombstones(times["key"].drop_nulls()), on="key", how="left", maintain_order="left"
        )
        return records.filter((times["updated"] > times["deleted"]).fill_null(True))
