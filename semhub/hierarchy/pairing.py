"""Pairs the records of opposite trees by their duplicate keys."""

from collections import defaultdict

import polars as pl

from semhub.hierarchy.problems import Code, Problems
from semhub.hierarchy.tables import OUTPUTS

_SCOPE = ("top", "object_type")


def matched_rows(placed: pl.DataFrame, keys: pl.DataFrame, problems: Problems) -> pl.DataFrame:
    """`placed` is the records of the listed trees, with `top` (the master root), `is_master` and `pairs`."""
    roots = placed.filter(~pl.col("is_master"), pl.col("depth") == 0)
    roots = roots.select(*_SCOPE, masterid="top", non_masterid="id", key=pl.lit(None, pl.String))

    # Records with the same keys have the same candidates, so many of them cost no more than one.
    keyed = placed.filter("pairs").join(keys.group_by("id").agg(keys=pl.col("key").sort()), on="id")
    keyed = keyed.with_columns(kind=pl.struct(*_SCOPE, pl.col("keys").list.join("\0")).rank("dense"))
    masters, others = keyed.filter("is_master"), keyed.filter(~pl.col("is_master"), pl.col("depth") > 0)
    shared = _keys_by_kind(others).join(_keys_by_kind(masters), on=[*_SCOPE, "key"], suffix="_master")
    shared = shared.group_by("kind", "kind_master").agg(pl.col("key").min(), count=pl.len())
    best = shared.filter(pl.col("count") == pl.col("count").max().over("kind"))
    candidates = best.join(
        masters.select(kind_master="kind", masterid="id", under="parent"), on="kind_master"
    )

    is_only = pl.len().over("kind") == 1
    sure = others.join(candidates.filter(is_only), on="kind").rename({"id": "non_masterid"})
    pairs = pl.concat([roots, sure.select(roots.columns)])
    tied = candidates.filter(~is_only)
    if tied.height:
        undecided = others.join(tied, on="kind", how="semi")
        pairs = pl.concat([pairs, _by_parent(undecided, tied, pairs, problems)])
    named = pairs.rename({"top": "top_masterid", "key": "duplicate_key"})
    return OUTPUTS["matched_rows"].fit(named).sort(pl.all())


def report_duplicates_left(survivors: pl.DataFrame, keys: pl.DataFrame, problems: Problems) -> None:
    sharing = survivors.join(keys, on="id").group_by(*_SCOPE, "key").agg(pl.col("id").sort())
    for first, *others in sharing.filter(pl.col("id").list.len() > 1)["id"].to_list():
        problems.add(Code.DUPLICATE_LEFT, first, f"it survives beside {_some(others)}, with the same key")


def _keys_by_kind(records: pl.DataFrame) -> pl.DataFrame:
    return records.unique("kind").select(*_SCOPE, "kind", key="keys").explode("key")


def _by_parent(
    records: pl.DataFrame, tied: pl.DataFrame, pairs: pl.DataFrame, problems: Problems
) -> pl.DataFrame:
    """Of equal candidates, the one under the master of the record's parent wins. So parents go first."""
    master_of = dict(pairs.select("non_masterid", "masterid").iter_rows())
    everyone, below = defaultdict(list), defaultdict(list)
    for kind, master, under, key in (
        tied.sort("masterid").select("kind", "masterid", "under", "key").iter_rows()
    ):
        everyone[kind].append(master)
        below[kind, under].append((master, key))
    rows = []
    for *scope, id_, parent, kind in (
        records.sort("depth").select(*_SCOPE, "id", "parent", "kind").iter_rows()
    ):
        near = below[kind, master_of[parent]] if parent in master_of else []
        if len(near) == 1:
            master_of[id_], key = near[0]
            rows.append((*scope, master_of[id_], id_, key))
        else:
            rivals = [master for master, _ in near[:6]] or everyone[kind][:6]
            message = f"it matches {_some(rivals)} equally well; add a key that only one of them shares"
            problems.add(Code.AMBIGUOUS_MATCH, id_, message)
    return pl.DataFrame(rows, pairs.schema, orient="row")


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:5]) + " and more" * (len(ids) > 5)
