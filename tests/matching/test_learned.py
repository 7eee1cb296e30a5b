import json
import pickle

import numpy as np
import polars as pl
import pytest

from semhub.learning.learner import learn
from semhub.matching.compile import compile_matcher
from semhub.matching.learned.statistics import write_statistics
from semhub.model.documents import Document, Documents
from semhub.model.errors import ConfigError
from semhub.project.match_options.reader import read_match_options
from semhub.project.match_options.writer import write_match_options
from semhub.project.resources import ProjectResources
from tests.support import labelled as sets
from tests.support.docs import examples


def documents(rows):
    return Documents.of(
        Document(
            f"/{number}.json", json.dumps({"envelope": {"instance": {k: v for k, v in row.items() if v}}})
        )
        for number, row in enumerate(rows)
    )


def options_with(*fields, blocking=None):
    model = {"fields": list(fields), "blocking": blocking or [{"on": [fields[0]["property"]], "cap": 10}]}
    data = {"thresholds": [{"thresholdName": "match", "action": "merge", "score": 5}], "learnedModel": model}
    return read_match_options(data, {}, "options.json")


def explained(options, folder, *rows):
    matcher = compile_matcher(options, None, ProjectResources(folder, folder))
    return matcher.explain(matcher.features(documents(rows)), 0, 1)


@pytest.mark.parametrize(
    ("role", "left", "right", "reason"),
    [
        ("given-name", "Dr. Zoë", "ZOE", "same"),
        ("given-name", "Margaret", "Peggy", "nickname"),
        ("given-name", "M.", "Margaret", "initial"),
        ("given-name", "Unknown", "Unknown", "a value is missing"),
        ("surname", "O'Brien", "OBrein", "close"),
        ("surname", "Иванов", "Петров", "different"),
        ("birth-date", "1985-03-24", "24 March 1985", "same"),
        ("birth-date", "19850324", "3/24/1985", "same"),
        ("birth-date", "1985-03-04", "1985-04-03", "close"),
        ("birth-date", "1985-03-04", "1985-11-27", "same year"),
        ("phone", "+44 20 7946 0958", "020 7946 0958 ext. 4", "same"),
        ("phone", "000-000-0000", "000-000-0000", "a value is missing"),
        ("email", "A.Lee+shop@post.example", "a.lee@post.example", "same"),
        ("identifier", "00123-456", "123456.0", "same"),
        ("postcode", "02134", "02134-1001", "close"),
        ("address", "12 North Alder Street, Apt 3", "12 N. Alder St #3", "same"),
        ("address", "12 Alder Street", "12 Alder St Apt 3", "close"),
        ("address", "12 Alder St Apt 5", "12 Alder St Apt 3", "similar"),
        ("address", "12 Alderman Street", "870 Alderman Street", "same street"),
        ("organisation", "The Kiln Company, Inc.", "KILN", "same"),
        ("text", "red kiln works", "works red kiln", "90% or more alike"),
        ("codes", "Player SC-PT960 8GB", "SCPT960K player", "close"),
        ("codes", "Player SC-PT960 1080p", "Player SC-PT760 1080p", "different"),
        ("codes", "Symphony 5 in 4 parts", "Symphony 5", "similar"),
        ("number", "$1,299.00", "1.299,00 €", "same"),
        ("number", "3:20", "203", "within 2%"),
    ],
)
def test_levels(tmp_path, role, left, right, reason):
    options = options_with({"property": "value", "role": role, "points": {"same": 5, "different": -5}})
    for pair in ((left, right), (right, left)):
        assert explained(options, tmp_path, *({"value": value} for value in pair))[0].reason == reason


@pytest.mark.parametrize("kind", [sets.customers, sets.songs])
def test_the_written_model_scores_any_batch_as_it_was_learned(tmp_path, kind):
    table = sets.labelled(kind, 500, 0.5).sort("cluster").drop("id", "source", "cluster")
    learned = learn(table)
    (tmp_path / learned.options.learned.statistics).write_bytes(write_statistics(learned.statistics))
    options = read_match_options(write_match_options(learned.options, "step"), {}, "options.json")
    assert options.learned == learned.options.learned
    matcher = pickle.loads(pickle.dumps(compile_matcher(options, None, ProjectResources(tmp_path, tmp_path))))

    rows = table.head(30).to_dicts()
    singly = pl.concat([matcher.features(documents([row])) for row in rows])
    assert singly.equals(learned.features.head(30).select(singly.columns))
    left = np.arange(29, dtype=np.uint32)
    scores = matcher.score(learned.features, left, left + 1)
    assert scores.tolist() == matcher.score(singly, left + 1, left).tolist()
    explanations = [
        sum(evidence.points for evidence in matcher.explain(singly, row, row + 1)) for row in range(29)
    ]
    assert explanations == pytest.approx(scores, abs=1e-3)


def test_the_manuals_model_counts_a_household_once(tmp_path):
    options = read_match_options(examples("docs/learning.md", "json")[0], {}, "docs/learning.md")
    one = {"first_name": "Anna", "last_name": "Okonedo", "street": "7 Kiln Road"}
    apart = explained(options, tmp_path, one, one | {"street": None})
    together = explained(options, tmp_path, one, one | {"first_name": "Martin"})
    assert [evidence.points for evidence in apart] == pytest.approx([8.6, 8.5, 0])
    assert [evidence.points for evidence in together] == pytest.approx([-5.1, 0.9, 14.9])
    assert together[1].reason == "same, which is less news since street is the same"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"role": "surnme"}, r"fields\[0\].role: 'surnme' is not known. Did you mean surname"),
        ({"points": {"nickname": 1}}, r"fields\[0\].points.nickname: there is no setting"),
        ({"when": [{"field": "stret", "is": "same", "atMost": 1}]}, "no field is named 'stret'"),
        ({"when": [{"field": "name", "is": "different", "atLeast": 2}]}, "points to a missing value"),
        ({"mayHold": ["name"]}, "only texts can hold"),
    ],
)
def test_a_faulty_edit_is_refused_with_its_place(change, message):
    with pytest.raises(ConfigError, match=message):
        options_with({"property": "name", "role": "surname", "points": {"same": 5}} | change)


def test_damaged_statistics_are_refused(tmp_path):
    (tmp_path / "match-statistics.arrow").write_text("not a table")
    options = read_match_options(examples("docs/learning.md", "json")[0], {}, "docs/learning.md")
    with pytest.raises(ConfigError, match="statistics cannot be read"):
        explained(options, tmp_path, {}, {})
