import random

import pytest

from semhub.hub.browsing import Browsing
from semhub.hub.browsing.selections import Condition, Operator, Order, Selection, Window
from tests.support.scenario import Scenario


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """Suppliers with ties and gaps, whose ids are mixed with orders' and thinned by merges and deletes."""
    scenario, draw = (
        Scenario(tmp_path_factory.mktemp("browsing"), rating={"datatype": "integer"}),
        random.Random(1),
    )
    for source in ("erp", "crm"):
        scenario.load(
            {
                f"{source}/{n}": {
                    "code": f"{source}{n}",
                    "tax": f"T{n}" if n < 3 else None,
                    "city": draw.choice(["Ayr", "Zürich", None]),
                    "rating": draw.choice([2, 10, None]),
                }
                for n in range(8)
            }
        )
        scenario.load(
            {f"{source}/o{n}": {"number": str(n), "supplier": f"{source}0"} for n in range(3)}, "Order"
        )
        Browsing.of(scenario.hub).count("Supplier")
    scenario.hub.delete("erp/5")
    with scenario.hub as hub:
        yield hub


def walk(page_at, backwards):
    found, window = [], Window(5, from_end=backwards)
    while True:
        page = page_at(window)
        found = [*page.entities, *found] if backwards else [*found, *page.entities]
        if not (page.has_previous if backwards else page.has_next):
            return [entity.id for entity in found]
        window = (
            Window(5, before=page.cursors[0], from_end=True) if backwards else Window(5, page.cursors[-1])
        )


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    ("order", "sql"),
    [
        ([], ""),
        ([Order("rating")], "rating NULLS LAST,"),
        ([Order("city", True), Order("rating")], "city DESC NULLS LAST, rating NULLS LAST,"),
    ],
)
def test_pages_give_each_entity_once_in_order(hub, order, sql, backwards):
    expected = hub.sql(f"SELECT _entity_id FROM Supplier ORDER BY {sql} substr(_entity_id, 2)::INT").rows()
    found = walk(lambda window: Browsing.of(hub).browse("Supplier", order, window), backwards)
    assert found == [entity_id for (entity_id,) in expected]
    assert len(found) == Browsing.of(hub).count("supplier") == 12


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("order", [[], [Order("number", True)]])
def test_referrers_are_paged_like_any_listing(hub, order, backwards):
    supplier = hub.entity("crm/0").id

    def page_at(window):
        found = Browsing.of(hub).referrers([supplier, "E4"], "Order", "supplier", order, window)
        assert (found[supplier].total, found["E4"].total) == (6, 0)
        return found[supplier].page

    assert walk(page_at, backwards) == [
        entity.id for entity in Browsing.of(hub).browse("Order", order).entities
    ]


@pytest.mark.parametrize(
    ("selection", "count"),
    [
        (Selection("Supplier", merged=True), 3),
        (Selection("Supplier", source="crm", merged=False), 5),
        (Selection("Supplier", search="CRM7"), 1),
        (Selection("Supplier", search="'; --"), 0),
        (Selection("Supplier", Condition("tax", Operator.IN, ["T1", "T9"])), 1),
    ],
)
def test_a_selection_is_counted(hub, selection, count):
    assert Browsing.of(hub).count(selection) == len(Browsing.of(hub).browse(selection).entities) == count


@pytest.mark.parametrize("words", ["zurich", "e4", "nowhere"])
def test_a_search_is_counted_with_its_first_page(hub, words):
    browsing, selection = Browsing.of(hub), Selection("Supplier", search=words)
    page, total = browsing.browse_and_count(selection, [Order("rating")], Window(2))
    assert (page, total) == (
        browsing.browse(selection, [Order("rating")], Window(2)),
        browsing.count(selection),
    )


def test_facets_count_what_a_search_finds(hub):
    (facet,) = Browsing.of(hub).facets("Supplier", ["city"])
    assert dict(facet.counts)["Zürich"] == Browsing.of(hub).count(Selection("Supplier", search="zurich")) > 0


def test_the_overview_adds_up(hub):
    _, suppliers = Browsing.of(hub).overview()
    assert (suppliers.records, suppliers.entities, suppliers.merged_entities) == (15, 12, 3)
    assert suppliers.duplicate_rate == pytest.approx(0.2)
    assert [(each.source, each.records) for each in suppliers.sources] == [("crm", 8), ("erp", 7)]


def test_a_plain_page_needs_no_view(hub, monkeypatch):
    monkeypatch.setattr(Browsing, "sql", None)
    assert len(Browsing.of(hub).browse("Supplier", window=Window(4)).entities) == 4
