import random
import threading

import polars as pl
import pytest

from semhub.matching import blocking
from semhub.matching.index import MatchIndex, files, index, tiers
from semhub.matching.links import find_links
from semhub.model.decisions import NotSame, Same
from semhub.model.linking import Linkage
from tests.support.toy_matcher import ToyMatcher, documents, indexed, put, resolved

KEYS = [f"{source}/{number}" for source in ("erp", "crm", "web") for number in range(8)]
SETTINGS = {
    "plain": [{}],
    "small blocks": [{"cap": 3}],
    "max-scan": [{"max_scan": 2, "cap": 6}],
    "unique sources": [{"unique_sources": frozenset({"erp"}), "vetoes": ("tax", "email")}],
    "mean linkage": [{"linkage": Linkage.MEAN, "cap": 5, "weights": {"tax": 61, "name": 30, "phone": 31}}],
    "two steps": [{"weights": {"tax": 60}, "cap": 3}, {"weights": {"name": 35, "phone": 30}, "vetoes": ()}],
}


def links_of(index, keys):
    return set(index.links(pl.Series(list(keys), dtype=pl.String)).iter_rows())


def random_record(rng):
    def value():
        return " ".join(str(rng.randrange(5)) for _ in range(rng.choice([1, 1, 1, 2])))

    return {name: value() for name in ("tax", "name", "phone", "email") if rng.random() < 0.6}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("setting", SETTINGS)
def test_any_history_gives_the_links_and_clusters_of_a_fresh_build(setting, seed, tmp_path, monkeypatch):
    for module in (tiers, index):
        monkeypatch.setattr(module, "SMALL", 4)
    monkeypatch.setattr(tiers, "GROWTH", 2)
    rng = random.Random(f"{setting}{seed}")
    matchers = [ToyMatcher(**options) for options in SETTINGS[setting]]
    indexes = [MatchIndex(matcher) for matcher in matchers]
    a, b, c, d, e = rng.sample(KEYS, 5)
    decisions = [Same("T", (a, b, c)), NotSame("T", (c,), (a,)), NotSame("T", (d,), (e,))] * (seed > 0)
    probes = set(rng.sample(KEYS, 18))
    live, cluster_of, open_links = {}, {}, {}
    for step in range(20):
        batch = {key: random_record(rng) for key in rng.sample(KEYS, rng.choice([0, 1, 1, 2, 9]))}
        removed = [key for key in rng.sample(KEYS, rng.choice([0, 0, 1, 4])) if key not in batch]
        live = {key: fields for key, fields in (live | batch).items() if key not in removed}
        touched = {key for each in indexes for key in put(each, batch, removed, probes).touched}
        if rng.random() < 0.2:
            indexes[0].save(tmp_path, step)
            indexes[0], commit = MatchIndex.load(matchers[0], tmp_path)
            assert commit == step

        clusters, opened = resolved(indexes, live, touched, decisions)
        again = {key: cluster for cluster in clusters for key in cluster}
        cluster_of = {key: cluster for key, cluster in (cluster_of | again).items() if key in live}
        redone = {*again, *removed}
        open_links = {pair: rest for pair, rest in open_links.items() if redone.isdisjoint(pair)} | opened

        fresh = [MatchIndex(matcher) for matcher in matchers]
        for built, kept in zip(fresh, indexes, strict=True):
            put(built, dict(rng.sample(list(live.items()), len(live))), probes=probes)
            assert len(kept) == len(live)
            assert links_of(kept, live) == links_of(built, live)
        clusters, opened = resolved(fresh, live, decisions=decisions)
        assert cluster_of == {key: cluster for cluster in clusters for key in cluster}
        assert open_links == opened


def test_a_link_needs_one_probe():
    built, keys = MatchIndex(ToyMatcher()), ["a/1", "b/1", "c/1"]
    put(built, {key: {"tax": "1"} for key in keys}, probes={"c/1"})
    assert links_of(built, keys) == {("a/1", "c/1", 60), ("b/1", "c/1", 60)}


def test_partitions_of_the_keys_change_no_link(monkeypatch):
    rng = random.Random(2)
    records, matcher = {key: random_record(rng) for key in KEYS}, ToyMatcher(cap=6)

    def outcome():
        found, built = find_links(matcher, matcher.features(documents(records))), MatchIndex(matcher)
        put(built, records)
        return sorted(found.links.triples()), found.comparisons, links_of(built, KEYS)

    whole = outcome()
    monkeypatch.setattr(blocking, "PARTITION_KEYS", 3)
    assert outcome() == whole
    assert all(whole)


@pytest.mark.parametrize("options", [{}, {"cap": 4}, {"max_scan": 2}])
def test_the_index_holds_the_links_that_a_single_pass_finds(options):
    rng = random.Random(1)
    records = {key: random_record(rng) for key in KEYS}
    matcher = ToyMatcher(**options)
    found = find_links(matcher, matcher.features(documents(records)), keys=pl.Series(KEYS))
    built = MatchIndex(matcher)
    change = put(built, records)
    expected = {(*sorted((KEYS[left], KEYS[right])), score) for left, right, score in found.links.triples()}
    assert links_of(built, KEYS) == set(change.new_links.iter_rows()) == expected
    assert (change.comparisons, change.truncated) == (found.comparisons, found.truncated)
    assert [(b.name, b.count) for b in change.skipped] == [(b.name, b.count) for b in found.skipped]


def test_a_late_duplicate_is_compared_only_with_its_block():
    others = {f"crm/{number}": {"tax": f"x{number}"} for number in range(1, 2000)}
    built = indexed(others | {"erp/5": {"tax": "1"}, "web/5": {"tax": "1"}})
    change = put(built, {"crm/0": {"tax": "1"}})
    assert change.comparisons == 2
    assert set(change.touched) == {"crm/0", "erp/5", "web/5"}


def test_a_block_over_its_cap_is_named_and_its_links_go_until_it_shrinks():
    built = indexed({"erp/1": {"phone": "999"}, "erp/2": {"phone": "999"}}, cap=2)
    assert built.was_candidate("erp/1", "erp/2")
    change = put(built, {"erp/3": {"phone": "999"}})
    assert [(block.name, block.value, block.count) for block in change.skipped] == [("phone", "999", 3)]
    assert set(change.touched) == {"erp/1", "erp/2", "erp/3"}
    assert not links_of(built, ["erp/1"])
    assert not built.was_candidate("erp/1", "erp/2")
    put(built, {}, ["erp/2"])
    assert links_of(built, ["erp/1"]) == {("erp/1", "erp/3", 30)}


def test_a_link_is_new_only_when_it_reaches_another_threshold():
    built = indexed({"erp/1": {"name": "a", "phone": "1"}, "crm/1": {"name": "a"}})
    assert put(built, {"crm/1": {"name": "a", "email": "e"}}).new_links.is_empty()
    both = {"crm/1": {"name": "a"}, "erp/1": {"name": "a", "phone": "1"}}
    assert put(built, both).new_links.is_empty()
    assert put(built, {"crm/1": {"name": "a", "phone": "1"}}).new_links.rows() == [("crm/1", "erp/1", 60)]


def test_search_ranks_down_to_the_lowest_threshold_and_changes_nothing():
    records = {"erp/1": {"tax": "1", "name": "a"}, "web/2": {"name": "a"}, "crm/2": {"name": "a"}}
    built = indexed(records, weights={"tax": 60, "name": 10}, cap=3)
    assert built.search(documents({"erp/1": records["erp/1"]})).rows() == [("crm/2", 10), ("web/2", 10)]
    # A fourth record would take the name's block over its cap.
    assert built.search(documents({"new/1": records["erp/1"]})).rows() == [("erp/1", 70)]
    assert built.search(documents({"new/1": {"tax": "2"}})).is_empty()
    assert len(built) == 3


def test_search_normalises_a_record_only_if_it_differs_from_the_indexed_one(monkeypatch):
    records = {"erp/1": {"tax": "1", "name": "a"}, "crm/1": {"tax": "1", "name": "a"}}
    built = indexed(records, weights={"tax": 60, "name": 10})
    assert built.search(documents({"erp/1": {"name": "a"}})).rows() == [("crm/1", 10)]
    monkeypatch.setattr(built.matcher, "features", None)
    assert built.search(documents({"erp/1": records["erp/1"]})).rows() == [("crm/1", 70)]


def test_a_search_during_an_update_sees_the_state_before_and_a_failed_update_is_undone():
    built = indexed({"erp/1": {"tax": "1"}})
    seen = []

    def search_then_cancel(*_):
        thread = threading.Thread(target=lambda: seen.append(built.search(documents({"x/1": {"tax": "1"}}))))
        thread.start()
        thread.join()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        built.update(documents({"crm/1": {"tax": "1"}}), pl.Series([True]), [], search_then_cancel)
    assert seen[0].rows() == [("erp/1", 60)]
    assert len(built) == 1


def test_a_second_save_writes_only_what_is_new(tmp_path):
    built = indexed({f"crm/{number}": {"tax": str(number)} for number in range(2000)})
    built.save(tmp_path, 1)
    first = {file: file.stat().st_mtime_ns for file in tmp_path.glob("*.arrow")}
    put(built, {"erp/1": {"tax": "1"}})
    built.save(tmp_path, 2)
    assert all(file.stat().st_mtime_ns == modified for file, modified in first.items())
    assert links_of(MatchIndex.load(built.matcher, tmp_path)[0], ["erp/1"]) == {("crm/1", "erp/1", 60)}


@pytest.mark.parametrize("harm", [lambda data: data[:-9], lambda data: data[:90] + b"~" + data[91:], None])
def test_damage_to_any_file_is_detected(tmp_path, harm):
    built = indexed({"erp/1": {"tax": "1"}, "crm/1": {"tax": "1"}})
    built.save(tmp_path, 1)
    for file in list(tmp_path.iterdir()):
        whole = file.read_bytes()
        file.write_bytes(harm(whole)) if harm else file.unlink()
        assert MatchIndex.load(built.matcher, tmp_path) is None
        file.write_bytes(whole)
        assert MatchIndex.load(built.matcher, tmp_path)


def test_an_index_of_other_library_versions_or_none_is_not_loaded(tmp_path, monkeypatch):
    built = indexed({"erp/1": {"tax": "1"}})
    assert MatchIndex.load(built.matcher, tmp_path / "absent") is None
    built.save(tmp_path, 1)
    monkeypatch.setattr(files, "library_versions", lambda: {"polars": "0.1"})
    assert MatchIndex.load(built.matcher, tmp_path) is None
