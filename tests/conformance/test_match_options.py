"""MarkLogic's own match options: those of its cases, and those that its manual prints."""

import json
import re

import pytest

from semhub.matching.compile import compile_matcher
from semhub.model.documents import Document, Documents
from semhub.project.match_options.reader import read_match_options
from semhub.project.match_options.writer import write_match_options
from semhub.project.models import read_models
from semhub.project.resources import ProjectResources
from semhub.project.spelling import Spelling
from tests.support.rules import rows, unordered, write


def options_of(folder, case):
    models = read_models([folder / name for name in case["models"]])
    file = folder / case["call"]["match_options"]
    options = read_match_options(file.read_bytes(), models, file, in_step=case["dialect"] == "dh")
    return options, models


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
