"""Decisions outrank rules, last, and can be revoked."""

import pytest

from semhub.model.errors import InputError, NotFoundError, OutdatedError
from tests.hub.test_identity import TIE, load_singly
from tests.support.suppliers import set_matching

THREE = {
    "erp/1": {"name": "Alder"},
    "crm/1": {"name": "Birch", "phone": "200"},
    "web/1": {"name": "Cedar", "city": "Norby"},
}
PAIR = {"erp/1": {"tax": "T1"}, "crm/1": {"tax": "T1"}}


@pytest.fixture
def merged(scenario):
    load_singly(scenario, THREE)
    scenario.hub.merge("E1", "E2")
    scenario.hub.merge("E1", "E3")
    return scenario


def test_s12_unmerge_any_member(merged):
    merged.hub.unmerge("crm/1", reason="another firm")

    assert merged.crosswalk() == {"erp/1": "E1", "web/1": "E1", "crm/1": "E2"}
    assert merged.values("E1") == {"name": "Alder", "city": "Norby"}
    last = merged.hub.history("E1")[-1].commit
    assert (last.author, last.action, last.reason) == (merged.hub.principal.name, "unmerge", "another firm")


def test_unmerge_the_last_merge(merged):
    merged.hub.unmerge("E1", last=True)
    assert merged.crosswalk() == {"erp/1": "E1", "crm/1": "E1", "web/1": "E3"}


def test_unmerging_the_last_merge_parts_all_that_it_joined(scenario):
    load_singly(scenario, THREE)
    scenario.hub.merge("E1", "E2", "E3")
    scenario.hub.unmerge("E1", last=True)
    assert scenario.crosswalk() == {"erp/1": "E1", "crm/1": "E2", "web/1": "E3"}


def test_unmerging_a_former_id_takes_out_only_its_records(merged):
    merged.hub.unmerge("E2")
    assert merged.crosswalk() == {"erp/1": "E1", "crm/1": "E2", "web/1": "E1"}


def test_a_pin_stays_with_its_record_when_the_others_leave(scenario):
    scenario.load(PAIR)
    scenario.hub.pin("erp/1", "city", "Norby")
    scenario.load({"crm/1": {"tax": "T2"}})
    scenario.load({"crm/1": {"tax": "T3"}})
    assert scenario.values("crm/1") == {"tax": "T3"}
    assert [found.property for found in scenario.hub.explain_entity("crm/1").properties] == ["tax"]

    scenario.hub.unpin("crm/1", "city")
    assert scenario.values("erp/1")["city"] == "Norby"


def test_a_record_that_was_taken_out_inherits_no_pin(merged):
    merged.hub.pin("erp/1", "status", "blocked")
    merged.hub.unmerge("crm/1")
    merged.hub.delete("erp/1")
    assert [merged.values(key).get("status") for key in ("crm/1", "web/1")] == [None, "blocked"]


def test_verdicts_given_together_cannot_join_what_one_of_them_keeps_apart(scenario):
    scenario.load({key: {"name": "Alder"} for key in THREE})
    reviews = scenario.hub.reviews().reviews
    with pytest.raises(InputError, match="would join crm/1 and web/1"):
        scenario.hub.decide(
            *(review.verdict(same="erp/1" in (review.left, review.right)) for review in reviews)
        )

    scenario.hub.decide(*(review.verdict(same=True) for review in reviews))
    assert scenario.groups() == [sorted(THREE)]


def test_unmerge_everything(merged):
    merged.hub.unmerge("E1")
    assert merged.crosswalk() == {"erp/1": "E1", "crm/1": "E2", "web/1": "E3"}


def test_an_unmerge_that_does_not_block_lapses_when_a_record_changes(scenario):
    scenario.load(PAIR)
    scenario.hub.unmerge("crm/1", block=False)
    scenario.load(PAIR)
    assert len(scenario.groups()) == 2

    scenario.load({"crm/1": {"tax": "T1", "city": "Norby"}})
    assert len(scenario.groups()) == 1


def test_a_lapsed_unmerge_does_not_bring_back_the_merge_that_it_undid(merged):
    merged.hub.unmerge("crm/1", block=False)
    merged.load({"crm/1": {"name": "Birch Ltd"}})
    assert merged.groups() == [["crm/1"], ["erp/1", "web/1"]]


def test_s13_not_the_same_lasts(scenario):
    scenario.load(PAIR)
    decided = scenario.hub.not_same("erp/1", "crm/1")
    scenario.load(PAIR)
    scenario.load({"web/1": {"tax": "T1"}})
    scenario.reopen()
    scenario.hub.rebuild()
    assert scenario.groups() == [["crm/1"], ["erp/1"], ["web/1"]]
    assert scenario.tasks() == [("crm/1", "web/1"), ("erp/1", "web/1")]

    scenario.hub.revoke(decided.bundle.number)
    assert scenario.groups() == [["crm/1", "erp/1", "web/1"]]


def test_s14_the_same_lasts(scenario):
    load_singly(scenario, {"erp/1": {"name": "Alder"}, "crm/1": {"name": "Birch"}})
    bundle = scenario.hub.merge("erp/1", "crm/1", reason="one owner").bundle
    scenario.load({"crm/1": {"name": "Birch", "phone": "300"}})
    set_matching(scenario.folder, merge_at=120)
    scenario.hub.rebuild()
    assert scenario.crosswalk() == {"erp/1": "E1", "crm/1": "E1"}
    assert scenario.hub.explain_pair("erp/1", "crm/1").decisions == [bundle]

    scenario.hub.revoke(bundle.number)
    assert scenario.crosswalk() == {"erp/1": "E1", "crm/1": "E2"}


def test_s15_the_queue_cannot_contradict_itself(scenario):
    scenario.load(TIE)
    first, second = sorted(scenario.hub.reviews(ambiguous=True).reviews, key=lambda review: review.left)

    scenario.hub.decide(first.verdict(same=True))
    with pytest.raises(OutdatedError, match="erp/1"):
        scenario.hub.decide(second.verdict(same=True))
    commit = scenario.hub.commit
    scenario.hub.decide(first.verdict(same=True))
    assert scenario.hub.commit == commit

    scenario.hub.decide(second.verdict(same=False))
    assert scenario.groups() == [["erp/1", "web/1"], ["erp/2"]]
    assert scenario.tasks() == []


def test_candidates_that_exclude_each_other_cannot_be_accepted_together(scenario):
    scenario.load(TIE)
    with pytest.raises(OutdatedError, match="exclude each other"):
        scenario.hub.decide(
            *(review.verdict(same=True) for review in scenario.hub.reviews(ambiguous=True).reviews)
        )


def test_a_task_stays_read_while_its_entities_stay(scenario):
    scenario.load({"erp/1": {"name": "Alder"}, "crm/1": {"name": "Alder"}})
    scenario.hub.mark_read([scenario.hub.reviews().reviews[0].id])
    scenario.load({"crm/1": {"name": "Alder", "city": "Norby"}})
    assert [review.read for review in scenario.hub.reviews().reviews] == [True]


def test_a_steward_chooses_the_surviving_id(scenario):
    load_singly(scenario, THREE)
    assert scenario.hub.merge("E1", "E2", into="E2").entity_ids == ("E2",)
    assert scenario.id_of("E1") == "E2"


def test_a_merge_preview_writes_nothing(scenario):
    load_singly(scenario, THREE)
    commit = scenario.hub.commit
    assert scenario.hub.merge_preview("E1", "E2").values == {"name": "Alder", "phone": "200"}
    assert (scenario.hub.commit, len(scenario.groups())) == (commit, 3)


def test_repeating_a_decision_changes_nothing(merged):
    merged.hub.pin("E1", "city", "Eastby")
    commit = merged.hub.commit
    merged.hub.pin("E1", "city", "Eastby")
    assert merged.hub.commit == commit


def test_a_pin_outlives_the_record_that_it_named(scenario):
    scenario.load(PAIR)
    scenario.hub.pin("erp/1", "city", "Eastby")
    scenario.hub.delete("erp/1")
    assert scenario.values("crm/1")["city"] == "Eastby"


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        pytest.param(lambda hub: hub.merge("E1"), InputError, "two different", id="one id"),
        pytest.param(lambda hub: hub.merge("E1", "crm/9"), NotFoundError, "crm/9", id="unknown record"),
        pytest.param(lambda hub: hub.pin("E1", "phoen", "1"), NotFoundError, "phone", id="misspelt property"),
        pytest.param(
            lambda hub: hub.pin("E1", "phone", ["1", "2"]), InputError, "one value", id="several values"
        ),
        pytest.param(lambda hub: hub.erase(["erp/1"]), InputError, "not list", id="a list for an id"),
        pytest.param(lambda hub: hub.revoke(9), NotFoundError, "decision 9", id="unknown decision"),
    ],
)
def test_a_faulty_decision_is_refused(scenario, call, error, words):
    scenario.load(PAIR)
    with pytest.raises(error, match=words):
        call(scenario.hub)
    assert scenario.hub.decisions() == []


@pytest.mark.parametrize("verb", ["merge", "delete", "entity"])
def test_a_list_in_place_of_ids_is_named_as_the_slip(merged, verb):
    with pytest.raises(InputError, match="an id is text, not list"):
        getattr(merged.hub, verb)(["erp/1", "crm/1"])


def test_a_closed_hub_says_so(merged):
    merged.hub.close()
    with pytest.raises(InputError, match="has been closed"):
        merged.hub.entity("E1")
    merged.reopen()
