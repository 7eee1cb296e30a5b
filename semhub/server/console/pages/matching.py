"""A type's match rulesets, thresholds and vetoes."""

from starlette.responses import Response

from semhub.hub.configuration.editor import Part
from semhub.hub.configuration.entries import Comparing, MatchRule, Ruleset, Threshold
from semhub.model.access import Role
from semhub.model.match_options import Normaliser
from semhub.server.console.editing import PartForm, chosen_type, part_routes, settle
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
_OPTIONS = {
    "minSimilarity": ("jaroWinkler", "tokenSet"),
    "maxDistance": ("editDistance", "date", "number"),
    "distanceThreshold": ("doubleMetaphone",),
    "thesaurusURI": ("synonym",),
    "dictionaryURI": ("doubleMetaphone",),
}
"""The match types that take each option."""
_RULE_FIELDS = ("place", "property", "matchType", "normaliser", "module", "function", *_OPTIONS)


def _paths(visit: Visit, name: str) -> list[str]:
    return list(model.leaves()) if (model := visit.hub.models.get(name)) else []


def _matching(visit: Visit) -> Response:
    if (name := chosen_type(visit)) is None:
        return visit.page("no_types.html", area="matching")
    steps = visit.hub.workspace.project.mastering(name).matching
    step = visit.fields.text("step") or None
    written = visit.hub.editor().match_step(name, step)
    options = steps.get(step or next(iter(steps), ""))
    return visit.page(
        "matching.html",
        name=name,
        step=step,
        steps=list(steps),
        written=written,
        learned=options and options.learned,
        vetoes=[veto.name for veto in written.vetoes],
        paths=_paths(visit, name),
        match_types=_MATCH_TYPES,
    )


def _form(visit: Visit, template: str, form: PartForm) -> Response:
    return visit.page(
        template,
        form=form,
        entry=form.entry,
        new_rule=MatchRule(),
        normalisers=[normaliser.value for normaliser in Normaliser],
        options=_OPTIONS,
        hooks=visit.hub.hooks(),
        paths=_paths(visit, form.entity_type),
        match_types=_MATCH_TYPES,
    )


def _ruleset(ruleset: Ruleset, fields: Fields) -> None:
    ruleset.name = fields.required("name")
    ruleset.weight, ruleset.penalty = fields.number("weight"), fields.number("penalty")
    ruleset.reduce, ruleset.fuzzy = fields.flag("reduce"), fields.flag("fuzzy")
    former: dict[int | None, MatchRule] = dict(enumerate(ruleset.rules))
    ruleset.rules = [
        _rule(former.get(row.count("place"), MatchRule()), row) for row in fields.rows(*_RULE_FIELDS)
    ]


def _rule(rule: MatchRule, row: Fields) -> MatchRule:
    rule.point_at(row.required("property"))
    match_type = row.required("matchType")
    options = rule.options if match_type == (rule.match_type or "exact") else Comparing()
    taken = {option for option, match_types in _OPTIONS.items() if match_type in match_types}
    if "minSimilarity" in taken:
        options.min_similarity = row.number("minSimilarity")
    if "maxDistance" in taken:
        options.max_distance = row.number("maxDistance")
    if "thesaurusURI" in taken:
        options.thesaurus = row.text("thesaurusURI")
    if "dictionaryURI" in taken:
        options.dictionary = row.text("dictionaryURI")
        options.distance_threshold = row.number("distanceThreshold")
    rule.match_type, rule.normaliser, rule.options = match_type, row.text("normaliser"), options
    rule.module, rule.function = _hook(row) if match_type == "custom" else ("", "")
    return rule


def _threshold(threshold: Threshold, fields: Fields) -> None:
    threshold.name, threshold.action = fields.required("name"), fields.text("kind")
    threshold.score = fields.number("score")
    threshold.module, threshold.function = _hook(fields) if threshold.action == "custom" else ("", "")


def _hook(fields: Fields) -> tuple[str, str]:
    return fields.required("module"), fields.required("function")


def _vetoes(visit: Visit) -> Response:
    name, step = visit.fields.required("type"), visit.fields.text("step") or None
    edits = visit.hub.editor().vetoes(name, visit.fields.texts("veto"), step)
    return settle(visit, edits, url("/matching", type=name, step=step), "edit the vetoes")


routes = [
    page("/matching", _matching),
    *part_routes("matching", "ruleset", Part.RULESET, _ruleset, _form),
    *part_routes("matching", "threshold", Part.THRESHOLD, _threshold, _form),
    action("/matching/vetoes", _vetoes, Role.DEVELOPER),
]
