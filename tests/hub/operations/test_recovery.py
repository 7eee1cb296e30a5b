import errno
import os
import random
import resource
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pyoxigraph
import pytest

from benchmarks import crowd, soak
from semhub import Hub
from semhub.model.errors import InputError, StoreError
from semhub.store import vocabulary as v
from semhub.store.shelves import COMMITS
from tests.support.suppliers import write_project
from tests.support.traces import traces


@contextmanager
def disk_full_at(size):
    """No file may grow past the size. Python ignores the signal for that, so writes fail as on a full disk."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_kills_at_random_moments_lose_no_acknowledged_write(tmp_path):
    kinds = ("load", "merge", "server", "erase")
    assert soak.soak(tmp_path, kills=4, seed=5, rows=300, kinds=kinds).total() == 4


def test_twenty_clients_get_no_error(tmp_path):
    done, samples = crowd.crowd(tmp_path, clients=20, seconds=2)
    assert done["upsert"] >= 20 and max(sample.checkpoints for sample in samples) <= 20
    with Hub.open(tmp_path) as hub:
        assert hub.verify() == []


def test_checkpoints_leave_no_growing_manifest_and_readers_notice_nothing(scenario, monkeypatch):
    monkeypatch.setattr("semhub.store.handle._FLUSHES_PER_OPENING", 2)
    scenario.load({"erp/1": {"name": "Alder"}})
    scenario.reopen()
    store, done, manifests = scenario.hub.workspace.store, threading.Event(), set()

    def read():
        while not done.wait(0.001):
            assert store.rows(COMMITS).height and store.content(COMMITS, "1") is not None

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read)
        try:
            for n in range(1, 8):
                scenario.load({f"web/{n}": {"name": f"Birch {n}"}})
                assert len(scenario.hub.sparql("SELECT ?s { ?s a ?type }").rows()) == n + 1
                manifests.add((store.handle.folder / "CURRENT").read_text())
        finally:
            done.set()
    reading.result()
    assert len(manifests) == 4


def test_the_crowd_tells_growth_from_one_more_worker():
    warm = crowd.Sample(server_mb=340, workers_mb=73, open_files=100, checkpoints=1)
    assert crowd.growing(warm, crowd.Sample(350, 91, 122, 2)) == []
    assert crowd.growing(warm, crowd.Sample(426, 73, 100, 5)) == ["server_mb", "checkpoints"]


def test_twenty_records_sent_at_once_form_one_entity(scenario):
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda n: scenario.load({f"web/{n}": {"tax": "T1"}}), range(20)))
    assert [len(group) for group in scenario.groups()] == [20]


@pytest.mark.parametrize("stored", [False, True], ids=["before the write", "before its acknowledgement"])
def test_a_merge_that_is_cut_short_and_sent_again_happens_once(scenario, monkeypatch, stored):
    scenario.load({"erp/1": {"tax": "T1"}})
    scenario.load({"crm/1": {"name": "Alder", "phone": "100"}})
    bridge, store = {"web/1": {"name": "Alder", "phone": "100", "tax": "T1"}}, scenario.hub.workspace.store

    def crash(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(*((store.handle, "sync_logs") if stored else (store, "_update")), crash)
    with pytest.raises(KeyboardInterrupt):
        scenario.load(bridge)
    scenario.reopen()
    assert len(scenario.groups()) == (1 if stored else 2)
    scenario.load(bridge)
    assert [(e.entity_id, e.other_id) for e in scenario.hub.changes() if e.kind == "merged"] == [("E2", "E1")]


@pytest.mark.parametrize("rows", [300, 2_000], ids=["an update", "a bulk load"])
def test_a_full_disk_loses_nothing_and_writes_go_on_once_there_is_room(scenario, rows):
    scenario.load({"erp/1": {"name": "Alder"}})
    soak.write_rows(file := scenario.folder / "crm.csv", rows, random.Random(1))
    with disk_full_at(100_000), pytest.raises(StoreError, match="disk"):
        scenario.hub.load(file, "Supplier", id="id")
    assert scenario.values("erp/1") == {"name": "Alder"}
    scenario.hub.load(file, "Supplier", id="id")
    scenario.reopen()
    assert len(scenario.crosswalk()) == rows + 1


def test_an_erasure_with_no_room_for_its_copy_says_so_and_is_finished_later(scenario, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    scenario.load({"erp/1": {"name": "Alder"}, "erp/2": {"name": "Quillfeather"}})
    with monkeypatch.context() as patch:
        patch.setattr("semhub.store.dump.build", fail)
        with pytest.raises(StoreError, match="erasure is not complete: No space"):
            scenario.hub.erase("erp/2")
        scenario.reopen()
        assert scenario.groups() == [["erp/1"]]
    scenario.reopen()
    assert traces(scenario.hub, "Quillfeather") == []


def test_a_file_with_no_room_is_named(scenario):
    scenario.load({"erp/1": {"name": "Alder"}})
    scenario.hub.sparql("ASK {}")
    for name, write in (
        ("all.csv", partial(scenario.hub.export, "Supplier")),
        ("all.zip", scenario.hub.backup),
    ):
        with disk_full_at(10), pytest.raises(InputError, match=f"{name}: it cannot be written"):
            write(scenario.folder / name)
        assert not list(scenario.folder.glob("*all.*"))


def test_a_hub_can_be_read_while_nothing_can_be_written(scenario):
    scenario.load({"erp/1": {"name": "Alder"}})
    scenario.hub.close()
    with disk_full_at(0):
        scenario.reopen()
        assert scenario.groups() == [["erp/1"]]
        with pytest.raises(StoreError, match="disk"):
            scenario.load({"erp/2": {"name": "Birch"}})
    scenario.load({"erp/2": {"name": "Birch"}})
    assert scenario.groups() == [["erp/1"], ["erp/2"]]


def test_damaged_and_stale_indexes_are_rebuilt(scenario, tmp_path_factory):
    soak.write_rows(file := scenario.folder / "crm.csv", 2_600, random.Random(1))
    scenario.hub.load(file, "Supplier", id="id")
    scenario.load({"erp/1": {"tax": "X1"}})
    scenario.hub.sql("SELECT * FROM Supplier, semhub.crosswalk LIMIT 1")
    scenario.reopen()
    indexes = scenario.hub.workspace.indexes_folder
    stale = shutil.copytree(indexes, tmp_path_factory.mktemp("stale") / "indexes")

    def damage():
        files = list(indexes.rglob("*.arrow"))
        assert {"match", "views"} <= {file.relative_to(indexes).parts[0] for file in files}
        for file in files:
            file.write_bytes(file.read_bytes()[:-40] + bytes(40))

    def go_back():
        shutil.rmtree(indexes)
        shutil.copytree(stale, indexes)

    for number, harm in enumerate((damage, go_back), 2):
        scenario.hub.close()
        harm()
        scenario.reopen()
        scenario.load({f"erp/{number}": {"tax": "X1"}})
        assert [f"erp/{n + 1}" for n in range(number)] in scenario.groups()


def test_damage_in_the_middle_of_the_store_is_named_by_whatever_reads_it(tmp_path):
    soak.write_rows(file := write_project(tmp_path) / "crm.csv", 2_000, random.Random(1))
    with Hub.open(tmp_path) as hub:
        hub.load(file, "Supplier", id="id")
    for table in tmp_path.glob(".semhub/store/*.sst"):
        if (size := table.stat().st_size) > 100_000:
            with table.open("r+b") as stream:
                stream.seek(size // 3)
                stream.write(b"damage" * 20)
    with pytest.raises(StoreError, match=r"damaged.*[Rr]estore a backup"), Hub.open(tmp_path) as hub:
        hub.backup(tmp_path / "hub.backup")


def test_what_a_killed_process_left_is_removed(scenario):
    scenario.load({"erp/1": {"name": "Alder"}})
    scenario.hub.close()
    data = scenario.hub.workspace.data
    leftovers = ["store/bulk-1.sst", "store.partial/quads.nq", "checkpoints/old/1.sst", "restore.partial/a"]
    for file in map(data.joinpath, leftovers):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    scenario.reopen()
    assert not any(data.joinpath(name).exists() for name in leftovers)


def test_a_store_of_a_newer_format_is_refused(tmp_path):
    Hub.open(write_project(tmp_path)).close()
    statement = f"<{v.BASE}store> <{v.FORMAT}> {v.FORMAT_VERSION + 1}"
    pyoxigraph.Store(tmp_path / ".semhub/store").update(
        f"INSERT DATA {{ GRAPH <{v.PROVENANCE_GRAPH}> {{ {statement} }} }}"
    )
    with pytest.raises(StoreError, match="Upgrade semhub"):
        Hub.open(tmp_path)
