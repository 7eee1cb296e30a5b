"""Parents to trees, by pointer doubling: a chain of any depth takes a few passes over arrays."""

import numpy as np
import polars as pl

from semhub.hierarchy.holdings import Holdings
from semhub.hierarchy.problems import Code, Problems
from semhub.model.components import components


def parents_of(holdings: Holdings, references: pl.DataFrame) -> pl.DataFrame:
    """[id, parent]: the target of each record's first owning lookup that has one."""
    typed = references.drop_nulls("target").join(holdings.records, on="id")
    owning = typed.join(holdings.lookups().drop_nulls("precedence"), on=["object_type", "column_name"])
    return owning.sort("precedence").unique("id", keep="first").select("id", parent="target")


def walk(holdings: Holdings, parents: pl.DataFrame) -> pl.DataFrame:
    """The records, in order, with `parent`, `root` and `depth`.

    In or below a cycle there is no root, and `cycle` has the lowest id of the cycle.
    """
    records = holdings.records.join(parents, on="id", how="left", maintain_order="left")
    ids, has_parent = records["id"], records["parent"].is_not_null().to_numpy()
    step = np.arange(len(ids))
    step[has_parent] = ids.search_sorted(records["parent"].drop_nulls()).to_numpy()
    above, depth = step, has_parent.astype(np.int64)
    for _ in range(len(ids).bit_length()):
        if not has_parent[above].any():
            break
        above, depth = above[above], depth + depth[above]
    looping = has_parent[above]
    on_cycle = above[looping]
    lowest = components(len(ids), on_cycle, step[on_cycle])
    return records.with_columns(
        root=pl.when(pl.Series(~looping)).then(ids.gather(above)),
        cycle=pl.when(pl.Series(looping)).then(ids.gather(lowest[above])),
        depth=pl.Series(depth),
    )


def with_descendants(holdings: Holdings, parents: pl.DataFrame, ids: pl.Series) -> pl.Series:
    if ids.is_empty():
        return ids
    cut = walk(holdings, parents.filter(~pl.col("id").is_in(ids.implode())))
    return cut.filter(pl.col("root").is_in(ids.implode()))["id"]


def report_cycles(trees: pl.DataFrame, problems: Problems, when: str) -> None:
    for id_ in trees["cycle"].drop_nulls().unique():
        problems.add(Code.CYCLE, id_, f"it is its own ancestor {when}")
