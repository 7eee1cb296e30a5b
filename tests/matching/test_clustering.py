import numpy as np
import polars as pl
import pytest

from semhub.matching.clustering.groups import Population, cluster
from semhub.matching.links import Links
from semhub.model.decisions import NotSame, Same
from semhub.model.linking import Linkage, Linking
from tests.support.toy_matcher import THRESHOLDS, indexed, resolved

ALDER = {"name": "alder", "phone": "100"}
MAILED = ALDER | {"email": "a"}


def outcome(records, *decisions, **options):
    return resolved([indexed(records, **options)], records, decisions=decisions)


def ambiguous(open_links):
    return {pair for pair, (*_, flag) in open_links.items() if flag}


def clustered(count, links, vetoes=None, linkage=Linkage.BEST):
    """Clusters rows by (left, right, score); every other pair scores 0."""
    left, right, scores = map(np.array, zip(*links, strict=True))
    frame = pl.DataFrame(vetoes, schema=dict.fromkeys(vetoes or (), pl.List(pl.String)))
    population = Population(
        pl.Series(range(count)),
        None,
        lambda rows: frame[rows] if vetoes else frame,
        lambda a, _: np.zeros(len(a)),
    )
    pairs = Links(left.astype(np.uint32), right.astype(np.uint32), scores.astype(float))
    return cluster(population, pairs, Linking(THRESHOLDS, linkage))


def test_a_veto_holds_through_a_chain():
    clusters, open_links = outcome(
        {"erp/1": MAILED | {"tax": "1"}, "crm/1": MAILED, "web/1": ALDER | {"tax": "2"}}
    )
    assert clusters == [["crm/1", "erp/1"], ["web/1"]]
    assert open_links["crm/1", "web/1"] == (60, "same", "conflicting values of tax veto the merge", False)


def test_a_tie_between_records_that_exclude_each_other_goes_to_review():
    clusters, open_links = outcome(
        {"erp/1": ALDER | {"tax": "1"}, "erp/2": ALDER | {"tax": "2"}, "web/1": ALDER}
    )
    assert len(clusters) == 3
    assert ambiguous(open_links) == {("erp/1", "web/1"), ("erp/2", "web/1")}


def test_tied_joins_that_exclude_nothing_are_still_made():
    records = {"erp/1": ALDER | {"tax": "1"}, "erp/2": ALDER | {"tax": "2"}, "web/1": ALDER, "web/2": ALDER}
    assert outcome(records)[0] == [["erp/1"], ["erp/2"], ["web/1", "web/2"]]
    vetoes = {"tax": [["1"], ["2"], [], []]}
    assert clustered(4, [(0, 2, 60), (1, 2, 60), (0, 3, 60)], vetoes).labels.tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize("linkage", Linkage)
def test_a_weaker_link_does_not_settle_a_tie(linkage):
    result = clustered(4, [(0, 3, 90), (1, 3, 90), (2, 3, 70)], {"tax": [["1"], ["2"], ["3"], []]}, linkage)
    assert result.labels.tolist() == [0, 1, 2, 3]
    assert all(refusal.ambiguous for refusal in result.refusals)


def test_a_tied_chain_whose_far_ends_conflict_goes_to_review():
    vetoes = {"tax": [["1"], [], [], ["2"]], "a": [[], ["x"], [], []], "b": [[], [], ["y"], []]}
    result = clustered(4, [(0, 1, 60), (1, 2, 60), (2, 3, 60)], vetoes)
    assert result.labels.tolist() == [0, 1, 2, 3]
    assert all(refusal.ambiguous for refusal in result.refusals)


def test_lists_conflict_only_when_they_share_nothing():
    vetoes = {"tax": [["1", "2"], ["2", "3"], ["3"]]}
    assert clustered(3, [(0, 1, 90), (1, 2, 60)], vetoes).labels.tolist() == [0, 0, 2]


@pytest.mark.parametrize("unique", ["erp", "*"])
def test_a_unique_source_gives_a_cluster_one_record(unique):
    records = {"erp/1": MAILED, "crm/1": MAILED, "erp/2": ALDER}
    assert outcome(records, unique_sources=frozenset({unique}))[0] == [["crm/1", "erp/1"], ["erp/2"]]
    assert len(outcome(records)[0]) == 1


def test_not_same_holds_through_a_third_record():
    records = dict.fromkeys(["erp/1", "crm/1", "web/1"], {"tax": "1"})  # noqa: RUF024
    clusters, open_links = outcome(records, NotSame("T", ("crm/1",), ("erp/1",)))
    assert len(clusters) == 3
    assert ambiguous(open_links) == {("crm/1", "web/1"), ("erp/1", "web/1")}


@pytest.mark.parametrize(
    ("decisions", "expected"),
    [
        pytest.param(["cab"], ["cab"], id="a same outranks a veto and keeps its order"),
        pytest.param(["abc", "b|a"], ["ac", "b"], id="a newer not-same takes a record out"),
        pytest.param(["b|a", "ab"], ["ab", "c"], id="a newer same outranks a not-same"),
        pytest.param(["ac", "a|b"], ["ac", "b"], id="a not-same leaves other sets alone"),
        pytest.param(["ac", "bc", "a|b"], ["a", "bc"], id="of two sets that would bridge it the newer holds"),
        pytest.param(["ax", "xb"], ["a", "b", "c"], id="a deleted record joins nothing"),
        pytest.param(["ab", "cb"], ["cba"], id="the newest order leads"),
    ],
)
def test_decisions(decisions, expected):
    def keys(letters):
        return tuple(f"s/{letter}" for letter in letters)

    made = [
        NotSame("T", *map(keys, text.split("|"))) if "|" in text else Same("T", keys(text))
        for text in decisions
    ]
    clusters, _ = outcome({key: {"tax": key} for key in keys("abc")}, *made)
    assert clusters == [list(keys(letters)) for letters in expected]


def test_records_in_no_index_follow_decisions():
    decisions = [Same("T", ("s/b", "s/a"))]
    assert resolved([], ["s/a", "s/b", "s/c"], ["s/a", "s/gone"], decisions) == ([["s/b", "s/a"]], {})
    assert resolved([], [], [], decisions) == ([], {})


def test_one_link_chains_two_clusters_by_best_linkage_but_not_by_mean():
    links = [(0, 1, 90), (2, 3, 90), (1, 2, 80)]
    assert clustered(4, links).labels.tolist() == [0, 0, 0, 0]
    assert clustered(4, links, linkage=Linkage.MEAN).labels.tolist() == [0, 0, 2, 2]


def test_a_large_tied_star_is_all_ambiguous():
    count = 10_000
    vetoes = {"tax": [[], *([str(row % 2)] for row in range(1, count))]}
    result = clustered(count, [(0, row, 60) for row in range(1, count)], vetoes)
    assert len(set(result.labels.tolist())) == count
