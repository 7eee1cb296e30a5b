import json

import pytest

from semhub.model.documents import Document, Documents
from semhub.model.errors import ConfigError, HookError
from semhub.model.hooks import HookRef
from semhub.project.models import find_type, read_models
from semhub.project.project import Project
from semhub.project.resources import ProjectResources
from semhub.project.source_queries import parse_query
from semhub.project.steps import with_options
from tests.support.flows import MAP, set_flow, set_step, write_flow_project
from tests.support.suppliers import match_options, model, set_matching, write


@pytest.fixture
def folder(tmp_path):
    return write_flow_project(tmp_path)


def test_options_rank_and_collections_add_up(folder):
    definition = {
        "name": "own",
        "type": "CUSTOM",
        "modulePath": "/own.sjs",
        "options": dict.fromkeys("abcd", "definition"),
    }
    write(folder, "step-definitions/custom/own/own.step.json", definition)
    step = {
        "name": "s",
        "stepDefinitionType": "custom",
        "stepDefinitionName": "own",
        "collections": ["step", ""],
    }
    listed = set_step(folder, step, a=None, c="step", d="step")
    set_flow(folder, "f", listed, options=dict.fromkeys("bcd", "flow") | {"collections": ["flow"]})
    step = with_options(Project.read(folder).flow("f").steps[1], {"d": "run", "collections": ["run", "step"]})
    assert [step.options[key] for key in "abcd"] == ["definition", "flow", "step", "run"]
    assert (step.collections, str(step.main.file)) == (("flow", "step", "run"), "modules/own.py")


def test_inline_steps_read_like_step_files_in_numeric_order(folder):
    files = {"inputFilePath": "in", "inputFileType": "xml", "outputURIReplacement": ".*(a,b),'/x',c,''"}
    inline = {
        "name": "in",
        "stepDefinitionType": "INGESTION",
        "batchSize": 0,
        "fileLocations": files,
        "options": {"outputFormat": "json"},
    }
    write(
        folder,
        "flows/f.flow.json",
        {"batchSize": 7, "steps": {"10": {"stepId": "MAP-ERP-mapping"}, "9": inline}},
    )
    first, second = Project.read(folder).flow("f").steps.values()
    assert (first.batch_size, first.target_format, first.ingestion.format, second.name) == (
        7,
        "json",
        "xml",
        "map-erp",
    )
    assert first.ingestion.uri_replacements == ((".*(a,b)", "/x"), ("c", ""))


def test_what_other_tools_leave_in_a_project_is_ignored(folder):
    write(folder, "entities/entity.layout.json", {"Supplier": {"x": 10, "y": 100}})
    options = match_options() | {"targetEntity": "Supplier", "ticket": "DATA-7", "tuning": {"editorNote": ""}}
    mastering = {"name": "m", "stepDefinitionType": "MASTERING", "options": options}
    own = {"name": "i", "stepDefinitionType": "INGESTION", "stepDefinitionName": "scrub"}
    set_flow(folder, "f", mastering, own)
    project = Project.read(folder)
    assert "m" in project.mastering("Supplier").matching
    assert str(project.flow("f").steps[2].main.file) == "modules/custom-modules/ingestion/scrub/main.py"


@pytest.mark.parametrize(
    ("slip", "fault"),
    [
        ({"vetos": ["tax"]}, r"steps.1.vetos: .* Did you mean vetoes"),
        ({"stepDefinitionName": "default-macthing"}, r"steps.1.stepDefinitionName: .* default-matching"),
    ],
)
def test_a_slip_in_an_inline_step_is_refused_with_the_steps_number(folder, slip, fault):
    set_flow(folder, "f", match_options() | {"name": "m", "stepDefinitionType": "matching"} | slip)
    with pytest.raises(ConfigError, match=fault):
        Project.read(folder)


def test_a_step_may_name_its_options_and_a_type_needs_no_step(folder):
    inline = Project.read(folder).mastering("Supplier").matching["match"]
    write(folder, "match-options/strict.json", match_options())
    step = {"name": "match", "stepDefinitionType": "matching", "targetEntityType": "Supplier"}
    set_step(folder, step, matchOptions="strict")
    assert Project.read(folder).mastering("Supplier").matching == {"match": inline}
    overlay = {
        "steps/matching/match.step.json": None,
        "flows/nightly.flow.json": None,
        "match-options/Supplier.json": json.dumps(match_options()),
    }
    assert Project.read(folder, overlay).mastering("Supplier").matching == {"Supplier": inline}
    set_step(folder, step, matchOptions="strcit")
    with pytest.raises(ConfigError, match="Did you mean strict"):
        Project.read(folder)


def test_the_fingerprint_follows_meaning_and_hooks_but_not_layout(folder):
    def fingerprint():
        return Project.read(folder).fingerprint("Supplier")

    rule = {
        "entityPropertyPath": "name",
        "matchType": "custom",
        "algorithmModulePath": "/near.sjs",
        "algorithmFunction": "near",
    }
    set_matching(folder, matchRulesets=[{"name": "near", "weight": 60, "matchRules": [rule]}])
    write(folder, "modules/near.py", "def near(*a): return 1")
    first = (project := Project.read(folder)).fingerprint("Supplier")
    assert project.is_current()
    write(folder, "modules/near.py", "def near(*a):\n    return 1  # Always.\n")
    assert not project.is_current()
    set_step(folder, MAP, batchSize=5)
    assert fingerprint() == first == Project.of(folder, project.files).fingerprint("Supplier")
    write(folder, "modules/near.py", "def near(*a): return 2")
    assert fingerprint() != first


def test_a_new_file_makes_a_reading_outdated(tmp_path):
    project = Project.read(tmp_path)
    write(tmp_path, "entities/A.entity.json", model("A", {}))
    assert (project.models, project.is_current()) == ({}, False)


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        (model("A", {"n": {"datatype": "integr"}}), "properties.n.datatype.*Did you mean integer"),
        (model("A", {"n": {"$ref": "#/definitions/B"}}), "no definition is named 'B'"),
        (model("A", {"ssn": {}}, pii=["snn"]), "Did you mean ssn"),
        (model("A", {"first name": {}}), "no legal name"),
        ({"info": {"title": "A"}, "definitions": {}}, "no definition is named 'A'"),
        ("[1", "line 1"),
    ],
)
def test_a_faulty_model_is_refused_with_its_place(written, fault):
    with pytest.raises(ConfigError, match=fault):
        read_models({"A.entity.json": written})


def test_a_model_may_embed_the_entity_of_another_file():
    models = read_models(
        {"a": model("Shop", {"home": {"$ref": "#/definitions/Home"}}), "b": model("Home", {"city": {}})}
    )
    assert list(models["Shop"].leaves()) == ["home.city"]


def test_a_foreign_key_to_a_personal_value_is_personal():
    key = {"relatedEntityType": "Person", "joinPropertyName": "ssn"}
    models = read_models({"a": model("Person", {"ssn": {}}, pii=["ssn"]), "b": model("Bill", {"to": key})})
    assert models["Bill"].root.properties["to"].pii


def test_foreign_keys_resolve_by_title_and_default_to_the_primary_key():
    key = {
        "datatype": "array",
        "items": {"$ref": "http://old.example/Big-Shop-0.1/Big-Shop", "relatedSource": "erp"},
    }
    models = read_models(
        {"a": model("Big-Shop", {"no": {}}, primaryKey="no"), "b": model("Bill", {"shops": key})}
    )
    found = find_type(models, "http://example.org/Bill-9/Bill").foreign_keys()["shops"]
    assert (found.entity_type, found.join_property, found.source) == ("Big-Shop", "no", "erp")


def test_hooks_are_fresh_after_an_edit_and_nothing_outside_is_reached(tmp_path):
    resources, ref = ProjectResources(tmp_path / "p"), HookRef("/a.xqy", "my-hook")
    for number in (1, 2):
        write(tmp_path, "p/modules/a.py", f"def my_hook(n):\n    return {number} / n")
        assert resources.hook(ref, "n")(1) == number
    with pytest.raises(HookError, match=r"modules/a.py, at line 2.*ZeroDivisionError"):
        resources.hook(ref, "n")(0)
    write(tmp_path, "p/a.py", "def my_hook(): pass")
    with pytest.raises(ConfigError, match="leaves modules"):
        resources.hook(HookRef("../a.xqy", "my-hook"), "")
    assert resources.read("../../../a.py") is resources.read(".semhub/statistics/../../a.py") is None


DOCUMENTS = Documents.of(
    [
        Document("/a/1.json", '{"x": {"kind": "Shop"}}', collections=["a"]),
        Document("/a/b/2.json", '{"kind": 2}', collections=["a", "b"]),
        Document("/3.xml", "<r><kind>shop</kind></r>", "xml", ["c"]),
    ]
)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("cts.collectionQuery('a')", [0, 1]),
        ('cts.collectionQuery(["b", "c"]);', [1, 2]),
        ('cts:collection-query(("b", "c"))', [1, 2]),
        ("cts.andNotQuery(cts.collectionQuery(['a']), cts.documentQuery('/a/1.json'))", [1]),
        ("cts.andQuery([cts.collectionQuery('a'), cts.jsonPropertyValueQuery('kind', ['shop', 2])])", [0, 1]),
        ("cts.elementValueQuery(xs.QName('kind'), 'Shop')", [0]),
        (
            "cts.orQuery([cts.directoryQuery('/a/'), cts.notQuery(cts.directoryQuery('/a/', 'infinity'))])",
            [0, 2],
        ),
    ],
)
def test_a_source_query_selects(query, rows):
    assert parse_query(query).matches(DOCUMENTS).arg_true().to_list() == rows


@pytest.mark.parametrize(
    "query",
    [
        "cts.values(x)",
        "cts.collectionQuery('a'",
        "cts.collectionQuery('a', 'b')",
        "'a'",
        "cts.trueQuery(); run()",
        "[" * 9999,
    ],
    ids=lambda query: query[:30],
)
def test_anything_else_is_refused_and_never_run(query):
    with pytest.raises(ConfigError, match="at sourceQuery"):
        parse_query(query, "a.step.json")
