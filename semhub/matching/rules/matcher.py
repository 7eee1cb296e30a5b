"""The matcher for hand-written rules."""

from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np
import polars as pl

from semhub.matching.matcher import Keys
from semhub.matching.rules.combinations import ways_of
from semhub.matching.rules.compiler import RuleCompiler
from semhub.matching.rules.custom import DOCUMENT_COLUMNS, ScoreHook
from semhub.matching.rules.explanation import MatchedNode, ScoredPair, veto_evidence
from semhub.matching.rules.families import derive_families, keys_of
from semhub.matching.rules.ragged import Features, Positions, hashes
from semhub.matching.rules.terms import read_terms
from semhub.model.arrays import Rows, Scores, renumber
from semhub.model.documents import Document, Documents
from semhub.model.entity_types import EntityType
from semhub.model.errors import ConfigError, Faults, HookError, NotFoundError
from semhub.model.hooks import Resources
from semhub.model.linking import Evidence, Linking, Outcome
from semhub.model.match_options import SCORE_PARAMETERS, MatchOptions

FAILURE_SCHEMA = pl.Schema({"row": pl.UInt32(), "reason": pl.String()})

_DECIMALS = 9  # So that 0.1 + 0.7 reaches a threshold of 0.8.


class RuleMatcher:
    def __init__(self, options: MatchOptions, entity_type: EntityType | None, resources: Resources) -> None:
        self._options = options
        compiler, faults = RuleCompiler(options, entity_type, resources), Faults()
        self._rulesets = []
        for _, grouped in groupby(ways_of(options.rulesets), key=lambda way: way.number):
            ways = list(grouped)
            try:
                self._rulesets.append(compiler.ruleset(ways))
            except (ConfigError, NotFoundError) as fault:
                place = fault.place if fault.file else f"ruleset {ways[0].ruleset.name!r}"
                faults.add(ConfigError(fault.problem, fault.fix, fault.file, place))
        faults.raise_any()
        self._vetoes = {
            veto.field.name: compiler.term(veto.field, veto.normaliser) for veto in options.vetoes
        }
        self._score_hooks = [
            ScoreHook(ref, resources.hook(ref, SCORE_PARAMETERS)) for ref in options.score_hooks
        ]
        self._terms, self._customs = compiler.terms, compiler.customs
        checks = {way: ruleset.checks(way) for ruleset in self._rulesets for way in ruleset.ways}
        self._families = derive_families(checks, options.linking)

    @property
    def linking(self) -> Linking:
        return self._options.linking

    @property
    def vetoes(self) -> Mapping[str, str]:
        return {name: term.column for name, term in self._vetoes.items()}

    def features(self, records: Documents) -> pl.DataFrame:
        kept = DOCUMENT_COLUMNS if self._customs or self._score_hooks else ("format",)
        frame = pl.DataFrame(
            {name: records.frame.get_column(name) for name in kept} | read_terms(self._terms, records)
        )
        for custom in self._customs:
            frame = frame.with_columns(**custom.columns(frame))
        return frame

    def failures(self, records: Documents) -> pl.DataFrame:
        """The records on which a hook fails. A score hook is tried on each record against itself."""
        if not (self._customs or self._score_hooks):
            return pl.DataFrame(schema=FAILURE_SCHEMA)
        features = self.features(records)
        reason = pl.coalesce(pl.lit(None, pl.String), *(custom.failure_column for custom in self._customs))
        reasons = features.with_columns(reason=reason).get_column("reason")
        if self._score_hooks:
            tried = [self._score_failure(features.slice(row, 1)) for row in range(features.height)]
            reasons = reasons.fill_null(pl.Series(tried, dtype=pl.String))
        return reasons.to_frame().with_row_index("row").drop_nulls()

    def keys(self, features: pl.DataFrame) -> Iterator[Keys]:
        return keys_of(self._families, Features(features), self._options.block_cap)

    def score(self, features: pl.DataFrame, left: Rows, right: Rows) -> Scores:
        return self._score(features, left, right, both_ways=True)

    def score_from(self, features: pl.DataFrame, probes: Rows, candidates: Rows) -> Scores:
        """In one direction only, as MarkLogic scores."""
        return self._score(features, probes, candidates, both_ways=False)

    def explain(self, features: pl.DataFrame, left: int, right: int) -> list[Evidence]:
        pair = features[[left, right]]
        if pair.get_column("format").n_unique() > 1:
            return [Evidence("format", (), Outcome.UNKNOWN, 0, "JSON and XML records are never compared")]
        better = self._better_direction(pair)
        return better.evidence(self._score_hooks) + veto_evidence(self._vetoes, better.features)

    def matched_nodes(self, probe: Document, candidate: Document) -> list[MatchedNode]:
        """The candidate's nodes that made a ruleset hold, each once."""
        pair = self.features(Documents.of([probe, candidate]))
        if probe.format != candidate.format:
            return []
        return self._better_direction(pair).matched_nodes(candidate)

    def _score_failure(self, record: pl.DataFrame) -> str | None:
        itself = np.zeros(1, np.uint32)
        try:
            self.score_from(record, itself, itself)
        except HookError as failure:
            return str(failure)
        return None

    def _better_direction(self, pair: pl.DataFrame) -> ScoredPair:
        rows = np.array([0, 1], np.uint32)
        forward, backward = self.score_from(pair, rows, rows[::-1])
        return ScoredPair(self._rulesets, Features(pair), probe=int(backward > forward))

    def _score(self, frame: pl.DataFrame, left_rows: Rows, right_rows: Rows, both_ways: bool) -> Scores:
        # Flattening costs by the row, so only the pairs' own rows are taken.
        rows, *ends = renumber(left_rows, right_rows)
        features = Features(frame[rows] if len(rows) < frame.height else frame)
        left, right = (end.astype(np.intp) for end in ends)
        forward, backward = np.zeros(len(left)), np.zeros(len(left))
        for ruleset in self._rulesets:
            forward += (points := ruleset.points(features, left, right))
            if both_ways:
                backward += points if ruleset.symmetric else ruleset.points(features, right, left)
        scores = self._adjusted(forward, features, left, right)
        if both_ways:
            scores = np.maximum(scores, self._adjusted(backward, features, right, left))
        formats = hashes(features.frame.get_column("format"))
        return np.where(formats[left] == formats[right], scores.round(_DECIMALS), 0.0)

    def _adjusted(
        self, scores: Scores, features: Features, probes: Positions, candidates: Positions
    ) -> Scores:
        if not self._score_hooks:
            return scores
        rulesets = [
            (ruleset.ruleset.name, ruleset.points(features, probes, candidates)) for ruleset in self._rulesets
        ]
        for hook in self._score_hooks:
            scores = hook.adjust(scores, features, probes, candidates, rulesets)
        return scores
