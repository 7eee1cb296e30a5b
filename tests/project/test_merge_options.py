import itertools

import pytest

from semhub.model.errors import ConfigError, FaultsError
from semhub.model.merge_options import ALL, DATA_HUB, SMART_MASTERING, MergeOptions, Settings, trusting
from semhub.project.merge_options.reader import read_merge_options
from semhub.project.merge_options.writer import write_merge_options
from semhub.project.spelling import Spelling
from tests.support.merging import SUPPLIER, TRUST, step, weights

EVERYTHING_XML = """
<options xmlns="http://marklogic.com/smart-mastering/merging">
  <match-options>suppliers</match-options>
  <target-entity>Supplier</target-entity>
  <property-defs xmlns:a="urn:a">
    <property name="title" localname="name" namespace="urn:n"/>
    <property name="spare" localname="tax"/>
    <property name="by" path="/envelope/headers/a:by"/>
  </property-defs>
  <algorithms>
    <algorithm name="own" function="pick-one" at="/own.xqy" namespace="urn:own"/>
    <algorithm name="idle" function="idle" at="/idle.xqy"/>
    <std-algorithm xmlns:t="urn:t"><timestamp path="//t:when"/></std-algorithm>
    <collections>
      <on-merge function="f" at="/f.xqy"><level>2</level></on-merge>
      <on-archive><add><collection>a</collection></add><add><collection>b</collection></add></on-archive>
      <on-no-match><set><collection>c</collection></set></on-no-match>
    </collections>
  </algorithms>
  <collections><merged>m1</merged><merged>m2</merged><archived none="true"/></collections>
  <merging>
    <merge-strategy name="long" max-sources="2"><length weight="2.5"/></merge-strategy>
    <merge property-name="title" algorithm-ref="own"><glue>-</glue></merge>
    <merge property-name="by" strategy="long"><source-ref document-uri="x"/></merge>
    <merge default="true" strategy="long" max-values="3"/>
  </merging>
  <triple-merge function="trips" at="/t.xqy"><some-param>3</some-param></triple-merge>
</options>"""

EVERYTHING_STEP = step(
    TRUST,
    mergeRules=[
        {
            "entityPropertyPath": "depot.town",
            "maxValues": "All",
            "retainDuplicateValues": False,
            **weights(0, 4),
        },
        {"entityPropertyPath": "status", "mergeStrategyName": "usual", "valuePriority": ["a, b", "c"]},
        {
            "entityPropertyPath": "name",
            "mergeModulePath": "/a.sjs",
            "mergeModuleFunction": "f",
            "options": {"k": "v"},
        },
        {"entityPropertyPath": "tax", "mergeModulePath": "/b.sjs", "mergeModuleFunction": "f"},
        {"documentXPath": "//x:a", "namespaces": {"x": "urn:one"}},
        {"documentXPath": "//x:b", "namespaces": {"x": "urn:two"}},
    ],
    mergeGroups=[{"name": "g", "properties": ["street", "city"], "prefer": "rank", "rankBy": ["newest"]}],
    targetCollections={"onAuditing": {"add": ["log"], "remove": []}},
    collections=["out"],
    sourceQuery="cts.collectionQuery('matched')",
)


def read(source, in_step=False):
    return read_merge_options(source, {"Supplier": SUPPLIER}, "merge.json", in_step)


@pytest.mark.parametrize("spellings", list(itertools.permutations(Spelling)), ids="-".join)
@pytest.mark.parametrize(
    "options",
    [read(EVERYTHING_XML), read(EVERYTHING_STEP), MergeOptions(), trusting(SUPPLIER, ["erp", "crm"])],
    ids=["xml", "step", "default", "trusting"],
)
def test_a_round_trip_loses_nothing(options, spellings):
    for spelling in spellings:
        assert read(write_merge_options(options, spelling)) == options


def test_what_is_said_is_read():
    older, newer = read(EVERYTHING_XML), read(EVERYTHING_STEP)
    assert older.default == Settings("Default Strategy", max_values=3, max_sources=2, length_weight=2.5)
    assert older.collection_names == {"merged": ("m1", "m2"), "archived": ()}
    assert [hook.name for hook, _ in older.hooks()] == ["pick_one", "trips", "f"]
    assert newer.rules["depot.town"].max_values == ALL
    assert [hook.at for hook, _ in newer.hooks()] == ["/a.sjs", "/b.sjs"]


@pytest.mark.parametrize(
    ("source", "in_step", "conventions"),
    [
        ({"options": {"merging": []}}, False, SMART_MASTERING),
        ({"merging": []}, False, SMART_MASTERING),
        ({"merging": []}, True, DATA_HUB),
        ({"mergeOptions": {"merging": []}}, False, DATA_HUB),
        ({"name": "m", "options": {"mergeOptions": {"merging": []}}}, False, DATA_HUB),
        ({"mergeRules": [], "conventions": "smart-mastering"}, True, SMART_MASTERING),
    ],
)
def test_the_spelling_implies_the_conventions(source, in_step, conventions):
    assert read(source, in_step).conventions == conventions


@pytest.mark.parametrize(
    "said",
    [
        {"source": {"name": "erp", "weight": "4"}},
        [{"source": {"name": "erp", "weight": 4}}],
        {"source": [{"name": "erp", "weight": 4}]},
        [{"name": "erp", "weight": 4}],
    ],
)
def test_source_weights_come_in_many_shapes(said):
    assert read({"merging": {"default": "true", "sourceWeights": said}}).default.source_weights == {"erp": 4}


def test_all_faults_are_reported_with_place_and_fix():
    options = step(
        {"maxValue": 1},
        {
            "phoen": {"maxSources": 0},
            "name": {"mergeStrategyName": "usal", "rankBy": ["newst"]},
            "depot.twon": {"priorityOrder": {"sources": [{"sourceName": "erp", "weight": "high"}]}},
        },
        mergeRule=[],
        lastUpdatedLocation={"documentXPath": "/envelope/["},
        mergeGroups=[{"name": "g", "properties": ["street", "citty"]}],
        targetCollections={"onMerged": {}},
    )
    with pytest.raises(FaultsError) as raised:
        read(options)
    fixes = {fault.place: fault.fix for fault in raised.value.faults}
    expected = {
        "mergeRule": "mergeRules",
        "mergeStrategies[0].maxValue": "maxValues",
        "mergeRules[0].entityPropertyPath": "phone",
        "mergeRules[0].maxSources": "at least 1",
        "mergeRules[1].mergeStrategyName": "usual",
        "mergeRules[1].rankBy": "newest",
        "mergeRules[2].entityPropertyPath": "town",
        "mergeRules[2].priorityOrder.sources[0].weight": "number",
        "mergeGroups[0].properties": "city",
        "lastUpdatedLocation.documentXPath": "",
        "targetCollections.onMerged": "onMerge",
    }
    assert fixes.keys() == expected.keys()
    assert all(word in fixes[place] for place, word in expected.items())


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ({"targetEntityType": "Suplier"}, "Did you mean Supplier"),
        ({"mergeRules": [{"entityPropertyPath": "a"}] * 2}, "has a rule already"),
        ({"mergeRules": [{"maxValues": 1}]}, "names no property"),
        (
            {"mergeRules": [{"entityPropertyPath": "a", "mergeType": "strategy"}]},
            "mergeStrategyName is missing",
        ),
        (
            {"mergeRules": [{"entityPropertyPath": "a", "mergeModulePath": "/a"}]},
            "mergeModuleFunction is missing",
        ),
        ({"merging": [{"default": True, "propertyName": "a"}]}, "cannot name a property"),
        (
            {"merging": [{"propertyName": "b"}], "propertyDefs": {"properties": [{"name": "a"}]}},
            "defined as 'b'",
        ),
        ({"mergeStrategies": [{"name": n, "default": True} for n in "ab"]}, "the default already"),
        ({"mergeStrategies": [{"name": a, "strategy": b} for a, b in ("ab", "ba")]}, "leads back"),
        ({"mergeGroups": [{"name": n, "properties": ["a", n]} for n in "xy"]}, "in the group x already"),
        ({"mergeRules": [3]}, "not an object"),
        (b"<options><merging>", "not well-formed"),
    ],
)
def test_faults(source, problem):
    with pytest.raises(ConfigError, match=problem):
        read(source)
