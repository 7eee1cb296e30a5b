import shutil
import threading
import time
from datetime import UTC, datetime

import pytest

from semhub import Hub
from semhub.hub import restored_files
from semhub.hub.operations import archive
from semhub.model.access import Principal, Role
from semhub.model.errors import ForbiddenError, InputError, StoreError
from tests.support.scenario import Scenario
from tests.support.suppliers import set_matching, write

MATCHING = "steps/matching/match.step.json"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A closed project with a backup beside it, and its user's secret."""
    scenario = Scenario(tmp_path_factory.mktemp("backed-up") / "project")
    with scenario.hub as hub:
        scenario.load({"erp/1": {"tax": "T1"}, "crm/1": {"name": "Alder"}})
        hub.merge("E1", "E2", reason="one firm")
        write(scenario.folder, "modules/hooks.py", "LIMIT = 3\n")
        write(scenario.folder, ".semhub/statistics/Supplier.arrow", "frequencies")
        secret = hub.add_user("ana", Role.READER)
        hub.backup(scenario.folder.parent / "hub.backup")
    return scenario.folder, scenario.folder.parent / "hub.backup", secret


@pytest.fixture
def changed(original, tmp_path):
    """A copy of the project that has gone on since the backup."""
    folder = shutil.copytree(original[0], tmp_path / "project")
    set_matching(folder, merge_at=90)
    write(folder, "modules/later.py", "")
    with Hub.open(folder) as hub:
        hub.upsert("Supplier", [{"id": "9", "name": "Birch"}], id="id", as_source="web")
    return folder


def suppliers(folder):
    with Hub.open(folder) as hub:
        return hub.sql("SELECT count(*) FROM Supplier").rows()[0][0]


def test_a_backup_restores_into_a_new_folder_with_users_and_configuration(original, tmp_path):
    _, file, secret = original
    assert file.stat().st_mode & 0o077 == 0
    Hub.restore(file, tmp_path / "new")
    with Hub.open(tmp_path / "new") as hub:
        assert hub.verify() == []
        assert hub.entity("E2").members == hub.entity("E1").members
        assert [bundle.reason for bundle in hub.decisions()] == ["one firm"]
        assert hub.sign_in(secret).principal.name == "ana"
        hub.upsert("Supplier", [{"id": "9", "name": "Birch"}], id="id", as_source="web")
        assert hub.entity("web/9").id == "E3"
    assert (tmp_path / "new/modules/hooks.py").read_text() == "LIMIT = 3\n"
    assert (tmp_path / "new/.semhub/statistics/Supplier.arrow").read_text() == "frequencies"


def test_data_is_replaced_only_by_force_and_edited_files_are_kept_aside(original, changed):
    edited = (changed / MATCHING).read_text()
    with pytest.raises(InputError, match="--force"):
        Hub.restore(original[1], changed)
    assert suppliers(changed) == 2

    aside = Hub.restore(original[1], changed, force=True).replaced

    assert suppliers(changed) == 1
    assert (changed / MATCHING).read_text() == (original[0] / MATCHING).read_text()
    assert (aside / MATCHING).read_text() == edited
    assert (aside / "modules/later.py").exists() and not (changed / "modules/later.py").exists()


def test_a_damaged_store_can_be_restored_over(original, changed):
    for file in (changed / ".semhub/store").glob("MANIFEST*"):
        file.write_bytes(b"rot" * 100)
    with pytest.raises(StoreError, match="restore a backup"):
        Hub.open(changed)
    Hub.restore(original[1], changed, force=True)
    assert suppliers(changed) == 1


def test_a_restore_that_is_cut_short_is_finished_by_the_next_opening(original, changed, monkeypatch):
    def crash(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(restored_files, "_copy", crash)
        Hub.restore(original[1], changed, force=True)
    assert suppliers(changed) == 1
    assert (changed / MATCHING).read_text() == (original[0] / MATCHING).read_text()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        pytest.param(lambda data: data[: len(data) // 2], "damaged", id="cut short"),
        pytest.param(lambda data: data[:11] + bytes([data[11] ^ 1]) + data[12:], "damaged", id="one bit"),
        pytest.param(lambda data: b"id,name\n", "not a backup", id="another file"),
    ],
)
def test_a_damaged_backup_is_refused(original, tmp_path, damage, message):
    (file := tmp_path / "bad").write_bytes(damage(original[1].read_bytes()))
    with pytest.raises(InputError, match=message):
        Hub.restore(file, tmp_path / "new", force=True)
    assert not (tmp_path / "new").exists()


def test_a_newer_format_is_refused(tmp_path):
    with archive.writing(tmp_path / "newer", archive.Backup(1, datetime.now(UTC), format=99)):
        pass
    with pytest.raises(StoreError, match=r"format 99.*Upgrade"):
        Hub.restore(tmp_path / "newer", tmp_path / "new")


@pytest.mark.parametrize("name", ["../outside.txt", "modules/../../../outside.txt", ".git/config"])
def test_a_backup_can_hold_only_a_projects_files(tmp_path, name):
    with archive.writing(tmp_path / "odd", archive.Backup(1, datetime.now(UTC))) as zipped:
        zipped.writestr(name, "text")
    with pytest.raises(InputError, match="no file of a project"):
        Hub.restore(tmp_path / "odd", tmp_path / "new")
    assert not list(tmp_path.rglob("outside.txt"))


def test_a_backup_taken_during_writes_is_of_one_commit(scenario, tmp_path_factory):
    folder = tmp_path_factory.mktemp("meanwhile")
    scenario.load({"erp/0": {"tax": "T1"}})
    writer = threading.Thread(
        target=lambda: [scenario.load({f"erp/{n}": {"tax": "T1"}}) for n in range(1, 9)]
    )
    writer.start()
    while scenario.hub.commit <= 2 and writer.is_alive():
        time.sleep(0.001)
    backup = scenario.hub.backup(folder / "file")
    writer.join()
    Hub.restore(folder / "file", folder / "new")
    with Hub.open(folder / "new") as hub:
        assert hub.commit == backup.commit == len(hub.entity("E1").members)
        assert hub.verify() == []


def test_a_backup_overwrites_no_other_file_and_needs_an_admin(scenario):
    with pytest.raises(InputError, match="not a backup"):
        scenario.hub.backup(scenario.folder / MATCHING)
    with pytest.raises(InputError, match="holds the store"):
        scenario.hub.backup(scenario.folder / ".semhub/copy")
    with pytest.raises(ForbiddenError):
        scenario.hub.acting_as(Principal("dev", Role.DEVELOPER, cleared=True)).backup(scenario.folder / "b")


def test_reference_triples_with_blank_nodes_can_be_replaced_after_a_restore(scenario, tmp_path_factory):
    folder, turtle = tmp_path_factory.mktemp("triples"), "<urn:a> <urn:p> [ <urn:q> {} ] ."
    scenario.hub.load(write(scenario.folder, "regions.ttl", turtle.format(1)))
    scenario.hub.backup(folder / "file")
    Hub.restore(folder / "file", folder)
    with Hub.open(folder) as hub:
        hub.load(write(folder, "regions.ttl", turtle.format(2)))
        assert hub.sparql("SELECT ?n { ?node <urn:q> ?n }").rows() == [(2,)]
