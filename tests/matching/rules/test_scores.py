from dataclasses import replace

import pytest

from semhub.matching.compile import compile_matcher
from semhub.model.documents import Document, Documents, Format
from semhub.model.errors import ConfigError, LimitError
from semhub.model.linking import Outcome
from semhub.project.match_options.reader import read_match_options
from semhub.project.resources import ProjectResources
from tests.support.rules import (
    matcher_of,
    proposed,
    records,
    rows,
    rule,
    ruleset,
    score,
    step,
    suppliers,
    write,
)

THESAURUS = """<thesaurus xmlns="http://marklogic.com/xdmp/thesaurus">
  <entry><term>Ottoline</term>
    <synonym><term>Otti</term><qualifier>short</qualifier></synonym>
    <synonym><term>Lina</term></synonym></entry>
</thesaurus>"""
SOUND = rule("name", "doubleMetaphone")
SYNONYM = rule("name", "synonym", thesaurusURI="/names.xml")
SHORT = rule("name", "synonym", thesaurusURI="/names.xml", filter="<qualifier>short</qualifier>")


@pytest.fixture
def folder(tmp_path):
    files = {
        "names.xml": THESAURUS,
        "words.json": '{"words": ["Smith"]}',
        "words.xml": '<dictionary xmlns="http://marklogic.com/xdmp/spell"><word>Smith</word></dictionary>',
        "exclusionLists/fillers.json": '{"name": "fillers", "values": ["Unknown"]}',
    }
    write(tmp_path / "src/main/ml-data", files)
    return tmp_path


@pytest.mark.parametrize(
    ("tried", "left", "right", "agrees"),
    [
        (rule("name"), "  RENÉ  Løv", "rene-lov", True),
        (rule("name"), "1234", "12-34", False),
        (rule("name"), "Alder", "Alder Ltd", False),
        (rule("name"), "--", "--", False),
        (rule("name"), None, None, False),
        (rule("name"), "李", "黎", False),
        (rule("name"), 7, "7", True),
        (rule("name"), ["Ash", "Elm"], ["Oak", "elm", "ash"], True),
        (rule("balance"), 7.0, 7, True),
        (rule("balance"), -7, 7, False),
        (rule("name", exclusionLists=["fillers"]), "UNKNOWN", "unknown", False),
        (rule("name", exclusionLists=["fillers"]), ["Unknown", "Ash"], "ash", True),
        (rule("name", normaliser="company"), "The Alder Co.", "ALDER Ltd", True),
        (SOUND, "Smith", "Schmidt", True),
        (SOUND, "Smith", "Smith", True),
        (SOUND, "Çelik", "Celick", True),
        (SOUND, "Hollan", "Holland", True),
        (SOUND, "Carter", "Carver", True),
        (SOUND, "Rob", "Robert", False),
        (SOUND, "123", "124", False),
        (SOUND, "123", "123", True),
        (rule("name", "doubleMetaphone", distanceThreshold=50), "Carter", "Carver", False),
        (rule("name", "doubleMetaphone", distanceThreshold=10), "Smith", "Smyth", True),
        (rule("name", "doubleMetaphone", distanceThreshold=10), "Smith", "Schmidt", False),
        (rule("name", "doubleMetaphone", dictionaryURI="/words.json"), "Smith", "Smyth", True),
        (rule("name", "doubleMetaphone", dictionaryURI="/words.xml"), "Smithe", "Smyth", False),
        (rule("name", "doubleMetaphone", dictionaryURI="/absent.xml"), "Smithe", "Smyth", True),
        (SYNONYM, "ottoline", "LINA", True),
        (SYNONYM, "Ottoline", "Ottoline", True),
        (SYNONYM, "Otti", "Lina", False),
        (SYNONYM, "Otti", "Otti", False),
        (SHORT, "Ottoline", "Otti", True),
        (SHORT, "Ottoline", "Lina", False),
        (rule("name", "nickname"), "Peggy", "Margaret", True),
        (rule("name", "nickname"), "Zorvan", "Zorvan", True),
        (rule("name", "nickname"), "Albert", "Alfred", False),
        (rule("zip", "zip"), "02134", "02134-1001", True),
        (rule("zip", "zip"), "02134", "021341001", True),
        (rule("zip", "zip"), "02134", "02134", True),
        (rule("zip", "zip"), "02134-1001", "02134-2002", False),
        (rule("zip", "zip"), "02134", "9999-02134", False),
        (rule("name", "jaroWinkler"), "Martha", "Marhta", True),
        (rule("name", "jaroWinkler", minSimilarity=0.97), "Martha", "Marhta", False),
        (rule("tax", "editDistance"), "123456789", "123465789", True),
        (rule("tax", "editDistance"), "123456789", "123400789", False),
        (rule("name", "tokenSet"), "Alder Timber Yard", "Yard, Alder", True),
        (rule("name", "tokenSet"), "Alder Timber Yard", "Alder", False),
        (rule("born", "date", maxDistance=2), "1990-02-28", "2 March 1990", True),
        (rule("born", "date", maxDistance=1), "1990-02-28", "1990-03-02", False),
        (rule("born", "date", maxDistance=40), "03/04/1990", "1990-04-03", False),
        (rule("balance", "number", maxDistance=0.1), 1.1, 1.2, True),
        (rule("balance", "number", maxDistance=0.1), -1.1, 1.1, False),
    ],
)
def test_a_rule_agrees_and_has_a_key_for_it(folder, tried, left, right, agrees):
    matcher = matcher_of(step(ruleset(4, tried)), folder)
    pair = [{tried["entityPropertyPath"]: value} for value in (left, right)]
    assert score(matcher, *pair) == (4 if agrees else 0)
    assert not agrees or proposed(matcher, matcher.features(records(*pair)))


def older(*expand):
    return {
        "propertyDefs": {"property": [{"name": name, "localname": name} for name in ("name", "zip")]},
        "scoring": {"add": {"propertyName": "name", "weight": "10"}, "expand": list(expand)},
        "thresholds": {"threshold": {"above": "1", "label": "any"}},
    }


@pytest.mark.parametrize(("in_step", "identical"), [(False, 10), (True, 14)])
def test_identical_values_sound_alike_only_in_a_step(folder, in_step, identical):
    options = older({"propertyName": "name", "algorithmRef": "double-metaphone", "weight": 4})
    matcher = matcher_of(options, folder, in_step)
    assert score(matcher, {"name": "Smith"}, {"name": "smith"}) == identical
    assert score(matcher, {"name": "Smith"}, {"name": "Smyth"}) == 4


@pytest.mark.parametrize(("in_step", "expected"), [(False, [3, 2, 0]), (True, [3, 3, 3])])
def test_zip_weights_follow_the_probe_outside_a_step(folder, in_step, expected):
    weights = [{"origin": 5, "weight": 3}, {"origin": 9, "weight": 2}]
    matcher = matcher_of(
        older({"propertyName": "zip", "algorithmRef": "zip-match", "zip": weights}), folder, in_step
    )
    features = matcher.features(records({"zip": "02134"}, {"zip": "02134-1001"}, {"zip": "02134"}))
    assert matcher.score_from(features, rows([0, 1, 0]), rows([1, 0, 2])).tolist() == expected


def test_a_pair_scores_its_better_direction_and_not_a_mixture(folder):
    given = rule("given", "synonym", thesaurusURI="/names.xml")
    matcher = matcher_of(step(ruleset(5, SYNONYM), ruleset(3, given)), folder)
    assert score(matcher, {"name": "Ottoline", "given": "Otti"}, {"name": "Otti", "given": "Ottoline"}) == 5


@pytest.mark.parametrize(
    ("sites", "expected"),
    [
        pytest.param([("Norby", "Fell"), ("Eastby", "Vale")], 5, id="one item"),
        pytest.param([("Norby", "Vale"), ("Eastby", "Fell")], 0, id="crossed"),
        pytest.param([("Norby", None), (None, "Fell")], 0, id="split"),
        pytest.param([], 0, id="no item"),
    ],
)
def test_structured_values_are_compared_item_against_item(folder, sites, expected):
    def party(pairs):
        return {"sites": [{"Site": {"town": town, "county": county}} for town, county in pairs]}

    matcher = matcher_of(step(ruleset(5, "sites.town", "sites.county")), folder)
    assert (
        score(matcher, party([("-", "Moor"), ("Eastby", "Vale"), ("Norby", "Fell")]), party(sites))
        == expected
    )


def test_reductions_and_penalties_need_values_on_both_sides(folder):
    options = step(ruleset(10, "name"), ruleset(4, "street", reduce=True), ruleset(2, "born", penalty=7))
    matcher, base = matcher_of(options, folder), {"name": "Ash", "street": "Dock Rd", "born": "1990"}
    assert score(matcher, base, {"name": "Ash"}) == 10
    assert score(matcher, base, base) == 8
    assert score(matcher, base, base | {"born": "1960"}) == -1


def test_fuzzy_match_needs_every_rule_to_sound_alike(folder):
    matcher = matcher_of(step(ruleset(6, "name", "street", fuzzyMatch=True)), folder)
    base = {"name": "Smith", "street": "12 Main"}
    assert score(matcher, base, {"name": "Smyth", "street": "12 Mane"}) == 6
    assert score(matcher, base, {"name": "Smyth", "street": "77 Main"}) == 0


def test_fractional_weights_reach_their_sum(folder):
    matcher = matcher_of(step(ruleset(0.1, "name"), ruleset(0.7, "tax"), merge=0.8), folder)
    features = matcher.features(records(*[{"name": "Ash", "tax": "1"}] * 2))
    assert matcher.score(features, rows([0]), rows([1]))[0] >= 0.8
    assert proposed(matcher, features)


def test_placeholders_are_neither_evidence_nor_conflict(folder):
    placeholders = [{"entityPropertyPath": "tax", "values": ["000"]}, "n/a"]
    matcher = matcher_of(suppliers(placeholders=placeholders), folder)
    blank = {"tax": "000", "phone": "N/A", "email": "  "}
    assert score(matcher, blank, blank) == 0
    assert score(matcher, {"phone": "000"}, {"phone": "000"}) == 30
    features = matcher.features(records(blank, {"tax": "T1"}))
    assert features[matcher.vetoes["tax"]].to_list() == [[], ["t1"]]


def test_explain_says_what_each_rule_added(folder):
    matcher = matcher_of(suppliers(), folder)
    alder = {"name": "Alder", "tax": "T1", "phone": "100"}
    features = matcher.features(records(alder, alder | {"phone": "200"}, {"tax": "T2"}))
    assert [(e.rule, e.outcome, e.points, e.left, e.right) for e in matcher.explain(features, 0, 1)] == [
        ("tax", Outcome.AGREES, 60, ("t1",), ("t1",)),
        ("name", Outcome.AGREES, 30, ("alder",), ("alder",)),
        ("phone", Outcome.DIFFERS, 0, ("100",), ("200",)),
        ("email", Outcome.UNKNOWN, 0, (), ()),
    ]
    veto = matcher.explain(features, 0, 2)[-1]
    assert (veto.outcome, veto.reason) == (Outcome.VETOES, "tax differs, which forbids a merge by rule")


def test_matched_nodes_are_the_candidates_and_distinct(folder):
    matcher = matcher_of(step(ruleset(1, "name"), ruleset(1, SOUND), ruleset(1, "tax", "phone")), folder)
    probe, candidate = records({"name": "Ash", "tax": "1"}, {"name": ["Elm", "ASH"], "tax": "1"})
    [node] = matcher.matched_nodes(probe, candidate)
    assert (node.property, node.value) == ("name", "ASH")
    assert node.path.endswith("/name[2]")


def xml(body):
    envelope = (
        f'<envelope xmlns="http://marklogic.com/entity-services"><instance>{body}</instance></envelope>'
    )
    return Document("/x.xml", envelope, Format.XML)


def test_an_alias_reads_its_namespace_at_any_depth_and_formats_stay_apart(folder):
    options = older()
    options["propertyDefs"]["property"][0]["namespace"] = "urn:a"
    matcher = compile_matcher(read_match_options(options, {}, None), None, ProjectResources(folder))
    named = '<name xmlns="urn:a">Ash</name>'
    batch = [
        xml(named),
        xml(f"<deep>{named}</deep>"),
        xml(named.replace("urn:a", "urn:b")),
        *records({"name": "Ash"}),
    ]
    features = matcher.features(Documents.of(batch))
    assert matcher.score(features, rows([0, 0, 0]), rows([1, 2, 3])).tolist() == [10, 0, 0]
    assert proposed(matcher, features) == {(0, 1)}


@pytest.mark.parametrize(
    "named",
    [
        {"entityPropertyPath": "Site.town"},
        {"entityPropertyPath": "sites.town"},
        {"documentXPath": "//Site[county = 'Fell']/town"},
    ],
)
@pytest.mark.parametrize("modelled", [True, False])
def test_a_field_can_be_named_in_several_ways(folder, named, modelled):
    source = step({"weight": 2, "matchRules": [named]})
    matcher = matcher_of(source, folder)
    if not modelled:
        matcher = compile_matcher(read_match_options(source, {}, None), None, ProjectResources(folder))
    party = {"sites": [{"Site": {"town": "Norby", "county": "Fell"}}]}
    assert score(matcher, party, party) == 2


def test_features_do_not_depend_on_the_batch(folder):
    matcher = matcher_of(step(ruleset(1, SOUND), ruleset(1, "sites.town", "sites.county")), folder)
    batch = records(*({"name": f"Ash {n % 7}"} if n % 3 else {} for n in range(300)))
    whole = matcher.features(batch)
    assert matcher.features(batch.take([4])).equals(whole[[4]])
    assert matcher.features(batch.take(slice(0, 0))).schema == whole.schema
    assert matcher.score(whole, rows([1, 1]), rows([8, 3])).tolist() == [1, 0]
    assert not proposed(matcher, whole.clear())
    assert not len(matcher.score(whole, rows([]), rows([])))


def test_missing_files_are_all_named(folder):
    rulesets = (
        ruleset(1, rule("name", "synonym", thesaurusURI="/no.xml")),
        ruleset(1, "tax", exclusionLists="gone"),
    )
    with pytest.raises(ConfigError, match=r"(?s)/no\.xml is missing.*no exclusion list is named 'gone'"):
        matcher_of(step(*rulesets), folder)


def test_a_record_with_too_many_values_is_refused_by_name(folder):
    [record] = records({"name": list(range(1001))})
    with pytest.raises(LimitError, match=r"/big\.json: name has 1,001 values"):
        matcher_of(suppliers(), folder).features(Documents.of([replace(record, uri="/big.json")]))
