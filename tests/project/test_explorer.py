import pytest

from semhub.model.errors import ConfigError
from semhub.model.explorer import Lookup
from semhub.project.explorer import merge_explorer, read_explorers
from semhub.project.project import Project
from tests.support.accounts import TO_ACCOUNT, write_project
from tests.support.docs import examples
from tests.support.suppliers import write

EXAMPLE = examples("docs/hierarchies.md", "json")[0]
PARENT, PAYER = Lookup("parentid", "account", "id"), Lookup("payer", "account", "id", owns=False)


@pytest.fixture
def models(tmp_path):
    return Project.read(write_project(tmp_path, payer=TO_ACCOUNT)).models


def test_without_a_file_one_foreign_key_of_each_type_owns(tmp_path, models):
    objects = merge_explorer(tmp_path, models).objects
    assert objects["account"].lookups == (PARENT, PAYER)
    assert (objects["contact"].id_col, objects["contact"].lookups[0].owns) == ("id", True)


@pytest.mark.parametrize("text", [EXAMPLE, EXAMPLE.strip()[1:-1]], ids=["whole", "pasted without braces"])
def test_the_file_is_read_and_unlisted_foreign_keys_do_not_own(tmp_path, models, text):
    write(tmp_path, "source_explorer.json", text)
    account = read_explorers(tmp_path, models)["ProviderMerge"].objects["account"]
    assert (account.display_name, account.facet_fields, account.lookups) == ("Account", ("city",), (PARENT,))
    assert merge_explorer(tmp_path, models).objects["account"].lookups == (PARENT, PAYER)


def test_all_faults_are_reported_with_their_places(tmp_path, models):
    write(
        tmp_path,
        "source_explorer.json",
        EXAMPLE.replace('"parentid"', '"parent"').replace('"contact"', '"contacts"'),
    )
    with pytest.raises(ConfigError) as raised:
        read_explorers(tmp_path, models)
    assert "ProviderMerge.objects.account.lookups[0].field: there is no property 'parent'" in str(
        raised.value
    )
    assert "Did you mean contact?" in str(raised.value)
