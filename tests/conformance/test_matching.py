"""MarkLogic's own match cases and documented options, against the engine alone."""

import json
import re
from collections import Counter
from itertools import combinations

import pytest

from semhub.matching.compile import compile_matcher
from semhub.matching.rules.pool import MASTERED_CONTENT, in_pool
from semhub.model.documents import Document, Documents, Format
from semhub.project.match_options.reader import read_match_options
from semhub.project.match_options.writer import write_match_options
from semhub.project.models import read_models
from semhub.project.resources import ProjectResources
from semhub.project.spelling import Spelling
from tests.support.rules import proposed, rows, unordered, write


def options_of(folder, case):
    models = read_models([folder / name for name in case["models"]])
    file = folder / case["call"]["match_options"]
    options = read_match_options(file.read_bytes(), models, file, in_step=case["dialect"] == "dh")
    return options, models


class Case:
    def __init__(self, folder, case, project):
        self.call, self.expect = case["call"], case["expect"]
        options, models = options_of(folder, case)
        write(
            project, {f"src/main/ml-data/{u}": (folder / f).read_text() for u, f in case["resources"].items()}
        )
        self.matcher = compile_matcher(options, models.get(options.entity_type), ProjectResources(project))
        files = case["documents"] | (
            {self.call["uri"]: self.call["document"]} if "document" in self.call else {}
        )
        stored = Documents.of(
            Document(uri, (folder / file).read_text(), Format(file.rpartition(".")[2]), case["collections"])
            for uri, file in files.items()
        )
        pool = stored.filter(in_pool(options, stored, MASTERED_CONTENT if case["dialect"] == "sm" else ()))
        self.documents, self.features = list(pool), self.matcher.features(pool)
        self.row = {document.uri: row for row, document in enumerate(self.documents)}

    def hits(self):
        """Score, threshold and document of each record that the keys propose and a threshold admits."""
        probe = self.row[self.call["uri"]]
        others = [sum(pair) - probe for pair in proposed(self.matcher, self.features) if probe in pair]
        scores = self.matcher.score(self.features, rows([probe] * len(others)), rows(others))
        hits = [
            (s, self.matcher.linking.reached(s), self.documents[o])
            for s, o in zip(scores, others, strict=True)
        ]
        return [hit for hit in hits if hit[1]]

    def found(self):
        probe, hits = self.documents[self.row[self.call["uri"]]], self.hits()
        start = self.call.get("start", 1)
        results = {
            document.uri: {
                "uri": document.uri,
                "score": score,
                "threshold": threshold.name,
                "action": threshold.action,
                "matched_nodes": len(self.matcher.matched_nodes(probe, document)),
            }
            for score, threshold, document in hits
        }
        return {
            "total": len(hits),
            "count": len(hits[start - 1 :][: self.call.get("page_length")]),
            "threshold_counts": Counter(threshold.name for _, threshold, _ in hits),
            "results": [{key: results[r["uri"]][key] for key in r} for r in self.expect.get("results", [])],
        }


@pytest.fixture
def case(shared, tmp_path, name):
    folder = shared / "cases/mastering" / name
    return Case(folder, json.loads((folder / "case.json").read_text()), tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "sm-match-custom-content-collection",
        "sm-match-json-metaphone-scores",
        "sm-match-xml-last-page",
        "sm-match-xml-namespaced",
        "sm-match-xml-score-equals-threshold",
        "sm-match-xml-thresholds",
    ],
)
def test_find(case):
    found = case.found()
    expected = {key: value for key, value in case.expect.items() if key != "first_index"}  # The hub pages.
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize(
    "name",
    [
        "dh-match-document-xpath",
        "dh-match-reduce",
        "dh-match-structured-array",
        "dh-match-structured-namespaced-xml",
        "dh-match-zip",
        "dh-match-zip-legacy-options",
    ],
)
def test_summary(case):
    groups = {}
    for _, threshold, document in case.hits():
        groups.setdefault(threshold, {case.call["uri"]}).add(document.uri)
    assert groups
    for action in case.expect.get("actions", []):
        [threshold] = [t for t, uris in groups.items() if uris == set(action["uris"])]
        assert (threshold.action, threshold.name) == (
            action["action"],
            action.get("threshold", threshold.name),
        )
    for action, count in case.expect.get("action_counts", {}).items():
        assert sum(threshold.action == action for threshold in groups) == count


@pytest.mark.parametrize("name", ["dh-match-patient-pairs"])
def test_pairs_in_one_direction_and_in_both(case):
    probes, candidates = map(rows, zip(*combinations(map(case.row.get, case.call["uris"]), 2), strict=True))
    least = case.matcher.linking.thresholds[0].score
    assert (
        sum(case.matcher.score_from(case.features, probes, candidates) >= least) == case.expect["pair_count"]
    )
    assert sum(case.matcher.score(case.features, probes, candidates) >= least) == 21


@pytest.mark.parametrize("spelling", Spelling)
def test_every_case_loads_and_survives_a_round_trip(shared, spelling):
    cases = {file.parent: json.loads(file.read_text()) for file in shared.glob("cases/mastering/*/case.json")}
    matching = [(folder, case) for folder, case in cases.items() if "match_options" in case["call"]]
    assert matching
    for folder, case in matching:
        options, models = options_of(folder, case)
        returned = read_match_options(write_match_options(options, spelling), models, None)
        assert unordered(returned) == unordered(options), folder.name


@pytest.fixture
def printed(shared):
    page = (shared / "background/match-options.txt").read_text()
    patterns = (r"^<options.*?^</options>", r"^\{\n.*?^\}", r'^    ("scoring": \[.*?^    \])')
    return [re.findall(pattern, page, re.DOTALL | re.MULTILINE)[0] for pattern in patterns]


def test_the_documented_examples_mean_the_same(printed, tmp_path):
    from_xml, from_json = (read_match_options(text, {}, None) for text in printed[:2])
    assert from_xml.linking == from_json.linking
    assert (from_xml.content_collections, from_json.content_collections) == (
        ("mdm-content",),
        ("my-content-collection",),
    )
    thesaurus = "<thesaurus><entry><term>ann</term><synonym><term>nan</term></synonym></entry></thesaurus>"
    write(tmp_path, {"src/main/ml-data/mdm/config/thesauri/first-name-synonyms.xml": thesaurus})
    people = Documents.of(
        Document(
            "/p", json.dumps({"PersonGivenName": given, "PersonSurName": surname, "IdentificationID": 1})
        )
        for given, surname in (("Ann", "Smith"), ("Nan", "Smyth"), ("Ann", "Smith"))
    )
    for options in (from_xml, from_json):
        matcher = compile_matcher(options, None, ProjectResources(tmp_path))
        assert matcher.score(matcher.features(people), rows([0, 0]), rows([1, 2])).tolist() == [64, 70]
        for spelling in Spelling:
            assert read_match_options(write_match_options(options, spelling), {}, None) == options


def test_the_documented_scoring_array_loads(printed):
    options = json.loads(printed[1])["options"] | json.loads(f"{{{printed[2]}}}")
    assert read_match_options(options, {}, None).best_score == 96
