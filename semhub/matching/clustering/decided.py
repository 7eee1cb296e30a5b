"""Same and not-same decisions, applied before any link."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from semhub.matching.clustering.clusters import Clusters
from semhub.model.decisions import NotSame, Same


def standing(decisions: Sequence[Same | NotSame]) -> list[Same | NotSame]:
    """The decisions, oldest first, with each same-set less the records that a newer not-same took out."""
    members: dict[int, set[str]] = {}
    sets_of: defaultdict[str, list[int]] = defaultdict(list)
    for number, decision in enumerate(decisions):
        if isinstance(decision, Same):
            members[number] = set(decision.keys)
            for key in decision.keys:
                sets_of[key].append(number)
        else:
            for older in {older for key in decision.keys for older in sets_of[key]}:
                if not members[older].isdisjoint(decision.others):
                    members[older].difference_update(decision.keys)
    return [
        replace(decision, keys=tuple(key for key in decision.keys if key in members[number]))
        if number in members and len(members[number]) < len(decision.keys)
        else decision
        for number, decision in enumerate(decisions)
    ]


def apply_decisions(clusters: Clusters, decisions: Sequence[Same | NotSame], rows: Mapping[str, int]) -> None:
    """Goes from the newest back, so a same yields only to a newer not-same. Call it before adding vetoes."""
    for number, decision in reversed(list(enumerate(decisions))):
        if isinstance(decision, Same):
            _join_all(clusters, [rows[key] for key in decision.keys if key in rows])
            continue
        for side, keys in enumerate((decision.keys, decision.others), 2 * number):
            for key in keys:
                if key in rows:
                    clusters.constraints(clusters.root(rows[key])).sides.add(side)


def _join_all(clusters: Clusters, rows: Sequence[int]) -> None:
    parts: list[int] = []
    for row in rows:
        own = clusters.root(row)
        for part in map(clusters.root, parts):
            if part == own:
                break
            if not clusters.refusal(part, own):
                clusters.join(part, own)
                break
        else:
            parts.append(row)
