from itertools import combinations

import numpy as np
import pytest

from semhub.matching.blocking import block, candidate_pairs
from semhub.matching.links import find_links
from semhub.matching.matcher import Keys
from semhub.model.spreading import threaded
from tests.support.toy_matcher import ToyMatcher, documents


@pytest.mark.parametrize("size", [1, 50, 10**6])
def test_each_pair_that_shares_a_usable_block_comes_once(size):
    rng = np.random.default_rng(3)
    families, expected = [], set()
    for _ in range(3):
        rows, hashes = np.unique(rng.integers(0, [[80], [25]], (2, 120)), axis=1)
        keys = Keys("key", rows.astype(np.uint32), hashes.astype(np.uint64), cap=6)
        families.append(block(keys)[0])
        for members in (rows[hashes == value].tolist() for value in set(hashes)):
            expected.update(combinations(members, 2) if len(members) <= 6 else ())
    chunks = [list(zip(*chunk, strict=True)) for chunk in candidate_pairs(families, 80, size)]
    assert sorted(pair for chunk in chunks for pair in chunk) == sorted(expected)
    assert max(map(len, chunks)) <= size + 80


def linked(names, **options):
    matcher = ToyMatcher(**options)
    records = documents({f"s/{row}": {"name": name} for row, name in enumerate(names)})
    found = find_links(matcher, matcher.features(records))
    return {(left, right) for left, right, _ in found.links.triples()}, found


def test_a_link_survives_max_scan_if_one_of_its_ends_ranks_it_high():
    pairs, found = linked("aaaa", max_scan=1)
    assert (pairs, found.truncated) == ({(0, 1), (0, 2), (0, 3)}, 3)


def test_a_common_value_is_reported_and_costs_no_comparison():
    pairs, found = linked("aaabb", cap=2)
    assert (pairs, found.comparisons) == ({(3, 4)}, 1)
    assert [(each.name, each.value, each.count) for each in found.skipped] == [("name", "a", 3)]


def test_threads_keep_the_order_and_read_only_a_little_ahead():
    chunks = iter(range(1000))
    results = threaded(str, chunks)
    assert [next(results) for _ in range(5)] == list("01234")
    assert next(chunks) < 20
