"""The duplicate check: proposes the two tables that a plan starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from semhub.hierarchy.holdings import Holdings
from semhub.hierarchy.tables import INPUTS, folded
from semhub.hierarchy.trees import parents_of, walk

MOST_ROOTS = 20
"""A key that more roots share is a placeholder, not a sign that they are one."""


@dataclass(frozen=True, slots=True)
class Proposal:
    duplicate_keys: pl.DataFrame
    top_level_matches: pl.DataFrame
    common_keys: int
    """How many keys proposed no roots, because too many share them."""


def keys_of(cells: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """[id, key] for the records that fill all these columns. A key names its columns, so two never mix."""
    text = folded(pl.col("value").str.replace_all(r"\s+", " "))
    parts = cells.filter(pl.col("column_name").is_in(columns)).with_columns(value=text).drop_nulls()
    part = pl.concat_str("column_name", "value", separator="=").sort()
    whole = parts.group_by("id").agg(key=part).filter(pl.col("key").list.len() == len(set(columns)))
    return whole.with_columns(pl.col("key").list.join("; "))


def propose(holdings: Holdings, keys: pl.DataFrame, trusted: Sequence[str] = ()) -> Proposal:
    """Of roots that share a key, the master is from the most trusted source, then has the largest tree."""
    trees = walk(holdings, parents_of(holdings, holdings.references)).with_columns(size=pl.len().over("root"))
    sharing = pl.len().over("object_type", "key")
    shared = keys.unique().join(trees, on="id").filter(sharing > 1)
    roots = shared.filter(pl.col("id") == pl.col("root")).filter(sharing > 1)
    common = roots.filter(sharing > MOST_ROOTS).n_unique(["object_type", "key"])

    ranks = {source: rank for rank, source in enumerate(trusted)}
    distrust = pl.col("source").replace_strict(ranks, default=len(ranks), return_dtype=pl.Int64)
    ranked = roots.filter(sharing <= MOST_ROOTS).sort(distrust, "size", "id", descending=[False, True, False])
    masters: dict[tuple[str, str], tuple[int, str]] = {}
    pairs = []
    # A root goes only to a master with which it shares a key itself, so that matches do not chain.
    by_root = ranked.group_by("id", "object_type", maintain_order=True).agg("key")
    for rank, (id_, object_type, own) in enumerate(by_root.iter_rows()):
        if offers := [masters[object_type, key] for key in own if (object_type, key) in masters]:
            pairs.append((min(offers)[1], id_))
        else:
            masters |= {(object_type, key): (rank, id_) for key in own}
    return Proposal(
        shared.sort("object_type", "key", "id").select(migrationid="id", duplicate_key="key"),
        pl.DataFrame(sorted(pairs), INPUTS["top_level_matches"].schema, orient="row"),
        common,
    )
