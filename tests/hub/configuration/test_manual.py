import json
from importlib import import_module

import pytest

from semhub.hub.configuration.editor import Part
from tests.support.docs import REPOSITORY, examples
from tests.support.suppliers import write

NAMESAKES = {"erp/1": {"name": "Acme"}, "web/2": {"name": "ACME"}}


def test_the_example_of_an_edit(scenario, capsys):
    scenario.load(NAMESAKES)
    [code] = examples("docs/configuration.md", "python")
    exec(code, {"hub": scenario.hub})
    assert "merged" in capsys.readouterr().out
    assert scenario.groups() == [list(NAMESAKES)]


def test_the_example_of_an_action(scenario):
    hub = scenario.hub
    write(scenario.folder, "modules/actions.py", *examples("docs/hooks.md", "python"))
    threshold = json.loads(*examples("docs/hooks.md", "json"))
    hub.save(hub.editor().put_part(Part.THRESHOLD, "Supplier", threshold, replacing="possible"))
    scenario.load(NAMESAKES)
    assert [scenario.values(key)["status"] for key in NAMESAKES] == ["to check"] * 2


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("hub.flows.hooks", "MAIN"),
        ("hub.flows.hooks", "INTERCEPTOR"),
        ("hub.flows.hooks", "CUSTOM_HOOK"),
        ("hub.mastering.actions", "PARAMETERS"),
        ("model.match_options", "ALGORITHM_PARAMETERS"),
        ("model.match_options", "SCORE_PARAMETERS"),
        ("model.merge_options", "PROPERTY_HOOK"),
        ("model.merge_options", "TRIPLE_HOOK"),
        ("model.merge_options", "COLLECTIONS_HOOK"),
    ],
)
def test_each_signature_is_documented(module, name):
    parameters = getattr(import_module(f"semhub.{module}"), name)
    assert f"({parameters})`" in (REPOSITORY / "docs/hooks.md").read_text()
