"""Plans as the store keeps them and as readers get them."""

from __future__ import annotations

import io
import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING

import polars as pl

from semhub.hierarchy.problems import Code, Problem, Problems, listed
from semhub.hierarchy.tables import SHAPES, TREES, Tables
from semhub.hub.session import Session
from semhub.model.access import not_cleared
from semhub.model.decisions import Bundle
from semhub.project.explorer import merge_explorer
from semhub.store.shelves import shelf

if TYPE_CHECKING:
    from semhub.hierarchy.planner import Planned
    from semhub.hub.draft import Draft
    from semhub.hub.hierarchies.survey import Survey

PLANS = shelf("hierarchy", time=pl.Datetime("us", "UTC"), author=pl.String())
PLAN_TABLES = shelf("hierarchy-table")  # By plan and name, as Parquet in base64.
APPLY = "hierarchy"
"""The action of a plan's bundle of decisions, whose reference is the plan's id."""

_TREES = "trees"
_VALUES = ("value", "old_value", "new_value")


class Status(StrEnum):
    BLOCKED = "blocked"  # It has errors.
    PLANNED = "planned"
    APPLIED = "applied"
    UNDONE = "undone"


@dataclass(frozen=True)
class HierarchyPlan:
    id: str
    author: str
    time: datetime
    counts: Mapping[str, int]
    """The rows of each table, and the numbers of `errors` and `warnings`."""
    bundle: Bundle | None
    """The decisions that last applied it. Their pinned values are left out for a reader who is not cleared."""
    tables: Tables
    """The inputs and outputs by name, read when asked for."""
    _read_trees: Callable[[], pl.DataFrame]
    notes: Sequence[str] = ()

    @property
    def status(self) -> Status:
        if self.bundle:
            return Status.UNDONE if self.bundle.revoked else Status.APPLIED
        return Status.BLOCKED if self.counts["errors"] else Status.PLANNED

    @property
    def trees(self) -> pl.DataFrame:
        """In `TREES`, as they were when it was planned."""
        return self._read_trees()

    @property
    def errors(self) -> list[Problem]:
        return self._problems.errors

    @property
    def warnings(self) -> list[Problem]:
        return self._problems.warnings

    @property
    def unmatched(self) -> list[Problem]:
        """The warnings that need consent."""
        return [problem for problem in self.warnings if problem.code is Code.UNMATCHED_DELETE]

    @cached_property
    def _problems(self) -> Problems:
        return Problems(self.tables["problems"])

    def __str__(self) -> str:
        reasons = dict(self.tables["merge_instructions"]["reason"].value_counts().iter_rows())
        retired = self.tables["marked"]["replaced_by"].null_count()
        figures = {
            "Trees to fold into a master": self.counts["to_smart_delete"],
            "Records that merge into a master": self.tables["marked"].height - retired,
            "Records to retire, with no master": retired,
            "Values replaced by more confident ones": reasons.get("confidence", 0),
            "Blanks filled": reasons.get("fill", 0),
            "Lookups remapped": reasons.get("remap", 0),
            "Lookups repointed to a master": reasons.get("repoint", 0),
        }
        lines = [f"Plan {self.id} ({self.status})"]
        if self.counts["to_smart_delete"]:
            lines += [f"  {label:<40}{count:>9,}" for label, count in figures.items()]
        for title, problems in (("Errors", self.errors), ("Warnings", self.warnings)):
            if problems:
                lines += [f"{title}:", *(f"  {line}" for line in listed(problems))]
        return "\n".join(lines)


class StoredTables(Mapping[str, pl.DataFrame]):
    """A plan's tables as one principal may read them. Those that were erased are empty."""

    def __init__(self, session: Session, plan_id: str) -> None:
        self._session, self._plan_id = session, plan_id

    def __getitem__(self, name: str) -> pl.DataFrame:
        require_visible_names(self._session)
        return visible_table(self._session, name, self.whole(name))

    def __iter__(self) -> Iterator[str]:
        return iter(SHAPES)

    def __len__(self) -> int:
        return len(SHAPES)

    def whole(self, name: str) -> pl.DataFrame:
        return self._read(name, SHAPES[name].schema)

    def trees(self) -> pl.DataFrame:
        require_visible_names(self._session)
        return self._read(_TREES, TREES)

    def _read(self, name: str, schema: pl.Schema) -> pl.DataFrame:
        content = self._session.workspace.store.content(PLAN_TABLES, f"{self._plan_id}/{name}")
        return pl.read_parquet(b64decode(content)) if content else pl.DataFrame(schema=schema)


def hidden_name(session: Session) -> str | None:
    """A property by which plans name records, and which this principal may not read."""
    if session.is_restricted:
        for own in merge_explorer(session.workspace.folder, session.models).objects.values():
            naming = [(own.name, own.id_col), (own.name, own.migration_id_col)]
            for name, column in naming + [(lookup.object, lookup.ref_field) for lookup in own.lookups]:
                if column and session.hides(name, column):
                    return f"{name}.{column}"
    return None


def require_visible_names(session: Session) -> None:
    if name := hidden_name(session):
        raise not_cleared(f"plans name records by {name}, which is personal data")


def visible_table(session: Session, name: str, table: pl.DataFrame) -> pl.DataFrame:
    """Without the values of pii properties, and without keys and hooks' errors, which could be anything."""
    if not session.is_restricted:
        return table
    if name == "problems":
        hidden = pl.lit("a confidence function failed; its error is for readers with the pii right")
        return table.with_columns(
            message=pl.when(pl.col("code") == Code.BAD_MULTIPLIER.value).then(hidden).otherwise("message")
        )
    if "duplicate_key" in table:
        return table.with_columns(duplicate_key=pl.lit(None, pl.String))
    if values := [column for column in _VALUES if column in table]:
        models = session.models
        cells = table.select("object_type", "column_name").unique().drop_nulls().iter_rows()
        shown = [
            f"{type_} {path}" for type_, path in cells if type_ in models and not session.hides(type_, path)
        ]
        is_shown = pl.concat_str("object_type", "column_name", separator=" ").is_in(shown)
        return table.with_columns(pl.when(is_shown).then(column).alias(column) for column in values)
    return table


def plan_id(survey: Survey, inputs: Tables, planned: Planned) -> str:
    """A digest of all that the plan read and decided. Planning again gives the same id unless it is stale."""
    settings = [
        (own.name, own.id_col, own.migration_id_col, own.lookups) for own in survey.explorer.objects.values()
    ]
    digest = blake2b(repr(settings).encode(), digest_size=8)
    frames = [*inputs.values(), *planned.tables.values(), *planned.read]
    if planned.placed is not None:
        members = survey.entities.join(planned.placed, on="id", how="semi")
        frames.append(members.select("id", "members").explode("members"))
    for frame in frames:
        digest.update(frame.sort(pl.all()).write_csv().encode())
    return digest.hexdigest()


def put_plan(draft: Draft, survey: Survey, inputs: Tables, planned: Planned) -> str:
    """Gives the plan's id."""
    id_, tables = plan_id(survey, inputs, planned), {**inputs, **planned.tables}
    severities = tables["problems"]["severity"]
    counts = {name: table.height for name, table in tables.items()}
    counts |= {f"{severity}s": int((severities == severity).sum()) for severity in ("error", "warning")}
    draft.put_row(PLANS, id_, json.dumps(counts), time=draft.activity.time, author=draft.activity.author)
    if planned.placed is not None:
        trees = planned.placed.join(survey.entities.select("id", "key"), on="id")
        tables[_TREES] = trees.select(TREES.names()).sort("top", "root", "depth", "id")
    for name, table in tables.items():
        table.write_parquet(buffer := io.BytesIO())
        draft.put_row(PLAN_TABLES, f"{id_}/{name}", b64encode(buffer.getvalue()).decode())
    return id_


def forget_plan_tables(draft: Draft) -> None:
    """For erasure: any plan may quote any record. An applied plan can still be undone."""
    for id_ in draft.workspace.store.rows(PLANS)["key"]:
        for name in (*SHAPES, _TREES):
            draft.put_row(PLAN_TABLES, f"{id_}/{name}", None)
