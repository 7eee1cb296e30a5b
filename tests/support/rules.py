"""Small match options and records, for tests of rules."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np

from semhub.matching.compile import compile_matcher
from semhub.model.documents import Document, Documents
from semhub.model.entity_types import Definition, EntityType, Property
from semhub.project.match_options.reader import read_match_options
from semhub.project.resources import ProjectResources


def _definition(name, texts, *others):
    return Definition(name, {p.name: p for p in (*map(Property, texts.split()), *others)})


PARTY = EntityType(
    "Party",
    {
        "Party": _definition(
            "Party",
            "name given tax phone email zip born street city",
            Property("balance", "decimal"),
            Property("sites", None, "Site", many=True),
        ),
        "Site": _definition("Site", "town county"),
    },
)
MODELS = {"Party": PARTY}


def rule(path, match_type="exact", **settings):
    own = {key: settings.pop(key) for key in ("normaliser", "exclusionLists") if key in settings}
    return {"entityPropertyPath": path, "matchType": match_type, "options": settings, **own}


def ruleset(weight, *rules, **settings):
    rules = [rule(each) if isinstance(each, str) else each for each in rules]
    name = " and ".join(each["entityPropertyPath"] for each in rules)
    return {"name": name, "weight": weight, "matchRules": rules, **settings}


def step(*rulesets, merge=None, notify=None, **settings):
    levels = {"merge": merge, "notify": notify} if merge or notify else {"notify": 1}
    thresholds = [{"thresholdName": a, "action": a, "score": s} for a, s in levels.items() if s]
    return {
        "targetEntityType": "Party",
        "matchRulesets": list(rulesets),
        "thresholds": thresholds,
        **settings,
    }


def suppliers(**settings):
    weights = {"tax": 60, "name": 30, "phone": 30, "email": 30}
    rulesets = [ruleset(weight, name) for name, weight in weights.items()]
    return step(*rulesets, **{"merge": 60, "notify": 30, "vetoes": ["tax"], **settings})


def read(source, in_step=False):
    return read_match_options(source, MODELS, "match.json", in_step)


def unordered(options):
    return replace(options, rulesets=sorted(options.rulesets, key=repr))


def matcher_of(source, folder, in_step=False):
    return compile_matcher(read(source, in_step), PARTY, ProjectResources(folder))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def records(*instances):
    return Documents.of(
        Document(
            f"/{row}.json",
            json.dumps({"envelope": {"instance": {"info": {"title": "Party"}, "Party": instance}}}),
            source="test",
            source_id=str(row),
        )
        for row, instance in enumerate(instances)
    )


def rows(numbers):
    return np.array(numbers, dtype=np.uint32)


def score(matcher, left, right):
    features = matcher.features(records(left, right))
    forward, backward = matcher.score(features, rows([0, 1]), rows([1, 0]))
    assert forward == backward
    assert sum(evidence.points for evidence in matcher.explain(features, 0, 1)) == np.round(forward, 9)
    return forward


def proposed(matcher, features):
    """The pairs that share a block within the cap."""
    pairs = set()
    for keys in matcher.keys(features):
        blocks = {}
        for row, key in zip(keys.rows.tolist(), keys.hashes.tolist(), strict=True):
            blocks.setdefault(key, []).append(row)
        for block in blocks.values():
            assert len(set(block)) == len(block)
            pairs.update(combinations(sorted(block), 2) if len(block) <= keys.cap else ())
    return pairs
