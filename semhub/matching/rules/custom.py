"""Users' own algorithms. A hook is given a probe's values, and answers with values to seek or a predicate."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from math import isfinite
from typing import Any

import numpy as np
import polars as pl

from semhub.matching.rules.checks import Check, RowKeys, pooled
from semhub.matching.rules.ragged import Features, Positions, ValuePairs, cross
from semhub.matching.rules.terms import MAX_VALUES, Term
from semhub.model.arrays import Mask, Scores
from semhub.model.documents import Document, Format
from semhub.model.errors import HookError
from semhub.model.hooks import HookRef
from semhub.paths.parsing import parse

DOCUMENT_COLUMNS = ("uri", "content", "format")

_ANSWER = pl.Struct({"sought": pl.List(pl.String), "predicate": pl.Boolean, "failure": pl.String})


def document_at(features: Features, row: int) -> Any:
    """As a hook takes it: JSON values, or an lxml element."""
    uri, content, format_ = (features.frame.item(int(row), column) for column in DOCUMENT_COLUMNS)
    return parse(Document(uri, content, Format(format_)))


@dataclass(frozen=True, eq=False)
class CustomCheck(Check):
    column: str
    written: Term
    """The values as the record has them, which is how the hook gets them."""
    ref: HookRef
    hook: Callable[..., Any]
    rule: Mapping[str, Any]
    options: Mapping[str, Any]

    fan_out = 2

    @property
    def symmetric(self) -> bool:
        return False

    @property
    def failure_column(self) -> str:
        return f"{self.column}:failure"

    def columns(self, frame: pl.DataFrame) -> dict[str, pl.Series]:
        features, ask = Features(frame), cache(self._ask)

        def answer(row: int, written: list[str]) -> dict[str, Any]:
            try:
                found = ask(tuple(written))
                if callable(found):  # Tried now, so that a broken predicate fails a record and not a job.
                    self._guarded(found, document_at(features, row))
            except HookError as failure:
                return {"sought": [], "predicate": False, "failure": str(failure)}
            return {"sought": [] if callable(found) else found, "predicate": callable(found), "failure": None}

        rows = enumerate(frame.get_column(self.written.column).to_list())
        answers = pl.Series(list(starmap(answer, rows)), dtype=_ANSWER)
        return {f"{self.column}:{part.name}": part for part in answers.struct.unnest()}

    def matches(self, features: Features, probes: Positions, candidates: Positions) -> ValuePairs:
        sought, values = features[f"{self.column}:sought"], features[self.term.column]
        pairs = cross(sought, values, probes, candidates)
        pairs = pairs.keeping(sought.numbers[pairs.left] == values.numbers[pairs.right])
        asking = np.flatnonzero(self._has_predicate(features)[probes] & (values.lengths[candidates] > 0))
        accepted = asking[np.array([self._accepts(features, probes[p], candidates[p]) for p in asking], bool)]
        first_values = values.starts[candidates[accepted]]
        return ValuePairs(
            np.concatenate([pairs.pair, accepted]),
            np.concatenate([pairs.left, np.zeros_like(accepted)]),
            np.concatenate([pairs.right, first_values]),
        )

    def keys(self, features: Features) -> RowKeys:
        sought, values = features[f"{self.column}:sought"], features[self.term.column]
        # A predicate may accept anyone, so the records that have one all share a key.
        asking = np.flatnonzero(self._has_predicate(features))
        anyone = (asking, np.zeros(len(asking), np.uint64))
        return pooled((sought.rows, sought.numbers), (values.rows, values.numbers), anyone)

    def _has_predicate(self, features: Features) -> Mask:
        return features.frame.get_column(f"{self.column}:predicate").to_numpy()

    def _ask(self, written: Sequence[str]) -> list[str] | Callable[[Any], object]:
        values = [value for value in written if self.term.clean(value)]
        answer = self.hook(values, self.rule, self.options) if values else None
        if callable(answer):
            return answer  # type: ignore[no-any-return]
        if answer is None or answer is False:
            return []
        many = isinstance(answer, Iterable) and not isinstance(answer, str | Mapping)
        found = self._guarded(list, answer) if many else [answer]  # A generator runs only now.
        if len(found) > MAX_VALUES or not all(type(value) in (str, int, float) for value in found):
            raise HookError(
                f"{self.ref} returned something other than values",
                f"Return up to {MAX_VALUES:,} texts or numbers, or a function of the candidate document.",
            )
        return [cleaned for value in found if (cleaned := self.term.clean(str(value)))]

    def _accepts(self, features: Features, probe: int, candidate: int) -> bool:
        predicate = self._ask(features[self.written.column].at(probe).to_list())
        return callable(predicate) and bool(self._guarded(predicate, document_at(features, candidate)))

    def _guarded(self, function: Callable[[Any], Any], argument: Any) -> Any:
        try:
            return function(argument)
        except Exception as error:
            problem = f"what {self.ref} returned raised {type(error).__name__}: {error}"
            raise HookError(problem, "Correct the function.") from error


@dataclass(frozen=True, slots=True)
class ScoreHook:
    """Has the last word on the score of each pair that the rules' keys propose."""

    ref: HookRef
    hook: Callable[..., Any]

    def adjust(
        self,
        scores: Scores,
        features: Features,
        probes: Positions,
        candidates: Positions,
        rulesets: Sequence[tuple[str, Scores]],
    ) -> Scores:
        adjusted = np.empty_like(scores)
        for pair, rows in enumerate(zip(probes, candidates, strict=True)):
            scored = [
                {"name": name, "weight": float(points[pair])} for name, points in rulesets if points[pair]
            ]
            score = self.hook(float(scores[pair]), *(document_at(features, row) for row in rows), scored)
            if not isinstance(score, int | float) or not isfinite(score):
                raise HookError(f"{self.ref} did not return a number", "Return the pair's score.")
            adjusted[pair] = score
        return adjusted
