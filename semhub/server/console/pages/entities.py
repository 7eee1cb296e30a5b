"""One entity beside its records, with its history."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from semhub.hub.browsing.selections import Selection
from semhub.hub.entities.entities import Entity, Record
from semhub.hub.entities.explanations import EntityExplanation, Member
from semhub.hub.entities.history import Version
from semhub.merging.explanation import PINNED, CandidateValue
from semhub.model.errors import HookError, RetiredError
from semhub.server.console import values
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, page

_RECORDS = 12
_VERSIONS = 30


@dataclass(frozen=True, slots=True)
class Row:
    """One property of the golden record."""

    path: str
    value: Any
    is_hidden: bool
    rule: str
    decided_as: str
    """The property that the candidates are values of: this one, or a structured one above it."""
    candidates: Sequence[CandidateValue]
    keys: Sequence[str]
    """Of the entity's records, by the row numbers that candidates use."""

    @property
    def winner(self) -> CandidateValue | None:
        return next((candidate for candidate in self.candidates if candidate.kept), None)

    @property
    def origin(self) -> str | None:
        """The key of the first record that has the winning value."""
        return self.keys[winner.records[0].row] if (winner := self.winner) and winner.records else None

    @property
    def is_pinned(self) -> bool:
        return any(candidate.reason == PINNED for candidate in self.candidates)

    @property
    def editable(self) -> str:
        return values.typed_in(self.value)

    @property
    def choices(self) -> dict[str, str]:
        """Each value that could be pinned, as it would be typed, with why it won or lost."""
        found: dict[str, str] = {}
        for candidate in self.candidates:
            value = values.cells({self.decided_as: candidate.value}).get(self.path)
            found.setdefault(values.typed_in(value), candidate.reason)
        return {text: reason for text, reason in found.items() if text}

    def candidate_of(self, key: str) -> CandidateValue | None:
        return next((c for c in self.candidates if any(self.keys[r.row] == key for r in c.records)), None)

    def gave(self, key: str) -> bool:
        """Whether the record has the value that is served."""
        candidate = self.candidate_of(key)
        return bool(
            candidate and candidate.kept and (candidate is self.winner or isinstance(self.value, list))
        )


@dataclass(frozen=True, slots=True)
class Difference:
    """A version, as what it changed."""

    version: Version
    joined: Sequence[str]
    left: Sequence[str]
    changes: Sequence[tuple[str, Any, Any]]


def _entity(visit: Visit) -> Response:
    hub = visit.hub
    try:
        entity = hub.entity(visit["id"])
    except RetiredError as error:
        return visit.page("retired.html", fault=error, differences=_differences(hub.history(visit["id"])))
    explanation = _explanation(visit, entity)
    start = visit.fields.count("start") or 0
    members = explanation.members[start : start + _RECORDS]
    records = hub.records(entity.entity_type, [member.key for member in members])
    return visit.page(
        "entity.html",
        entity=entity,
        explanation=explanation,
        members=[(member, records[member.key]) for member in members if member.key in records],
        start=start,
        size=_RECORDS,
        rows=list(_rows(visit, entity, explanation, records)),
        ancestors=visit.explorer.ancestors(entity),
        parents=visit.explorer.parents(entity),
        children=visit.explorer.children(entity),
        objects=visit.explorer.source_objects(),
        reviews=hub.reviews(entity_id=entity.id, limit=5),
        differences=_differences(hub.history(entity.id)),
    )


def _explanation(visit: Visit, entity: Entity) -> EntityExplanation:
    """A failing hook must not close the page on which a steward would mend its entity."""
    try:
        return visit.hub.explain_entity(entity.id)
    except HookError:
        members = [Member(key, entity.commit, None, None, {}) for key in entity.members]
        return EntityExplanation(
            entity.entity_type, entity.id, members, (), (), visit.hub.decisions(entity.id), "", None
        )


def _rows(
    visit: Visit, entity: Entity, explanation: EntityExplanation, records: Mapping[str, Record]
) -> Iterator[Row]:
    model = visit.hub.models.get(entity.entity_type)
    explained = {each.property: each for each in explanation.properties}
    golden, keys = values.cells(entity.values), [member.key for member in explanation.members]
    for path in values.paths(model, entity.values, *(record.values for record in records.values())):
        above = (path.rsplit(".", depth)[0] for depth in range(path.count(".") + 1))
        why = next((explained[each] for each in above if each in explained), None)
        is_hidden = path not in golden and visit.hub.hides(entity.entity_type, path)
        rule, decided_as, candidates = (why.rule, why.property, why.candidates) if why else ("", path, ())
        yield Row(path, golden.get(path), is_hidden, rule, decided_as, candidates, keys)


def _differences(versions: Sequence[Version]) -> list[Difference]:
    """The latest, newest first."""
    differences = []
    for earlier, version in list(zip([None, *versions], versions, strict=False))[-_VERSIONS:]:
        if earlier is None or not (earlier.members and version.members):
            differences.append(Difference(version, version.members, (), ()))
            continue
        old, new = values.cells(earlier.values), values.cells(version.values)
        differences.append(
            Difference(
                version,
                sorted(set(version.members) - set(earlier.members)),
                sorted(set(earlier.members) - set(version.members)),
                [
                    (path, old.get(path), new.get(path))
                    for path in old | new
                    if old.get(path) != new.get(path)
                ],
            )
        )
    return differences[::-1]


def _find(visit: Visit) -> Response:
    """An id goes straight to its entity, and other words to a search of the first type that has them."""
    hub, text = visit.hub, visit.fields.text("q")
    if entity := visit.explorer.entity_called(text):
        return visit.done(url("/entities", entity.id))
    names = sorted(hub.models)
    having = (name for name in names if len(names) > 1 and visit.explorer.count(Selection(name, search=text)))
    return visit.done(url("/explore", type=next(having, None), q=text))


routes = [
    page("/find", _find),
    page("/entities/{id:path}", _entity),
]
