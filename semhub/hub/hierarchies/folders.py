"""A plan's folder: its output tables, for people to review, and the id under which the hub keeps it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from semhub.hierarchy.tables import OUTPUTS
from semhub.hub.hierarchies.inputs import shaped
from semhub.hub.hierarchies.plans import HierarchyPlan
from semhub.ingest.frames import table_of
from semhub.ingest.spreadsheet import inert_frame, write_csv
from semhub.ingest.tables import read_table
from semhub.model.errors import InputError, unwritable
from semhub.paths.parsing import parse_json

if TYPE_CHECKING:
    from semhub.hierarchy.duplicates import Proposal

LABEL = "plan.json"
DECISIVE = ("merge_instructions", "matched_rows", "to_smart_delete", "marked")
"""The tables that a reviewer might edit in the hope of changing the outcome."""


def write_plan(plan: HierarchyPlan, folder: Path) -> None:
    with _writing(folder):
        (folder / LABEL).unlink(missing_ok=True)  # Written last, so that half a folder is no plan.
        for name in OUTPUTS:
            write_csv(plan.tables[name], folder / f"{name}.csv")
        (folder / LABEL).write_text(json.dumps({"plan": plan.id}) + "\n")


def write_proposal(proposal: Proposal, folder: Path, overwrite: bool) -> None:
    files = {
        folder / f"{name}.csv": getattr(proposal, name) for name in ("top_level_matches", "duplicate_keys")
    }
    for file in files:
        if file.exists() and not overwrite:
            raise InputError(
                "it exists, and may have been edited", "Name another folder, or add --force.", file
            )
    with _writing(folder):
        for file, table in files.items():
            write_csv(table, file)


def id_in(folder: Path) -> str:
    fix = "Name the folder that `semhub hierarchy plan --out` wrote."
    try:
        label = parse_json((folder / LABEL).read_bytes(), folder / LABEL)
    except OSError as error:
        raise InputError(f"its {LABEL} cannot be read: {error.strerror}", fix, folder) from error
    if not isinstance(label, dict) or not isinstance(label.get("plan"), str):
        raise InputError("it names no plan", fix, folder / LABEL)
    return str(label["plan"])


def edited_tables(plan: HierarchyPlan, folder: Path) -> dict[str, pl.DataFrame]:
    """Those whose rows are no longer the plan's. Sorting a file, or saving it another way, is no edit."""
    edited = {}
    for name in DECISIVE:
        found = shaped(name, read_table(folder / f"{name}.csv")).columns
        written = shaped(name, table_of(inert_frame(plan.tables[name]))).columns
        if not _comparable(found).equals(_comparable(written)):
            edited[name] = found
    return edited


def _comparable(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(pl.all().str.replace_all(r"\r\n?", "\n")).sort(pl.all())


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise unwritable(error, folder, "Name another folder.") from error
