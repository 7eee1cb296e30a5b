"""The view tables follow their feeds, and their cache can be lost."""

from decimal import Decimal

import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub.model.templates import OWNER, ViewName
from semhub.views.feeds import Batch
from semhub.views.tables import WORTH_SAVING, ViewTables
from semhub.views.values import typed_column

VIEW = ViewName("s", "v")


class Ledger:
    """A feed of decimal amounts by owner. Each write is a commit."""

    fingerprint = "first"

    def __init__(self, name="ledger", column="amount"):
        self.name, self.column, self.views = name, column, {VIEW: pl.Schema({column: pl.Decimal(38, 0)})}
        self.commits, self.asked, self.fails = [], [], False

    def write(self, amounts):
        self.commits.append(amounts)
        return self

    def state(self):
        return {owner: amounts for commit in self.commits for owner, amounts in commit.items()}

    def changes(self, since):
        self.asked.append(since)
        state = self.state()
        owners = list({owner: None for commit in self.commits[since or 0 :] for owner in commit})
        pairs = [(amount, owner) for owner in owners for amount in state[owner]]
        frame = pl.DataFrame(pairs, {self.column: pl.String, OWNER: pl.String}, orient="row")
        yield Batch(
            pl.Series(owners, dtype=pl.String),
            {VIEW: frame.with_columns(typed_column(frame[self.column], "decimal"))},
        )
        if self.fails:
            raise OSError("the store went away")


def snapshot(tables, *feeds):
    return tables.reading(feeds, [VIEW], len(feeds[0].commits))


def amounts(reading):
    with reading as cursor:
        return [amount for (amount,) in cursor.execute('SELECT amount FROM "s.v" ORDER BY 1').fetchall()]


@pytest.fixture
def tables(tmp_path):
    return ViewTables(tmp_path / "cache")


@settings(max_examples=10)
@given(
    st.lists(
        st.dictionaries(
            st.sampled_from("abcdefghijkl"), st.lists(st.sampled_from(["1", "2.5", "0.125"]), max_size=2)
        ),
        max_size=5,
    )
)
def test_tables_follow_any_changes(tmp_path_factory, commits):
    tables, feed = ViewTables(tmp_path_factory.mktemp("cache")), Ledger()
    for commit in commits:
        expected = sorted(
            Decimal(amount) for listed in feed.write(commit).state().values() for amount in listed
        )
        assert amounts(snapshot(tables, feed)) == expected


def test_a_snapshot_keeps_its_commit(tables):
    feed = Ledger().write({"a": ["1"]})
    first = snapshot(tables, feed)
    second = snapshot(tables, feed.write({"a": ["2.25"]}))
    feed.fingerprint = "second"
    assert amounts(snapshot(tables, feed.write({"a": []}))) == []
    assert (amounts(first), amounts(second)) == ([1], [Decimal("2.25")])
    assert feed.asked == [None, 1, None]


def test_a_feed_that_fails_changes_nothing(tables):
    feed = Ledger().write({"a": ["1"]})
    amounts(snapshot(tables, feed))
    feed.write({"b": ["2.5"]}).fails = True
    with pytest.raises(OSError, match="went away"):
        snapshot(tables, feed)
    feed.fails = False
    assert amounts(snapshot(tables, feed)) == [1, Decimal("2.5")]


def test_feeds_share_a_view_and_only_those_needed_are_read(tables):
    one, other, idle = (
        Ledger().write({"a": ["1"]}),
        Ledger("other", "fee").write({"a": ["2"]}),
        Ledger("idle"),
    )
    idle.views = {}
    assert amounts(snapshot(tables, one, other, idle)) == [1, None]
    assert amounts(snapshot(tables, one)) == [1]
    assert idle.asked == []


@pytest.mark.parametrize("statement", ['DROP VIEW "s.v"', "SET threads = 1", f"FROM read_text('{__file__}')"])
def test_a_cursor_cannot_write_set_or_read_files(tables, statement):
    with snapshot(tables, Ledger().write({})) as cursor, pytest.raises(duckdb.Error):
        cursor.execute(statement)


def flip_a_byte(folder, _):
    [file] = folder.rglob("*.arrow")
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize(
    ("mishap", "since"),
    [
        pytest.param(lambda folder, feed: None, 1, id="intact"),
        pytest.param(flip_a_byte, None, id="damaged"),
        pytest.param(
            lambda folder, feed: next(folder.rglob("*.json")).write_text("[1"), None, id="cut short"
        ),
        pytest.param(lambda folder, feed: setattr(feed, "fingerprint", "second"), None, id="stale"),
        pytest.param(lambda folder, feed: ViewTables(folder).clear(), None, id="cleared"),
    ],
)
def test_the_cache_is_used_only_when_sound(tmp_path, mishap, since):
    feed = Ledger().write({str(number): ["0.5"] for number in range(WORTH_SAVING)})
    amounts(snapshot(first := ViewTables(tmp_path), feed))
    first.close()
    mishap(tmp_path, feed)
    assert sum(amounts(snapshot(ViewTables(tmp_path), feed.write({"0": ["1.5"]})))) == WORTH_SAVING / 2 + 1
    assert feed.asked == [None, since]
