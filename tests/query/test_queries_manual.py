"""The examples of docs/queries.md."""

import json

import polars as pl
import pytest

from semhub.hub.documents.documents import DocumentAccess, DocumentEdit
from semhub.model.errors import InputError
from tests.support.docs import examples
from tests.support.shop import serving_postgres, shop
from tests.support.suppliers import write

PAGE = "docs/queries.md"
CART = {"cart": {"id": 7, "item": [{"sku": "tea", "quantity": 3}, {"sku": "cup"}]}}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with shop(tmp_path_factory.mktemp("shop")) as hub:
        yield hub


def test_sql_and_sparql(hub):
    spent, seniority = (hub.sql(query).rows() for query in examples(PAGE, "sql"))
    assert (spent, seniority) == ([("Ada", 2, 20), ("Çem", 1, 7)], [("Ada", 1), ("Çem", 2)])
    assert hub.sparql(*examples(PAGE, "sparql")).rows() == [("Ada", 20), ("Çem", 7)]


def test_a_result_is_an_arrow_table_to_other_libraries(hub):
    assert pl.DataFrame(hub.sql("SELECT 1 AS a, 2 AS a")).rows(named=True) == [{"a": 1, "a_2": 2}]


def test_pandas(hub):
    with serving_postgres(hub) as port:
        names = {"secret": hub.add_user("ana", "reader"), "port": port}
        exec(*examples(PAGE, "python"), names)
        names["engine"].dispose()
    assert len(names["customers"]) == 3


def test_templates_apply_to_stored_documents_and_follow_edits(hub):
    folder, [items], [carts] = hub.workspace.folder, examples(PAGE, "json"), examples(PAGE, "xml")
    DocumentAccess.of(hub).write_documents(
        [DocumentEdit("/carts/7.json", json.dumps(CART), collections=["carts"])]
    )
    write(folder, "tde/items.json", items)
    write(folder, "tde/carts.xml", carts)
    joined = "SELECT items, sku, quantity FROM shop.cart JOIN shop.item ON item.cart = cart.id ORDER BY sku"
    assert hub.sql(joined).rows() == [(2, "cup", 1), (2, "tea", 3)]
    assert hub.sparql("SELECT ?sku { <urn:cart:7> <urn:holds> ?sku } ORDER BY ?sku").rows() == [
        ("cup",),
        ("tea",),
    ]

    write(folder, "tde/items.json", items.replace('"default": "1"', '"default": "12"'))
    assert hub.sql(joined).rows() == [(2, "cup", 12), (2, "tea", 3)]
    with pytest.raises(InputError, match=r"shop\.cart\.id"):
        DocumentAccess.of(hub).write_documents([DocumentEdit("/carts/8.json", '{"cart": {"id": "eight"}}')])
