"""The demo, and the examples that come with it."""

import re
import shlex

import pytest

from semhub.cli.app import run
from semhub.model.access import Principal, Role
from tests.support.docs import REPOSITORY, examples

LANGUAGES = {".sql": "sql", ".js": "optic", ".rq": "sparql"}


def test_the_demo_shows_the_point_on_one_screen(tmp_path, capsys):
    assert run(["demo", str(tmp_path / "demo")]) == 0
    screen = capsys.readouterr().out
    assert all(
        words in screen
        for words in ("Peggy", "3 customers", "wait for a steward", "semhub sparql", "semhub graphql")
    )
    assert len(screen.splitlines()) <= 50

    assert run(["demo", str(tmp_path / "demo")]) == 0
    assert capsys.readouterr().out == screen


def test_the_demo_leaves_a_folder_of_other_things_alone(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert run(["demo", str(tmp_path)]) == 1
    assert "not empty" in capsys.readouterr().err


def test_a_merged_customer_has_the_orders_of_all_its_records(demo):
    query = (REPOSITORY / "queries/customer-orders.sql").read_text()
    assert sorted(demo.sql(query).to_polars()["orderId"]) == [2001, 2002, 7001]
    assert demo.verify() == []


def test_running_again_changes_nothing_whoever_runs(demo):
    commit = demo.commit
    demo.acting_as(Principal("another", Role.DEVELOPER, cleared=True)).run()
    assert demo.commit == commit


@pytest.mark.parametrize("file", sorted((REPOSITORY / "queries").iterdir()), ids=lambda file: file.name)
def test_each_query_has_an_answer(demo, file):
    assert len(getattr(demo, LANGUAGES[file.suffix])(file.read_text()))


@pytest.mark.parametrize("file", sorted((REPOSITORY / "tde").iterdir()), ids=lambda file: file.name)
def test_each_template_fills_the_view_that_it_is_named_for(demo, file):
    assert len(demo.sql(f"SELECT * FROM {file.stem.replace('-', '_')}"))


def test_the_stewardship_page(demo, monkeypatch, capsys):
    folder = demo.workspace.folder
    demo.close()
    monkeypatch.chdir(folder)
    for line in "".join(examples("docs/stewardship.md", "console")).splitlines():
        assert run(shlex.split(line)[2:]) == 0, (line, capsys.readouterr())
    monkeypatch.chdir(folder.parent)
    exec(examples("docs/stewardship.md", "python")[0], {})


def test_the_concepts_page(demo):
    assert len(demo.sql(examples("docs/concepts.md", "sql")[0])) == 3


def test_the_provenance_graph_has_every_term_that_the_concepts_page_names(demo):
    demo.merge(
        *demo.sql("SELECT DISTINCT entity_id FROM semhub.crosswalk WHERE entity_type = 'Customer'")
        .to_polars()["entity_id"]
        .sort()[:2],
        reason="twins",
    )
    table = (REPOSITORY / "docs/concepts.md").read_text().partition("| Subject |")[2].partition("\n\n")[0]
    terms = set(re.findall(r"`((?:hub|prov|rdfs):\w+)`", table))
    query = "SELECT * {{ GRAPH graph:provenance {{ {{ ?s {0} ?o }} UNION {{ ?s a {0} }} }} }}"
    assert len(terms) > 15
    assert [term for term in terms if not len(demo.sparql(query.format(term)))] == []
