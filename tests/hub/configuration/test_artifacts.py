import difflib
import json

import pytest

from semhub import Hub
from semhub.hub.configuration.artifacts import Kind
from semhub.hub.configuration.editor import Part
from semhub.hub.configuration.options import MATCHING, MERGING
from semhub.model.errors import ConfigError, InputError, NotFoundError, OutdatedError
from semhub.project.spelling import Spelling
from tests.support.suppliers import match_options, merge_options, model, write, write_project

THESAURUS = """<thesaurus xmlns="http://marklogic.com/xdmp/thesaurus">
  <entry><term>acme</term><synonym><term>apex</term></synonym></entry>
</thesaurus>"""
TEMPLATE = {
    "template": {
        "context": "/note",
        "rows": [
            {
                "schemaName": "desk",
                "viewName": "notes",
                "columns": [{"name": "text", "scalarType": "string", "val": "text"}],
            }
        ],
    }
}
BY_NAME = """<options xmlns="http://marklogic.com/smart-mastering/matcher">
  <property-defs><property namespace="" localname="name" name="name"/></property-defs>
  <scoring><add property-name="name" weight="9"/></scoring>
  <thresholds><threshold above="9" label="same" action="merge"/></thresholds>
</options>"""
PAIR = {
    "erp/1": {"name": "Acme", "tax": "1", "city": "Leeds"},
    "web/2": {"name": "Acme Ltd", "tax": "1", "city": "York"},
}
LOAD = {
    "name": "load",
    "stepDefinitionType": "ingestion",
    "inputFilePath": "input/a.csv",
    "sourceFormat": "csv",
}
TRIPLES = '''
from rdflib import Literal, URIRef

def count_members(merge_options, documents, sources, options):
    """Says how many records a merge has."""
    return URIRef("urn:merge"), URIRef(options["predicate"]), Literal(len(documents))

def other(values): ...
def _private(a, b, c, d): ...
'''


@pytest.fixture(scope="module")
def unchanged_hub(tmp_path_factory):
    with Hub.open(write_project(tmp_path_factory.mktemp("project"))) as hub:
        yield hub


def snapshot(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and ".semhub" not in p.parts}


@pytest.mark.parametrize(
    ("kind", "content", "given", "name", "file"),
    [
        (Kind.MODEL, model("Site", {"city": {}}), None, "Site", "entities/Site.entity.json"),
        (Kind.STEP, LOAD, None, "load-ingestion", "steps/ingestion/load.step.json"),
        (Kind.FLOW, {"steps": {}}, "nightly", "nightly", "flows/nightly.flow.json"),
        (Kind.MATCH_OPTIONS, BY_NAME.encode(), "by name", "by name", "match-options/by name.xml"),
        (Kind.MERGE_OPTIONS, merge_options(), "trust", "trust", "merge-options/trust.json"),
        (
            Kind.THESAURUS,
            THESAURUS,
            "names/firms.xml",
            "/names/firms.xml",
            "src/main/ml-data/names/firms.xml",
        ),
        (Kind.DICTIONARY, '{"words": ["acme"]}', "/firms.json", "/firms.json", "src/main/ml-data/firms.json"),
        (Kind.TEMPLATE, TEMPLATE, "notes.json", "/tde/notes.json", "tde/notes.json"),
    ],
)
def test_each_kind_is_saved_listed_read_and_deleted(scenario, kind, content, given, name, file):
    hub = scenario.hub
    edits = hub.editor().put(kind, content, given)
    assert hub.check(edits).faults == ()
    assert not (scenario.folder / file).exists()
    assert hub.save(edits).files == (file,)
    assert hub.save(edits).files == ()
    assert name in [artifact.name for artifact in hub.artifacts(kind)]
    text = hub.artifact(kind, name).text
    assert text == (scenario.folder / file).read_text()
    assert text.count("\n") > 2
    hub.save(hub.editor().delete(kind, name))
    with pytest.raises(NotFoundError):
        hub.artifact(kind, name)


def test_named_options_are_read_in_any_spelling_and_keep_one_file(scenario):
    hub = scenario.hub
    hub.save(hub.editor().put(Kind.MATCH_OPTIONS, BY_NAME, "basic"))
    as_json = hub.artifact(Kind.MATCH_OPTIONS, "basic", Spelling.JSON).text
    assert json.loads(as_json)["options"]["scoring"]["add"] == [{"propertyName": "name", "weight": "9"}]
    hub.save(hub.editor().put(Kind.MATCH_OPTIONS, as_json, "basic"))
    assert [path.name for path in (scenario.folder / "match-options").iterdir()] == ["basic.json"]
    assert 'property-name="name"' in hub.artifact(Kind.MATCH_OPTIONS, "basic", Spelling.XML).text


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda e: e.delete(Kind.MODEL, "Supplier"), "Supplier"),
        (lambda e: e.put(Kind.MODEL, "{nope"), "line 1"),
        (lambda e: e.put(Kind.FLOW, {"name": "f", "description": "\ud800"}), "not Unicode"),
        (lambda e: e.put(Kind.MODEL, model("Site", {"a": {"datatype": "strung"}})), "strung"),
        (lambda e: e.put(Kind.FLOW, {"name": "f", "steps": {"1": {"stepId": "absent"}}}), "absent"),
        (lambda e: e.put(Kind.MERGE_OPTIONS, {"mergeRulez": []}, "x"), "mergeRules"),
        (lambda e: e.put(Kind.THESAURUS, "<people/>", "/t.xml"), "neither"),
        (lambda e: e.put(Kind.THESAURUS, "<thesaurus/>", "/t.xml"), "no entries"),
        (lambda e: e.put(Kind.MATCH_OPTIONS, BY_NAME, "../up"), "cannot name"),
        (lambda e: e.put(Kind.THESAURUS, THESAURUS, "/../../../up.xml"), "no plain path"),
        (lambda e: e.put(Kind.TEMPLATE, TEMPLATE, "/hook.py"), "never be read"),
        (lambda e: {"modules/hook.py": "x = 1"}, "no configuration file"),
        (lambda e: e.put(Kind.STEP, LOAD | {"inputFilePath": "../elsewhere.csv"}), "only the project's own"),
        (lambda e: e.put(Kind.STEP, LOAD | {"inputFilePath": ".semhub/store"}), "only the project's own"),
        (lambda e: e.put(Kind.STEP, LOAD | {"inputFilePath": "."}), "only the project's own"),
        (lambda e: e.put(Kind.FLOW, {"name": "f", "steps": {"1": LOAD | {"inputFilePath": ".."}}}), "own"),
        (lambda e: e.put_part(Part.MERGE_RULE, "Supplier", {"entityPropertyPath": "nmae"}), "name"),
        (lambda e: e.put_part(Part.THRESHOLD, "Supplier", {"score": 3}), "no name"),
    ],
)
def test_a_faulty_edit_is_refused_and_writes_nothing(unchanged_hub, edit, message):
    before = snapshot(unchanged_hub.workspace.folder)
    with pytest.raises((ConfigError, InputError), match=message):
        unchanged_hub.save(edit(unchanged_hub.editor()))
    assert snapshot(unchanged_hub.workspace.folder) == before


def test_a_link_out_of_the_project_is_not_followed(scenario, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (scenario.folder / "flows").symlink_to(outside)
    with pytest.raises(InputError, match="no plain path"):
        scenario.hub.save(scenario.hub.editor().put(Kind.FLOW, {"name": "f"}))
    assert not list(outside.iterdir())


def test_a_broken_file_can_be_read_and_mended(scenario):
    write(scenario.folder, "flows/f.flow.json", "{")
    hub = scenario.hub
    assert [fault.file for fault in hub.check().faults] == ["flows/f.flow.json"]
    assert hub.artifact(Kind.FLOW, "f").text == "{"
    hub.save(hub.editor().put(Kind.FLOW, {"name": "f"}))
    assert hub.check().faults == ()


def test_steps_join_and_leave_a_flow(scenario):
    hub = scenario.hub
    edits = hub.editor().add_step("nightly", "merge-merging")
    edits = hub.editor(edits).add_step("nightly", "match-matching", position=1)
    hub.save(hub.editor(edits).add_step("nightly", "merge-merging"))
    assert [step.name for step in hub.workspace.project.flow().steps.values()] == ["match", "merge"]
    hub.save(hub.editor().remove_step("nightly", 1))
    assert {n: step.name for n, step in hub.workspace.project.flow().steps.items()} == {1: "merge"}


def test_one_threshold_changes_one_line_and_is_previewed_as_it_is_saved(scenario):
    scenario.load({"erp/1": {"name": "Acme"}, "web/2": {"name": "ACME"}})
    hub = scenario.hub
    edits = hub.editor().put_part(
        Part.THRESHOLD, "Supplier", {"thresholdName": "same", "action": "merge", "score": 30}
    )
    [(file, text)] = edits.items()
    lines = difflib.ndiff((scenario.folder / file).read_text().splitlines(), text.splitlines())
    assert [line.split()[-1] for line in lines if line[0] in "+-"] == ["60", "30"]
    previewed = hub.preview(edits).outcome.events
    assert len(scenario.groups()) == 2
    assert hub.save(edits).outcome.events.equals(previewed)
    assert scenario.groups() == [["erp/1", "web/2"]]


def test_strategies_and_rules_change_the_golden_value(scenario):
    scenario.load(PAIR)
    hub, web = scenario.hub, {"priorityOrder": {"sources": [{"sourceName": "web", "weight": 9}]}}
    rule = {"entityPropertyPath": "city", "mergeStrategyName": "web"}
    edits = hub.editor().put_part(Part.STRATEGY, "Supplier", {"strategyName": "web", **web})
    hub.save(hub.editor(edits).put_part(Part.MERGE_RULE, "Supplier", rule))
    assert (scenario.values("erp/1")["name"], scenario.values("erp/1")["city"]) == ("Acme", "York")
    renamed = {"strategyName": "online", "default": True, **web}
    hub.save(hub.editor().put_part(Part.STRATEGY, "Supplier", renamed, replacing="web"))
    assert scenario.values("erp/1")["name"] == "Acme Ltd"
    assert hub.check(hub.editor().delete_part(Part.STRATEGY, "Supplier", "online")).faults
    hub.save(hub.editor().delete_part(Part.MERGE_RULE, "Supplier", "city"))
    assert json.loads(hub.active_options(MERGING, "supplier"))["mergeRules"] == []


STEP = {"name": "m", "stepDefinitionType": "matching", "targetEntityType": "Supplier"}
HOMES = {
    "named JSON": {
        "steps/m.step.json": STEP | {"matchOptions": "o"},
        "match-options/o.json": match_options(),
    },
    "named XML": {"steps/m.step.json": STEP | {"matchOptions": "o"}, "match-options/o.xml": BY_NAME},
    "named like the type": {"match-options/Supplier.json": match_options()},
    "nested": {"steps/m.step.json": STEP | {"matchOptions": match_options()}},
    "inside a flow": {
        "flows/f.json": {"steps": {"1": STEP | {"options": {"matchOptions": match_options()}}}}
    },
    "a mastering step": {
        "steps/m.step.json": STEP
        | {
            "stepDefinitionType": "mastering",
            "matchOptions": match_options(),
            "mergeOptions": merge_options(),
        }
    },
}


@pytest.mark.parametrize("files", HOMES.values(), ids=HOMES)
def test_a_ruleset_is_edited_wherever_the_options_are_written(scenario, files):
    (scenario.folder / "steps/matching/match.step.json").unlink()
    for file, content in files.items():
        write(scenario.folder, file, content)
    hub = scenario.hub
    before = json.loads(hub.active_options(MATCHING, "Supplier"))
    city = {"name": "city", "weight": 5, "matchRules": [{"entityPropertyPath": "city", "matchType": "exact"}]}
    assert hub.save(hub.editor().put_part(Part.RULESET, "Supplier", city)).files == (list(files)[-1],)
    after = json.loads(hub.active_options(MATCHING, "Supplier"))
    assert after == before | {"matchRulesets": [*before["matchRulesets"], city]}


def test_a_type_with_no_step_gets_one(scenario):
    scenario.load({"erp/1": {"number": "7"}, "erp/2": {"number": "7"}}, "Order")
    hub = scenario.hub
    assert hub.active_options(MATCHING, "Order") is None
    saved = hub.save(
        hub.editor().options(MATCHING, "Order", BY_NAME.replace('localname="name"', 'localname="number"'))
    )
    assert saved.files == ("steps/matching/match-Order.step.json",)
    assert len(set(scenario.crosswalk("Order").values())) == 1


def test_an_edit_of_a_file_that_has_changed_since_is_refused(scenario):
    hub = scenario.hub
    mine, theirs = (hub.editor().delete_part(Part.RULESET, "Supplier", name) for name in ("name", "phone"))
    hub.save(theirs)
    with pytest.raises(OutdatedError):
        hub.save(mine)


def test_a_thesaurus_is_previewed_and_saved_with_the_rule_that_uses_it(scenario):
    scenario.load({"erp/1": {"name": "Acme"}, "web/2": {"name": "Apex"}})
    hub = scenario.hub
    rule = {"entityPropertyPath": "name", "matchType": "synonym", "options": {"thesaurusURI": "/firms.xml"}}
    edits = hub.editor().put(Kind.THESAURUS, THESAURUS, "/firms.xml")
    edits = hub.editor(edits).put_part(
        Part.RULESET, "Supplier", {"name": "alias", "weight": 60, "matchRules": [rule]}
    )
    assert hub.preview(edits).outcome.events.height
    hub.save(edits)
    assert scenario.groups() == [["erp/1", "web/2"]]


def test_a_triple_merge_is_chosen_previewed_and_seen_by_sparql(scenario):
    scenario.load(PAIR)
    hub = scenario.hub
    write(scenario.folder, "modules/triples.py", TRIPLES)
    chosen, other = hub.hooks()
    assert (chosen.can_merge_triples, other.can_merge_triples) == (True, False)
    assert chosen.signature == "count_members(merge_options, documents, sources, options)"
    edits = hub.editor().triple_merge("Supplier", chosen.at, chosen.function, {"predicate": "urn:members"})
    [triple] = hub.preview_triples([scenario.id_of("erp/1")], edits)
    assert triple.startswith('<urn:merge> <urn:members> "2"')
    query = "SELECT ?n { <urn:merge> <urn:members> ?n }"
    assert list(hub.sparql(query).rows()) == []
    hub.save(edits)
    assert list(hub.sparql(query).rows()) == [(2,)]
    hub.save(hub.editor().triple_merge("Supplier", None))
    assert list(hub.sparql(query).rows()) == []


def test_a_save_that_mastering_refuses_puts_the_files_back(scenario):
    scenario.load(PAIR)
    before = snapshot(scenario.folder)
    with pytest.raises(ConfigError, match="def absent"):
        scenario.hub.save(scenario.hub.editor().triple_merge("Supplier", "/t.xqy", "absent"))
    assert snapshot(scenario.folder) == before


def test_a_mapping_is_previewed_on_a_staged_document(demo):
    uri = demo.staged_uris("load-crm", limit=1)[0]
    [saved] = demo.preview_mapping("map-crm-mapping", uri)
    step = json.loads(demo.artifact(Kind.STEP, "map-crm-mapping").text)
    step["properties"]["lastName"]["sourcedFrom"] = (
        f"upper-case({step['properties']['lastName']['sourcedFrom']})"
    )
    step["properties"]["city"]["sourcedFrom"] = "concat("
    [tried] = demo.preview_mapping(step, uri)
    assert tried.properties["lastName"].values == (saved.properties["lastName"].values[0].upper(),)
    assert tried.properties["city"].error
    assert demo.check(demo.editor().put(Kind.STEP, step)).faults


def test_a_step_merges_its_type_by_the_xml_options_that_it_names(scenario):
    scenario.load(PAIR)
    hub = scenario.hub
    step = {"name": "merge", "stepDefinitionType": "merging", "targetEntityType": "Supplier"}
    edits = hub.editor().put(
        Kind.MERGE_OPTIONS, '<options><merging><merge default="true"/></merging></options>', "o"
    )
    hub.save(hub.editor(edits).put(Kind.STEP, step | {"mergeOptions": "o", "collections": ["done"]}))
    rule = {"entityPropertyPath": "name", "priorityOrder": {"lengthWeight": 5}}
    assert hub.save(hub.editor().put_part(Part.MERGE_RULE, "Supplier", rule)).files == (
        "merge-options/o.xml",
    )
    assert scenario.values("erp/1")["name"] == "Acme Ltd"
    assert {"done", "mdm-merged"} <= set(hub.entity("erp/1").golden.collections)
