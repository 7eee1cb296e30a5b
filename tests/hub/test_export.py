import gzip

import polars as pl
import pyoxigraph
import pytest

from semhub import Hub
from semhub.cli.app import run
from semhub.model.access import Principal, Role
from semhub.model.errors import ForbiddenError, InputError
from tests.support.suppliers import write_project

ALDER = {"id": 1, "name": "=Alder()", "phone": "+44 20 7946 0000", "email": "a@alder.example"}


@pytest.fixture
def hub(tmp_path):
    with Hub.open(write_project(tmp_path, pii=["email"])) as hub:
        upsert(hub, ALDER, {"id": 2, "name": "Birch"}, {"id": 3, "name": "Cedar"}, {"id": 4, "name": "Elm"})
        yield hub


def upsert(hub, *rows):
    hub.upsert("Supplier", rows, as_source="erp", id="id")


def test_a_view_is_written_in_the_format_of_its_extension(hub, tmp_path):
    for name, read, first in (
        ("a.csv", pl.read_csv, "'=Alder()"),
        ("a.parquet", pl.read_parquet, "=Alder()"),
        ("a.jsonl.gz", pl.read_ndjson, "=Alder()"),
    ):
        assert hub.export("Supplier", tmp_path / name).rows == 4
        assert read(tmp_path / name).select("name", "phone").row(0) == (first, ALDER["phone"])


@pytest.mark.parametrize(
    ("view", "owner"),
    [("Supplier", "_entity_id"), ("semhub.crosswalk", "entity_id"), ("semhub.lineage", "entity_id")],
)
def test_a_warehouse_can_follow_merges_and_deletions(hub, view, owner):
    copy, commit = hub.view(view), hub.commit
    hub.merge("erp/1", "erp/2")
    hub.delete("erp/3")
    upsert(hub, {"id": 5, "name": "Fir"})
    delta = hub.view(view, since=commit)
    assert delta.filter("_deleted").select(owner, "_merged_into").rows() == [("E2", "E1"), ("E3", None)]
    assert "E4" not in delta[owner]
    followed = pl.concat(
        [copy.join(delta, on=owner, how="anti"), delta.filter(~pl.col("_deleted")).select(copy.columns)]
    )
    assert set(followed.rows()) == set(hub.view(view).rows())
    assert hub.view(view, since=hub.commit).is_empty()


def test_the_store_is_for_the_cleared_and_views_are_redacted(hub, tmp_path):
    hub.export(None, tmp_path / "all.nq.gz")
    quads = pyoxigraph.parse(
        gzip.decompress((tmp_path / "all.nq.gz").read_bytes()), pyoxigraph.RdfFormat.N_QUADS
    )
    assert ALDER["email"] in {quad.object.value for quad in quads}
    reader = hub.acting_as(Principal("ann", Role.READER))
    assert reader.view("Supplier")["email"].null_count() == 4
    with pytest.raises(ForbiddenError):
        reader.export(None, tmp_path / "all.nq")


def test_a_mistaken_export_writes_nothing(hub, tmp_path):
    for view, name, since in (
        ("Supplier", "a.txt", None),
        (None, "a.csv", None),
        ("Supplier", "a.csv", 99),
        ("Supplier", ".semhub/a.csv", None),
    ):
        with pytest.raises(InputError):
            hub.export(view, tmp_path / name, since=since)
        assert not (tmp_path / name).exists()


def test_the_command_prints_the_commit_to_go_on_from(tmp_path, capsys):
    with Hub.open(write_project(tmp_path)) as hub:
        upsert(hub, ALDER)
    assert (
        run(
            [
                "export",
                "semhub.changes",
                "--out",
                str(tmp_path / "a.csv"),
                "--since",
                "0",
                "-p",
                str(tmp_path),
            ]
        )
        == 0
    )
    assert "as of commit 1." in capsys.readouterr().out
    assert pl.read_csv(tmp_path / "a.csv")["kind"].to_list() == ["created"]
