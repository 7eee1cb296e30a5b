"""Which entity each pin holds for: that of its record or, once that is gone, of its first heir."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from semhub.hub.mastering.decision_log import DecisionLog
from semhub.model.decisions import Decision, NotSame, Pin, Relink, named_keys
from semhub.store.lookups import Lookups
from semhub.store.reader import Reader, among


def placed(decisions: Sequence[Decision], homes: pl.DataFrame) -> list[tuple[str, Pin | Relink]]:
    """Each pin and link override with its entity id, oldest first.

    `homes` [key, entity_id] must have every live record that they name.
    """
    named = _overridden_keys(decisions)
    if not named:
        return []
    home = dict(homes.filter(among("key", named)).iter_rows())
    found: list[tuple[str, Pin | Relink]] = []
    parted: dict[str, set[str]] = defaultdict(set)
    for decision in reversed(decisions):
        if isinstance(decision, NotSame):
            # A record that a steward has since taken out is something else, and inherits nothing.
            for side, others in ((decision.keys, decision.others), (decision.others, decision.keys)):
                for key in set(side) - home.keys():
                    parted[key].update(others)
        elif isinstance(decision, Pin | Relink):
            holders = (key for key in named_keys(decision) if key in home and key not in parted[decision.key])
            if holder := next(holders, None):
                found.append((home[holder], decision))
    return found[::-1]


def stored_overrides(
    log: DecisionLog, reader: Reader, entity_type: str, keys: Iterable[str]
) -> tuple[list[Decision], pl.DataFrame]:
    """The decisions and homes that place the pins of the stored entities that hold these records."""
    decisions = log.naming(entity_type, _overridden_keys(log.naming(entity_type, keys)))
    return decisions, Lookups(reader, entity_type).entity_ids(_overridden_keys(decisions))


def pins_by_entity(decisions: Sequence[Decision], homes: pl.DataFrame) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for entity_id, decision in placed(decisions, homes):
        if isinstance(decision, Pin):
            found[entity_id][decision.property] = decision.value
    return found


def _overridden_keys(decisions: Sequence[Decision]) -> list[str]:
    return list({key for d in decisions if isinstance(d, Pin | Relink) for key in named_keys(d)})
