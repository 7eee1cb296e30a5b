"""A type's match rulesets, thresholds and vetoes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from starlette.responses import Response

from semhub.hub.configuration.editor import Part
from semhub.hub.configuration.options import MATCHING, Settings
from semhub.model.access import Role
from semhub.model.match_options import Normaliser
from semhub.server.console.editing import PartForm, chosen_type, settle, updated
from semhub.server.console.fields import Fields
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, action, page

_MATCH_TYPES = {
    "exact": "Exact",
    "synonym": "Synonym",
    "nickname": "Nickname",
    "doubleMetaphone": "Sounds alike",
    "zip": "Zip code",
    "jaroWinkler": "Jaro-Winkler",
    "tokenSet": "Shared words",
    "editDistance": "Edit distance",
    "date": "Days apart",
    "number": "Number apart",
    "custom": "Custom",
}
_TARGETS = ("entityPropertyPath", "documentXPath", "propertyName")
_NUMBERS = {
    "minSimilarity": ("jaroWinkler", "tokenSet"),
    "maxDistance": ("editDistance", "date", "number"),
    "distanceThreshold": ("doubleMetaphone",),
}
_TEXTS = {"thesaurusURI": ("synonym",), "dictionaryURI": ("doubleMetaphone",)}
_OPTIONS = _NUMBERS | _TEXTS
"""The match types that take each option."""
_RULE_FIELDS = ("place", "property", "matchType", "normaliser", "module", "function", *_OPTIONS)


def _target(rule: Settings | str) -> str:
    """What a rule or a veto reads."""
    return rule if isinstance(rule, str) else next((str(rule[key]) for key in _TARGETS if rule.get(key)), "")


def _shared(visit: Visit, name: str) -> dict[str, Any]:
    model = visit.hub.models.get(name)
    return {"paths": list(model.leaves()) if model else [], "target": _target, "match_types": _MATCH_TYPES}


def _matching(visit: Visit) -> Response:
    if (name := chosen_type(visit)) is None:
        return visit.page("no_types.html", area="matching")
    steps = visit.hub.workspace.project.mastering(name).matching
    step = visit.fields.text("step") or None
    settings = visit.hub.editor().settings(MATCHING, name, step)
    options = steps.get(step or next(iter(steps), ""))
    return visit.page(
        "matching.html",
        name=name,
        step=step,
        steps=list(steps),
        settings=settings,
        learned=options and options.learned,
        vetoes=[_target(veto) for veto in settings.get("vetoes") or ()],
        Part=Part,
        **_shared(visit, name),
    )


def _form(part: Part, visit: Visit) -> Response:
    form = PartForm(visit, part)
    return visit.page(
        f"matching_{_FORMS[part][0]}.html",
        form=form,
        entry=form.entry,
        normalisers=[normaliser.value for normaliser in Normaliser],
        options=_OPTIONS,
        hooks=visit.hub.hooks(),
        **_shared(visit, form.entity_type),
    )


def _save(part: Part, visit: Visit) -> Response:
    form = PartForm(visit, part)
    back = url("/matching", type=form.entity_type, step=form.step)
    return form.settle(partial(_FORMS[part][1], visit.fields), back)


def _ruleset(fields: Fields, entry: Settings) -> Settings:
    former = dict(enumerate(entry.get("matchRules") or ()))
    places = ((row, row.count("place")) for row in fields.rows(*_RULE_FIELDS))
    return updated(
        entry,
        name=fields.required("name"),
        weight=fields.number("weight"),
        penalty=fields.number("penalty"),
        reduce=fields.flag("reduce"),
        fuzzyMatch=fields.flag("fuzzy"),
        matchRules=[_rule(row, {} if place is None else former.get(place, {})) for row, place in places],
    )


def _rule(row: Fields, rule: Settings) -> Settings:
    path, match_type = row.required("property"), row.required("matchType")
    if path != _target(rule):
        rule = updated(rule, **dict.fromkeys((*_TARGETS, "namespaces")) | {"entityPropertyPath": path})
    kept = (rule.get("options") or {}) if match_type == rule.get("matchType", "exact") else {}
    given = {
        key: row.number(key) if key in _NUMBERS else row.text(key)
        for key, match_types in _OPTIONS.items()
        if match_type in match_types
    }
    is_custom = match_type == "custom"
    return updated(
        rule,
        matchType=match_type,
        normaliser=row.text("normaliser"),
        options=updated(kept, **given),
        algorithmModulePath=is_custom and row.required("module"),
        algorithmFunction=is_custom and row.required("function"),
    )


def _threshold(fields: Fields, entry: Settings) -> Settings:
    is_custom = fields.text("kind") == "custom"
    return updated(
        entry,
        thresholdName=fields.required("name"),
        label=None,
        action=fields.text("kind"),
        score=fields.number("score"),
        actionModulePath=is_custom and fields.required("module"),
        actionModuleFunction=is_custom and fields.required("function"),
    )


def _vetoes(visit: Visit) -> Response:
    editor, name, step = visit.hub.editor(), visit.fields.required("type"), visit.fields.text("step") or None
    former = {_target(veto): veto for veto in editor.settings(MATCHING, name, step).get("vetoes") or ()}
    vetoes = [former.get(path, path) for path in visit.fields.texts("veto")]
    edits = editor.setting(MATCHING, name, "vetoes", vetoes or None, step)
    return settle(visit, edits, url("/matching", type=name, step=step), "edit the vetoes")


_FORMS: Mapping[Part, tuple[str, Callable[[Fields, Settings], Settings]]] = {
    Part.RULESET: ("ruleset", _ruleset),
    Part.THRESHOLD: ("threshold", _threshold),
}

routes = [
    page("/matching", _matching),
    *(page(f"/matching/{name}", partial(_form, part), Role.DEVELOPER) for part, (name, _) in _FORMS.items()),
    *(
        action(f"/matching/{name}", partial(_save, part), Role.DEVELOPER)
        for part, (name, _) in _FORMS.items()
    ),
    action("/matching/vetoes", _vetoes, Role.DEVELOPER),
]
