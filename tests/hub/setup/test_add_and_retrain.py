import polars as pl
import pytest

import semhub
from semhub import Hub
from semhub.hub.configuration.options import MATCHING
from semhub.model.access import Principal, Role
from semhub.model.errors import ForbiddenError, InputError
from tests.support.customer_files import customer_tables, groups_in

TABLES, TRUTH = customer_tables(60)


@pytest.fixture
def hub(tmp_path):
    semhub.init(tmp_path, {"billing": TABLES["billing"]}, "Customer", id="acct_no")
    with Hub.open(tmp_path) as opened:
        yield opened


def options_of(hub):
    (options,) = hub.workspace.project.mastering("Customer").matching.values()
    return options


@pytest.mark.parametrize("loaded", [False, True])
def test_a_new_source_is_aligned_and_its_new_columns_count(hub, loaded):
    if loaded:
        hub.run()
    added = hub.add({"crm": TABLES["crm"]}, "customer", id="Cust No", trust=["crm"])
    assert added.alignment.feeds[0]["account_holder"].columns == ("First Name", "Surname")
    compared = {field.property for field in options_of(hub).learned.fields}
    assert "email" in compared
    assert not compared & {"acct_no", "crm_id"}
    assert hub.workspace.project.mastering("Customer").merging.default.source_weights == {"crm": 1}
    assert hub.run().succeeded
    merged = [group for group in groups_in(hub) if len(group) > 1]
    assert sum(len({TRUTH[key] for key in group}) == 1 for group in merged) > max(0.9 * len(merged), 40)


def test_a_datatype_is_widened_rather_than_lose_a_row(hub):
    row = TABLES["billing"].head(1).with_columns(balance=pl.lit("on hold"))
    added = hub.add({"legacy": row}, "Customer", id="acct_no")
    assert any("balance is string, not decimal" in note for note in added.notes)
    hub.run()
    assert hub.view("semhub.rejects").is_empty()


def test_a_new_source_is_not_taken_to_be_unique(tmp_path):
    semhub.init(tmp_path, {"crm": TABLES["crm"]}, "Customer", id="Cust No", unique_per_source=True)
    with Hub.open(tmp_path) as hub:
        hub.add({"shop": TABLES["shop"]}, "Customer", id="c1")
        assert options_of(hub).linking.unique_sources == {"crm"}


def test_retraining_uses_decisions_and_keeps_edits(hub):
    hub.add({"crm": TABLES["crm"]}, "Customer", id="Cust No")
    hub.run()
    edits = hub.editor().setting(MATCHING, "Customer", "vetoes", ["birth_date"])
    unknown = [{"entityPropertyPath": "city", "values": ["nowhere"]}]
    hub.save(hub.editor(edits).setting(MATCHING, "Customer", "placeholders", unknown))
    pair = min(sorted(group) for group in groups_in(hub) if len(group) == 2)
    hub.unmerge(pair[0])
    hub.merge("crm/001", "crm/002")
    before, commit = options_of(hub), hub.commit
    statistics = list((hub.workspace.data / "statistics").iterdir())

    previewed = hub.retrain(preview=True)
    assert (options_of(hub), hub.commit) == (before, commit)
    assert list((hub.workspace.data / "statistics").iterdir()) == statistics

    retrained, after = hub.retrain(), options_of(hub)
    assert "decided pairs" in retrained.notes[0]
    assert retrained.files == previewed.files == ("match-options/Customer.json",)
    assert retrained.outcome.events.height == previewed.outcome.events.height
    assert after.vetoes == before.vetoes
    assert before.placeholders[0] in after.placeholders
    assert frozenset(pair) not in groups_in(hub)
    assert not hub.verify()


def test_retraining_needs_a_developer_and_a_learned_model(hub):
    with pytest.raises(ForbiddenError):
        hub.acting_as(Principal("sam", Role.STEWARD, cleared=True)).retrain()
    hub.add({"notes": pl.DataFrame({"text": ["hello"]})}, "Note", match=False)
    with pytest.raises(InputError, match="Note has no learned model"):
        hub.retrain("Note")
