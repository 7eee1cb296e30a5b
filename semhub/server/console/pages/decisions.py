"""The decisions that a steward makes about one entity, and the list from which any is undone."""

from starlette.responses import Response

from semhub.hub.stewardship.stewardship import Decided
from semhub.model.access import Role
from semhub.model.errors import InputError
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, action, page

_PAGE = 50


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
    total, bundles = visit.explorer.latest_decisions(_PAGE, start)
    return visit.page("decisions.html", bundles=bundles, total=total, start=start, size=_PAGE)


def _revoke(visit: Visit) -> Response:
    revoked = visit.hub.revoke_all(visit.fields.counts("decision"))
    return visit.done(visit.back("/decisions"), "Undone.", revoked)


routes = [
    action("/entities/{id}/unmerge", _unmerge, Role.STEWARD),
    action("/entities/{id}/pin", _pin, Role.STEWARD),
    page("/decisions", _decisions),
    action("/decisions/revoke", _revoke, Role.STEWARD),
]
