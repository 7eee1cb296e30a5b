import json

import polars as pl
import pytest

from semhub import Hub
from semhub.cli.app import run
from semhub.hub.validation import validate
from semhub.ingest import text
from semhub.model.columns import Columns, DateOrder
from semhub.model.errors import InputError, NotFoundError
from tests.support.docs import examples
from tests.support.flows import ERP, HEADER, MAP, names, rows, set_step, write_flow_project
from tests.support.suppliers import model, write


@pytest.fixture
def hub(tmp_path):
    with Hub.open(write_flow_project(tmp_path)) as hub:
        yield hub


def load(hub, content, name="crm.csv", **options):
    return hub.load(write(hub.workspace.folder, name, content), "Supplier", **options)


def test_a_remark_beside_one_row_does_not_make_that_row_the_header(hub):
    load(hub, "code,name,\nA,Alder,\nB,Birch,call back\nC,Cedar,\n", id="code")
    assert names(hub) == ["Alder", "Birch", "Cedar"]


@pytest.fixture
def visits(hub):
    dates = {"days": {"datatype": "array", "items": {"datatype": "date"}}, "last": {"datatype": "date"}}
    write(hub.workspace.folder, "entities/Visit.entity.json", model("Visit", dates))
    rows = [{"no": 1, "days": ["01/02/2024"]}, {"no": 2, "days": ["31/01/2024", "March 3, 2024"]}]
    return write(hub.workspace.folder, "visits.json", rows)


def test_the_order_of_a_nested_date_is_never_guessed(hub, visits):
    (reason,) = hub.load(visits, "Visit", id="no").rejects["reason"]
    assert "01/02/2024 is ambiguous" in reason
    assert hub.entity("visits/2").values == {"days": ["2024-01-31", "2024-03-03"]}
    hub.load(visits, "Visit", columns=Columns("no", date_order=DateOrder.DAY_FIRST))
    assert hub.entity("visits/1").values == {"days": ["2024-02-01"]}


def test_a_pin_reads_a_date_as_a_load_does(hub, visits):
    hub.load(visits, "Visit", id="no")
    hub.pin("visits/2", "last", "14.03.2024")
    assert hub.entity("visits/2").values["last"] == "2024-03-14"
    with pytest.raises(InputError, match="2024-12-31"):
        hub.pin("visits/2", "last", "01.02.2024")


def test_nested_xml_is_unwrapped_and_what_the_model_lacks_is_named(hub):
    many = {"datatype": "array", "items": {"$ref": "#/definitions/Site"}}
    depot = model("Depot", {"name": {"datatype": "string"}, "sites": many})
    depot["definitions"]["Site"] = {"properties": {"city": {"datatype": "string"}}}
    write(hub.workspace.folder, "entities/Depot.entity.json", depot)
    sites = "<sites><site><city>Ely</city><fax>1</fax></site><site><city>York</city></site></sites>"
    xml = f"<all><depot no='1'><name lang='en'>North</name>{sites}</depot><depot no='2'><name>S</name></depot></all>"
    loaded = hub.load(write(hub.workspace.folder, "depots.xml", xml), "Depot", id="no")
    assert hub.entity("depots/1").values == {
        "name": "North",
        "sites": [{"city": "Ely"}, {"city": "York"}],
    }
    assert ["Site.fax" in warning for warning in loaded.warnings] == [True]


def test_a_pair_of_smart_mastering_options_masters_what_is_loaded(tmp_path):
    write(tmp_path, "entities/Firm.entity.json", model("Firm", {"tax": {"datatype": "string"}}))
    definitions = {"property": [{"name": name, "localname": name} for name in ("tax", "elsewhere")]}
    matching = {
        "propertyDefs": definitions,
        "collections": {"content": "mdm-content"},
        "scoring": {"add": {"propertyName": "tax", "weight": 1}},
        "thresholds": {"threshold": {"above": 1, "label": "same", "action": "merge"}},
    }
    merging = {
        "matchOptions": "by-tax",
        "propertyDefs": definitions,
        "merging": [{"propertyName": "elsewhere"}],
    }
    write(tmp_path, "match-options/by-tax.json", {"options": matching})
    step = {"name": "merge", "stepDefinitionType": "merging", "targetEntityType": "Firm"}
    set_step(tmp_path, step, mergeOptions={"options": merging})
    with Hub.open(tmp_path) as hub:
        hub.upsert("Firm", [{"id": n, "tax": "7"} for n in "12"], as_source="erp", id="id")
        assert hub.entity("erp/1").members == ("erp/1", "erp/2")
    assert ["elsewhere has no effect" in warning for warning in validate(tmp_path).warnings] == [True]


def test_bad_rows_are_set_aside_and_corrected_ones_add_only_themselves(hub):
    good = 'key,name,since\n007,"Ålder ""North"", Ltd",\n7,Birch,\n'
    loaded = load(hub, good + ",Cedar,\n8,Damson,2024-02-30\n9,Elm,,x\n", id="key")
    assert str(loaded) == "read 5 = accepted 2 + rejected 3 (2 added)"
    rejects = rows(hub, examples("docs/loading.md", "sql")[0])
    assert [(file, line) for file, line, _ in rejects] == [("crm.csv", 4), ("crm.csv", 5), ("crm.csv", 6)]
    assert [word in why for word, (*_, why) in zip(("no id", "02-30", "too many"), rejects, strict=True)] == [
        True
    ] * 3
    assert (hub.entity("crm/007").values["name"], hub.entity("crm/7").values["name"]) == (
        'Ålder "North", Ltd',
        "Birch",
    )
    loaded = load(hub, good + "6,Cedar,\n8,Damson,2024-02-29\n9,Elm,\n", id="key")
    assert (loaded.tally.added, loaded.tally.unchanged, rows(hub, "SELECT * FROM semhub.rejects")) == (
        3,
        2,
        [],
    )


def test_the_manuals_example_runs(hub):
    exec(examples("docs/loading.md", "python")[0], {"hub": hub})
    assert [event.kind for event in hub.changes()] == ["created", "updated", "retired"]


def test_another_spelling_of_a_file_changes_nothing(hub):
    load(hub, "code,name,since\n1,Alder,2020-01-31\n", id="code")
    commit = hub.commit
    loaded = load(hub, "Export\n\nSINCE;Name ;CODE;Note\n31.01.2020;Alder;1;x\n", id="code")
    assert (loaded.tally.unchanged, hub.commit) == (1, commit)
    assert "Note" in loaded.warnings[-1]


def test_the_last_part_of_a_long_file_settles_the_dates_of_the_first(hub, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    load(hub, "name,since\n" + "Alder,01/02/2020\n" * 9 + "Birch,01/31/2020\n")
    assert rows(hub, "SELECT count(*) FROM Supplier WHERE since = '2020-01-02'") == [(9,)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,since\n1,01/02/2020\n", "--date-order"),
        ("ident,name\n1,A\n", "no column 'id'"),
        ("id,firma\n1,A\n", "no property like firma"),
    ],
)
def test_a_fault_in_one_file_stores_none(hub, content, cause):
    files = [
        write(hub.workspace.folder, name, each)
        for name, each in (("a.csv", "id,name\n1,A\n"), ("b.csv", content))
    ]
    with pytest.raises(InputError, match=cause):
        hub.load(files, "Supplier", id="id")
    assert hub.commit == 0


def test_rows_that_share_an_id_are_counted_and_warned_of(hub):
    loaded = load(hub, "id,name\n1,Alder\n1,Birch\n", id="id")
    assert (loaded.tally.stale, names(hub), "crm/1" in loaded.warnings[-1]) == (1, ["Birch"], True)


def test_older_rows_are_stale_and_a_tombstone_outlasts_them(hub):
    options = {"id": "id", "updated": "at", "deleted": "gone"}
    header = "id,name,at,gone\n"
    load(hub, header + "1,New,2024-03-02,\n2,Birch,2024-03-01,no\n", **options)
    loaded = load(
        hub,
        header + "1,Old,2024-03-01,\n2,,2024-03-05,yes\n3,,2024-03-01,D\n3,Cedar,2024-03-02,\n",
        **options,
    )
    assert str(loaded) == "read 4 = accepted 4 + rejected 0 (1 added, 2 stale, 1 deleted)"
    assert load(hub, header + "2,Birch,2024-03-01,\n", **options).tally.stale == 1
    assert names(hub) == ["Cedar", "New"]


def test_a_snapshot_deletes_absent_records_but_not_rejected_ones_nor_too_many(hub):
    lines = [f"{n},Firm {n}\n" for n in range(10)]
    load(hub, "id,name\n0,Other\n", "web.csv", id="id")
    load(hub, "id,name\n" + "".join(lines), id="id")
    with pytest.raises(InputError, match="2 of the 10 records of crm"):
        load(hub, "id,name\n" + "".join(lines[2:]), id="id", snapshot=True)
    assert load(hub, "id,name\n1,Firm,1\n" + "".join(lines[2:]), id="id", snapshot=True).absent == 1
    assert load(hub, "id,name\n" + lines[9], id="id", snapshot=True, force=True).absent == 8
    assert names(hub) == ["Firm 9", "Other"]


def test_a_saved_source_gives_the_flows_keys_and_content_whatever_the_file_is_called(hub):
    hub.run()
    assert (
        load(hub, ERP.upper().replace("ALDER", "Alder"), "monday.csv", as_source="erp").tally.unchanged == 1
    )
    assert load(hub, ERP, "elsewhere/erp.csv").tally.updated == 2
    delta = (
        HEADER[:-1]
        + ",Op\n1,Stale,,2024-01-01,U\n2,,,2024-04-01,D\n4,Damson,,2024-04-01,I\n5,Elm,soon,2024-04-01,I\n"
    )
    loaded = load(hub, delta, "tuesday.csv", as_source="erp", deleted="Op")
    assert str(loaded) == "read 4 = accepted 3 + rejected 1 (1 added, 1 stale, 1 deleted)"
    assert names(hub) == ["Alder", "Cedar", "Damson"]
    assert (
        load(
            hub, HEADER + "4,Damson,,2024-04-01\n", "full.csv", as_source="erp", snapshot=True, force=True
        ).absent
        == 2
    )
    hub.run(steps=[2])
    assert (names(hub), hub.verify()) == (["Damson"], [])


def test_an_older_row_is_not_staged_again_after_its_tombstone(hub):
    hub.run()
    load(hub, HEADER[:-1] + ",Op\n2,,,2024-04-01,D\n", "tuesday.csv", as_source="erp", deleted="Op")
    staged = hub.staged_uris()

    loaded = load(hub, HEADER + "2,Birch,,2024-03-01\n", "monday.csv", as_source="erp")
    assert (loaded.accepted, loaded.tally.stale, hub.staged_uris()) == (1, 1, staged)


def test_loading_what_the_flow_has_stored_writes_nothing_and_new_rows_are_matched(hub):
    set_step(hub.workspace.folder, MAP, properties=MAP["properties"] | {"tax": {"sourcedFrom": "name"}})
    hub.run()
    commit = hub.commit
    assert (load(hub, ERP, "monday.csv", as_source="erp", snapshot=True).tally.unchanged, hub.commit) == (
        3,
        commit,
    )
    load(hub, HEADER + "9,Alder,,2024-01-01\n", "tuesday.csv", as_source="erp")
    assert hub.entity("erp/9").members == ("erp/1", "erp/9")


def test_a_saved_source_refuses_another_sources_file(hub):
    with pytest.raises(InputError, match="no column 'Company'"):
        load(hub, "No,Changed,Article\n1,2024-01-01,Nails\n", as_source="erp")
    with pytest.raises(InputError, match="Did you mean erp"):
        hub.load(hub.workspace.folder / "input/erp.csv", as_source="epr")


def test_arrays_and_structures_load_from_json_and_from_flat_columns(hub):
    shop = model(
        "Shop",
        {
            "tags": {"datatype": "array", "items": {"datatype": "string"}},
            "home": {"$ref": "#/definitions/Home"},
            "name": {},
        },
    )
    shop["definitions"]["Home"] = {"properties": {"city": {}, "floor": {"datatype": "integer"}}}
    write(hub.workspace.folder, "entities/Shop.entity.json", shop)
    values = {"tags": ["a", "b"], "home": {"city": "Norby", "floor": 2}}
    bad = [{"id": 2, "home": {"floor": "x"}}, {"id": 3, "name": ["a", "b"]}, {"id": 4, "home": {"cty": "x"}}]
    loaded = hub.upsert("Shop", [{"id": 1, **values}, *bad], as_source="web", id="id")
    assert (loaded.keys, loaded.rejects["line"].to_list()) == (["web/1"], [2, 3, 4])
    flat = pl.DataFrame(
        {"id": [1], "tags": [json.dumps(values["tags"])], "Home City": ["Norby"], "home.floor": [2]}
    )
    assert hub.load(flat, "Shop", as_source="web", id="id").tally.unchanged == 1
    assert hub.entity("web/1").values == values


def test_a_deleted_record_does_not_come_back_from_staging(hub):
    hub.run()
    with pytest.raises(NotFoundError):
        hub.delete("erp/1", "erp/9")
    assert hub.delete("erp/1", hub.entity("erp/2").id).keys == ["erp/1", "erp/2"]
    hub.run(steps=[2])
    assert names(hub) == ["Cedar"]


def test_turtle_gives_reference_triples(hub):
    file = write(hub.workspace.folder, "areas.ttl", "<urn:norby> <urn:in> [ <urn:name> 'North' ] .")
    hub.load(file)
    commit = hub.commit
    assert (hub.load(file).accepted, hub.commit) == (2, commit)
    assert list(hub.sparql("SELECT ?n { <urn:norby> <urn:in>/<urn:name> ?n }").rows()) == [("North",)]


def test_the_commands_report_counts_and_fail_when_every_row_does(tmp_path, capsys):
    project = ["-p", str(write_flow_project(tmp_path))]
    file = write(tmp_path, "web.csv", "ref,name,since\n1,Alder,01/02/2020\n2,Birch,never\n")
    command = ["load", str(file), "--entity", "supplier", "--id", "web=ref", "--date-order", "MDY", *project]
    assert run(command) == 0
    out, err = capsys.readouterr()
    assert "read 2 = accepted 1 + rejected 1" in out
    assert "web.csv, at line 3: since: 'never'" in err
    assert run(["delete", f"@{write(tmp_path, 'ids.txt', 'web/1')}", *project]) == 0
    assert "1 deleted" in capsys.readouterr().out
    file.write_text("ref,since\n2,never\n")
    assert run(command) == 1
