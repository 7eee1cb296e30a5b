import pytest

from semhub.model.errors import InputError


def test_a_pair_is_told_of_the_decision_that_keeps_its_entities_apart(scenario):
    scenario.load({"erp/1": {"name": "Alder"}, "web/1": {"name": "Ash"}, "erp/2": {"name": "Birch"}})
    scenario.hub.merge("erp/1", "web/1")
    apart = scenario.hub.not_same("erp/1", "erp/2").bundle
    assert scenario.hub.explain("erp/2", "web/1").decisions == [apart]
    assert scenario.hub.explain("web/1", "erp/2").decisions == [apart]
    assert apart not in scenario.hub.explain("erp/1", "web/1").decisions


def test_a_history_is_asked_for_by_text(scenario):
    with pytest.raises(InputError, match="an id is text"):
        scenario.hub.history(5)
