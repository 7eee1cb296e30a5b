"""A type's merge strategies, rules and groups."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from starlette.responses import Response

from semhub.hub.configuration.editor import Part
from semhub.hub.configuration.options import MERGING, Settings
from semhub.model.access import Role
from semhub.model.entity_types import EntityType
from semhub.model.errors import InputError
from semhub.model.merge_options import Criterion
from semhub.server.console.editing import PartForm, chosen_type, settle, updated
from semhub.server.console.fields import Fields
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, action, page

_TIME, _LENGTH, _SOURCE = "time", "length", "source:"
_HOOK = ("mergeModulePath", "mergeModuleFunction", "mergeModuleNamespace")
_RANKING = ("priorityOrder", "rankBy", "retainDuplicateValues")


@dataclass(frozen=True, slots=True)
class Priority:
    key: str
    name: str
    weight: float


def _priorities(entry: Settings) -> list[Priority]:
    """Highest first. The timestamp is always among them."""
    order = entry.get("priorityOrder") or {}
    found = [Priority(_TIME, "Timestamp", float(order.get("timeWeight") or 0))]
    if order.get("lengthWeight") not in (None, ""):
        found.append(Priority(_LENGTH, "Length", float(order["lengthWeight"])))
    for source in order.get("sources") or ():
        name = str(source.get("sourceName") or source.get("name"))
        found.append(Priority(_SOURCE + name, name, float(source["weight"])))
    return sorted(found, key=lambda priority: -priority.weight)


def _merge_type(rule: Settings) -> str:
    if rule.get("mergeModulePath") or rule.get("algorithmRef") not in (None, "standard"):
        return "custom"
    return "strategy" if rule.get("mergeStrategyName") else "property-specific"


def _paths(model: EntityType | None) -> list[str]:
    """Structured properties too, since a rule for one applies to its children."""
    chains = model.leaves().values() if model else ()
    paths = (".".join(step.name for step in chain[: n + 1]) for chain in chains for n in range(len(chain)))
    return list(dict.fromkeys(paths))


def _sources(visit: Visit, entity_type: str) -> list[str]:
    """Those that the type has records from, and those that a step could bring."""
    held = {
        each.source
        for own in visit.explorer.overview()
        if own.entity_type == entity_type
        for each in own.sources
    }
    ingestions = (step.ingestion for step in visit.hub.workspace.project.steps.values() if step.ingestion)
    return sorted(held | {ingestion.source for ingestion in ingestions if not ingestion.columns.source})


def _merging(visit: Visit) -> Response:
    if (name := chosen_type(visit)) is None:
        return visit.page("no_types.html", area="merging")
    settings = visit.hub.editor().settings(MERGING, name)
    return visit.page(
        "merging.html",
        name=name,
        settings=settings,
        Part=Part,
        priorities=_priorities,
        merge_type=_merge_type,
    )


def _form(part: Part, visit: Visit) -> Response:
    form = PartForm(visit, part)
    return visit.page(
        f"merging_{_FORMS[part][0]}.html",
        form=form,
        entry=form.entry,
        priorities=_priorities(form.entry),
        choices={_LENGTH: "Length"} | {_SOURCE + name: name for name in _sources(visit, form.entity_type)},
        criteria=[criterion.value for criterion in Criterion],
        strategies=[Part.STRATEGY.name_of(each) for each in form.settings.get("mergeStrategies") or ()],
        paths=_paths(visit.hub.models.get(form.entity_type)),
        merge_type=_merge_type(form.entry),
        hooks=visit.hub.hooks(),
    )


def _save(part: Part, visit: Visit) -> Response:
    form = PartForm(visit, part)
    return form.settle(partial(_FORMS[part][1], visit.fields), url("/merging", type=form.entity_type))


def _strategy(fields: Fields, entry: Settings) -> Settings:
    named = updated(entry, strategyName=fields.required("name"), name=None, default=fields.flag("default"))
    return updated(named, **_limits(fields), **_ranking(fields))


def _rule(fields: Fields, entry: Settings) -> Settings:
    path, kind = fields.required("property"), fields.required("kind")
    if path != Part.MERGE_RULE.name_of(entry):
        entry = updated(
            entry, entityPropertyPath=path, propertyName=None, documentXPath=None, namespaces=None
        )
    if kind != _merge_type(entry):
        own = (
            *_HOOK,
            *_RANKING,
            "mergeStrategyName",
            "algorithmRef",
            "maxValues",
            "maxSources",
            "valuePriority",
        )
        entry = updated(entry, **dict.fromkeys(own))
    entry = updated(entry, mergeType=kind)
    if kind == "custom":
        hook = (fields.required("module"), fields.required("function"), fields.text("namespace"))
        return updated(entry, **dict(zip(_HOOK, hook, strict=True)))
    if kind == "strategy":
        return updated(entry, mergeStrategyName=fields.required("strategy"), **_limits(fields))
    return updated(entry, **_limits(fields), **_ranking(fields))


def _group(fields: Fields, entry: Settings) -> Settings:
    return updated(
        entry,
        name=fields.required("name"),
        properties=fields.texts("member"),
        mergeStrategyName=fields.text("strategy"),
        prefer=fields.text("prefer"),
    )


def _limits(fields: Fields) -> dict[str, Any]:
    limits = {
        key: "All" if fields.text(key).lower() == "all" else fields.count(key)
        for key in ("maxValues", "maxSources")
    }
    return limits | {"valuePriority": fields.lines("valuePriority")}


def _ranking(fields: Fields) -> dict[str, Any]:
    weights = {row.raw("priority"): row.number("weight") or 0 for row in fields.rows("priority", "weight")}
    if _TIME not in weights:
        raise InputError("the timestamp cannot be deleted", "Move it to the low end instead.")
    sources = [
        {"sourceName": key.removeprefix(_SOURCE), "weight": weight}
        for key, weight in weights.items()
        if key.startswith(_SOURCE)
    ]
    order = updated({}, timeWeight=weights[_TIME] or None, lengthWeight=weights.get(_LENGTH), sources=sources)
    criteria = list(dict.fromkeys(fields.texts("rankBy")))
    return dict(zip(_RANKING, (order, criteria, fields.flag("retain")), strict=True))


def _timestamp(visit: Visit) -> Response:
    editor, name = visit.hub.editor(), visit.fields.required("type")
    location = None
    if path := visit.fields.text("path"):
        location = updated(
            editor.settings(MERGING, name).get("lastUpdatedLocation") or {}, documentXPath=path
        )
    edits = editor.setting(MERGING, name, "lastUpdatedLocation", location)
    return settle(visit, edits, url("/merging", type=name), "set the timestamp")


_FORMS: Mapping[Part, tuple[str, Callable[[Fields, Settings], Settings]]] = {
    Part.STRATEGY: ("strategy", _strategy),
    Part.MERGE_RULE: ("rule", _rule),
    Part.MERGE_GROUP: ("group", _group),
}

routes = [
    page("/merging", _merging),
    *(page(f"/merging/{name}", partial(_form, part), Role.DEVELOPER) for part, (name, _) in _FORMS.items()),
    *(action(f"/merging/{name}", partial(_save, part), Role.DEVELOPER) for part, (name, _) in _FORMS.items()),
    action("/merging/timestamp", _timestamp, Role.DEVELOPER),
]
