"""A matcher of a few lines, so that blocking, the index and clustering are tested apart from any rules."""

import json

import numpy as np
import polars as pl

from semhub.matching.index import MatchIndex
from semhub.matching.matcher import Keys
from semhub.matching.resolution import resolve
from semhub.model.documents import Document, Documents
from semhub.model.linking import Action, Linking, Threshold

WEIGHTS = {"tax": 60, "name": 30, "phone": 30, "email": 30}
THRESHOLDS = (
    Threshold("hint", 10),
    Threshold("review", 30, Action.NOTIFY),
    Threshold("same", 60, Action.MERGE),
)


class ToyMatcher:
    """Each field that shares a value adds its weight, and blocks."""

    def __init__(self, weights=WEIGHTS, vetoes=("tax",), cap=100, thresholds=THRESHOLDS, **linking):
        self.weights, self.vetoes, self.cap = weights, {name: name for name in vetoes}, cap
        self.linking = Linking(thresholds, **linking)

    def features(self, records):
        parsed = [json.loads(content) for content in records.frame["content"]]
        columns = {name: [fields.get(name, "").split() for fields in parsed] for name in WEIGHTS}
        return pl.DataFrame(columns, schema=dict.fromkeys(WEIGHTS, pl.List(pl.String)))

    def keys(self, features):
        for name in self.weights:
            held = [
                (row, value) for row, values in enumerate(features[name].to_list()) for value in set(values)
            ]
            hashes = pl.Series([value for _, value in held], dtype=pl.String).hash().to_numpy()
            yield Keys(name, np.array([row for row, _ in held], np.uint32), hashes, self.cap, [name])

    def score(self, features, left, right):
        scores = np.zeros(len(left))
        for name, weight in self.weights.items():
            values = [set(values) for values in features[name].to_list()]
            scores += [weight * bool(values[a] & values[b]) for a, b in zip(left, right, strict=True)]
        return scores


def documents(records):
    """From `{"erp/1": {"name": "alder"}}`."""
    return Documents.of(
        Document(key, json.dumps(fields), source=key.split("/")[0], source_id=key.split("/")[1])
        for key, fields in records.items()
    )


def put(index, records, removed=(), probes=None):
    marks = pl.Series([probes is None or key in probes for key in records], dtype=pl.Boolean)
    return index.update(documents(records), marks, removed)


def indexed(records, **options):
    index = MatchIndex(ToyMatcher(**options))
    put(index, records)
    return index


def resolved(indexes, live, seeds=None, decisions=()):
    """The clusters, as lists in merge order, and the open links by pair."""
    seeds = pl.Series(list(live if seeds is None else seeds), dtype=pl.String)
    resolution = resolve(indexes, seeds, decisions, lambda keys: keys.is_in(list(live)))
    clusters = {}
    for key, cluster in resolution.members.iter_rows():
        clusters.setdefault(cluster, []).append(key)
    open_links = {(left, right): tuple(rest) for left, right, *rest in resolution.open_links.iter_rows()}
    assert len(open_links) == resolution.open_links.height
    return sorted(clusters.values()), open_links
