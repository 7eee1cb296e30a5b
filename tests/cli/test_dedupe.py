import json

import polars as pl
import pytest

import semhub
from semhub.cli.app import run
from tests.support import labelled as sets
from tests.support.docs import examples

KEYS = ["--id", "id", "--source", "source"]


@pytest.fixture(scope="module")
def customers():
    return sets.labelled(sets.customers, 600, 0.4)


@pytest.fixture
def folder(tmp_path, monkeypatch, customers):
    monkeypatch.chdir(tmp_path)
    customers.drop("cluster").write_csv("customers.csv")
    customers.select("id", "cluster").write_csv("truth.csv")
    return tmp_path


def dedupe(*arguments, out="result"):
    return run(["dedupe", "customers.csv", "--out", out, *KEYS, *arguments])


def read(file):
    return pl.read_csv(file, infer_schema=False)


def test_a_column_named_entity_id_keeps_its_values_beside_the_new_ids():
    table = pl.DataFrame({"id": ["1", "2"], "name": ["Ada Quill", "Bo Marsh"], "entity_id": ["x", "y"]})
    golden = semhub.dedupe(table, id="id").golden
    assert golden.select("entity_id", "entity_id_value").rows() == [("E1", "x"), ("E2", "y")]


def test_it_writes_clusters_golden_records_and_a_model_that_gives_the_same_again(folder, capsys, customers):
    assert dedupe() == 0
    clusters, golden = read("result/clusters.csv"), read("result/golden.csv")
    assert clusters.columns == ["source", "id", "entity_id"]
    assert clusters["id"].equals(customers["id"])
    assert sorted(golden["entity_id"]) == sorted(clusters["entity_id"].unique())
    assert dedupe("--match-options", "result/match-options.json", "--clusters-only", out="again") == 0
    assert [file.name for file in (folder / "again").iterdir()] == ["clusters.csv"]
    assert read("again/clusters.csv").equals(clusters)

    capsys.readouterr()
    assert run(["evaluate", "result/clusters.csv", "truth.csv", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["pairwise"]["f1"] > 0.93


def test_the_model_works_without_its_statistics_and_says_so(folder, capsys):
    dedupe()
    (folder / "result/match-statistics.arrow").unlink()
    assert dedupe("--match-options", "result/match-options.json", out="again") == 0
    assert "match-statistics.arrow is not beside" in capsys.readouterr().err
    before, after = (len(read(f"{out}/golden.csv")) for out in ("result", "again"))
    assert after == pytest.approx(before, rel=0.03)


def test_decisions_outrank_the_model_and_stay_in_the_sheet(folder):
    dedupe()
    clusters, review = read("result/clusters.csv"), read("result/review.csv")
    merged = clusters.filter(pl.len().over("entity_id") == 2).sort("entity_id").head(2).to_dicts()
    split = {
        f"{side}_{name}": row[name]
        for side, row in zip(("left", "right"), merged, strict=True)
        for name in ("source", "id")
    }
    sheet = pl.concat(
        [review.head(1).with_columns(decision=pl.lit("Yes")), pl.DataFrame(split | {"decision": "not same"})],
        how="diagonal",
    )
    sheet.write_csv("result/review.csv")

    for _ in range(2):
        assert dedupe("--decisions", "result/review.csv") == 0
        entity = dict(read("result/clusters.csv").select("id", "entity_id").rows())
        assert [entity[left] == entity[right] for left, right in sheet["left_id", "right_id"].rows()] == [
            True,
            False,
        ]


def test_rules_trust_and_time(folder):
    (folder / "customers.csv").write_text(
        "id,source,changed,email,town\n"
        "1,crm,2024-01-01,a@post.example,Marlow\n"
        "1,web,2025-01-01,a@post.example,Thame\n"
        "2,web,2023-01-01,b@post.example,Hull\n"
        "2,web,2022-01-01,b@post.example,Leeds\n"
        ",web,2023-01-01,c@post.example,York\n"
    )
    rule = {
        "name": "email",
        "weight": 10,
        "matchRules": [{"entityPropertyPath": "email", "matchType": "exact"}],
    }
    rules = {
        "matchRulesets": [rule],
        "thresholds": [{"thresholdName": "same", "action": "merge", "score": 10}],
    }
    (folder / "rules.json").write_text(json.dumps(rules))
    common = ["--match-options", "rules.json", "--updated", "changed"]
    assert dedupe(*common) == 0
    assert read("result/golden.csv")["town"].to_list() == ["Thame", "Hull"]
    assert read("result/rejects.csv")["line"].to_list() == ["6"]
    assert dedupe(*common, "--trust", "crm,web") == 0
    assert read("result/golden.csv")["town"].to_list() == ["Marlow", "Hull"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["customers.csv", "--out", "result", "--id", "idd"], "Did you mean id?"),
        (["customers.csv", "--out", "result", "--trust", "erp"], "no source 'erp'"),
        (["customers.csv", "--out", "result", "--unique-per-source"], "declared to hold no duplicates"),
        (
            ["customers.csv", "--out", "result", "--match-options", "absent.json"],
            "absent.json: it cannot be read",
        ),
        (["customers.csv", "--out", "truth.csv"], "truth.csv: it cannot be written"),
        (["customers.csv", "--out", "result", "--decisions", "truth.csv"], "no column 'decision'"),
        (["golden.csv", "--out", "."], "would overwrite this input"),
        (["empty.csv", "--out", "result"], "empty.csv: there are no records"),
    ],
)
def test_faults_are_named(folder, capsys, arguments, message):
    (folder / "empty.csv").write_text("name,town\n")
    assert run(["dedupe", *arguments]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow])
def test_frames_come_back_as_the_kind_that_went_in(customers, convert):
    frame = convert(customers.drop("cluster"))
    result = semhub.dedupe(frame, id="id", source="source")
    assert {type(table) for table in (result.clusters, result.golden, result.review)} == {type(frame)}
    assert len(result.golden) == result.entities < len(customers)


def test_evaluate_by_pairs_and_by_records(folder, capsys):
    (folder / "found.csv").write_text("source,id,entity_id\ns,1,A\ns,2,A\ns,3,A\ns,4,B\n")
    (folder / "truth.csv").write_text("id,cluster\n1,x\n2,x\n3,y\n4,y\n5,\n")
    run(["evaluate", "found.csv", "truth.csv", "--format", "json"])
    assert json.loads(capsys.readouterr().out) == {
        "records": 5,
        "pairwise": {"precision": 0.33333, "recall": 0.5, "f1": 0.4},
        "bcubed": {"precision": 0.73333, "recall": 0.8, "f1": 0.76522},
    }


def test_the_manuals_python_example(folder):
    scope = {}
    exec(examples("docs/learning.md", "python")[0], scope)
    assert len(scope["result"].golden) < len(scope["frame"])


def test_a_source_can_be_named_and_a_note_names_its_file_once(folder, capsys):
    (folder / "export 7.csv").write_text("Customers,\n\nno,name\n1,Ann Lee\n")
    assert run(["dedupe", "crm=export 7.csv", "--id", "crm=no", "--out", "result"]) == 0
    assert read("result/clusters.csv").row(0) == ("crm", "1", "E1")
    printed = capsys.readouterr()
    assert printed.err.count("export 7.csv") == 1
    assert "1 record is 1 entity." in printed.out
