import os

import pytest

from semhub import Hub, dedupe
from semhub.cli.app import run
from semhub.demo import write_demo
from semhub.hub.scale_out import on_cluster
from semhub.matching import blocking
from semhub.model.errors import ConfigError
from semhub.model.hooks import HookRef
from semhub.model.spreading import spread
from semhub.project.resources import ProjectResources
from tests.support.suppliers import write

dask_cluster = pytest.importorskip("benchmarks.dask_cluster")


@pytest.fixture(scope="module")
def dask():
    with dask_cluster.cluster() as cluster:
        yield cluster


@pytest.fixture
def small_tasks(dask, monkeypatch):
    monkeypatch.setattr(blocking, "BATCH_RECORDS", 50)
    monkeypatch.setattr(blocking, "PARTITION_KEYS", 100)
    dask.tasks.done.clear()
    return dask.tasks.done


def test_a_run_on_workers_stores_what_a_local_run_does(dask, small_tasks, demo, tmp_path):
    write_demo(folder := tmp_path / "spread")
    assert run(["run", "--scheduler", dask.address, "-p", str(folder)]) == 0
    assert set(small_tasks) == {"features", "batch_keys", "argsort", "lay_out", "score_span", "merge_chunk"}
    assert min(small_tasks[stage] for stage in ("batch_keys", "argsort", "lay_out")) > 1
    with Hub.open(folder) as hub:
        for query in ("SELECT * FROM semhub.crosswalk ORDER BY ALL", "SELECT * FROM Customer ORDER BY ALL"):
            assert hub.sql(query).rows() == demo.sql(query).rows()
        assert hub.verify() == []


def test_a_learned_dedupe_has_workers_normalise_block_score_and_merge(dask, small_tasks, demo_folder):
    customers = demo_folder / "input/crm/customers.csv"
    local, spread_out = dedupe(customers), dedupe(customers, scheduler=dask.address)
    assert set(small_tasks) == {"measure", "batch_keys", "block", "score_span", "top_values"}
    assert spread_out.match_options == local.match_options
    assert spread_out.clusters.equals(local.clusters) and spread_out.golden.equals(local.golden)


def test_hooks_and_reference_files_are_used_where_the_project_is(dask, tmp_path):
    write(tmp_path, "modules/own.py", "import os\ndef process(chunk):\n    return os.getpid()\n")
    write(tmp_path, "src/main/ml-data/words.txt", "alder")
    resources = ProjectResources(tmp_path)
    hook = resources.hook(HookRef("/own.py", "process"), "chunk")
    with on_cluster(dask.address):
        assert set(spread(hook, range(3))) == {os.getpid()}
        assert list(spread(resources.read, ["words.txt"])) == [b"alder"]


def test_workers_with_other_libraries_are_refused(dask, monkeypatch):
    from semhub.hub.scale_out import parcels

    versions = parcels.library_versions() | {"polars": "0.1"}
    monkeypatch.setattr(parcels, "library_versions", lambda: versions)
    with on_cluster(dask.address), pytest.raises(ConfigError, match="a worker has polars"):
        list(spread(abs, [1]))


def test_the_loss_of_a_worker_changes_no_result(dask, demo_folder):
    customers = demo_folder / "input/crm/customers.csv"
    local = dedupe(customers)
    dask.kill_a_worker_after(1)
    spread_out = dedupe(customers, scheduler=dask.address)
    assert dask.workers[0].poll() is not None
    assert spread_out.clusters.equals(local.clusters) and spread_out.entities < len(local.records)


def test_a_bad_address_is_named(tmp_path, capsys):
    write_demo(tmp_path)
    assert run(["run", "--scheduler", "nonsense://127.0.0.1", "-p", str(tmp_path)]) == 1
    assert "no Dask scheduler answers" in capsys.readouterr().err
