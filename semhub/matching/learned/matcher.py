"""The matcher for a learned model."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from semhub.matching.learned.evidence import field_evidence
from semhub.matching.learned.features import Cleaned, field_features
from semhub.matching.learned.grading import Grades, grade
from semhub.matching.learned.keys import combine, part_hashes
from semhub.matching.learned.points import Bands, PointsTable, bands, rarities
from semhub.matching.learned.statistics import Statistics, read_statistics
from semhub.matching.matcher import Keys
from semhub.model.arrays import Rows, Scores
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.model.errors import ConfigError, NotFoundError
from semhub.model.hooks import Resources
from semhub.model.learned import LearnedModel
from semhub.model.linking import Evidence, Linking
from semhub.model.match_options import Field, MatchOptions

if TYPE_CHECKING:
    from semhub.matching.rules.terms import Term
    from semhub.paths.path import Path

_DECIMALS = 3


class LearnedMatcher:
    def __init__(self, options: MatchOptions, entity_type: EntityType | None, resources: Resources) -> None:
        if options.learned is None:
            raise ValueError("these options hold rules, not a learned model")
        self._options, self._entity_type, self._resources = options, entity_type, resources
        self._model: LearnedModel = options.learned
        self._fields = self._model.fields
        self._tables = [PointsTable(field) for field in self._fields]
        if entity_type:
            self._paths  # noqa: B018 - a property that the model lacks is a fault now, not at the first load

    @property
    def linking(self) -> Linking:
        return self._options.linking

    @property
    def vetoes(self) -> Mapping[str, str]:
        return {name: term.column for name, term in self._vetoes.items()}

    def features(self, records: Documents) -> pl.DataFrame:
        """Of a property's several values, the first counts."""
        from semhub.paths.columns import extract

        found = zip(self._paths, extract(records, list(self._paths.values())), strict=True)
        firsts = {name: _firsts(lists) for name, lists in found}
        placeholders = self._options.placeholders_of
        cleaned = [Cleaned.of(firsts[f.property], f, placeholders(f.property)) for f in self._fields]
        columns = field_features(cleaned, self._statistics)
        if self._vetoes:
            from semhub.matching.rules.terms import read_terms

            columns += pl.DataFrame(read_terms(self._vetoes.values(), records)).get_columns()
        return pl.DataFrame(columns)

    def keys(self, features: pl.DataFrame) -> Iterator[Keys]:
        parts = {part for key in self._model.blocking for part in key.parts}
        hashes = {part: part_hashes(features, part) for part in parts}
        return (combine(key, [hashes[part] for part in key.parts]) for key in self._model.blocking)

    def score(self, features: pl.DataFrame, left: Rows, right: Rows) -> Scores:
        graded, banded = self._grade(features, left, right)
        total = np.zeros(len(left))
        for field, table, grades in zip(self._fields, self._tables, graded, strict=True):
            total += table.points(grades, rarities(features, field, left, right), banded)
        return total.round(_DECIMALS)

    def explain(self, features: pl.DataFrame, left: int, right: int) -> list[Evidence]:
        pair, rows = features[[left, right]], np.array([0, 1], np.uint32)
        graded, banded = self._grade(pair, rows[:1], rows[1:])
        evidence = []
        for field, grades in zip(self._fields, graded, strict=True):
            rarity = rarities(pair, field, rows[:1], rows[1:])
            evidence.append(field_evidence(field, pair.get_column(field.name), grades, rarity, banded))
        if self._vetoes:
            from semhub.matching.rules.explanation import veto_evidence
            from semhub.matching.rules.ragged import Features

            evidence += veto_evidence(self._vetoes, Features(pair))
        return evidence

    def _grade(
        self, features: pl.DataFrame, left: Rows, right: Rows
    ) -> tuple[list[Grades], dict[str, Bands]]:
        graded = [grade(features, field, self._fields, left, right) for field in self._fields]
        return graded, {f.name: bands(f.role, grades) for f, grades in zip(self._fields, graded, strict=True)}

    @cached_property
    def _paths(self) -> Mapping[str, "Path"]:
        from semhub.matching.rules.places import field_path

        try:
            return {f.property: field_path(Field.of(f.property), self._entity_type) for f in self._fields}
        except NotFoundError as fault:
            raise ConfigError(fault.problem, fault.fix, place="learnedModel.fields") from fault

    @cached_property
    def _statistics(self) -> Statistics:
        file = self._model.statistics
        data = self._resources.read(file) if file else None
        return read_statistics(data, file) if file and data else {}

    @cached_property
    def _vetoes(self) -> Mapping[str, "Term"]:
        if not self._options.vetoes:
            return {}
        from semhub.matching.rules.compiler import RuleCompiler

        compiler = RuleCompiler(self._options, self._entity_type, self._resources)
        return {veto.field.name: compiler.term(veto.field, veto.normaliser) for veto in self._options.vetoes}


def _firsts(lists: pl.Series) -> pl.Series:
    values = lists.explode(empty_as_null=True)  # It copies nothing, and most properties have one value.
    return values if len(values) == len(lists) else lists.list.first()
