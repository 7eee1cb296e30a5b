import json
import time

import pytest

from semhub import Hub
from semhub.hub.configuration.editor import Part
from semhub.hub.configuration.options import MATCHING, MERGING
from tests.support import suppliers
from tests.support.console import console


@pytest.fixture
def developer(visit):
    return visit("developer")


def merging(hub, key):
    return hub.editor().settings(MERGING, "Customer")[key]


def test_saving_a_form_untouched_changes_no_setting(demo, developer):
    before = demo.workspace.project
    forms = [
        ("/merging/strategy", "most trusted"),
        ("/merging/rule", "updated"),
        ("/merging/group", "address"),
        ("/matching/ruleset", "last name"),
        ("/matching/ruleset", "address"),
        ("/matching/threshold", "same customer"),
        ("/models/Order/property", "orderedBy"),
        ("/models/Customer/property", "birthDate"),
        ("/mappings/map-billing-mapping", ""),
    ]
    for path, entry in forms:
        assert "Saved" in developer.open(path, type="Customer", entry=entry).send(path).text, path
    after = demo.workspace.project.files
    assert {file: json.loads(after[file]) for file in after if after[file] != before.files[file]} == {}


def test_a_strategy_is_added_as_the_default_and_deleted(demo, developer):
    form = developer.open("/merging/strategy", type="Customer")
    fields = {"priority": ["time", "length", "source:shop"], "weight": ["2", "5", "9"], "maxValues": "all"}
    page = form.send("/strategy", name="long", default="on", retain="on", maxSources="2", **fields)
    assert merging(demo, "mergeStrategies")[-1] == {
        "strategyName": "long",
        "default": True,
        "maxValues": "All",
        "maxSources": 2,
        "retainDuplicateValues": True,
        "priorityOrder": {
            "timeWeight": 2,
            "lengthWeight": 5,
            "sources": [{"sourceName": "shop", "weight": 9}],
        },
    }
    assert demo.entity("E1").values["firstName"] == "Peggy"
    assert "already" in form.send("/strategy", name="long").text
    page.send("/strategy", {"entry": "long"})
    assert len(merging(demo, "mergeStrategies")) == 2


def test_the_timestamp_cannot_be_deleted_nor_a_strategy_in_use(developer):
    form = developer.open("/merging/strategy", type="Customer", entry="newest")
    assert "timestamp cannot be deleted" in form.send("/strategy", priority="length", weight="1").text
    assert developer.open("/merging").send("/strategy", {"entry": "newest"}).status == 400


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        (
            {"kind": "property-specific", "priority": ["time", "source:billing"], "weight": ["0", "9"]},
            "MARGARET",
        ),
        ({"kind": "strategy", "strategy": "newest"}, "Peggy"),
        ({"kind": "custom", "module": "/pick.py", "function": "shortest"}, "Peggy"),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_each_type_of_rule_is_previewed_and_then_saved(demo, developer, fields, name):
    hook = (
        "def shortest(name, values, rule):\n    return [min(values, key=lambda each: len(each['values']))]\n"
    )
    suppliers.write(demo.workspace.folder, "modules/pick.py", hook)
    form, commit = developer.open("/merging/rule", type="Customer"), demo.commit
    preview = form.send("/rule", property="firstName", preview="on", **fields)
    assert f"E1firstNameMargaret{name}" in preview.text and demo.commit == commit
    form.send("/rule", property="firstName", **fields)
    assert demo.entity("E1").values["firstName"] == name


def test_a_lower_threshold_shows_its_merges_before_it_makes_them(demo, developer):
    form, review = (
        developer.open("/matching/threshold", type="Customer", entry="possibly the same"),
        demo.reviews().reviews[-1],
    )
    assert "1 merged" in form.send("/threshold", kind="merge", preview="on").text
    assert demo.entity(review.left).id != demo.entity(review.right).id
    form.send("/threshold", kind="merge")
    assert demo.entity(review.left).id == demo.entity(review.right).id


def test_a_ruleset_and_the_vetoes_are_edited(demo, developer):
    form = developer.open("/matching/ruleset", type="Customer")
    fields = {"property": "city", "matchType": "jaroWinkler", "minSimilarity": "0.8", "maxDistance": "3"}
    form.send("/ruleset", name="town", weight="2.5", **fields).send("/vetoes", veto=["birthDate", "zip"])
    settings = demo.editor().settings(MATCHING, "Customer")
    rule = {"entityPropertyPath": "city", "matchType": "jaroWinkler", "options": {"minSimilarity": 0.8}}
    assert settings["matchRulesets"][-1] == {"name": "town", "weight": 2.5, "matchRules": [rule]}
    assert settings["vetoes"] == ["birthDate", "zip"]


def test_a_join_property_never_lies_inside_a_structured_type(demo, developer):
    developer.open("/models/Customer").send("/structure", name="Address")
    developer.open("/models/Customer/property", definition="Address").send("/property", name="town")
    developer.open("/models/Customer/property").send("/property", name="home", kind="structured")
    form = developer.open("/models/Order/property")
    offered = form.tree.xpath("//select[@name='join']//option/@value")
    assert "Customer/email" in offered and not any("home" in join or "town" in join for join in offered)
    for join in ("Customer/home.town", "Customer/home"):
        assert form.send("/property", name="payer", kind="related", join=join).status == 400
    form.send("/property", name="payer", kind="related", join="Customer/email")
    assert demo.workspace.project.models["Order"].foreign_keys()["payer"].join_property == "email"
    assert len(developer.open("/models").tree.xpath("//path[@class='arrow']")) == 2
    assert "is a foreign key" in developer.open("/models/Customer").send("/property", {"entry": "email"}).text


def test_an_edit_that_would_undo_anothers_is_refused(demo, developer):
    page = developer.open("/file", kind="flow", name="customers")
    demo.save(demo.editor().remove_step("customers", 1))
    assert page.send("/file", {"name": "customers"}).status == 409


def test_a_mapping_is_tried_on_a_staged_document_until_another_is_chosen(developer):
    (form,) = developer.open("/mappings/map-shop-mapping").forms("/mappings")
    fields = dict(form.form_values())
    tried = developer.client.post(form.get("data-tries"), data=fields).json()
    assert tried["outcomes"]["0/firstName"]["values"] == ["Peggy"]
    assert tried["outcomes"]["1/item"]["values"] == ["Kettle"]
    missing = developer.client.post(form.get("data-tries"), data=fields | {"sample": "/none"}).json()
    assert "no document /none" in missing["problem"]


def finished(visitor, page):
    while page.tree.xpath("//*[@data-running]"):
        time.sleep(0.05)
        page = visitor.open(page.response.url.path)
    return page


def test_a_project_is_built_from_nothing_and_run(tmp_path):
    team = {"name": "Reds", "code": "R", "players": [{"who": "Ann"}, {"who": "Bo"}]}
    suppliers.write(tmp_path, "input/league/reds.json", team)
    with Hub.open(tmp_path) as hub, console(hub) as visit:
        developer = visit("developer")
        for name in ("Team", "Player"):
            developer.open("/models").send("/models", name=name)
            developer.open(f"/models/{name}/property").send("/property", name="name")
        developer.open("/models/Player/property").send(
            "/property", name="team", kind="related", join="Team/name"
        )
        source = {"source": "league", "path": "input/league", "format": "json"}
        developer.open("/flows").send("/new-step", name="load", flow="main", **source)
        editor = developer.open("/flows").send("/new-step", name="map", kind="mapping", type="Team")
        assert "Player.team → Team.name" in editor.text

        fields = {"0/name": "upper-case(name)", "new-Player on": "on", "new-Player context": "players"}
        fields |= {"new-Player/name": "who", "new-Player/team": "upper-case(../name)"}
        editor.send("/mappings", **fields)
        flows = developer.open("/flows").send("/add-step", {"flow": "main"}, step="map-mapping")
        job = finished(developer, flows.send("/run", step=["1", "2"]))
        assert job.texts("//*[@id='job-status']") == ["finished"]
        joined = (
            "SELECT p.name, t.name FROM Player p JOIN Team t ON p.team_entity_id = t._entity_id ORDER BY 1"
        )
        assert hub.sql(joined).rows() == [("Ann", "REDS"), ("Bo", "REDS")]


def test_a_run_that_cannot_begin_says_why(demo, developer):
    job = finished(developer, developer.open("/flows").send("/run", step="99"))
    assert job.texts("//*[@id='job-status']") == ["failed"] and "no step 99" in job.text


def test_a_waiting_run_can_be_canceled(demo, developer):
    with demo.workspace.exclusive():
        job = developer.open("/flows").send("/run", step="1").send("/cancel")
        assert "Waiting for other writes" in job.text
    assert finished(developer, job).texts("//*[@id='job-status']") == ["canceled"]


@pytest.fixture
def older(tmp_path):
    """Two flows with one inline mapping step each: the same in both, and one whose expressions have a file."""
    suppliers.write_project(tmp_path)
    suppliers.write(tmp_path, "input/web.csv", "name,town\nElm,Norby\n")
    ingest = {
        "name": "web",
        "stepDefinitionType": "INGESTION",
        "fileLocations": {"inputFilePath": "input/web.csv", "inputFileType": "csv"},
    }
    reads = {"sourceQuery": "cts.collectionQuery(['web'])", "targetEntity": "Supplier"}
    properties = {"properties": {"name": {"sourcedFrom": "name"}}}
    inline = {"name": "inline", "stepDefinitionType": "MAPPING", "options": reads | properties}
    filed = inline | {"name": "filed", "options": reads | {"mapping": {"name": "web", "version": 1}}}
    for flow, step in (("inline", inline), ("again", inline), ("filed", filed)):
        suppliers.write(
            tmp_path, f"flows/{flow}.flow.json", {"name": flow, "steps": {"1": ingest, "2": step}}
        )
    for version in (1, 2):
        body = {"name": "web", "version": version, "targetEntityType": "Supplier", **properties}
        suppliers.write(tmp_path, f"mappings/web/web-{version}.mapping.json", body)
    with Hub.open(tmp_path) as hub:
        yield hub


@pytest.mark.parametrize(
    ("flow", "files"),
    [
        ("inline", {"flows/inline.flow.json", "flows/again.flow.json"}),
        ("filed", {"mappings/web/web-1.mapping.json"}),
    ],
)
def test_a_mapping_in_the_older_layout_is_edited_where_it_is_written(older, flow, files):
    before = dict(older.workspace.project.files)
    with console(older) as visit:
        editor = visit("developer").open(f"/mappings/{flow}-mapping").send("/mappings")
        assert older.workspace.project.files == before
        editor = editor.send("/mappings", **{"0/city": "upper-case(town)"})
        after = older.workspace.project.files
        assert {file for file in after if after[file] != before.get(file)} == files
        older.run(flow)
        assert older.entity("E1").values == {"name": "Elm", "city": "NORBY"}

        (form,) = editor.forms("/mappings")
        tried = editor.visitor.client.post(form.get("data-tries"), data=dict(form.form_values())).json()
        assert tried["outcomes"]["0/city"]["values"] == ["NORBY"]
        assert editor.send("/mappings", attach=None).tree.xpath("//input[@name='attach']/@checked") == []


def test_a_step_that_leaves_its_flow_can_be_put_back(demo, developer):
    page = developer.open("/flows").send("/remove-step", {"number": "8"})
    page = page.send("/add-step", {"step": "merge-customers-merging"})
    assert "Steps in no flow" not in page.text and len(demo.workspace.project.flows["customers"].steps) == 8


def test_samples_follow_what_is_staged(older):
    assert older.staged_uris("web") == []
    older.run("inline")
    assert len(older.staged_uris("web")) == len(older.staged_uris("web", 1)) == 1


def test_the_overview_says_when_an_edit_has_broken_the_files(demo, developer):
    suppliers.write(demo.workspace.folder, "entities/Order.entity.json", "{")
    (alert,) = developer.open("/").texts("//*[@role='alert']")
    assert "entities/Order.entity.json" in alert


@pytest.mark.parametrize(("step", "start"), [("crm", '{\n  "'), ("billing", "<accounts")])
def test_a_sample_is_shown_without_its_envelope(developer, step, start):
    (form,) = developer.open(f"/mappings/map-{step}-mapping").forms("/mappings")
    sample = developer.client.post(form.get("data-tries"), data=dict(form.form_values())).json()["document"]
    assert sample.startswith(start) and "headers" not in sample


@pytest.mark.parametrize(
    ("part", "path", "entry"),
    [
        (
            Part.RULESET,
            "/matching/ruleset",
            {
                "name": "odd",
                "weight": "2",
                "reduce": 1,
                "matchRules": {"entityPropertyPath": "city", "matchType": "exact", "normalizer": "text"},
            },
        ),
        (Part.STRATEGY, "/merging/strategy", {"name": "odd", "valuePriority": "Ayr", "maxValues": "all"}),
    ],
    ids=["ruleset", "strategy"],
)
def test_a_form_reads_an_entry_as_the_engines_do(demo, developer, part, path, entry):
    demo.save(demo.editor().put_part(part, "Customer", entry))
    before = demo.workspace.project.files
    assert "Saved" in developer.open(path, type="Customer", entry="odd").send(path).text
    assert demo.workspace.project.files == before
