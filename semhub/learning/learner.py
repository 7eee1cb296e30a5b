"""From a table to match options."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from semhub.learning import built_in
from semhub.learning.anchors import edition_years, find_anchors
from semhub.learning.blocking import choose_keys, try_keys
from semhub.learning.caution import Caution, choose_caution
from semhub.learning.frequencies import measure
from semhub.learning.pairs import ordered, sample_pairs
from semhub.learning.profiling import Profile, profile
from semhub.learning.rivals import Rivals
from semhub.learning.sampling import content_order
from semhub.learning.training import Trained, train
from semhub.matching.learned.statistics import Statistics
from semhub.model.arrays import Rows
from semhub.model.errors import InputError
from semhub.model.learned import BlockingKey, LearnedField, LearnedModel
from semhub.model.linking import Action, Linkage, Linking, Threshold
from semhub.model.match_options import Field, MatchOptions, Placeholder
from semhub.model.progress import Progress, silent
from semhub.model.spreading import spread, threaded

STATISTICS_FILE = "match-statistics.arrow"
FEWEST_RECORDS = 100
"""A smaller table gets built-in points."""

LABEL_SCHEMA = pl.Schema({"left": pl.UInt32(), "right": pl.UInt32(), "same": pl.Boolean()})
"""Pairs of rows that a steward decided."""

_REVIEW_BAND = 3
"""Points below even odds, so down to odds of 1 to 8."""
_SAMPLE_SCALE = 5000
"""A sample of n of N records keeps (n / N) squared of the matches, so its size goes with the root of N."""


@dataclass(frozen=True, slots=True)
class Learned:
    options: MatchOptions
    statistics: Statistics
    """To be written, by `write_statistics`, to the file that the options name."""
    profile: Profile
    overused: Mapping[str, Mapping[str, int]]
    """By field: the values that too many records share for them to count, and how many do."""
    features: pl.DataFrame
    """What the options' matcher would make of the table."""
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Fit:
    fields: tuple[LearnedField, ...]
    keys: tuple[BlockingKey, ...]
    merge_score: float
    review_score: float
    notes: tuple[str, ...]


def learn(
    table: pl.DataFrame,
    *,
    unique_sources: pl.Series | None = None,
    labels: pl.DataFrame | None = None,
    progress: Progress = silent,
) -> Learned:
    """`table` is all text, without the columns that identify a record.

    `unique_sources` is each row's source, if no source holds duplicates of its own. `labels` has
    `LABEL_SCHEMA`. The result is the same whatever the order of the rows and of the columns.
    """
    progress("learning", 0, None)
    order = content_order(table)
    found = profile(table, order)
    if not found.fields:
        reasons = (
            "; ".join(f"{name}: {why}" for name, why in found.ignored.items()) or "there is no other column"
        )
        raise InputError(
            f"there is nothing to match records on ({reasons})", "Add columns that describe them."
        )
    compared = pl.DataFrame({field.property: table.get_column(field.property) for field in found.fields})
    results = spread(partial(measure, compared), found.fields, threaded)
    measured = dict(zip(found.fields, results, strict=True))
    features = pl.DataFrame([column for result in measured.values() for column in result.features])

    if len(table) < FEWEST_RECORDS:
        description = f"Too few records to learn from ({len(table)}), so cautious built-in weights are used."
        fields = built_in.built_in_fields(found.fields, find_anchors(found.fields, features))
        keys = built_in.built_in_keys(fields)
        fit = _Fit(fields, keys, built_in.MERGE_SCORE, built_in.REVIEW_SCORE, (description,))
    else:
        labels = (
            LABEL_SCHEMA.to_frame() if labels is None else labels.filter(pl.col("left") != pl.col("right"))
        )
        decisions = f" and {len(labels):,} decided pairs" if len(labels) else ""
        description = (
            f"Learned from {len(table):,} records{decisions}. Each point doubles the odds of a match."
        )
        fit = _fit(features, found.fields, order, unique_sources, labels)

    thresholds = (
        Threshold("review", fit.review_score, Action.NOTIFY),
        Threshold("match", fit.merge_score, Action.MERGE),
    )
    in_table_order = tuple(sorted(fit.fields, key=lambda field: table.get_column_index(field.property)))
    options = MatchOptions(
        Linking(thresholds, Linkage.MEAN, unique_sources=frozenset(() if unique_sources is None else "*")),
        learned=LearnedModel(in_table_order, fit.keys, STATISTICS_FILE, description),
        placeholders=tuple(
            Placeholder(Field.of(field.property), result.placeholders)
            for field, result in measured.items()
            if result.placeholders
        ),
    )
    return Learned(
        options,
        {field.name: result.statistics for field, result in measured.items()},
        found,
        {field.name: result.overused for field, result in measured.items() if result.overused},
        features,
        fit.notes,
    )


def _fit(
    features: pl.DataFrame,
    fields: Sequence[LearnedField],
    order: Rows,
    sources: pl.Series | None,
    labels: pl.DataFrame,
) -> _Fit:
    left, right = (labels[side].to_numpy() for side in ("left", "right"))
    drawn = np.isin(order, np.concatenate([left, right]))
    drawn[: int((_SAMPLE_SCALE * len(order)) ** 0.5)] = True
    rows, places = order[drawn], np.zeros(len(order), np.uint32)
    places[rows] = np.arange(len(rows))
    sampled, labelled = features[rows], ordered(places[left], places[right])

    trials = try_keys(sampled, fields, len(features))
    sample = sample_pairs(sampled, fields, trials, np.sort(labelled))
    decided = np.full(len(sample.packed), np.nan)
    decided[sample.packed.searchsorted(labelled)] = labels["same"].to_numpy()
    rivals = None if sources is None else Rivals.of(sample, sources.gather(rows).rank("dense").to_numpy() - 1)
    if rivals:
        sample = replace(sample, weights=sample.weights * rivals.possible)

    def attempt(anchors: Collection[str]) -> tuple[Trained, Caution]:
        trained = train(fields, anchors, sample, decided, rivals)
        return trained, choose_caution(trained, sample, len(features), competing=rivals is not None)

    anchors = find_anchors(fields, sampled, sample)
    trained, caution = attempt(anchors)
    if caution.is_blurred and (years := edition_years(fields, sampled, anchors)):
        trained, caution = attempt(anchors | years)
    matches, _ = sample.split(trained.probabilities)
    keys = choose_keys(trials, sample.packed, matches, len(features), len(rows) / len(features))
    merge, review = (round(trained.even_odds + margin, 1) for margin in (caution.points, -_REVIEW_BAND))
    return _Fit(trained.fields, keys, merge, review, caution.notes)
