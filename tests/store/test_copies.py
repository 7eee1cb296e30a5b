"""Large shelves are read from copies, which must give what Oxigraph holds whatever has happened to them."""

import io
import random
from datetime import UTC, datetime
from zipfile import ZipFile

import polars as pl
import pytest

from semhub.store.changes import Activity, Changes, Part
from semhub.store.shelves import shelves_of
from semhub.store.store import Store

SHELF = shelves_of("Supplier").records
ACTIVITY = Activity(datetime.now(UTC), "ann", "load")


def copies(folder):
    return sorted(file for file in folder.glob("**/copies/**/*") if file.is_file())


def write(store, model, rows, removed=(), fresh=False):
    frame = pl.DataFrame(list(rows.items()), {"key": pl.String, "content": pl.String}, orient="row")
    store.commit(ACTIVITY, [Changes([Part(SHELF, frame, removed)], fresh=fresh)])
    model.update(rows)
    for key in removed:
        del model[key]


def contents(rows):
    assert rows["key"].is_unique().all()
    return dict(rows.select("key", "content").iter_rows())


@pytest.mark.parametrize("seed", range(2))
def test_reads_give_the_newest_rows_after_any_writes_and_any_damage(tmp_path, seed):
    rng, store, model = random.Random(seed), Store(tmp_path / "store"), {}
    keys, deleted = [f"erp/{number}" for number in range(40_000)], []
    for turn, action in enumerate(
        ["load", *rng.sample(["load", "edit", "delete", "damage", "reopen"] * 2, 10)]
    ):
        if action == "load":
            new = [*deleted, *rng.sample(sorted(set(keys) - {*model, *deleted}), 5_000)]
            write(store, model, dict.fromkeys(new, f"loaded {turn}"), fresh=True)
            deleted = []
        elif action == "edit":
            write(store, model, dict.fromkeys(rng.sample(sorted(model), 300), f"edited {turn}"))
        elif action == "delete":
            write(store, model, {}, gone := rng.sample(sorted(model), 300))
            deleted += gone
        elif action == "damage":
            data = bytearray((file := rng.choice(copies(tmp_path))).read_bytes())
            data[rng.randrange(len(data))] ^= 1
            file.write_bytes(data[: rng.choice([len(data), len(data) // 2])])
        else:
            store.handle.close()
            store = Store(tmp_path / "store")
        asked = rng.sample(keys, 3_000)
        assert contents(store.rows(SHELF, asked)) == {key: model[key] for key in asked if key in model}
        edited = store.rows_where(SHELF, pl.col("content").str.starts_with("edited"))
        assert contents(edited) == {key: text for key, text in model.items() if text.startswith("edited")}
        assert contents(store.rows(SHELF)) == model
        assert copies(tmp_path)
    store.handle.close()


def test_a_copy_gives_the_rows_that_a_scan_does_and_goes_with_an_erasure(scenario):
    rows = {f"erp/{n}": {"name": f"Firm {n}", "phone": str(n // 2), "at": "2020-01-02"} for n in range(4_000)}
    scenario.load(rows | {"crm/1": {"name": "Quillfeather", "at": "2021-03-04"}})
    store, shelves = scenario.hub.workspace.store, shelves_of("Supplier")
    for shelf in (shelves.records, shelves.entities, shelves.reviews):
        copied = store.rows(shelf)
        assert copied.sort("key").equals(store.some_rows(shelf, pl.lit(True), 10_000).sort("key"))

    def is_copied():
        archives = map(ZipFile, copies(scenario.folder))
        batches = (pl.read_parquet(io.BytesIO(own.read(name))) for own in archives for name in own.namelist())
        return any(batch["content"].str.contains("Quillfeather").any() for batch in batches)

    assert is_copied()
    scenario.hub.erase("crm/1")
    assert scenario.hub.verify() == [] and not is_copied()
