"""What mastering could not do, in words: nothing is dropped in silence."""

from collections import defaultdict

import polars as pl

from semhub.hub.mastering.golden import Rebuilt
from semhub.matching.index import IndexChange
from semhub.model.entity_types import ForeignKey

_SHOWN = 5


def of_matching(entity_type: str, change: IndexChange) -> list[str]:
    largest = sorted(change.skipped, key=lambda block: -block.count)
    found = [
        f"{block.count:,} {entity_type} records share {block.name} {block.value!r}, too many to compare: skipped"
        for block in largest[:_SHOWN]
    ]
    if len(largest) > _SHOWN:
        found.append(
            f"{len(largest) - _SHOWN:,} more values of {entity_type} are too common to propose pairs"
        )
    if change.truncated:
        found.append(f"maxScan cut the links of {change.truncated:,} {entity_type} records")
    return found


def of_empty_pool(entity_type: str, step: str) -> str:
    return (
        f"no {entity_type} record is in the content collections of {step} and passes its filter, so none can match; "
        "name the records' collections in its options, or name none"
    )


def of_links(rebuilt: Rebuilt) -> list[str]:
    if rebuilt.links is None or not rebuilt.links["problem"].count():
        return []
    counts = rebuilt.links.drop_nulls("problem").group_by("property", "problem").len().sort(pl.all())
    return [
        f"{count:,} {problem} foreign key{'s' * (count > 1)} in {rebuilt.entity_type}.{path}; see semhub.links"
        for path, problem, count in counts.iter_rows()
    ]


def of_shared_keys(entity_type: str, path: str, foreign_key: ForeignKey, shared: pl.Series) -> list[str]:
    if not len(shared):
        return []
    target, more = foreign_key.entity_type, f" and {len(shared) - 1:,} more" * (len(shared) > 1)
    return [
        f"several entities have the same {target}.{foreign_key.join_property} ({shared[0]!r}{more}), so a join "
        f"on it is wrong; join {entity_type}.{path}_entity_id to {target}._entity_id instead"
    ]


def of_failures(rebuilt: Rebuilt) -> list[str]:
    by_error = defaultdict(list)
    for entity_id, error in rebuilt.failures.items():
        by_error[str(error)].append(entity_id)
    found = [
        f"{error} Left as they were: {', '.join(ids[:_SHOWN])}{' and more' if ids[_SHOWN:] else ''}."
        for error, ids in list(by_error.items())[:_SHOWN]
    ]
    if len(by_error) > _SHOWN:
        found.append(f"{len(rebuilt.failures):,} {rebuilt.entity_type} entities are stale in all.")
    return found
