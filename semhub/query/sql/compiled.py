"""A query that is ready to run, whether it was written as SQL or as an Optic plan."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa
from sqlglot import exp

from semhub.model.templates import ViewName
from semhub.query.results import Column
from semhub.query.sql.dialect import is_operand, to_duckdb


@dataclass(frozen=True)
class Compiled:
    tree: exp.Query
    """Shared by all who run the same text: copy it to change it."""
    views: frozenset[ViewName]
    columns: tuple[Column, ...]
    """They name the tree's output by position."""
    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    """Other tables that the tree reads, by name."""
    parameters: tuple[str, ...] = ()
    """Names, or numbers from "1". The tree calls them `$p0`, `$p1` and so on."""
    explain: str = ""
    """`EXPLAIN` or `EXPLAIN ANALYZE`, if the plan is wanted in place of the rows."""

    @cached_property
    def operands(self) -> frozenset[str]:
        """The parameters, as the tree calls them, that are added, multiplied and so on."""
        placeholders = self.tree.find_all(exp.Placeholder) if self.parameters else ()
        return frozenset(each.name for each in placeholders if is_operand(each))

    @cached_property
    def sql(self) -> str:
        return to_duckdb(self.tree)
