import random

import polars as pl
import pytest

from semhub.model.documents import Documents
from semhub.paths import nodes, recovery
from semhub.views.generated import EntityColumns, GeneratedViews
from tests.support.mapping import MODELS
from tests.support.nested import mapped_readers, only_parsing


@pytest.fixture(autouse=True)
def recovering_small_batches(monkeypatch):
    monkeypatch.setattr(recovery, "QUICKER_PARSED", 0)


@pytest.mark.parametrize("format_", ["json", "xml"])
def test_stored_nested_envelopes_give_by_column_the_rows_that_they_give_one_by_one(format_, monkeypatch):
    documents = Documents(mapped_readers(random.Random(5), format_).frame)
    entities = EntityColumns("Reader", pl.Series([f"E{n}" for n in range(len(documents))]), pl.DataFrame())

    def rows():
        views = GeneratedViews(MODELS["Reader"]).rows(documents, entities)
        return {view.view: sorted(table.rows(), key=repr) for view, table in views.items()}

    with only_parsing():
        expected = rows()
    monkeypatch.setattr(nodes, "parse", None)
    assert rows() == expected
    assert len(expected) == 4
