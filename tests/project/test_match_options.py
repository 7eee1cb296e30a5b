import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semhub.model.errors import ConfigError, FaultsError
from semhub.model.hooks import HookRef
from semhub.model.linking import Action
from semhub.model.match_options import Locator, SoundAlike
from semhub.project.match_options.reader import read_match_options
from semhub.project.match_options.writer import write_match_options
from semhub.project.spelling import Spelling
from tests.support.rules import MODELS, read, rule, ruleset, step, suppliers, unordered

HOOK = {"algorithmModulePath": "/a.sjs", "algorithmFunction": "mine"}
STEP = step(
    ruleset(6.5, "name", rule("zip", "zip"), fuzzyMatch=True, exclusionLists=["fillers"]),
    ruleset(4, rule("name", "doubleMetaphone", dictionaryURI="/d.xml", distanceThreshold="50")),
    ruleset(3, rule("given", "synonym", thesaurusURI="/t.xml", filter="<qualifier>a &amp; b</qualifier>")),
    ruleset(3, rule("born", "date", maxDistance=0), penalty=2),
    ruleset(2, rule("name", "jaroWinkler", minSimilarity=0.8, normaliser="company")),
    ruleset(2, rule("given", "nickname", exclusionLists=["fillers"])),
    ruleset(2, rule("tax", "custom", someParam="3") | HOOK),
    ruleset(1, "street", "city", reduce=True),
    {"weight": 1, "matchRules": {"documentXPath": "/a:x/a:y", "namespaces": {"a": "urn:a"}}},
    merge=10,
    vetoes=["tax", {"entityPropertyPath": "phone", "normaliser": "phone"}],
    placeholders=[{"entityPropertyPath": "tax", "values": ["000", "999"]}, "n/a"],
    exclusionLists=[{"name": "fillers", "values": ["x"]}],
    uniqueSources=["erp"],
    contentCollections=["a", "b"],
    filterQuery={"collectionQuery": {"uris": ["live"]}},
    scoreDocumentInterceptors=[{"path": "/s.sjs", "function": "adjust"}],
    tuning={"maxScan": 7, "blockCap": 50},
    phoneRegion="gb",
)
STEP["thresholds"].append(
    {"score": 12, "action": "custom", "actionModulePath": "/act.sjs", "actionModuleFunction": "act"}
)
XML = b"""<options xmlns="http://marklogic.com/smart-mastering/matcher">
  <data-format>xml</data-format>
  <property-defs>
    <property name="surname" localname="name" namespace="urn:p">
      <cts:element-reference xmlns:cts="http://marklogic.com/cts"><cts:localname>name</cts:localname>
      </cts:element-reference>
    </property>
    <property name="postcode" localname="zip"/>
    <property name="unused" localname="nowhere"/>
  </property-defs>
  <collections><content none="true"/></collections>
  <algorithms>
    <algorithm name="sound" function="double-metaphone"/>
    <algorithm name="area" function="zip-match" at="/com.marklogic.smart-mastering/algorithms/zip.xqy"/>
    <algorithm name="spare" function="never-written" at="/spare.xqy"/>
  </algorithms>
  <scoring>
    <add property-name="surname" weight="150"/>
    <expand property-name="surname" algorithm-ref="sound" weight="8"/>
    <expand property-name="postcode" algorithm-ref="area">
      <zip origin="5" weight="3"/><zip origin="9" weight="2"/>
    </expand>
    <reduce weight="-4">
      <all-match><property>surname</property><property>postcode</property></all-match>
    </reduce>
  </scoring>
  <actions><action name="tell" function="tell-us" at="/tell.xqy"/></actions>
  <thresholds>
    <threshold above="155" label="told" action="tell"/><threshold above="8" label="weak"/>
    <threshold above="150" label="same" action="merge"/>
  </thresholds>
</options>"""


@pytest.mark.parametrize("source", [STEP, XML], ids=["step", "xml"])
@pytest.mark.parametrize("first", Spelling)
@pytest.mark.parametrize("second", Spelling)
def test_a_round_trip_loses_nothing(source, first, second):
    options = returned = read(source)
    for spelling in (first, second):
        returned = read(write_match_options(returned, spelling).encode(), in_step=spelling is Spelling.STEP)
    assert unordered(returned) == unordered(options)
    assert options.algorithms.items() <= returned.algorithms.items()


def test_the_older_spelling_is_read_without_rescaling():
    options = read(XML)
    assert [(r.name, r.weight, r.reduce) for r in options.rulesets] == [
        ("surname - Exact", 150, False),
        ("surname - Double Metaphone", 8, False),
        ("postcode - Zip", 3, False),
        ("surname,postcode - Reduce", 4, True),
    ]
    assert [t.action for t in options.linking.thresholds] == [Action.NONE, Action.MERGE, Action.CUSTOM]
    assert options.linking.thresholds[-1].hook == HookRef("/tell.xqy", "tell-us")
    assert options.content_collections is None


OLDER = {
    "propertyDefs": {"properties": {"name": "n", "localname": "name"}},
    "algorithms": [{"name": "sound", "function": "double-metaphone"}],
    "scoring": [{"expand": {"propertyName": "n", "algorithmRef": "sound", "weight": "5"}}],
    "thresholds": [{"above": 5, "label": "same", "action": "merge"}],
    "collections": {"content": "people"},
}


@pytest.mark.parametrize(
    ("source", "in_step"),
    [
        (OLDER, False),
        ({"options": OLDER}, False),
        (json.dumps(OLDER).encode("utf-8-sig"), False),
        ({"name": "s", "collections": ["out"], "batchSize": 9, "matchOptions": OLDER}, True),
        ({"name": "s", "options": {"targetEntity": "Party", "matchOptions": {"options": OLDER}}}, True),
    ],
)
def test_every_wrapping_is_read(source, in_step):
    options = read(source)
    assert options.rulesets[0].rules[0].comparison == SoundAlike(scores_identical=in_step)
    assert options.content_collections == ("people",)


@pytest.mark.parametrize("target", [None, "Party"])
def test_an_unknown_alias_is_skipped_unless_it_looks_like_a_slip(target):
    def adding(name):
        scoring = {"add": [{"propertyName": each, "weight": 5} for each in ("phone", name)]}
        source = OLDER | {"scoring": scoring, "propertyDefs": {"property": {"name": "phone"}}}
        return read(source | {"targetEntity": target})

    assert adding("revenue").rulesets[1].rules[0].field.locator is Locator.UNDEFINED
    with pytest.raises(ConfigError, match="Did you mean phone"):
        adding("phoen")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (step(ruleset(1, "phoen")), r"matchRulesets\[0\].matchRules\[0\].entityPropertyPath: .*mean phone"),
        (suppliers(treshold=3), "at treshold: there is no setting 'treshold'. Did you mean thresholds"),
        (step(ruleset(1, "tax", wieght=2)), r"matchRulesets\[0\].wieght: there is no setting"),
        (step(ruleset(1, rule("tax", "sounds"))), "no matchType is named 'sounds'"),
        (OLDER | {"algorithms": []}, "scoring.0..expand.algorithmRef: no algorithm is named 'sound'"),
        (suppliers(merge=200), r"thresholds\[0\].score: the merge threshold 200 exceeds the best score, 150"),
        (step(ruleset("heavy", "tax")), "'heavy' is not a number"),
        (step(ruleset("NaN", "tax")), "'NaN' is not a number"),
        (step(ruleset(1, rule("tax", "jaroWinkler", minSimilarity=90))), "90 is not a similarity"),
        (step(ruleset(1, rule("tax", "synonym"))), "no thesaurus is named"),
        (step(ruleset(1, rule("tax", normaliser="fone"))), "Did you mean phone"),
        (step({"weight": 1, "matchRules": {"documentXPath": "/a["}}), "documentXPath"),
        (step({"weight": 1}), "the ruleset has no rule"),
        (suppliers(targetEntityType="Praty"), "at targetEntityType"),
        (suppliers(thresholds=[{"score": 1, "action": "mrege"}]), "Did you mean merge"),
        (suppliers(vetoes=["taxx"]), r"vetoes\[0\]"),
        (suppliers(tuning={"maxScan": 0}), "tuning.maxScan"),
        (suppliers(phoneRegion="UK"), "no country's code"),
        (suppliers(filterQuery="cts.nearQuery("), "at filterQuery"),
        (suppliers(matchRulesets=[3]), "is not an object"),
        (b"[]", "not an object"),
        (b"<options><scoring></options>", "line 1"),
    ],
)
def test_a_fault_has_its_file_place_and_fix(source, message):
    with pytest.raises(ConfigError, match=message) as raised:
        read(source)
    assert "match.json" in str(raised.value)


def test_all_faults_come_in_one_pass():
    source = step(ruleset(1, "phoen"), ruleset(1, rule("tax", "sounds")), merge=200, colour="red")
    with pytest.raises(FaultsError) as raised:
        read_match_options(source, MODELS, "match.json")
    assert len(raised.value.faults) == 4
    assert all(fault.place and fault.fix for fault in raised.value.faults)


def slots(data):
    """Every holder and key in nested JSON."""
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from slots(data[key])


JUNK = st.sampled_from([None, "", "x", "{", -1, 1e999, True, [], [[]], [None], ["x", 1], {}, {"x": {}}, [{}]])


@given(st.sampled_from([STEP, {"options": OLDER}]), st.data())
def test_no_shape_gives_anything_but_options_or_a_fault(source, data):
    source = json.loads(json.dumps(source))
    for _ in range(3):
        if places := list(slots(source)):
            holder, key = places[data.draw(st.integers(0, len(places) - 1))]
            holder[key] = json.loads(json.dumps(data.draw(JUNK)))
    options = None
    with suppress(ConfigError):
        options = read(source)
    if options:
        assert read(write_match_options(options, Spelling.STEP)).linking == options.linking


@pytest.mark.parametrize("spelling", Spelling)
def test_a_learned_model_travels_in_every_spelling(spelling):
    fields = [{"property": "city", "role": "category", "points": {"same": 2.5, "different": -1}}]
    options = read(step(merge=2, learnedModel={"fields": fields, "blocking": [{"on": ["city"], "cap": 9}]}))
    assert options.linking.linkage == "mean"
    assert read(write_match_options(options, spelling)) == options
