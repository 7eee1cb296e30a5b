"""What flows and loads share: taking records in and out of a draft, and keeping their rejects."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.outcome import Tally
from semhub.ingest.table import NO_REJECTS
from semhub.model.columns import Columns
from semhub.model.documents import Documents
from semhub.model.errors import InputError
from semhub.model.records import REJECT_SCHEMA
from semhub.store.quad_reader import Texts
from semhub.store.reader import among
from semhub.store.shelves import REJECTS

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

SNAPSHOT_SHARE = 0.1
"""How much of a source a snapshot may delete unforced. More is likelier a broken export than the truth."""


@dataclass(slots=True)
class Counts:
    """Everything that was read is accepted or rejected."""

    accepted: int = 0
    tally: Tally = field(default_factory=Tally)
    """What became of the documents that were written."""
    absent: int = 0
    """Deleted because a snapshot lacks them."""
    set_aside: list[pl.DataFrame] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def rejects(self) -> pl.DataFrame:
        return pl.concat(self.set_aside) if self.set_aside else NO_REJECTS

    @property
    def rejected(self) -> int:
        return sum(map(len, self.set_aside))

    @property
    def read(self) -> int:
        return self.accepted + self.rejected

    def reject(self, rejects: pl.DataFrame) -> None:
        if rejects.height:
            self.set_aside.append(rejects)

    def warn(self, warnings: Iterable[str]) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *warnings]))

    def warn_of_repeats(self, keys: pl.Series, columns: Columns) -> None:
        """With no times or tombstones to make them versions, rows that share an id hint at a wrong id column."""
        are_versions = columns.updated or columns.deleted
        if len(keys) > 1 and not are_versions and (repeated := keys.is_duplicated()).any():
            count, example = len(keys) - keys.n_unique(), keys.filter(repeated)[0]
            self.warn([f"{count:,} rows were replaced by later ones with the same id, such as {example}."])

    def reasons(self, most: int) -> list[str]:
        """The first rejects, in words."""
        return [
            str(InputError(reason, "", file, f"line {line}" if line else ""))
            for file, line, reason, _ in self.rejects.head(most).iter_rows()
        ]

    def __str__(self) -> str:
        tally = self.tally
        counted = {
            "added": tally.added,
            "updated": tally.updated,
            "unchanged": tally.unchanged,
            "stale": tally.stale,
            "deleted": tally.deleted,
            "already gone": tally.unknown,
            "deleted as absent": self.absent,
        }
        detail = ", ".join(f"{count:,} {what}" for what, count in counted.items() if count)
        total = f"read {self.read:,} = accepted {self.accepted:,} + rejected {self.rejected:,}"
        return f"{total} ({detail})" if detail else total


def file_name(path: Path, project: Path) -> str:
    """How rejects and lineage name a file: from the project's folder, if it is in there."""
    whole = path.resolve()
    name = whole.relative_to(project) if whole.is_relative_to(project) else whole
    return name.as_posix().encode(errors="replace").decode()


def rejects_for(
    documents: Documents, rows: pl.Series | Sequence[int], reasons: pl.Series | Sequence[str]
) -> pl.DataFrame:
    if not len(rows):
        return NO_REJECTS
    return (
        documents.frame[rows]
        .select(pl.coalesce("file", "uri"), "line", reason=pl.Series(reasons, dtype=pl.String), row="content")
        .cast(REJECT_SCHEMA)
    )


def refused_by_templates(draft: Draft, documents: Documents) -> pl.DataFrame | None:
    """[row, reason] for the documents that a template with `invalidValues: reject` refuses, if any."""
    if not draft.project.templates or not len(documents):
        return None
    refused = draft.workspace.extractor(draft.project).check(documents)
    return refused.unique("row", keep="first", maintain_order=True) if refused.height else None


def keep_rejects(draft: Draft, owner: str, rejects: pl.DataFrame, replacing: Sequence[str]) -> None:
    """Stores them by file, in place of the owner's earlier ones for these files and folders."""
    by_scope = {
        f"{owner}/{file}": part for (file,), part in rejects.partition_by("file", as_dict=True).items()
    }
    starts = tuple(f"{owner}/{place}".rstrip("/.") + "/" for place in replacing)
    for scope in draft.workspace.store.rows(REJECTS)["key"]:
        if scope not in by_scope and f"{scope}/".startswith(starts):
            draft.put_rejects(scope, NO_REJECTS)
    for scope, part in by_scope.items():
        draft.put_rejects(scope, part.sort("line", maintain_order=True))


def mapped_from(draft: Draft, entity_type: str, origins: pl.Series, but: Texts = ()) -> pl.DataFrame:
    """The records that any step made of these staged documents, `but` for those with these keys."""
    records = draft.records(entity_type)
    pending = records.written.frame.filter(among("origin", origins))["key"]
    keys = pl.concat([records.lookups.keys_mapped_from(origins), pending]).unique().to_frame("key")
    return records.get(keys.filter(~among("key", but))["key"]).frame.filter(among("origin", origins))


def absent_rows(
    stored: pl.DataFrame, present: pl.Expr, counts: Counts, has_ids: bool, force: bool
) -> pl.DataFrame:
    """The rows of a snapshot's sources that it lacks. One whose id a rejected row shows is not absent."""
    absent = stored.filter(~present.fill_null(False))
    if absent.height and counts.rejected:
        if not has_ids:
            counts.warn(["Nothing was deleted: the rejected rows have no ids, so they could be any records."])
            return absent.clear()
        rows = counts.rejects["row"].drop_nulls()
        cells = pl.concat([rows.str.extract_all(cell).explode() for cell in (r'[^,;\t|"]+', r'[^,:"{}\s]+')])
        absent = absent.filter(~among("source_id", cells.drop_nulls().str.strip_chars()).fill_null(False))
    sizes = dict(stored["source"].value_counts().iter_rows())
    for source, count in absent["source"].value_counts().sort("source").iter_rows():
        if count > SNAPSHOT_SHARE * sizes[source] and not force:
            problem = f"the snapshot would delete {count:,} of the {sizes[source]:,} records of {source}"
            fix = "Check that the file is complete; if it is, repeat with --force."
            raise InputError(f"{problem}, which is more than {SNAPSHOT_SHARE:.0%}", fix)
    return absent
