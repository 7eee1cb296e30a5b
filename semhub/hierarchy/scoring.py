"""Confidence, the winner of each column, and the check that grouped columns travel together."""

import polars as pl

from semhub.hierarchy.holdings import Holdings
from semhub.hierarchy.multipliers import multipliers
from semhub.hierarchy.problems import Code, Problems
from semhub.hierarchy.tables import OUTPUTS, Tables
from semhub.model.hooks import Resources

_CELL = ("masterid", "column_name")
_IS_MASTER = pl.col("rowid") == pl.col("masterid")


def scoring_tables(
    holdings: Holdings,
    matched: pl.DataFrame,
    cells: pl.DataFrame,
    inputs: Tables,
    resources: Resources,
    problems: Problems,
) -> dict[str, pl.DataFrame]:
    sources = holdings.records.select("id", "source")
    pairs = matched.join(sources.rename({"id": "masterid", "source": "master_source"}), on="masterid")
    pairs = pairs.join(
        sources.rename({"id": "non_masterid", "source": "non_master_source"}), on="non_masterid"
    )
    sides = [
        pairs.select("masterid", "object_type", rowid="masterid", source="master_source").unique(),
        pairs.select("masterid", "object_type", rowid="non_masterid", source="non_master_source"),
    ]
    records = pl.concat(sides).join(inputs["source_confidence"], on="source", how="left")
    given = multipliers(holdings, records, inputs["confidence_functions"], resources, problems)

    filled = pl.col("value").is_not_null()
    present = filled | (pl.col("group").is_not_null() & filled.any().over("rowid", "group"))
    scored = (
        records.join(cells.rename({"id": "rowid"}), on="rowid")
        .join(given.drop("object_type"), on=["rowid", "column_name"], how="left")
        .join(inputs["field_groups"], on=["object_type", "column_name"], how="left")
        .with_columns(pl.col("base", "multiplier").fill_null(1))
        .with_columns(confidence=pl.col("base") * pl.col("multiplier") * present.cast(pl.Int64))
        .sort("object_type", *_CELL, -pl.col("confidence"), ~_IS_MASTER, -pl.col("base"), "rowid")
        .with_columns(is_winner=pl.struct(_CELL).is_first_distinct())
    )
    tables = {
        "record_pairs_w_source": pairs.sort("object_type", "masterid", "non_masterid"),
        "confidence_multiplier": given,
        "confidence_multiplier_expanded": scored.sort("object_type", "rowid", "column_name"),
        "confidence_calculated": scored,
    }
    return {name: OUTPUTS[name].fit(table) for name, table in tables.items()}


def value_instructions(calculated: pl.DataFrame) -> pl.DataFrame:
    """A row for each cell of a master that the winner changes."""
    old = calculated.filter(_IS_MASTER).select(*_CELL, old_value="value")
    changed = calculated.filter("is_winner").join(old, on=_CELL)
    changed = changed.filter(pl.col("value").ne_missing(pl.col("old_value"))).with_columns(
        objectid="masterid",
        new_value="value",
        from_rowid="rowid",
        reason=pl.when(pl.col("old_value").is_null()).then(pl.lit("fill")).otherwise(pl.lit("confidence")),
    )
    return OUTPUTS["merge_instructions"].fit(changed)


def check_groups(
    calculated: pl.DataFrame, instructions: pl.DataFrame, groups: pl.DataFrame, problems: Problems
) -> None:
    """After the instructions, each group of a master must have the values of one record of its match set."""
    grouped = calculated.join(groups, on=["object_type", "column_name"])
    changes = instructions.select("column_name", "new_value", masterid="objectid", changed=True)
    results = grouped.filter(_IS_MASTER).join(changes, on=_CELL, how="left")
    results = results.select(*_CELL, result=pl.when("changed").then("new_value").otherwise("value"))
    agrees = pl.col("value").eq_missing(pl.col("result")).all().alias("agrees")
    by_record = grouped.join(results, on=_CELL).group_by("masterid", "group", "rowid").agg(agrees)
    split = by_record.group_by("masterid", "group").agg(pl.col("agrees").any()).filter(~pl.col("agrees"))
    for master, group, _ in split.iter_rows():
        message = f"its {group} would mix several records' values; give those columns one multiplier"
        problems.add(Code.GROUP_SPLIT, master, message)
