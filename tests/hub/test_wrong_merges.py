"""What must stay apart."""

from semhub.model.columns import Columns
from tests.hub.test_identity import ALDER, CHAIN, TIE
from tests.support.suppliers import set_matching


def test_s7_a_veto_holds_through_a_chain(scenario):
    scenario.load(CHAIN)
    assert scenario.groups() == [["crm/1", "erp/1"], ["web/1"]]
    [review] = scenario.hub.reviews().reviews
    assert (review.left, review.right, review.score) == ("crm/1", "web/1", 60)
    assert "tax" in review.reason


def test_s8_a_tie_is_not_guessed(scenario):
    scenario.load(TIE)
    assert len(scenario.groups()) == 3
    ambiguous = scenario.hub.reviews(ambiguous=True).reviews
    assert {(review.left, review.right) for review in ambiguous} == {("erp/1", "web/1"), ("erp/2", "web/1")}


def test_s9_one_record_per_source_when_declared(scenario):
    set_matching(scenario.folder, uniqueSources=["erp"])
    both = ALDER | {"email": "a@alder.example"}
    scenario.load({"erp/1": both, "crm/1": both, "erp/2": ALDER})
    assert scenario.groups() == [["crm/1", "erp/1"], ["erp/2"]]

    set_matching(scenario.folder)
    scenario.hub.rebuild()
    assert scenario.groups() == [["crm/1", "erp/1", "erp/2"]]


def test_s10_blanks_and_placeholders_prove_nothing(scenario):
    placeholders = [
        {"entityPropertyPath": "tax", "values": ["000"]},
        {"entityPropertyPath": "phone", "values": ["n/a"]},
    ]
    set_matching(scenario.folder, placeholders=placeholders)
    filler = {"tax": "000", "phone": "N/A", "email": "  "}
    scenario.load(
        {
            "erp/1": filler | {"name": "Alder"},
            "erp/2": filler | {"name": "Birch"},
            "crm/1": {"name": "Cedar", "tax": ""},
            "crm/2": {"name": "Damson", "tax": ""},
            "web/1": {"name": "Alder", "tax": "T1"},
        }
    )
    [review] = scenario.hub.reviews().reviews
    assert (len(scenario.groups()), review.left, review.right, review.score) == (5, "erp/1", "web/1", 30)

    scenario.hub.decide(review.verdict(same=True))
    assert scenario.values("erp/1")["tax"] == "T1"
    assert scenario.hub.records("Supplier", ["erp/1"])["erp/1"].values["tax"] == "000"


def test_s11_a_common_value_cannot_explode_the_run(scenario):
    set_matching(scenario.folder, tuning={"blockCap": 100})
    records = {f"erp/{n}": {"name": f"Firm {n}", "phone": "999"} for n in range(20_000)}
    records["erp/70"]["tax"] = records["erp/80"]["tax"] = "T1"
    early = dict(list(records.items())[:50])

    scenario.load(early)
    assert scenario.hub.reviews(limit=1).total == 50 * 49 // 2
    outcome = scenario.load({key: values for key, values in records.items() if key not in early}).outcome

    assert scenario.hub.sql("SELECT count(*) FROM Supplier").rows() == [(19_999,)]
    assert scenario.tasks() == []
    assert outcome.comparisons < 20_000
    assert any("999" in warning and "20,000" in warning for warning in outcome.warnings)


def test_a_load_can_declare_its_sources_free_of_duplicates(scenario):
    rows = [ALDER | {"id": "1"}, ALDER | {"id": "2"}]
    loaded = scenario.hub.load(
        rows, "Supplier", as_source="erp", columns=Columns(id="id", unique_per_source=True)
    )
    scenario.hub.rebuild()
    assert scenario.groups() == [["erp/1"], ["erp/2"]]
    assert "match.step.json" in loaded.warnings[0]
