"""A project that `init` wrote, in the nights that follow."""

import polars as pl
import pytest

import semhub
from semhub.model.errors import InputError


@pytest.fixture
def hub(tmp_path):
    shop = pl.DataFrame({"SKU": ["S1", "S2"], "Title": ["Kettle", "Lamp"], "Brand": ["Arko", "Belt"]})
    other = pl.DataFrame({"SKU": ["S1"], "Title": ["Rake"], "Brand": ["Cole"]})
    semhub.init(tmp_path, {"shop": shop, "depot": other}, "Product", id="SKU")
    with semhub.Hub.open(tmp_path) as hub:
        hub.run()
        yield hub


@pytest.mark.parametrize("column", ["shop_id", "SKU"])
def test_an_upsert_knows_the_ids_of_a_saved_source(hub, column):
    loaded = hub.upsert("Product", [{column: "S1", "title": "Steel kettle"}], as_source="shop")
    assert (loaded.keys, loaded.tally.updated) == (["shop/S1"], 1)


def test_so_does_one_whose_rows_name_their_source(hub):
    row = '{source: "shop", shop_id: "S1", title: "Urn"}'
    hub.graphql(f"mutation {{ upsertRecords(records: [{row}]) {{ deleted }} }}")
    assert titles(hub) == ["Lamp", "Rake", "Urn"]


def test_a_renamed_column_empties_nothing(hub, tmp_path):
    (file := tmp_path / "night.csv").write_text("SKU,Name,Brand\nS1,Kettle,Arko\n")
    with pytest.raises(InputError, match=r"no column 'Title'.*If it is now 'Name'"):
        hub.load(file, as_source="shop")
    assert "Kettle" in hub.view("Product")["title"]


def test_tombstones_need_no_other_column(hub):
    loaded = hub.load(pl.DataFrame({"SKU": ["S1"], "gone": [True]}), as_source="shop", deleted="gone")
    assert (loaded.tally.deleted, loaded.warnings) == (1, [])


def test_python_offers_what_the_commands_do(hub):
    query = "query($id: ID!) { product(id: $id) { title } }"
    assert hub.graphql(query, {"id": "shop/S2"})["data"] == {"product": {"title": "Lamp"}}
    assert hub.explain("shop/S1") == hub.explain_entity("shop/S1")
    assert hub.explain("shop/S1", "shop/S2") == hub.explain_pair("shop/S1", "shop/S2")
    clusters = hub.view("semhub.crosswalk").select("source", "entity_id", id="source_id")
    assert semhub.evaluate(clusters, clusters).pairwise.f1 == 1


@pytest.fixture
def orders(hub):
    sales = {"sales": pl.DataFrame({"no": ["A"], "sku": ["S1"]})}
    hub.add(sales, "Sale", id="no", references={"sku": "Product@shop"}, match=False)
    hub.run()


def titles(hub):
    return sorted(hub.view("Product")["title"])


@pytest.mark.parametrize("column", ["shop_id", "SKU"])
@pytest.mark.usefixtures("orders")
def test_a_record_that_comes_as_properties_keeps_its_referrers(hub, tmp_path, column):
    target = hub.entity("shop/S1").id
    hub.upsert("Product", [{column: "S1", "title": "Steel kettle"}], as_source="shop")
    assert hub.view("Sale")["sku_entity_id"].to_list() == [target]
    (file := tmp_path / "shop.csv").write_text(f"{column},title\nS1,Tin kettle\n")
    assert hub.load(file, "Product").tally.updated == 1
    assert hub.view("Sale")["sku_entity_id"].to_list() == [target]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param(
            lambda hub: hub.upsert("Product", [{"SKU": "S1", "title": "Urn"}], as_source="shop"),
            ["Lamp", "Rake", "Urn"],
            id="upsert",
        ),
        pytest.param(lambda hub: hub.delete("shop/S1"), ["Lamp", "Rake"], id="delete"),
        pytest.param(lambda hub: hub.erase("shop/S1"), ["Lamp", "Rake"], id="erase"),
    ],
)
def test_a_run_on_the_same_files_undoes_no_later_change(hub, change, expected):
    change(hub)
    hub.run()
    assert titles(hub) == expected
    hub.run(force=True)
    assert titles(hub) == ["Kettle", "Lamp", "Rake"]


def test_erasure_leaves_no_row_that_an_upsert_had_replaced(hub):
    hub.upsert("Product", [{"SKU": "S1", "title": "Urn"}], as_source="shop")
    hub.erase("shop/S1")
    assert hub.sparql("SELECT * { GRAPH ?g { ?s ?p ?o FILTER CONTAINS(STR(?o), 'Kettle') } }").rows() == []


def test_a_file_that_empties_a_property_says_so(hub, tmp_path):
    (file := tmp_path / "shop.csv").write_text("SKU,title\nS1,Urn\n")
    for options in ({}, {"as_source": "shop"}):
        (warning,) = hub.load(file, "Product", **options).warnings
        assert "brand" in warning.lower()
        assert "now empty" in warning


@pytest.fixture
def timed(tmp_path):
    rows = pl.DataFrame({"SKU": ["S1"], "Title": ["Kettle"], "changed": ["2024-03-02"]})
    semhub.init(tmp_path, {"shop": rows}, "Product", id="SKU", updated="changed")
    with semhub.Hub.open(tmp_path) as hub:
        hub.run()
        yield hub


def test_an_upsert_knows_the_times_of_a_saved_source(timed):
    old = {"SKU": "S1", "title": "Urn", "changed": "2024-03-01"}
    assert timed.upsert("Product", [old], as_source="shop").tally.stale == 1


def test_bare_tombstones_need_no_times(timed):
    gone = pl.DataFrame({"SKU": ["S1"], "gone": [True]})
    assert timed.load(gone, as_source="shop", deleted="gone").tally.deleted == 1
