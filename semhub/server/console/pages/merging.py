"""A type's merge strategies, rules and groups."""

from dataclasses import dataclass

from starlette.responses import Response

from semhub.hub.configuration.editor import Part
from semhub.hub.configuration.entries import Limit, MergeEntry, MergeGroup, MergeRule, SourceWeight, Strategy
from semhub.model.access import Role
from semhub.model.entity_types import EntityType
from semhub.model.errors import InputError
from semhub.model.merge_options import Criterion
from semhub.server.console.editing import PartForm, chosen_type, part_routes, settle
from semhub.server.console.fields import Fields
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, action, page

_TIME, _LENGTH, _SOURCE = "time", "length", "source:"


@dataclass(frozen=True, slots=True)
class Priority:
    key: str
    name: str
    weight: float


def _priorities(entry: MergeEntry) -> list[Priority]:
    """Highest first. The timestamp is always among them."""
    order = entry.priority_order
    found = [Priority(_TIME, "Timestamp", order.time_weight or 0)]
    if order.length_weight is not None:
        found.append(Priority(_LENGTH, "Length", order.length_weight))
    found += (Priority(_SOURCE + each.name, each.name, each.weight or 0) for each in order.sources)
    return sorted(found, key=lambda priority: -priority.weight)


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
    written = visit.hub.editor().merge_step(name)
    return visit.page("merging.html", name=name, written=written, priorities=_priorities)


def _form(visit: Visit, template: str, form: PartForm) -> Response:
    return visit.page(
        template,
        form=form,
        entry=form.entry,
        priorities=_priorities,
        choices={_LENGTH: "Length"} | {_SOURCE + name: name for name in _sources(visit, form.entity_type)},
        criteria=[criterion.value for criterion in Criterion],
        strategies=[each.name for each in visit.hub.editor().merge_step(form.entity_type).strategies],
        paths=_paths(visit.hub.models.get(form.entity_type)),
        hooks=visit.hub.hooks(),
    )


def _strategy(strategy: Strategy, fields: Fields) -> None:
    strategy.name, strategy.default = fields.required("name"), fields.flag("default")
    _limits(strategy, fields)
    _ranking(strategy, fields)


def _rule(rule: MergeRule, fields: Fields) -> None:
    rule.point_at(fields.required("property"))
    rule.merge_type = kind = fields.required("kind")
    if kind == "custom":
        rule.module, rule.function = fields.required("module"), fields.required("function")
        rule.namespace = fields.text("namespace")
        return
    _limits(rule, fields)
    if kind == "strategy":
        rule.strategy = fields.required("strategy")
    else:
        _ranking(rule, fields)


def _group(group: MergeGroup, fields: Fields) -> None:
    group.name, group.properties = fields.required("name"), fields.texts("member")
    group.strategy, group.prefer = fields.text("strategy"), fields.text("prefer")


def _limits(entry: MergeEntry, fields: Fields) -> None:
    def limit(name: str) -> Limit:
        return "All" if fields.text(name).lower() == "all" else fields.count(name)

    entry.max_values, entry.max_sources = limit("maxValues"), limit("maxSources")
    entry.preferred_values = fields.lines("valuePriority")


def _ranking(entry: MergeEntry, fields: Fields) -> None:
    weights = {row.raw("priority"): row.number("weight") or 0 for row in fields.rows("priority", "weight")}
    if _TIME not in weights:
        raise InputError("the timestamp cannot be deleted", "Move it to the low end instead.")
    order = entry.priority_order
    order.time_weight, order.length_weight = weights[_TIME] or None, weights.get(_LENGTH)
    order.sources = [
        SourceWeight.of(key.removeprefix(_SOURCE), weight)
        for key, weight in weights.items()
        if key.startswith(_SOURCE)
    ]
    entry.priority_order, entry.rank_by = order, list(dict.fromkeys(fields.texts("rankBy")))
    entry.retains_duplicates = fields.flag("retain")


def _timestamp(visit: Visit) -> Response:
    name = visit.fields.required("type")
    edits = visit.hub.editor().timestamp(name, visit.fields.text("path"))
    return settle(visit, edits, url("/merging", type=name), "set the timestamp")


routes = [
    page("/merging", _merging),
    *part_routes("merging", "strategy", Part.STRATEGY, _strategy, _form),
    *part_routes("merging", "rule", Part.MERGE_RULE, _rule, _form),
    *part_routes("merging", "group", Part.MERGE_GROUP, _group, _form),
    action("/merging/timestamp", _timestamp, Role.DEVELOPER),
]
