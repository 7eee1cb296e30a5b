"""The review queue, out to a spreadsheet and back."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from semhub.hub.stewardship import review_sheet
from semhub.hub.stewardship.reviews import Review, Reviewed, Reviews, Verdict
from semhub.ingest.spreadsheet import write_csv
from semhub.ingest.tables import JSON_LINES, WORKBOOKS, read_table
from semhub.model.errors import InputError
from semhub.paths.instances import leaf_values
from semhub.store.shelves import shelves_of
from semhub.store.statements import served

_ENTITY = "entity id"  # No property's name has a space.
_ABOUT = {"score": pl.Float64, "reason": pl.String, "ambiguous": pl.Boolean, "entity_type": pl.String}


class ReviewFiles(Reviews):
    def export_reviews(self, file: str | PathLike[str], entity_type: str | None = None) -> int:
        """Writes the open tasks as CSV, with an empty `decision` column, and returns their number."""
        if Path(file).suffix.lower() in (*WORKBOOKS, *JSON_LINES, ".json", ".xml", ".parquet"):
            raise InputError(
                "tasks are written as CSV", "End the name in .csv; spreadsheets open that.", Path(file)
            )
        reviews = self.reviews(entity_type).reviews
        about = pl.DataFrame({name: [getattr(review, name) for review in reviews] for name in _ABOUT}, _ABOUT)
        values = self._values(reviews)
        left, right = (
            pl.DataFrame(rows, {"entity": pl.String, "record": pl.String}, orient="row").join(
                values, left_on="entity", right_on=_ENTITY, how="left", maintain_order="left"
            )
            for rows in ([(r.left_id, r.left) for r in reviews], [(r.right_id, r.right) for r in reviews])
        )
        handles = pl.DataFrame(
            [(r.id, r.seen) for r in reviews], {"review": pl.String, "seen": pl.Int64}, orient="row"
        )
        write_csv(review_sheet.sheet(about, left, right).hstack(handles), Path(file))
        return len(reviews)

    def import_reviews(self, file: str | PathLike[str], *, reason: str = "") -> Reviewed:
        """Takes the decisions of an exported file, all or none. Rows with no decision stay open."""
        table = read_table(Path(file))
        ids = review_sheet.column(table, "review")
        seen = review_sheet.column(table, "seen").cast(pl.Int64, strict=False)
        found, verdicts = [], review_sheet.verdicts(table)
        for review_id, same, commit, line in zip(ids, verdicts, seen, table.lines, strict=True):
            if same is not None:
                if review_id is None or commit is None:
                    raise InputError(
                        "its review or seen cell was changed",
                        "Export the queue again.",
                        table.file,
                        f"line {line}",
                    )
                found.append(Verdict(review_id, same, commit))
        return self.decide(*found, reason=reason)

    def _values(self, reviews: Sequence[Review]) -> pl.DataFrame:
        """A row for each entity under review, and a column for each property."""
        ids = {entity_id for review in reviews for entity_id in (review.left_id, review.right_id)}
        found = [pl.DataFrame(schema={_ENTITY: pl.String})]
        for name in sorted({review.entity_type for review in reviews}):
            model, rows = self.models.get(name), self.workspace.store.rows(shelves_of(name).entities, ids)
            values = leaf_values(self.visible(served(rows), name), model).sort("position")
            values = values.with_columns(rows["key"][values["row"]].alias(_ENTITY))
            wide = values.pivot(
                "property", index=_ENTITY, values="value", aggregate_function=pl.element().str.join("; ")
            )
            order = (
                [path for path in model.leaves() if path in wide.columns]
                if model
                else sorted(wide.columns[1:])
            )
            found.append(pl.DataFrame([wide[path] for path in (_ENTITY, *order)]))
        return pl.concat(found, how="diagonal")
