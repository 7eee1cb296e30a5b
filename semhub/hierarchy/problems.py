"""What planning finds wrong. Errors block applying, and warnings do not."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

import polars as pl

from semhub.hierarchy.tables import OUTPUTS
from semhub.model.errors import InputError, OutdatedError

_SHOWN = 10


class Code(StrEnum):
    BAD_ROOT = "BAD_ROOT"
    UNKNOWN_RECORD = "UNKNOWN_RECORD"
    BAD_REMAP = "BAD_REMAP"
    CYCLE = "CYCLE"
    AMBIGUOUS_MATCH = "AMBIGUOUS_MATCH"
    BAD_MULTIPLIER = "BAD_MULTIPLIER"
    DANGLING_REFERENCE = "DANGLING_REFERENCE"
    GROUP_SPLIT = "GROUP_SPLIT"
    DUPLICATE_LEFT = "DUPLICATE_LEFT"
    UNMATCHED_DELETE = "UNMATCHED_DELETE"

    @property
    def is_error(self) -> bool:
        return self not in (Code.DUPLICATE_LEFT, Code.UNMATCHED_DELETE)


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    code: Code
    id: str
    """The record concerned."""
    message: str

    def __str__(self) -> str:
        return f"{self.code} {self.id}: {self.message}"


class Problems:
    """In an order that does not depend on how they were found."""

    def __init__(self, table: pl.DataFrame | None = None) -> None:
        rows = () if table is None else table.select("code", "id", "message").iter_rows()
        self._found = {Problem(Code(code), id_, message) for code, id_, message in rows}

    def add(self, code: Code, id_: str | None, message: str) -> None:
        self._found.add(Problem(code, id_ or "", message))

    @property
    def errors(self) -> list[Problem]:
        return sorted(problem for problem in self._found if problem.code.is_error)

    @property
    def warnings(self) -> list[Problem]:
        return sorted(problem for problem in self._found if not problem.code.is_error)

    def table(self) -> pl.DataFrame:
        rows = [
            ("error" if each.code.is_error else "warning", each.code.value, each.id, each.message)
            for each in self.errors + self.warnings
        ]
        return pl.DataFrame(rows, OUTPUTS["problems"].schema, orient="row")


def listed(problems: list[Problem]) -> list[str]:
    """A line each for the first few of each code."""
    lines: list[str] = []
    for code, same in groupby(problems, lambda problem: problem.code):
        own = list(same)
        lines += map(str, own[:_SHOWN])
        if len(own) > _SHOWN:
            lines.append(f"{code}: and {len(own) - _SHOWN:,} more.")
    return lines


class PlanRefusedError(InputError):
    """A plan has errors, or deletes unmatched records without consent."""

    code = "PLAN_REFUSED"

    @classmethod
    def of(cls, problem: str, fix: str, problems: list[Problem]) -> PlanRefusedError:
        return cls(problem, "\n".join([fix, *listed(problems)]))


class StalePlanError(OutdatedError):
    code = "STALE_PLAN"
