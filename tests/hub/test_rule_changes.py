"""Understanding rules, and changing them."""

import shutil

import pytest

from semhub.model.access import Principal, Role
from semhub.model.errors import ConfigError, HookError
from tests.hub.test_identity import ALDER, load_singly
from tests.support.suppliers import set_matching, set_merging, write, write_orders, write_project


def test_s19_why_and_why_not(scenario):
    alder = {"name": "Alder", "tax": "T1"}
    scenario.load(
        {"erp/1": alder | {"phone": "100"}, "crm/1": alder | {"phone": "200"}, "web/1": {"name": "Birch"}}
    )

    [near] = scenario.hub.explain_pair("erp/1", "crm/1").scores
    outcomes = {item.rule: (item.outcome, item.points) for item in near.evidence}
    assert near.score == 90
    assert [outcomes[rule] for rule in ("tax", "name", "phone", "email")] == [
        ("agrees", 60),
        ("agrees", 30),
        ("differs", 0),
        ("unknown", 0),
    ]
    [far] = scenario.hub.explain_pair("erp/1", "web/1").scores
    assert (far.score, far.was_candidate) == (0, False)

    [phone] = [
        found for found in scenario.hub.explain_entity("erp/1").properties if found.property == "phone"
    ]
    assert [(candidate.value, candidate.kept) for candidate in phone.candidates] == [
        ("100", True),
        ("200", False),
    ]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        pytest.param(lambda folder: set_matching(folder, vetoes=["phoen"]), "phoen", id="unknown field"),
        pytest.param(
            lambda folder: set_matching(folder, tunning={"maxScan": 5}), "tunning", id="unknown setting"
        ),
        pytest.param(
            lambda folder: set_merging(
                folder, mergeRules=[{"entityPropertyPath": "tax", "mergeStrategyName": "best"}]
            ),
            "best",
            id="undefined strategy",
        ),
        pytest.param(lambda folder: set_matching(folder, merge_at=200), "150", id="unreachable threshold"),
    ],
)
def test_s20_bad_rules_fail_loudly_and_the_active_ones_stay(scenario, edit, words):
    scenario.load({"erp/1": ALDER, "crm/1": ALDER})
    edit(scenario.folder)
    with pytest.raises(ConfigError, match=words):
        scenario.load({"web/1": ALDER})
    assert scenario.groups() == [["crm/1", "erp/1"]]
    assert [hit.key for hit in scenario.hub.match("erp/1").hits] == ["crm/1"]


def test_s21_preview_a_rule_change(scenario):
    load_singly(scenario, {"erp/1": ALDER, "crm/1": ALDER})
    scenario.load({"erp/2": {"name": "Birch", "tax": "T2"}, "crm/2": {"name": "Birch", "tax": "T2"}})
    birch, before = scenario.hub.entity("erp/2"), scenario.state()
    set_matching(scenario.folder, merge_at=90)

    preview = scenario.hub.preview()
    assert (preview.outcome.count("split"), preview.outcome.count("merged")) == (1, 0)
    assert preview.new_reviews.select("left", "right").rows() == [("crm/1", "erp/1")]
    assert scenario.state() == before
    scenario.check()

    assert scenario.hub.rebuild().events.equals(preview.outcome.events)
    assert (scenario.id_of("erp/1"), scenario.hub.entity("erp/2")) == ("E1", birch)
    assert scenario.tasks() == [("crm/1", "erp/1")]


def test_a_preview_lists_changed_values(scenario):
    scenario.load({"erp/1": {"tax": "T1", "name": "Alder"}, "web/1": {"tax": "T1", "name": "Alder Supply"}})
    longest = {"entityPropertyPath": "name", "maxValues": 1, "priorityOrder": {"lengthWeight": 9}}
    set_merging(scenario.folder, mergeRules=[longest])
    assert scenario.hub.preview().changed_values.rows() == [
        ("Supplier", "E1", "name", "Alder", "Alder Supply")
    ]


def test_the_next_write_applies_edited_rules(scenario):
    scenario.load({"erp/1": ALDER, "crm/1": ALDER})
    set_matching(scenario.folder, merge_at=90)
    scenario.load({"erp/O1": {"number": "O1"}}, "Order")
    assert len(scenario.groups()) == 2


def test_a_model_that_has_records_cannot_vanish(scenario):
    scenario.load({"erp/O1": {"number": "O1"}}, "Order")
    model = scenario.folder / "entities/Order.entity.json"
    text = model.read_text()
    model.unlink()
    with pytest.raises(ConfigError, match="records of Order"):
        scenario.load({"erp/1": ALDER})
    model.write_text(text)


PICKY = """
def pick(name, values, rule):
    if any(item["values"] == "Boom" for item in values):
        raise ValueError("no")
    return values[:1]
"""


def test_a_failing_hook_leaves_only_its_entities_as_they_were(scenario):
    write(scenario.folder, "modules/pick.py", PICKY)
    rule = {"entityPropertyPath": "name", "mergeModulePath": "/pick.sjs", "mergeModuleFunction": "pick"}
    set_merging(scenario.folder, mergeRules=[rule])
    scenario.load({"erp/1": {"tax": "T1", "name": "Alder"}, "erp/2": {"tax": "T2", "name": "Birch"}})

    outcome = scenario.load(
        {"crm/1": {"tax": "T1", "name": "Boom"}, "crm/2": {"tax": "T2", "name": "Birch"}}
    ).outcome
    assert "pick" in outcome.failures[0]
    assert scenario.groups() == [["crm/1"], ["crm/2", "erp/2"], ["erp/1"]]
    assert (scenario.hub.entity("erp/1").stale, scenario.hub.entity("erp/2").stale) == (True, False)
    with pytest.raises(HookError, match="pick"):
        scenario.hub.merge_preview("erp/1", "crm/1")

    write(scenario.folder, "modules/pick.py", "def pick(name, values, rule):\n    return values[:1]\n")
    scenario.hub.rebuild()
    assert scenario.hub.entity("erp/1").members == ("crm/1", "erp/1")
    assert not scenario.hub.entity("erp/1").stale


def test_a_step_that_holds_the_text_of_options_is_told_where_to_put_it(scenario):
    step = {"name": "match", "stepDefinitionType": "matching", "targetEntityType": "Supplier"}
    write(scenario.folder, "steps/matching/match.step.json", step | {"matchOptions": "<options/>"})
    with pytest.raises(ConfigError, match=r"text of some options, not a name\. Save it in match-options/"):
        scenario.hub.rebuild()
    set_matching(scenario.folder)


TOUCHY = """
def judge(score, left, right, rulesets):
    if {each["envelope"]["instance"]["Supplier"]["name"] for each in (left, right)} == {"Alder", "Boom"}:
        raise ValueError("no")
    return score
"""


@pytest.mark.parametrize("mend", ["hook", "record", "deletion"])
def test_a_match_hook_that_fails_on_one_pair_holds_back_only_its_entities(scenario, mend):
    write(scenario.folder, "modules/judge.py", TOUCHY)
    set_matching(scenario.folder, scoreDocumentInterceptors=[{"path": "/judge.sjs", "function": "judge"}])
    scenario.load({"erp/1": {"tax": "T1", "name": "Alder"}, "erp/2": {"tax": "T2", "name": "Birch"}})

    outcome = scenario.load(
        {"crm/1": {"tax": "T1", "name": "Boom"}, "crm/2": {"tax": "T2", "name": "Birch"}}
    ).outcome
    assert "judge" in outcome.failures[0]
    assert scenario.groups() == [["crm/1"], ["crm/2", "erp/2"], ["erp/1"]]
    assert [scenario.hub.entity(key).stale for key in ("erp/1", "crm/1", "erp/2")] == [True, True, False]
    assert not scenario.hub.reviews().reviews
    assert scenario.hub.not_same("erp/1", "crm/1").outcome.failures
    assert not scenario.hub.reviews().reviews
    scenario.hub.revoke(1)

    if mend == "hook":
        write(scenario.folder, "modules/judge.py", TOUCHY.replace("Boom", "Bang"))
        scenario.hub.rebuild()
    elif mend == "record":
        scenario.load({"crm/1": {"tax": "T1", "name": "Alder"}})
    else:
        scenario.hub.delete("crm/1")
    entity = scenario.hub.entity("erp/1")
    assert (entity.stale, len(entity.members)) == (False, 1 if mend == "deletion" else 2)


def test_the_foreign_key_of_an_entity_that_is_held_back_still_follows_an_unmerge(scenario):
    write_orders(scenario.folder)
    write(scenario.folder, "modules/pick.py", PICKY)
    rule = {"entityPropertyPath": "name", "mergeModulePath": "/pick.sjs", "mergeModuleFunction": "pick"}
    set_merging(scenario.folder, mergeRules=[rule])
    child = {"tax": "T1", "name": "Alder", "parent": "B"}
    scenario.load({"erp/1": child, "crm/1": child, "erp/2": {"code": "A"}, "crm/2": {"code": "B"}})
    scenario.hub.merge("erp/2", "crm/2")
    scenario.load({"crm/1": child | {"name": "Boom"}})

    scenario.hub.unmerge("crm/2")
    held = scenario.hub.entity("erp/1")
    assert (held.stale, held.references[0].target) == (True, scenario.id_of("crm/2"))


ACTION = """
import semhub

def flag(uri, matches, merge_options):
    hub = semhub.current()
    assert type(hub) is semhub.Hub and hub.explain(uri).members and hub.graphql("{ commit }")["data"]
    hub.pin(uri, "status", f"{len(hub.entity(uri).members)} records, score {matches[0]['score']:g}")
"""


def test_a_custom_action_runs_after_the_merge_and_may_write(scenario):
    write(scenario.folder, "modules/flag.py", ACTION)
    thresholds = [
        {"thresholdName": "same", "action": "merge", "score": 60},
        {
            "thresholdName": "sure",
            "action": "custom",
            "score": 90,
            "actionModulePath": "/flag.sjs",
            "actionModuleFunction": "flag",
        },
    ]
    set_matching(scenario.folder, thresholds=thresholds)
    scenario.load({"erp/1": ALDER | {"tax": "T1"}, "crm/1": ALDER | {"tax": "T1"}})
    assert scenario.values("erp/1")["status"] == "2 records, score 120"


def test_a_preview_hides_a_property_that_the_files_have_just_made_personal(scenario):
    scenario.load({"erp/1": {"tax": "T1", "phone": "100"}, "crm/1": {"tax": "T1", "phone": "200"}})
    write_project(scenario.folder, pii=["phone"])
    crm_first = {"sources": [{"sourceName": "crm", "weight": 9}]}
    set_merging(
        scenario.folder,
        mergeRules=[{"entityPropertyPath": "phone", "priorityOrder": crm_first, "maxValues": 1}],
    )
    steward = scenario.hub.acting_as(Principal("sam", Role.STEWARD, cleared=False))

    assert scenario.hub.preview().changed_values.select("old", "new").rows() == [("100", "200")]
    assert steward.preview().changed_values.is_empty()


def test_values_stay_hidden_while_their_model_and_its_steps_are_gone(scenario):
    write_project(scenario.folder, pii=["phone"])
    scenario.load({"erp/1": {"name": "Alder", "phone": "555"}})
    reader = scenario.hub.acting_as(Principal("rae", Role.READER, cleared=False))
    for folder in ("entities", "steps"):
        shutil.rmtree(scenario.folder / folder)

    assert reader.entity("erp/1").values == {"name": "Alder"}
    assert reader.sql("SELECT name, phone FROM Supplier").rows() == [("Alder", None)]
    assert reader.sparql("SELECT ?s { GRAPH ?g { ?s ?p '555' } }").rows() == []
    with pytest.raises(ConfigError, match="Put the model back"):
        scenario.hub.save({})
