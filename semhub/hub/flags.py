"""Which values are personal data. Every decision to hide one is made here, by the name of its type."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType, Models
from semhub.paths.instances import redact


@dataclass(frozen=True, slots=True)
class Flags:
    """The pii flags of the files and of the stored configuration together.

    So a new flag holds as soon as it is in a file, and an old one until a write has activated its removal.
    """

    models: Mapping[str, tuple[EntityType, ...]] = field(default_factory=dict)
    """For each type that has a flag, the versions of its model whose flags count."""

    @classmethod
    def of(cls, written: Models, stored: Models) -> Self:
        models: dict[str, tuple[EntityType, ...]] = {}
        for name, model in (*written.items(), *stored.items()):
            known = models.get(name, ())
            if model.has_pii and not (known and {*model.pii_paths()} <= {*known[0].pii_paths()}):
                models[name] = (*known, model)
        return cls(models)

    def __bool__(self) -> bool:
        return bool(self.models)

    def paths(self, entity_type: str) -> set[str]:
        return {path for model in self.models.get(entity_type, ()) for path in model.pii_paths()}

    def cover(self, entity_type: str, path: str | None = None) -> bool:
        """Whether a property holds personal data or, with no path, some property of the type does."""
        return any(path is None or _covers(model, path) for model in self.models.get(entity_type, ()))

    def redact(self, documents: Documents, entity_type: str) -> Documents:
        for model in self.models.get(entity_type, ()):
            documents = redact(documents, model)
        return documents


def _covers(model: EntityType, path: str) -> bool:
    """What the model does not name could be anything."""
    below = {leaf for leaf in model.leaves() if f"{leaf}.".startswith(f"{path}.")}
    return not below or not below.isdisjoint(model.pii_paths())
