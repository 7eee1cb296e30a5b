"""Hierarchy merges: proposing inputs, planning, and applying or undoing a plan."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import polars as pl
from starlette.responses import Response

from semhub.hierarchy.tables import INPUTS
from semhub.hub.hierarchies.inputs import shaped
from semhub.ingest.spreadsheet import inert_frame
from semhub.ingest.tables import read_table
from semhub.model.access import Role
from semhub.model.errors import InputError
from semhub.server.console import trees
from semhub.server.console.fields import Fields
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, action, page

_PAIRS = 10


def _plans(visit: Visit) -> Response:
    return visit.page("hierarchies.html", plans=visit.hub.hierarchy_plans())


def _new(visit: Visit) -> Response:
    """The inputs start blank, with one pair of roots, or as those of an earlier plan."""
    hub, fields = visit.hub, visit.fields
    if not hub.models:
        return visit.page("no_types.html", area="hierarchies")
    if earlier := fields.text("from"):
        hub.require_clearance("a plan's duplicate keys")
        return _form(visit, hub.hierarchy_plan(earlier).tables)
    if "master" in fields:
        roots = {"masterid": fields.text("master"), "non_masterid": fields.text("other")}
        return _form(visit, {"top_level_matches": pl.DataFrame([roots])})
    return _form(visit, {})


def _propose(visit: Visit) -> Response:
    fields = visit.fields
    keys = {
        row.text("type"): row.text("keys").replace(",", " ").split() for row in fields.rows("type", "keys")
    }
    proposal = visit.hub.check_duplicates(
        keys, trust=[s.strip() for s in fields.text("trust").split(",") if s.strip()]
    )
    return _form(
        visit, {"top_level_matches": proposal.top_level_matches, "duplicate_keys": proposal.duplicate_keys}
    )


def _form(visit: Visit, tables: Mapping[str, pl.DataFrame]) -> Response:
    texts = {name: inert_frame(tables.get(name, shape.empty())).write_csv() for name, shape in INPUTS.items()}
    return visit.page("hierarchy_inputs.html", texts=texts, types=sorted(visit.hub.models))


def _make_plan(visit: Visit) -> Response:
    with tempfile.TemporaryDirectory() as scratch:
        tables = {
            name: table for name in INPUTS if (table := _table(visit.fields, name, Path(scratch))) is not None
        }
    plan = visit.hub.plan_hierarchy(tables)
    said = [] if plan.errors else ["Planned. Nothing has changed yet."]
    return visit.done(url("/hierarchies", plan.id), " ".join([*said, *plan.notes]))


def _table(fields: Fields, name: str, scratch: Path) -> pl.DataFrame | None:
    """The file that was chosen, or else the text. Both are read as the command line reads files."""
    path = scratch / f"{name}.csv"
    if upload := fields.upload(f"{name} file"):
        suffix = Path(upload.filename or "").suffix.lower()
        path = path.with_suffix(suffix) if suffix in (".tsv", ".xlsx", ".xls", ".ods", ".parquet") else path
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    elif len(lines := fields.lines(name)) > 1:
        path.write_text(fields.raw(name), encoding="utf-8", errors="replace")
    elif lines in ([], [",".join(INPUTS[name].columns)]):
        return None
    else:
        raise InputError(
            "it has no header above its row", f"Start with {','.join(INPUTS[name].columns)}.", name
        )
    return shaped(name, read_table(path, file=name)).columns


def _plan(visit: Visit) -> Response:
    plan, start = visit.hub.hierarchy_plan(visit["id"]), visit.fields.count("start") or 0
    tops = trees.tops(plan)
    pairs = trees.pairs(visit.hub, plan, tops[start : start + _PAIRS])
    return visit.page(
        "hierarchy.html", plan=plan, pairs=list(pairs), start=start, size=_PAIRS, total=len(tops)
    )


def _apply(visit: Visit) -> Response:
    fields = visit.fields
    change = visit.hub.apply_hierarchy(
        visit["id"], delete_unmatched=fields.flag("consent"), reason=fields.text("reason")
    )
    return visit.done(url("/hierarchies", visit["id"]), "Applied.", change.outcome)


def _undo(visit: Visit) -> Response:
    change = visit.hub.undo_hierarchy(visit["id"], reason=visit.fields.text("reason"))
    return visit.done(url("/hierarchies", visit["id"]), "Undone.", change.outcome)


routes = [
    page("/hierarchies", _plans),
    action("/hierarchies", _make_plan, Role.STEWARD),
    page("/hierarchies/new", _new, Role.STEWARD),
    action("/hierarchies/new", _propose, Role.STEWARD),
    page("/hierarchies/{id}", _plan),
    action("/hierarchies/{id}/apply", _apply, Role.STEWARD),
    action("/hierarchies/{id}/undo", _undo, Role.STEWARD),
]
