import random

import numpy as np
import pytest

from semhub.matching.links import find_links
from semhub.matching.rules.review import review_rules
from tests.support.rules import (
    matcher_of,
    proposed,
    read,
    records,
    rows,
    rule,
    ruleset,
    step,
    suppliers,
    write,
)

NAMES = "Smith Smyth Schmidt Smit Carter Carver Arter Rob Robert Bob Ro Peggy Margaret Meg 12 h".split()  # noqa: SIM905
VALUES = {
    "name": NAMES,
    "given": NAMES,
    "tax": ["1", "2", "3", "-"],
    "zip": ["02134", "02134-1001", "02134-2002", "02135", "021"],
    "born": ["1990-01-01", "1990-01-03", "1990-01-04", "1990-01-07", "spring"],
    "balance": [-0.5, 0, 0.5, 1, 1.4, 2],
    "street": ["Dock Rd", "Old Dock Rd", "Rd Dock", "Mill Lane"],
}
KEYED = [
    *map(rule, VALUES),
    *(
        rule(name, "doubleMetaphone", distanceThreshold=d)
        for name in ("name", "given")
        for d in (20, 60, 150)
    ),
    rule("name", "doubleMetaphone", scoresIdentical=False),
    rule("given", "synonym", thesaurusURI="/names.xml"),
    rule("given", "nickname"),
    rule("zip", "zip"),
    rule("born", "date", maxDistance=3),
    rule("balance", "number", maxDistance=0.5),
    rule("street", "tokenSet"),
    rule("sites.town"),
    rule("sites.county"),
    rule("name", "custom") | {"algorithmModulePath": "/cut.sjs", "algorithmFunction": "cut"},
]
FILES = {
    "src/main/ml-data/names.xml": "<thesaurus><entry><term>robert</term><synonym><term>ro</term></synonym>"
    "<synonym><term>bob</term></synonym></entry></thesaurus>",
    "modules/cut.py": "def cut(values, rule, options):\n    return [value[:-1] for value in values]",
}


def party(chance):
    instance = {
        name: chance.sample(values, chance.choice([0, 1, 1, 1, 2])) for name, values in VALUES.items()
    }
    sites = [{"town": chance.choice("ab"), "county": chance.choice("ab")} for _ in range(chance.randrange(3))]
    return instance | {"sites": sites}


def reaching(matcher, features, least):
    left, right = (rows(side) for side in np.triu_indices(features.height, 1))
    hits = matcher.score(features, left, right) >= least
    return set(zip(left[hits].tolist(), right[hits].tolist(), strict=True))


@pytest.mark.parametrize("seed", range(60))
def test_on_keyed_rules_blocked_matching_equals_scoring_every_pair(tmp_path, seed):
    chance = random.Random(seed)
    write(tmp_path, FILES)
    rulesets = [
        ruleset(
            chance.choice([0.5, 1, 2, 3, 5]),
            *chance.sample(KEYED, chance.choice([1, 1, 2, 3])),
            reduce=number > 0 and chance.random() < 0.1,
            fuzzyMatch=chance.random() < 0.1,
            penalty=chance.choice([0, 0, 0, 1]),
        )
        for number in range(chance.choice([1, 3, 6, 20]))
    ]
    batch = records(*(party(chance) for _ in range(60)))
    scorer = matcher_of(step(*rulesets), tmp_path)
    scores = scorer.score(scorer.features(batch), *(rows(side) for side in np.triu_indices(60, 1)))
    least = max(float(np.quantile(scores, chance.choice([0.8, 0.97, 1]), method="lower")), 0.5)
    matcher = matcher_of(step(*rulesets, notify=least), tmp_path)
    features = matcher.features(batch)
    linked = {(left, right) for left, right, _ in find_links(matcher, features).links.triples()}
    assert linked == reaching(matcher, features, least)


def test_a_combination_with_one_keyed_rule_is_complete_among_many_without(tmp_path):
    loose = [ruleset(2, rule("name", "editDistance", maxDistance=n)) for n in range(4, 20)]
    matcher = matcher_of(step(*loose, ruleset(1, "tax"), notify=15), tmp_path)
    features = matcher.features(records({"name": "a" * 13, "tax": "1"}, {"name": "k" * 13, "tax": "1"}))
    assert reaching(matcher, features, 15) == proposed(matcher, features) == {(0, 1)}


def test_twenty_rulesets_need_few_families(tmp_path):
    aliases = [{"name": f"p{n}", "localname": f"p{n}"} for n in range(20)]
    rulesets = [{"weight": 1, "matchRules": {"propertyName": alias["name"]}} for alias in aliases]
    source = step(*rulesets, notify=10, merge=14, propertyDefs={"property": aliases})
    matcher = matcher_of(source, tmp_path)
    assert len(list(matcher.keys(matcher.features(records({}))))) <= 32
    assert all(listing.more for _, listing in review_rules(read(source)).enough)


def test_an_over_common_value_proposes_nothing_but_a_rarer_key_still_does(tmp_path):
    matcher = matcher_of(suppliers(tuning={"blockCap": 10}), tmp_path)
    crowd = [{"name": f"Firm {n}", "phone": "999"} for n in range(30)]
    crowd += [{"name": "Alder", "email": f"{n}@alder.example"} for n in range(30)]
    taxed, named = {"phone": "999", "tax": "T1"}, {"phone": "999", "name": "Alder"}
    features = matcher.features(records(taxed, taxed, named, named, *crowd))
    assert proposed(matcher, features) == {(0, 1), (2, 3)}


def test_review_lists_what_is_enough():
    review = review_rules(read(suppliers()))
    assert review.lines() == [
        "merge (60, action merge) is reached by: tax; name + phone; name + email; phone + email",
        "notify (30, action notify) is reached by: tax; name; phone; email",
    ]
    assert not review.warnings


def test_review_names_combinations_without_a_key_and_thresholds_out_of_reach():
    similar = [ruleset(3, rule(name, "jaroWinkler")) for name in ("name", "given")]
    review = review_rules(read(step(*similar, ruleset(4, "tax"), merge=6, notify=99)))
    assert "notify (99) exceeds the best score, 10" in review.warnings[0]
    assert "name + given" in review.warnings[1]
