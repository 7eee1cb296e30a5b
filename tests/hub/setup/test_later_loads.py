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
