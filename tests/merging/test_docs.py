from semhub.project.resources import ProjectResources
from tests.support.docs import examples
from tests.support.merging import envelope, golden, merger_of, step, supplier, values

PAGE = "docs/merging.md"


def test_the_first_example_means_the_same_in_both_spellings():
    from_json, from_xml = (merger_of(examples(PAGE, language)[0]) for language in ("json", "xml"))
    records = (
        supplier("crm/1", street="2 Quay St", city="Sudby", phone="7", status="blocked"),
        supplier("erp/1", city="Overby", phone="8", status="active"),
    )
    expected = {"phone": ["8", "7"], "street": "2 Quay St", "city": "Sudby", "status": "blocked"}
    assert from_json.options == from_xml.options
    assert values(from_json, *records) == expected


def test_the_hooks_run(tmp_path):
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules" / "suppliers.py").write_text(examples(PAGE, "python")[0])
    at = "/suppliers.xqy"
    options = step(
        rules={"name": {"mergeModulePath": at, "mergeModuleFunction": "join-names", "separator": " / "}},
        tripleMerge={"at": at, "function": "count-members", "predicate": "urn:members"},
        targetCollections={"onMerge": {"at": at, "function": "keepRegions"}},
    )
    records = supplier("crm/1", name="Fir", collections=["raw", "region-n"]), supplier("erp/1", name="Elm")

    merged = golden(merger_of(options, resources=ProjectResources(tmp_path)), *records)

    assert envelope(merged)["instance"]["Supplier"] == {"name": "Fir / Elm"}
    assert envelope(merged)["triples"][0]["triple"]["object"]["value"] == "2"
    assert merged.collections == ["region-n"]
