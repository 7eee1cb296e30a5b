import pytest

from semhub import Hub
from semhub.hub.configuration.artifacts import Kind
from semhub.hub.configuration.editor import Part
from semhub.hub.configuration.options import MATCHING, MERGING
from semhub.model.access import Principal, Role
from semhub.model.errors import ForbiddenError
from tests.support.suppliers import write_project

STEP = {"name": "s", "targetEntityType": "Supplier", "sourceQuery": "cts.collectionQuery('load')"}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Hub.open(write_project(tmp_path_factory.mktemp("guards"), pii=["tax"])) as hub:
        yield hub


def with_model(editor, old, new):
    return editor.put(Kind.MODEL, editor.artifact(Kind.MODEL, "Supplier").text.replace(old, new))


def ruleset(editor, **rule):
    return editor.put_part(Part.RULESET, "Supplier", {"name": "new", "weight": 1, "matchRules": [rule]})


LEAKS = {
    "unflag": lambda e: with_model(e, '"pii"', '"required"'),
    "join on it": lambda e: e.put(
        Kind.MODEL, e.artifact(Kind.MODEL, "Order").text.replace('Name": "code"', 'Name": "tax"')
    ),
    "map it elsewhere": lambda e: e.put(
        Kind.STEP, STEP | {"stepDefinitionType": "mapping", "properties": {"name": {"sourcedFrom": "tax"}}}
    ),
    "select by it": lambda e: e.put(
        Kind.STEP,
        STEP | {"stepDefinitionType": "merging", "sourceQuery": "cts.jsonPropertyValueQuery('tax', '1')"},
    ),
    "adopt staged documents": lambda e: e.put(
        Kind.STEP, {"name": "s", "stepDefinitionType": "matching", "sourceDatabase": "staging"}
    ),
    "template": lambda e: e.put(Kind.TEMPLATE, {"template": {"context": "//tax"}}, "t.json"),
    "placeholder": lambda e: e.setting(MATCHING, "Supplier", "placeholders", [{"values": ["1"]}]),
    "filter": lambda e: e.setting(
        MATCHING, "Supplier", "filterQuery", "cts.jsonPropertyValueQuery('tax', '1')"
    ),
    "path rule": lambda e: ruleset(e, documentXPath="//name[../tax > '5']", matchType="exact"),
    "looser rule": lambda e: ruleset(e, entityPropertyPath="tax", matchType="editDistance"),
    "timestamp": lambda e: e.setting(MERGING, "Supplier", "lastUpdatedLocation", {"documentXPath": "//tax"}),
    "value priority": lambda e: e.put_part(
        Part.MERGE_RULE, "Supplier", {"entityPropertyPath": "tax", "valuePriority": ["1"]}
    ),
    "hook": lambda e: e.triple_merge("Supplier", "/t.py", "t"),
}


@pytest.mark.parametrize("edit", LEAKS.values(), ids=LEAKS)
def test_only_a_cleared_developer_may_reach_personal_data(hub, edit):
    edits = edit(hub.editor())
    uncleared = hub.acting_as(Principal("dev", Role.DEVELOPER))
    for use in (uncleared.check, uncleared.preview, uncleared.save):
        with pytest.raises(ForbiddenError, match="personal data"):
            use(edits)
    assert hub.check(edits).faults == ()


def test_an_uncleared_developer_may_tune_the_rest(hub):
    developer = hub.acting_as(Principal("dev", Role.DEVELOPER))
    edits = ruleset(developer.editor(), entityPropertyPath="city", matchType="exact")
    edits = developer.editor(edits).put_part(
        Part.STRATEGY, "Supplier", {"strategyName": "trust", "default": True}
    )
    edits = developer.editor(edits).add_step("nightly", "match-matching")
    edits = with_model(developer.editor(edits), '"status"', '"state"')
    assert developer.check(edits).faults == ()


def test_a_steward_may_read_but_not_save(hub):
    steward = hub.acting_as(Principal("sam", Role.STEWARD, cleared=True))
    assert [found.name for found in steward.artifacts(Kind.MODEL)] == ["Order", "Supplier"]
    with pytest.raises(ForbiddenError, match="developer"):
        steward.save(steward.editor().delete(Kind.MODEL, "Order"))
