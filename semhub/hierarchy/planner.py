"""Plans a hierarchy merge: a pure function of the holdings and the input tables."""

from dataclasses import dataclass

import polars as pl

from semhub.hierarchy import validation
from semhub.hierarchy.holdings import Holdings
from semhub.hierarchy.pairing import matched_rows, report_duplicates_left
from semhub.hierarchy.problems import Code, Problems
from semhub.hierarchy.scoring import check_groups, scoring_tables, value_instructions
from semhub.hierarchy.tables import OUTPUTS, Tables
from semhub.hierarchy.trees import parents_of, report_cycles, walk, with_descendants
from semhub.model.hooks import Resources

_CELL = ("id", "column_name")


@dataclass(frozen=True, slots=True)
class Planned:
    tables: Tables
    """All of `OUTPUTS`. If the inputs are not valid, only `problems` has rows."""
    placed: pl.DataFrame | None = None
    """The records of the listed trees."""
    read: tuple[pl.DataFrame, ...] = ()
    """Those records, their values and their lookups. If one changes, the plan is stale."""


def plan(holdings: Holdings, inputs: Tables, resources: Resources) -> Planned:
    problems = Problems()
    parents = parents_of(holdings, holdings.references)
    roots = validation.checked_roots(holdings, inputs["top_level_matches"], parents, problems)
    keys = validation.checked_keys(holdings, inputs["duplicate_keys"], problems)
    exclusions = validation.checked_exclusions(holdings, inputs["to_smart_delete_exclude"], problems)
    remaps = validation.checked_remaps(holdings, inputs["remap_instructions"], roots, problems)

    before = after = walk(holdings, parents)
    report_cycles(before, problems, "already; correct its parent, or mark the lookup `owns: false`")
    references = holdings.references.select(*_CELL, "target")
    if remaps.height:
        references = pl.concat([references.join(remaps, on=_CELL, how="anti"), remaps])
        parents = parents_of(holdings, references)
        after = walk(holdings, parents)
        report_cycles(after.join(before, on="cycle", how="anti"), problems, "after remapping")
    if problems.errors:
        return Planned(
            {name: shape.empty() for name, shape in OUTPUTS.items()} | {"problems": problems.table()}
        )

    placed = _placed(before, after, roots, with_descendants(holdings, parents, exclusions))
    matched = matched_rows(placed, keys, problems)
    cells = holdings.cells(placed["id"])
    tables = scoring_tables(holdings, matched, cells, inputs, resources, problems)
    marked = _marked(placed, matched, problems)
    report_duplicates_left(placed.join(marked, on="id", how="anti"), keys, problems)

    values = value_instructions(tables["confidence_calculated"])
    check_groups(tables["confidence_calculated"], values, inputs["field_groups"], problems)
    links = _link_instructions(holdings, remaps, _repointed(references, marked, problems))
    tables |= {
        "matched_rows": matched,
        "merge_instructions": pl.concat([values, links]).sort("object_type", pl.exclude("object_type")),
        "to_smart_delete": roots.select(id="non_masterid").sort("id"),
        "marked": marked,
        "problems": problems.table(),
    }
    own_references = holdings.references.join(placed, on="id", how="semi")
    return Planned({name: tables[name] for name in OUTPUTS}, placed, (placed, cells, own_references))


def _placed(
    before: pl.DataFrame, after: pl.DataFrame, roots: pl.DataFrame, excluded: pl.Series
) -> pl.DataFrame:
    """The records that are in the listed trees after remapping, each with its part in the merge."""
    sides = [
        roots.select(root="masterid", top="masterid", is_master=True).unique(),
        roots.select(root="non_masterid", top="masterid", is_master=False),
    ]
    is_excluded = pl.col("id").is_in(excluded.implode())
    marks = after.with_columns(excluded=is_excluded, pairs=(pl.col("root") == before["root"]) & ~is_excluded)
    return marks.join(pl.concat(sides), on="root")


def _marked(placed: pl.DataFrame, matched: pl.DataFrame, problems: Problems) -> pl.DataFrame:
    """Deepest first, which is an order in which they could really be deleted."""
    doomed = placed.filter(~pl.col("is_master"), ~pl.col("excluded"))
    marked = doomed.join(matched.select(id="non_masterid", replaced_by="masterid"), on="id", how="left")
    ambiguous = {problem.id for problem in problems.errors if problem.code is Code.AMBIGUOUS_MATCH}
    for id_, object_type in (
        marked.filter(pl.col("replaced_by").is_null()).select("id", "object_type").iter_rows()
    ):
        if id_ not in ambiguous:
            problems.add(Code.UNMATCHED_DELETE, id_, f"this {object_type} has no master, and will be retired")
    return OUTPUTS["marked"].fit(marked.sort(-pl.col("depth"), "id"))


def _repointed(references: pl.DataFrame, marked: pl.DataFrame, problems: Problems) -> pl.DataFrame:
    """[id, column_name, target, replaced_by]: the survivors' lookups whose targets give way to a master.

    This can make no cycle: all of a master's ancestors are in the master tree, and keep their parents.
    """
    surviving = references.join(marked, on="id", how="anti")
    orphaned = surviving.join(marked.select("replaced_by", target="id"), on="target")
    for id_, column, target, _ in orphaned.filter(pl.col("replaced_by").is_null()).iter_rows():
        message = f"its {column} is {target}, which will be retired; remap it, or pair or exclude {target}"
        problems.add(Code.DANGLING_REFERENCE, id_, message)
    return orphaned.drop_nulls("replaced_by")


def _link_instructions(holdings: Holdings, remaps: pl.DataFrame, repointed: pl.DataFrame) -> pl.DataFrame:
    """A cell that is remapped and then repointed gets one row, with where it ends up."""
    old = holdings.references.select(*_CELL, old_value=pl.coalesce("target", "value"))
    moved = remaps.join(old, on=_CELL, how="left").join(repointed.drop("target"), on=_CELL, how="left")
    kinds = [
        moved.select(
            *_CELL, "old_value", new_value=pl.coalesce("replaced_by", "target"), reason=pl.lit("remap")
        ),
        repointed.join(remaps, on=_CELL, how="anti").select(
            *_CELL, old_value="target", new_value="replaced_by", reason=pl.lit("repoint")
        ),
    ]
    changed = pl.concat(kinds).filter(pl.col("new_value").ne_missing(pl.col("old_value")))
    typed = changed.join(holdings.records, on="id").with_columns(objectid="id", from_rowid=None)
    return OUTPUTS["merge_instructions"].fit(typed)
