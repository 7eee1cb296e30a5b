"""One entity beside its records, and the decisions that a steward makes about it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from semhub.hub.browsing.selections import Selection
from semhub.hub.entities.entities import Entity, Record
from semhub.hub.entities.explanations import EntityExplanation, Member
from semhub.hub.entities.history import Version
from semhub.hub.stewardship.stewardship import Decided
from semhub.merging.explanation import PINNED, CandidateValue
from semhub.model.access import Role
from semhub.model.errors import HookError, InputError, RetiredError
from semhub.server.console import values
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, action, page

_RECORDS = 12
_VERSIONS = 30
_DECISIONS = 50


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
class Step:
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
        return visit.page("retired.html", fault=error, steps=_steps(hub.history(visit["id"])))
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
        steps=_steps(hub.history(entity.id)),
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
    model = visit.hub.workspace.served.models.get(entity.entity_type)
    explained = {each.property: each for each in explanation.properties}
    golden, keys = values.cells(entity.values), [member.key for member in explanation.members]
    for path in values.paths(model, entity.values, *(record.values for record in records.values())):
        above = (path.rsplit(".", depth)[0] for depth in range(path.count(".") + 1))
        why = next((explained[each] for each in above if each in explained), None)
        is_hidden = path not in golden and visit.hub.hides(model, path)
        rule, decided_as, candidates = (why.rule, why.property, why.candidates) if why else ("", path, ())
        yield Row(path, golden.get(path), is_hidden, rule, decided_as, candidates, keys)


def _steps(versions: Sequence[Version]) -> list[Step]:
    """The latest, newest first."""
    steps = []
    for earlier, version in list(zip([None, *versions], versions, strict=False))[-_VERSIONS:]:
        if earlier is None or not (earlier.members and version.members):
            steps.append(Step(version, version.members, (), ()))
            continue
        old, new = values.cells(earlier.values), values.cells(version.values)
        steps.append(
            Step(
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
    return steps[::-1]


def _find(visit: Visit) -> Response:
    """An id goes straight to its entity, and other words to a search of the first type that has them."""
    hub, text = visit.hub, visit.fields.text("q")
    if entity := visit.explorer.entity_called(text):
        return visit.done(url("/entities", entity.id))
    names = sorted(hub.workspace.served.models)
    having = (name for name in names if len(names) > 1 and visit.explorer.count(Selection(name, search=text)))
    return visit.done(url("/explore", type=next(having, None), q=text))


def _unmerge(visit: Visit) -> Response:
    fields = visit.fields
    members = [] if fields.flag("all") else fields.texts("member")
    if not (members or fields.flag("all")):
        raise InputError("no record is chosen", "Tick the records to take out.")
    decided = visit.hub.unmerge(
        visit["id"],
        members=members,
        block=fields.flag("block"),
        reason=fields.text("reason"),
        seen=fields.count("seen"),
    )
    return announce(visit, visit["id"], decided, f"Unmerged into {', '.join(decided.entity_ids[:10])}.")


def _pin(visit: Visit) -> Response:
    fields, path = visit.fields, visit.fields.required("property")
    if fields.flag("unpin"):
        outcome = visit.hub.unpin(visit["id"], path, reason=fields.text("reason")).outcome
        return visit.done(url("/entities", visit["id"]), f"The rules choose {path} again.", outcome)
    value = fields.text("value") or None
    decided = visit.hub.pin(visit["id"], path, value, reason=fields.text("reason"), seen=fields.count("seen"))
    return announce(visit, visit["id"], decided, f"Pinned {path}.")


def announce(visit: Visit, entity_id: str, decided: Decided, text: str) -> Response:
    undo = [decided.bundle.number] if decided.bundle else []
    return visit.done(url("/entities", entity_id), text, decided.outcome, undo)


def _decisions(visit: Visit) -> Response:
    start = visit.fields.count("start") or 0
    total, bundles = visit.explorer.latest_decisions(_DECISIONS, start)
    return visit.page("decisions.html", bundles=bundles, total=total, start=start, size=_DECISIONS)


def _revoke(visit: Visit) -> Response:
    revoked = visit.hub.revoke_all(visit.fields.counts("decision"))
    return visit.done(visit.back("/decisions"), "Undone.", revoked)


routes = [
    page("/find", _find),
    page("/entities/{id:path}", _entity),
    action("/entities/{id}/unmerge", _unmerge, Role.STEWARD),
    action("/entities/{id}/pin", _pin, Role.STEWARD),
    page("/decisions", _decisions),
    action("/decisions/revoke", _revoke, Role.STEWARD),
]
