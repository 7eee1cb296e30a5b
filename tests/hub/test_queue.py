"""The queue and the roster are kept in memory, and must always say what the views do."""

import random

import pytest

from semhub import Hub
from semhub.hub.browsing import Browsing
from semhub.hub.browsing.selections import Selection, Window
from semhub.model.errors import InputError
from tests.support import suppliers

SOURCES = ("erp", "c/rm", "w%eb")


def change(hub, chance):
    queue = hub.reviews().reviews
    action = chance.choice(["load", "load", "decide", "read", "delete"]) if queue else "load"
    if action == "load":
        rows = [
            {"id": str(chance.randrange(12))}
            | {name: f"{name} {chance.randrange(9)}" for name in ("name", "phone")}
            for _ in range(6)
        ]
        hub.upsert("Supplier", rows, id="id", as_source=chance.choice(SOURCES))
    elif action == "decide":
        hub.decide(chance.choice(queue).verdict(same=chance.random() < 0.7))
    elif action == "read":
        hub.mark_read([review.id for review in queue[::2]])
    else:
        hub.delete(chance.choice(queue).left)


@pytest.fixture(scope="module", params=[1, 2])
def hub(request, tmp_path_factory):
    """Both have followed each commit since the hub was empty."""
    chance, folder = random.Random(request.param), suppliers.write_project(tmp_path_factory.mktemp("queue"))
    with Hub.open(folder) as hub:
        for _ in range(16):
            Browsing.of(hub).overview()
            change(hub, chance)
        yield hub


@pytest.mark.parametrize(
    ("filters", "condition"),
    [
        ({}, "true"),
        ({"entity_type": "order"}, "false"),
        ({"read": False, "ambiguous": False}, 'NOT "read" AND NOT ambiguous'),
        ({"min_score": 30, "max_score": 30}, "score = 30"),
        ({"min_score": 31}, "score >= 31"),
        ({"min_score": 40, "max_score": 20}, "false"),
        ({"entity_id": "E1"}, "'E1' IN (entity_id, other_entity_id)"),
        ({"entity_id": "no id"}, "false"),
    ],
)
def test_the_queue_lists_what_its_view_does(hub, filters, condition):
    rows = hub.sql(f"SELECT review_id FROM semhub.reviews WHERE {condition} ORDER BY score DESC, 1").rows()
    assert rows or filters
    for offset, limit in ((0, None), (2, 3), (900, 1), (0, 0)):
        page = hub.reviews(**filters, offset=offset, limit=limit)
        assert (page.total, [(review.id,) for review in page.reviews]) == (len(rows), rows[offset:][:limit])


def test_a_negative_offset_is_refused(hub):
    with pytest.raises(InputError, match="negative"):
        hub.reviews(offset=-1)


@pytest.mark.parametrize("source", [None, *SOURCES, "unknown"])
@pytest.mark.parametrize("merged", [None, True, False])
def test_the_roster_lists_what_a_search_does(hub, source, merged):
    plain, searched = (Selection("Supplier", None, words, source, merged) for words in ("", "name"))
    assert Browsing.of(hub).count(plain) == Browsing.of(hub).count(searched)
    cursors = Browsing.of(hub).browse("Supplier").cursors
    for window in (Window(3), Window(3, from_end=True), Window(4, cursors[1], cursors[-2], from_end=True)):
        assert Browsing.of(hub).browse(plain, window=window) == Browsing.of(hub).browse(
            searched, window=window
        )


def test_the_queue_is_whole_though_it_was_first_listed_while_the_files_were_away(tmp_path):
    """As during a switch of branches. No commit follows that would bring the reviews back."""
    folder = suppliers.write_project(tmp_path / "project")
    with Hub.open(folder) as hub:
        rows = [{"id": "1", "name": "Acme", "phone": "1"}, {"id": "2", "name": "Acme", "phone": "2"}]
        hub.upsert("Supplier", rows, id="id", as_source="erp")
        names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
        for name in names:
            (folder / name).rename(tmp_path / name)
        hub.reviews()
        for name in names:
            (tmp_path / name).rename(folder / name)
        assert hub.reviews().total == hub.sql("SELECT count(*) FROM semhub.reviews").rows()[0][0] == 1
