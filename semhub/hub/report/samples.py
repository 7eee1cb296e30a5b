"""The few clusters that the report shows: where a fault would be likeliest, and some usual ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from semhub.model.arrays import Integers, Mask
from semhub.model.linking import Evidence, Outcome

if TYPE_CHECKING:
    from semhub.hub.dedupe.results import Deduplicated

_EACH = 3
_ROWS, _COLUMNS = 8, 14


@dataclass(frozen=True, slots=True)
class Sample:
    entity_id: str
    why: str
    size: int
    records: pl.DataFrame
    keys: Sequence[str]
    weakest: float | None
    """The lowest score among its links, if it has one and was not just decided."""
    evidence: Sequence[Evidence]
    """For that link."""


def sample_clusters(
    result: Deduplicated, entity_ids: pl.Series, sizes: Integers, merged: Mask
) -> list[Sample]:
    """`sizes` is by label, and `merged` says which links lie within a cluster."""
    labels, links, records = result.clustering.labels, result.found.links.take(merged), result.records
    owners = labels[links.left]
    lowest = np.full(len(labels), np.inf)
    np.minimum.at(lowest, owners, links.scores)
    in_key_order = labels[records.by_key]
    clusters = pl.Series(in_key_order[sizes[in_key_order] > 1]).unique(maintain_order=True).to_numpy()
    chosen: dict[int, str] = {}
    for why, found in (
        ("Weakest link", clusters[np.argsort(lowest[clusters], kind="stable")]),
        ("Largest", clusters[np.argsort(-sizes[clusters], kind="stable")]),
        ("Example", clusters[len(clusters) // 8 :: len(clusters) // 4 + 1]),
    ):
        chosen = dict.fromkeys(found[:_EACH].tolist(), why) | chosen

    def sample(label: int) -> Sample:
        own = links.take(owners == label)
        weakest = min(own.triples(), key=lambda link: link[2], default=None)
        members = records.by_key[in_key_order == label].tolist()
        rows = sorted(members, key=lambda row: not weakest or row not in weakest[:2])[:_ROWS]
        values = records.values[rows]
        evidence = result.matching.matcher.explain(result.matching.features, *weakest[:2]) if weakest else []
        return Sample(
            entity_ids[label],
            chosen[label],
            len(members),
            pl.DataFrame(
                [column for column in values if column.count()][:_COLUMNS] or None, height=len(rows)
            ),
            records.about["key"].gather(rows).to_list(),
            weakest[2] if weakest else None,
            [each for each in evidence if each.outcome is not Outcome.UNKNOWN],
        )

    return sorted(map(sample, chosen), key=lambda each: each.why, reverse=True)
