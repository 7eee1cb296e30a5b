"""The hub at a glance: the counts of each type, and the latest decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from semhub.hub.browsing.roster import Census, Roster
from semhub.hub.session import Session
from semhub.hub.stewardship.queue import Queue
from semhub.model.decisions import Bundle


@dataclass(frozen=True, slots=True)
class SourceCounts:
    source: str
    records: int
    entities: int


@dataclass(frozen=True, slots=True)
class TypeCounts:
    entity_type: str
    records: int
    entities: int
    merged_entities: int
    open_reviews: int
    sources: Sequence[SourceCounts]
    sizes: Mapping[int, int]
    """How many entities have each number of records."""

    @property
    def duplicate_rate(self) -> float:
        """The share of records that repeat another."""
        return 1 - self.entities / self.records if self.records else 0.0


class Overview(Session):
    def overview(self) -> list[TypeCounts]:
        """Records, entities and open reviews, by type and source."""
        queue = self.workspace.service(Queue)
        with self.workspace.service(Roster).reading() as censuses:
            held = (name for name, census in censuses.items() if census.entities())
            names = sorted({*self.models, *held})
            return [_counted(name, censuses[name], queue.total(name)) for name in names]

    def latest_decisions(self, limit: int, offset: int = 0) -> tuple[int, list[Bundle]]:
        """How many decisions there are, and a page of them, the newest first."""
        bundles = self.workspace.decisions.bundles
        numbers = sorted(bundles, reverse=True)
        return len(numbers), [self.visible_bundle(bundles[n]) for n in numbers[offset : offset + limit]]


def _counted(entity_type: str, census: Census, open_reviews: int) -> TypeCounts:
    sources = [SourceCounts(name, census.records(name), census.entities(name)) for name in census.sources]
    records, sizes = sum(source.records for source in sources), census.sizes()
    entities = sum(sizes.values())
    return TypeCounts(
        entity_type, records, entities, entities - sizes.get(1, 0), open_reviews, sources, sizes
    )
