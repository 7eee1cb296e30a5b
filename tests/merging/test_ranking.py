from decimal import Decimal

import pytest

from semhub.merging.merger import Merger
from semhub.model.documents import Documents
from semhub.model.merge_options import trusting
from tests.support.merging import (
    SUPPLIER,
    TRUST,
    envelope,
    golden,
    merge,
    merger_of,
    step,
    supplier,
    values,
    weights,
)

NAMES = [
    supplier("crm/1", 1, name="Fir"),
    supplier("crm/2", 2, name="Fir"),
    supplier("shop/1", 3, name="Fir & Daughters"),
    supplier("web/1", 4, name="Fir Ltd"),
]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        pytest.param({}, ["Fir Ltd", "Fir & Daughters", "Fir"], id="time only breaks ties"),
        pytest.param(weights(5, crm=3, web=4), ["Fir", "Fir & Daughters", "Fir Ltd"], id="sources add up"),
        pytest.param(weights(5, 8, crm=3, web=4), ["Fir Ltd", "Fir", "Fir & Daughters"], id="time weight"),
        pytest.param(
            weights(3, shop=3, web=4), ["Fir Ltd", "Fir & Daughters", "Fir"], id="weights do not add"
        ),
        pytest.param({"maxValues": 2, **weights(9)}, ["Fir & Daughters", "Fir Ltd"], id="max values"),
        pytest.param({"maxSources": 1, **weights(crm=3, web=4)}, "Fir Ltd", id="a source is a record"),
        pytest.param(
            {"maxSources": 2, **weights(crm=3, web=4)}, ["Fir", "Fir Ltd"], id="unselected ones count"
        ),
        pytest.param({"maxSources": 1, **weights(time=5, crm=4)}, "Fir Ltd", id="time selects sources"),
        pytest.param(
            {"retainDuplicateValues": True}, ["Fir Ltd", "Fir & Daughters", "Fir", "Fir"], id="duplicates"
        ),
        pytest.param({"rankBy": "trust", "maxValues": 1, **weights(crm=3, web=4)}, "Fir Ltd", id="trust"),
        pytest.param({"rankBy": "frequency, longest"}, ["Fir", "Fir & Daughters", "Fir Ltd"], id="frequency"),
        pytest.param({"rankBy": "shortest"}, ["Fir", "Fir Ltd", "Fir & Daughters"], id="shortest"),
        pytest.param({"rankBy": "oldest", "maxSources": 1}, "Fir", id="oldest"),
        pytest.param({"valuePriority": ["x", " FIR"]}, ["Fir", "Fir Ltd", "Fir & Daughters"], id="priority"),
    ],
)
def test_a_rule_orders_and_limits_values(rule, expected):
    assert values(merger_of(step(rules={"name": rule})), *NAMES)["name"] == expected


def test_a_value_ranks_as_its_best_record_does():
    records = supplier("erp/1", 1, name="A"), supplier("erp/2", 2, name="B"), supplier("web/1", 3, name="A")
    assert values(merger_of(step(TRUST)), *records)["name"] == "B"


def test_ties_go_to_the_earlier_member_and_no_time_is_oldest():
    merger = merger_of(step(TRUST))
    assert values(merger, supplier("erp/1", name="A"), supplier("erp/2", name="B"))["name"] == "A"
    assert values(merger, supplier("erp/1", name="A"), supplier("erp/2", 1, name="B"))["name"] == "B"


def test_a_rule_outranks_its_strategy_and_ignores_the_default():
    options = step(TRUST, {"name": {"mergeStrategyName": "usual", "maxValues": 2}, "tax": {}})
    records = [supplier(f"{source}/1", name=source, tax=source) for source in ("web", "crm", "erp")]
    assert values(merger_of(options), *records) == {"name": ["erp", "crm"], "tax": ["web", "crm", "erp"]}


def test_99_values_are_kept_unless_all_are_asked_for():
    records = [supplier(f"erp/{n}", name=str(n), tax=str(n)) for n in range(120)]
    found = values(merger_of(step(rules={"tax": {"maxValues": "All"}})), *records)
    assert (len(found["name"]), len(found["tax"])) == (99, 120)


def test_trusting_falls_back_on_frequency_and_keeps_lists():
    merger = Merger(trusting(SUPPLIER, ["erp"]), SUPPLIER, None)
    records = [supplier(f"web/{n}", name=name, tax="w", tags=[name]) for n, name in enumerate("ABB")]
    found = values(merger, *records, supplier("erp/1", tax="e"))
    assert found == {"name": "B", "tax": "e", "tags": ["B", "A"]}


@pytest.mark.parametrize(
    "headers",
    [
        {"sources": [{"name": "load"}, {"datahubSourceName": "erp"}]},
        {"sources": {"name": "erp"}},
        {"datahubSourceName": "erp"},
    ],
)
def test_any_source_name_in_the_envelope_has_its_weight(headers):
    records = supplier("crm/1", name="A"), supplier("file/1", headers=headers, name="B")
    assert values(merger_of(step(TRUST)), *records)["name"] == "B"


@pytest.mark.parametrize("changed", ["2024-03-09", "2024-03-09 10:00", "2024-03-05T01:00:00+00:30"])
def test_the_timestamp_path_comes_before_the_source_time(changed):
    options = step(TRUST, lastUpdatedLocation={"documentXPath": "/envelope/instance/Supplier/changed"})
    records = supplier("erp/1", 5, name="A", changed="soon"), supplier("erp/2", 1, name="B", changed=changed)
    assert values(merger_of(options), *records)["name"] == "B"


def test_load_time_never_ranks():
    records = [
        supplier(f"erp/{n}", headers={"createdOn": f"202{n}-01-01T00:00:00Z"}, name=str(n)) for n in (1, 2)
    ]
    assert values(merger_of(step(TRUST)), *records)["name"] == "1"


@pytest.mark.parametrize("blank", ["", "  ", None])
@pytest.mark.parametrize("conventions", ["data-hub", "smart-mastering"])
def test_a_blank_wins_only_in_smart_mastering(blank, conventions):
    merger = merger_of(step(TRUST, conventions=conventions))
    merged = golden(merger, supplier("erp/1", name=blank, tax=blank), supplier("web/1", name="Fir"))
    name = "Fir" if conventions == "data-hub" else blank
    assert envelope(merged)["instance"]["Supplier"] == {"name": name, "tax": blank}


def test_a_placeholder_yields_to_a_real_value_but_not_to_a_blank():
    merger = merger_of(step(TRUST), placeholders={"tax": frozenset({"000"}), "phone": frozenset({"n/a"})})
    records = supplier("erp/1", tax="000", phone=" "), supplier("web/1", tax="T1", phone="N/A ")
    assert values(merger, *records) == {"tax": "T1", "phone": "N/A "}


def test_numbers_keep_their_digits_and_compare_by_value():
    credits = [Decimal(text) for text in ("1.50", "1.5", "12345678901234567890.01")]
    merged = golden(merger_of(step()), *(supplier(f"erp/{n}", credit=c) for n, c in enumerate(credits)))
    assert '"credit":[1.50,12345678901234567890.01]' in merged.content


ADDRESSES = [
    supplier("crm/1", street="9 Dock Rd", city="Norby", phone="100"),
    supplier("erp/1", city="Eastby", status="active", phone="100"),
    supplier("web/1", status="blocked", phone="200"),
]


def grouped(**group):
    rules = {
        "status": {"mergeStrategyName": "usual", "valuePriority": ["blocked", "active"]},
        "phone": {"mergeStrategyName": "usual", "maxValues": 2},
    }
    groups = [{"name": "address", "properties": ["street", "city"], **group}]
    return merger_of(step(TRUST, rules, mergeGroups=groups), placeholders={"street": frozenset({"?"})})


def test_groups_priorities_and_lists_work_together():
    found = values(grouped(), *ADDRESSES)
    assert found == {"phone": ["100", "200"], "street": "9 Dock Rd", "city": "Norby", "status": "blocked"}
    origins = merge(grouped(), ADDRESSES, properties=["phone"]).origins
    assert origins.select("rank", "value", "row").rows() == [(0, "100", 1), (0, "100", 0), (1, "200", 2)]


def test_a_group_by_rank_leaves_out_what_its_record_lacks():
    found = values(grouped(prefer="rank"), *ADDRESSES)
    assert (found.get("street"), found["city"]) == (None, "Eastby")


def test_a_placeholder_does_not_complete_a_group():
    records = (
        supplier("erp/1", street="?", city="Eastby"),
        supplier("web/1", street="9 Dock Rd", city="Norby"),
    )
    assert values(grouped(), *records) == {"street": "9 Dock Rd", "city": "Norby"}


def test_explain_gives_the_rule_the_losers_and_the_reasons():
    explained = {
        e.property: e for e in grouped().explain(Documents.of(ADDRESSES), {"tax": "T9", "street": None})
    }

    def story(name):
        return [(c.text, c.rank, [r.row for r in c.records], c.reason) for c in explained[name].candidates]

    assert explained["phone"].rule == "rule for phone, strategy usual"
    assert explained["phone"].candidates[0].weights == {"trust": 3}
    assert story("phone") == [
        ("100", 0, [1, 0], "from a more trusted source"),
        ("200", 1, [2], "from a less trusted source"),
    ]
    assert story("status") == [
        ("blocked", 0, [2], "higher in the value priority"),
        ("active", None, [1], "lower in the value priority"),
    ]
    assert story("city") == [
        ("Norby", 0, [0], "from the record that won its group"),
        ("Eastby", None, [1], "its group was taken from another record"),
    ]
    assert story("tax") == [("T9", 0, [], "pinned by a steward")]
    assert story("street")[1] == ("9 Dock Rd", None, [0], "overruled by a pin")
