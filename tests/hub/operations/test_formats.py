"""Every format that was ever released must open, as a store and as a backup."""

import shutil
from pathlib import Path

import pytest

from semhub import Hub
from semhub.store.vocabulary import FORMAT_VERSION

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize("number", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize(("suffix", "unpack"), [("backup", Hub.restore), ("tar.xz", shutil.unpack_archive)])
def test_a_hub_of_each_format_opens_and_takes_writes(tmp_path, number, suffix, unpack):
    unpack(FIXTURES / f"format-{number}.{suffix}", tmp_path)
    with Hub.open(tmp_path) as hub:
        assert hub.verify() == []
        alder = hub.entity("E2")
        assert (alder.id, alder.members, alder.values["city"]) == ("E1", ("crm/1", "erp/1", "web/1"), "Leeds")
        assert hub.sql("SELECT target_entity_id FROM semhub.links").rows() == [("E1",)]
        assert [(review.left, review.right) for review in hub.reviews().reviews] == [("crm/2", "erp/2")]
        assert [bundle.action for bundle in hub.decisions()] == ["not-same", "pin"]
        assert [user.name for user in hub.users()] == ["ana"]

        hub.upsert("Supplier", [{"id": "2", "tax": "T1"}], id="id", as_source="web")
        assert hub.entity("web/2").id == "E1"
        assert hub.entity("erp/3").id != hub.entity("crm/3").id
        hub.delete("web/1")
        assert hub.entity("crm/1").id == "E2"
