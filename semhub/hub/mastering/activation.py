"""The configuration that the stored entities were made with."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import polars as pl

from semhub.project.project import Project
from semhub.store.changes import Part
from semhub.store.reader import Reader
from semhub.store.shelves import CONFIGURATION, TYPES


@dataclass(frozen=True, slots=True)
class TypeState:
    fingerprint: str | None
    """Of all that mastering reads. None while a job of several commits has the type half written."""
    shape: str | None
    """Of all that decides which triples a record or an entity gives."""
    mastered: bool
    """Whether any record has been a probe or the subject of a decision. Until then no match or merge hook runs."""

    @classmethod
    def of(cls, project: Project, entity_type: str, mastered: bool) -> "TypeState":
        return cls(project.fingerprint(entity_type), project.shape(entity_type), mastered)


@dataclass(frozen=True, slots=True)
class Activation:
    files: Mapping[str, str]
    types: Mapping[str, TypeState]

    @classmethod
    def read(cls, reader: Reader) -> "Activation":
        files = dict(reader.rows(CONFIGURATION).select("key", "content").iter_rows())
        states = reader.rows(TYPES).select("key", "fingerprint", "shape", "mastered").iter_rows()
        return cls(files, {name: TypeState(*state) for name, *state in states})

    @property
    def is_settled(self) -> bool:
        return all(state.fingerprint for state in self.types.values())

    def templates_differ(self, project: Project) -> bool:
        paths = {*self.files, *project.files} if self.files != project.files else ()
        return any(
            path.startswith("tde/") and self.files.get(path) != project.files.get(path) for path in paths
        )

    def parts_to(self, new: "Activation") -> list[Part]:
        """What turns this activation into another."""
        parts = []
        if new.files != self.files:
            edited = [(path, text) for path, text in new.files.items() if self.files.get(path) != text]
            rows = pl.DataFrame(edited, ["key", "content"], orient="row")
            parts.append(Part(CONFIGURATION, rows, [path for path in self.files if path not in new.files]))
        if states := [
            {"key": name, **asdict(s)} for name, s in new.types.items() if self.types.get(name) != s
        ]:
            parts.append(Part(TYPES, pl.DataFrame(states)))
        return parts
