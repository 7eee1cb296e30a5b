import json

import polars as pl
import pytest

import semhub
from semhub import Hub
from semhub.ingest.nesting import MAX_LEAVES
from tests.support import labelled as sets


def written(file, records):
    file.write_text("\n".join(map(json.dumps, records)))
    return file


def nested(row):
    return {
        "meta": {"id": row["id"]},
        "company": {"name": row["name"], "tax": row["tax"]},
        "address": {"street": row["street"], "town": row["town"], "postcode": row["postcode"]},
        "phones": [{"number": row["phone"]}],
    }


def groups(clusters, ids="id"):
    return sorted(clusters.group_by("entity_id").agg(pl.col(ids).sort())[ids].to_list())


def test_nested_records_match_as_their_flat_rows_do(tmp_path):
    table = sets.labelled(sets.companies, 300, 0.3)
    file = written(tmp_path / "erp.jsonl", map(nested, table.to_dicts()))
    flat = semhub.dedupe(table.select("id", "name", "tax", "street", "town", "postcode", "phone"), id="id")
    assert flat.entities < len(table)

    result = semhub.dedupe(file, id="meta.id")
    assert groups(result.clusters) == groups(flat.clusters)
    assert result.golden["address.town"].null_count() == 0
    assert result.golden["phones.number"].drop_nulls().str.starts_with("[").all()

    semhub.init(tmp_path / "hub", file, "Firm", id="meta.id")
    with Hub.open(tmp_path / "hub") as hub:
        hub.run()
        assert groups(hub.view("semhub.crosswalk"), "source_id") == groups(flat.clusters)
        assert set(hub.view("Firm")["address_town"]) == set(result.golden["address.town"])


def test_nested_values_align_with_flat_ones_and_keep_their_spelling_of_dates(tmp_path):
    def ann(city, born):
        return {
            "no": 1,
            "name": {"first": "Ann", "last": "Lee"},
            "address": {"city": city},
            "profile": {"dob": born},
        }

    (crm := tmp_path / "crm.csv").write_text("no,first_name,last_name,city,born\n7,Bo,Ray,Hull,1980-01-31\n")
    shop = written(tmp_path / "shop.jsonl", [ann("York", "31/12/1970")])
    added = semhub.init(tmp_path / "hub", [crm, shop], "Person", id="no")
    assert list(added.properties) == ["crm_id", "shop_id", "first_name", "last_name", "city", "born"]
    with Hub.open(tmp_path / "hub") as hub:
        hub.run()
        loaded = hub.load(written(tmp_path / "night.jsonl", [ann("Bath", "01/02/1970")]), as_source="shop")
        assert not loaded.warnings
        row = hub.view("Person").filter(shop_id="1").row(0, named=True)
        assert (row["last_name"], row["city"], str(row["born"])) == ("Lee", "Bath", "1970-02-01")


@pytest.mark.parametrize("phone", ['<phone type="work">555-0102</phone>', "<phone>555-0102</phone>"])
def test_an_elements_text_is_read_with_or_without_its_attributes(tmp_path, phone):
    (file := tmp_path / "erp.xml").write_text(
        '<all><one id="1"><phone type="home">555-0101</phone></one></all>'
    )
    semhub.init(tmp_path / "hub", file, "Thing", id="id", match=False)
    with Hub.open(tmp_path / "hub") as hub:
        hub.run()
        assert hub.view("Thing")["phone_type", "phone_text"].row(0) == ("home", "555-0101")
        file.write_text(f'<all><one id="1">{phone}</one></all>')
        hub.load(file, as_source="erp")
        assert hub.view("Thing")["phone_text"].item() == "555-0102"


def test_a_plain_load_fills_properties_that_are_named_like_paths(tmp_path):
    semhub.init(tmp_path, pl.DataFrame({"id": ["1"], "home_city": ["York"]}), "Thing", id="id", match=False)
    with Hub.open(tmp_path) as hub:
        loaded = hub.upsert("Thing", [{"id": "2", "home": {"city": "Hull"}}], as_source="web", id="id")
        assert not loaded.warnings
        assert hub.view("Thing")["home_city"].to_list() == ["Hull"]


def test_derived_ids_are_the_same_in_dedupe_and_in_a_project(tmp_path):
    file = written(tmp_path / "erp.jsonl", [{"a": {"b": "one", "c": None}}, {"a": {"b": "two", "c": "x"}}])
    semhub.init(tmp_path / "hub", file, "Thing", match=False, map={"erp.a.c": ""})
    with Hub.open(tmp_path / "hub") as hub:
        hub.run()
        assert set(hub.view("semhub.crosswalk")["source_id"]) == set(semhub.dedupe(file).clusters["id"])


def test_an_object_that_is_keyed_by_data_stays_whole(tmp_path):
    visits = {f"day{n}": n for n in range(MAX_LEAVES + 1)}
    file = written(tmp_path / "erp.jsonl", [{"id": 1, "name": "Ann", "visits": visits}])
    added = semhub.init(tmp_path / "hub", file, "Thing", id="id", match=False)
    assert list(added.properties) == ["id", "name"]
    assert "not mapped" in added.notes[0]


def test_nested_records_need_no_file(tmp_path):
    records = [{"id": 1, "home": {"city": "York"}, "tags": ["a"]}, {"id": 2, "home": None}]
    semhub.init(tmp_path, {"web": records}, "Thing", id="id", match=False)
    with Hub.open(tmp_path) as hub:
        hub.run()
        assert hub.view("Thing").sort("id")["home_city"].to_list() == ["York", None]
