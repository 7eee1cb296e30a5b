"""Fills the report's template. Its size does not grow with the table's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from semhub.hub.report.plots import score_plot, size_plot
from semhub.hub.report.samples import sample_clusters

if TYPE_CHECKING:
    from semhub.hub.dedupe.results import Deduplicated

_SKIPPED_OF_A_KIND = 15


@dataclass(frozen=True, slots=True)
class ColumnUse:
    name: str
    filled: float
    roles: tuple[str, ...]
    why_not: str


@dataclass(frozen=True, slots=True)
class Skipped:
    place: str
    value: str
    count: int | None
    why: str


def render_report(result: Deduplicated, entity_ids: pl.Series) -> str:
    labels, links, options = result.clustering.labels, result.found.links, result.matching.options
    sizes, merged = np.bincount(labels, minlength=len(labels)), labels[links.left] == labels[links.right]
    fields = options.learned.fields if options.learned else ()
    points = [abs(each) for field in fields for each in field.points.values()]
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": "{:,}".format, "signed": _signed, "percent": "{:.1%}".format}
    return templates.get_template("report.html").render(
        result=result,
        options=options,
        sources=result.records.about["source"].value_counts().sort("source").rows(),
        columns=list(_column_uses(result)),
        fields=fields,
        most_points=max(points, default=0) or 1,
        scores=score_plot(links.scores, merged, options.linking.merge_score),
        sizes=size_plot(sizes[sizes > 0]),
        largest=int(sizes.max()),
        skipped=list(_skipped(result)),
        samples=sample_clusters(result, entity_ids, sizes, merged),
    )


def _column_uses(result: Deduplicated) -> Iterator[ColumnUse]:
    options, learned = result.matching.options, result.matching.learned
    ignored = learned.profile.ignored if learned else {}
    ruled = {rule.field.path for ruleset in options.rulesets for rule in ruleset.rules}
    for column in result.records.values:
        fields = options.learned.fields if options.learned else ()
        roles = [field.role.value for field in fields if field.property == column.name]
        roles += ["in the rules"] * (column.name in ruled)
        why_not = ignored.get(column.name, "the options do not read it")
        yield ColumnUse(column.name, column.count() / len(column), tuple(dict.fromkeys(roles)), why_not)


def _skipped(result: Deduplicated) -> Iterator[Skipped]:
    learned = result.matching.learned
    for placeholder in result.matching.options.placeholders:
        place = placeholder.field.path if placeholder.field else "any column"
        for value in placeholder.values[:_SKIPPED_OF_A_KIND]:
            yield Skipped(place, value, None, "A placeholder, taken as missing")
    for name, counts in learned.overused.items() if learned else ():
        for value, count in list(counts.items())[:_SKIPPED_OF_A_KIND]:
            yield Skipped(name, value, count, "Too common to tell records apart")
    for block in result.found.skipped[:_SKIPPED_OF_A_KIND]:
        yield Skipped(block.name, block.value, block.count, "Still scored, but too common to propose pairs")


def _signed(points: float) -> str:
    return f"{points:+.1f}".replace("-", "−")
