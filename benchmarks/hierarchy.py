"""Plans and applies a merge of many pairs of trees, at two sizes, and one of two very deep chains."""

import argparse
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.timing import Row, report, seconds
from semhub import Hub
from tests.support.accounts import load, write_project

TREE = 50
"""Records in a tree: ten accounts, each with four contacts."""


def trees(pairs: int, accounts: int, contacts: int, fan_out: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The accounts and contacts of both sides. `key` is the same for the two records that should pair."""
    grid = pl.DataFrame({"source": ["crm", "erp"]}).join(pl.DataFrame({"tree": range(pairs)}), how="cross")
    grid = grid.join(pl.DataFrame({"n": range(accounts)}), how="cross")
    n, is_erp = pl.col("n"), pl.col("source") == "erp"
    account = grid.select(
        "source",
        id=pl.format("{}-{}-{}", "source", "tree", n),
        parentid=pl.when(n > 0).then(pl.format("{}-{}-{}", "source", "tree", (n - 1) // fan_out)),
        name=pl.format("Branch {} of {} in {}", n, "tree", "source"),
        phone=pl.when(is_erp).then(pl.format("555 {} {}", "tree", n)),
        key=pl.format("{}-{}", "tree", n),
    )
    contact = account.join(pl.DataFrame({"n": range(contacts)}), how="cross").select(
        "source",
        id=pl.format("{}-{}", "id", n),
        accountid="id",
        title=pl.lit("Clerk"),
        email=pl.when(is_erp | (n % 2 == 0)).then(pl.format("{}.{}@example.org", "key", n)),
        key=pl.format("{}-{}", "key", n),
    )
    return account, contact


def measure(accounts: pl.DataFrame, contacts: pl.DataFrame) -> dict[str, float]:
    roots = accounts.filter(pl.col("parentid").is_null(), source="crm")
    inputs = {
        "top_level_matches": roots.select(masterid="id", non_masterid=pl.col("id").str.replace("crm", "erp")),
        "duplicate_keys": pl.concat(
            own.select(migrationid="id", duplicate_key="key") for own in (accounts, contacts)
        ),
    }
    with tempfile.TemporaryDirectory() as folder, Hub.open(write_project(Path(folder))) as hub:
        records = {"account": accounts.drop("key"), "contact": contacts.drop("key")}
        times = {"load": seconds(lambda: [load(hub, name, own) for name, own in records.items()])}
        times["plan"] = seconds(lambda: hub.plan_hierarchy(inputs))
        times["apply"] = seconds(lambda: hub.apply_hierarchy(hub.hierarchy_plans()[0]))
        left = [hub.sql(f"SELECT count(*) FROM {name}").to_polars().item() for name in records]
        assert left == [accounts.height // 2, contacts.height // 2], left
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="records in the larger run")
    parser.add_argument("--depth", type=int, default=5_000)
    options = parser.parse_args()
    rows, depth = options.rows, options.depth
    small, large = (measure(*trees(size // (2 * TREE), 10, 4, fan_out=3)) for size in (rows // 10, rows))
    deep = measure(*trees(1, depth, 1, fan_out=1))
    both = [times["plan"] + times["apply"] for times in (small, large, deep)]
    report(
        [
            Row(f"Plan and apply, {rows:,} records", both[1], f"{rows // 10:,} records", both[0], target=13),
            Row(f"Plan, {rows:,} records", large["plan"], "loading them", large["load"]),
            Row(f"Apply, {rows:,} records", large["apply"], "loading them", large["load"]),
            Row(f"Plan and apply, chains {depth:,} deep", both[2], "loading them", deep["load"]),
        ]
    )


if __name__ == "__main__":
    main()
