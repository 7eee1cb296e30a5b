"""A hierarchy plan as pairs of trees, in which each record says what will become of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from semhub.hierarchy.problems import Problem
from semhub.hub.hierarchies.plans import HierarchyPlan
from semhub.hub.use_cases import UseCases
from semhub.server.console.values import label

MAX_NODES = 300
"""Of one side of a pair. The levels nearest the roots are shown."""


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    entity_type: str
    key: str
    label: str
    depth: int
    is_marked: bool
    master: str | None
    """What a marked record merges into. With none it is retired."""
    changes: Sequence[Mapping[str, Any]]
    """Its rows of `merge_instructions`."""
    problems: Sequence[Problem]


@dataclass(frozen=True, slots=True)
class Side:
    nodes: Sequence[Node]
    """Each before its children."""
    total: int


def tops(plan: HierarchyPlan) -> list[str]:
    """The master roots."""
    return plan.trees["top"].unique().sort().to_list()


def pairs(hub: UseCases, plan: HierarchyPlan, wanted: Sequence[str]) -> Iterator[tuple[Side, Side]]:
    """For each of these master roots, its tree and those that fold into it."""
    trees, marked, instructions = plan.trees, plan.tables["marked"], plan.tables["merge_instructions"]
    problems = defaultdict(list)
    for problem in (*plan.errors, *plan.warnings):
        problems[problem.id].append(problem)

    def side(top: str, is_master: bool) -> Side:
        whole = trees.filter(top=top, is_master=is_master)
        rows = whole.sort("depth", "object_type", "id").head(MAX_NODES)
        ids = rows["id"].implode()
        masters = dict(marked.filter(pl.col("id").is_in(ids)).select("id", "replaced_by").iter_rows())
        changes = instructions.filter(pl.col("objectid").is_in(ids)).rows_by_key("objectid", named=True)
        labels = {
            (name, key): label(record.values)
            for name, keys in rows.group_by("object_type").agg("key").iter_rows()
            for key, record in hub.records(name, keys).items()
        }
        nodes = [
            Node(
                id_,
                name,
                key,
                labels.get((name, key), ""),
                depth,
                id_ in masters,
                masters.get(id_),
                changes.get(id_, []),
                problems.get(id_, []),
            )
            for id_, name, key, depth in _parents_first(rows)
        ]
        return Side(nodes, whole.height)

    return ((side(top, is_master=True), side(top, is_master=False)) for top in wanted)


def _parents_first(rows: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    children = rows.select("parent", "id", "object_type", "key", "depth").rows_by_key("parent")
    waiting = children.get(None, [])[::-1]
    while waiting:
        yield (row := waiting.pop())
        waiting += children.get(row[0], [])[::-1]
