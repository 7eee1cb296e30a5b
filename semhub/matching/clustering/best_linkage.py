"""A join is as strong as the best link between the two clusters."""

import numpy as np

from semhub.matching.clustering.clusters import Clusters
from semhub.matching.links import Links
from semhub.model.arrays import runs


def join_by_best(clusters: Clusters, links: Links, merge_score: float) -> None:
    links = links.take(links.scores >= merge_score)
    # Equal sums of different fractional weights must tie.
    strengths = links.scores.round(9)
    order = np.argsort(-strengths)
    joins = list(zip(links.left[order].tolist(), links.right[order].tolist(), strict=True))
    starts, sizes = runs(strengths[order])
    for start, size in zip(starts.tolist(), sizes.tolist(), strict=True):
        for one, other in clusters.admit(joins[start : start + size]):
            clusters.join(one, other)
