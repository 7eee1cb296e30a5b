"""Search before create: the stored records that one record matches."""

from collections.abc import Sequence
from dataclasses import dataclass

from semhub.hub.entities.entities import records_in_order
from semhub.hub.references import locate
from semhub.hub.session import Session
from semhub.model.documents import Documents
from semhub.model.errors import ConfigError
from semhub.model.linking import Threshold
from semhub.store.lookups import Lookups


@dataclass(frozen=True, slots=True)
class Hit:
    key: str
    entity_id: str
    score: float
    threshold: Threshold
    step: str


@dataclass(frozen=True, slots=True)
class Matches:
    entity_type: str
    total: int
    hits: Sequence[Hit]
    """One page, best first."""


class Matching(Session):
    def match(
        self, record: str | Documents, entity_type: str | None = None, *, offset: int = 0, limit: int = 20
    ) -> Matches:
        """The records that a stored one matches, or one that is not stored. Nothing is written."""
        if isinstance(record, str):
            located = locate(self.workspace, record, entity_type)
            name = located.entity_type
            probe = records_in_order(self, name, [str(located.key or located.anchor)])
        else:
            name = self.entity_type_named(entity_type or "")
            # A guess at a hidden value must not score, or the score would tell whether it was right.
            probe = self.visible(record, name)
        best: dict[str, tuple[float, Threshold, str]] = {}
        with self.running_hooks():
            if not (indexes := self.workspace.match_indexes(name).steps):
                raise ConfigError(f"{name} has no match options", "Add a matching step for it.")
            for step, index in indexes.items():
                for key, score in index.search(probe).iter_rows():
                    threshold = index.matcher.linking.reached(score)
                    if threshold and (key not in best or score > best[key][0]):
                        best[key] = score, threshold, step
        homes = dict(Lookups(self.workspace.store, name).entity_ids(best).iter_rows())
        hits = [Hit(key, home, *best[key]) for key, home in homes.items()]
        hits.sort(key=lambda hit: (-hit.score, hit.key))
        return Matches(name, len(hits), hits[offset : offset + limit])
