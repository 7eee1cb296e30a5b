import json
import random
import string

import polars as pl
import pytest

import semhub
from semhub.hub.dedupe.evaluation import evaluate
from semhub.learning.learner import LABEL_SCHEMA, learn
from semhub.model.errors import InputError
from tests.support import labelled as sets


def deduplicated(table, **options):
    return semhub.dedupe(table.drop("cluster"), id="id", source="source", **options)


def accuracy(table, **options):
    return evaluate(deduplicated(table, **options).clusters, table).pairwise


@pytest.mark.parametrize(
    ("kind", "rows", "repeated", "unique", "least"),
    [
        (sets.customers, 1500, 0.4, False, 0.95),
        (sets.customers, 300, 0.2, False, 0.88),
        (sets.restaurants, 800, 0.15, False, 0.95),
        (sets.restaurants, 800, 0.15, True, 0.95),
        (sets.companies, 1500, 0.3, False, 0.88),
        (sets.songs, 2000, 0.5, False, 0.9),
        (sets.citations, 700, 0.7, False, 0.95),
        (sets.products, 1500, 0.5, True, 0.88),
    ],
)
def test_unlike_tables_are_matched_with_no_rules(kind, rows, repeated, unique, least):
    assert accuracy(sets.labelled(kind, rows, repeated, seed=11), unique_per_source=unique).f1 >= least


@pytest.mark.parametrize("kind", [sets.customers, sets.restaurants, sets.companies, sets.citations])
def test_a_table_with_no_duplicates_gets_no_merges(kind):
    table = sets.labelled(kind, 1000, 0, seed=12)
    if kind is sets.customers:  # Without a birth date nothing tells a junior from a senior.
        table = table.drop_nulls("born")
    assert deduplicated(table).entities == len(table)


def test_near_variants_are_left_for_review_while_copies_still_merge():
    table = sets.labelled(sets.songs, 4000, 0)
    copies = table.drop_nulls().head(3).with_columns(id="copy" + pl.col("id"))
    result = deduplicated(pl.concat([table, copies]))
    assert result.entities == len(table)
    assert evaluate(result.clusters, pl.concat([table, copies])).pairwise.f1 == 1
    assert len(result.review) > 0
    assert "Few records are clear duplicates" in result.notes[0]


def test_a_few_copies_with_a_slip_in_a_short_name_are_merged():
    table = sets.labelled(sets.companies, 400, 0).drop_nulls("phone")
    slipped = pl.col("name").str.head(2) + pl.col("name").str.slice(3)
    copies = table.head(12).with_columns(id="copy" + pl.col("id"), name=slipped)
    assert accuracy(pl.concat([table, copies])).f1 >= 0.95


@pytest.mark.parametrize(
    ("other", "forgives", "entities"),
    [
        ("Sern AB 12", True, 1),
        ("Sern AB 12", False, 2),
        ("Stern AC 12", True, 2),
        ("Stern AB 22", True, 2),
    ],
)
def test_a_slip_is_forgiven_in_a_word_but_not_in_initials_or_figures(tmp_path, other, forgives, entities):
    name = {"property": "name", "role": "text", "points": {"overlap-80": 9, "overlap-70": -9}}
    town = {"property": "town", "role": "category", "points": {"same": 1}}
    options = {
        "thresholds": [{"thresholdName": "match", "action": "merge", "score": 8}],
        "learnedModel": {
            "fields": [name | {"forgivesSlips": forgives}, town],
            "blocking": [{"on": ["town"], "cap": 30}],
        },
    }
    (file := tmp_path / "options.json").write_text(json.dumps(options))
    table = pl.DataFrame({"name": ["Stern AB 12", other], "town": ["Kiel", "Kiel"]})
    assert semhub.dedupe(table, match_options=file).entities == entities


def test_later_editions_of_a_work_are_not_its_duplicates(shared):
    records = pl.read_csv(shared / "data/dblp_acm/records.csv", infer_schema=False)
    one_source = records.filter(pl.col("source").str.to_lowercase() == "dblp")
    assert semhub.dedupe(one_source, id="id", source="source").entities == len(one_source) > 2000


def test_a_year_does_not_part_clear_duplicates():
    table = sets.labelled(sets.songs, 600, 0.5)
    years = (2020 + pl.int_range(pl.len()) % 4).cast(pl.String)
    assert accuracy(table.with_columns(year=years)).f1 >= 0.85


@pytest.mark.parametrize(("number", "entities"), [("40718263", 2), ("40918262", 1)])
def test_the_next_number_in_a_series_is_not_taken_for_a_slip(tmp_path, number, entities):
    options = {
        "thresholds": [{"thresholdName": "match", "action": "merge", "score": 5}],
        "learnedModel": {
            "fields": [
                {"property": "name", "role": "surname", "points": {"same": 1, "different": -1}},
                {"property": "card", "role": "identifier", "points": {"close": 9, "different": -5}},
            ],
            "blocking": [{"on": ["name"], "cap": 30}],
        },
    }
    table = pl.DataFrame({"name": ["Okonedo", "Okonedo"], "card": ["40718262", number]})
    file = tmp_path / "options.json"
    file.write_text(json.dumps(options))
    assert semhub.dedupe(table, match_options=file).entities == entities


def test_the_order_of_rows_and_the_names_and_order_of_columns_change_nothing():
    table = sets.labelled(sets.customers, 6000, 0.4)
    evidence = table.columns[2:-1]
    renamed = {name: f"c{number}" for number, name in enumerate(evidence)}
    disguised = table.select(reversed(table.columns)).rename(renamed).sample(fraction=1, shuffle=True, seed=3)
    assert deduplicated(disguised).clusters.sort("id").equals(deduplicated(table).clusters.sort("id"))


def test_a_tiny_table_gets_built_in_weights_and_says_so():
    columns = ["name", "born", "email", "street", "town"]
    rows = [
        ("Robert Quillfeather", "1961-04-02", "rq@post.example", "12 Alder Street", "Marlow"),
        ("Bob Quillfeather", "1961-04-02", None, "12 Alder St", "Marlow"),
        ("Helen Quillfeather", "1963-09-21", "rq@post.example", "12 Alder Street", "Marlow"),
        ("Robert Quillfeather", "1994-01-15", None, "12 Alder Street", "Marlow"),
        ("Susan Okonedo", "1985-12-30", "so@post.example", "7 Kiln Road", "Thame"),
        ("Susan Okonedo", None, None, "140 Quay Lane", "Hull"),
    ]
    result = semhub.dedupe(pl.DataFrame(rows, columns, orient="row"))
    ids = result.clusters["entity_id"]
    assert ids[0] == ids[1]
    assert result.entities == 5
    assert "built-in" in result.notes[0]


def test_placeholders_are_found_and_neither_match_nor_survive():
    result = deduplicated(sets.labelled(sets.customers, 1500, 0.4))
    assert [(p.field.name, p.values) for p in result.matching.options.placeholders] == [
        ("phone", ("000-000-0000",))
    ]
    assert (
        result.golden["phone"].eq("000-000-0000").sum()
        < result.records.values["phone"].eq("000-000-0000").sum()
    )


def test_a_value_that_very_many_share_is_no_evidence_and_stays_out_of_the_options():
    table = sets.labelled(sets.restaurants, 800, 0.15)
    switchboard = pl.when(pl.int_range(pl.len()) % 10 == 0).then(pl.lit("(212) 731-4090")).otherwise("phone")
    result = deduplicated(table.with_columns(phone=switchboard))
    assert result.matching.learned.overused == {"phone": {"127314090": len(table[::10])}}
    assert "4090" not in result.match_options


def test_an_entity_with_hundreds_of_records_is_one_cluster():
    table = sets.labelled(sets.companies, 3000, 0.3)
    copies = pl.concat([table.head(1)] * 300).with_columns(id="copy" + pl.int_range(300).cast(pl.String))
    clusters = deduplicated(pl.concat([table, copies])).clusters
    assert clusters.tail(300)["entity_id"].n_unique() == 1


def test_decisions_teach_what_unlabelled_pairs_cannot():
    table = sets.labelled(sets.restaurants, 1500, 0.15).with_row_index("left")
    others = table.select("name", "cluster", right="left")
    branches = table.join(others, on="name").filter(pl.col("left") < pl.col("right"))
    labels = branches.select("left", "right", same=pl.lit(True)).cast(LABEL_SCHEMA)

    def cost_of_another_address(labels):
        model = learn(table.select("name", "address", "town", "phone"), labels=labels).options.learned
        return -next(field for field in model.fields if field.name == "address").points["different"]

    assert cost_of_another_address(labels) < cost_of_another_address(None) - 2


def test_a_table_with_nothing_to_compare_is_refused():
    with pytest.raises(InputError, match=r"nothing to match.*number: it numbers the rows"):
        learn(pl.DataFrame({"number": list(map(str, range(50)))}))


@pytest.mark.parametrize(
    ("name", "unique", "target"),
    [("febrl3", False, 0.998), ("chicago_sites", False, 0.955), ("abt_buy", True, 0.91)],
)
def test_public_sets_meet_their_targets(shared, name, unique, target):
    folder = shared / "data" / name
    result = semhub.dedupe(folder / "records.csv", id="id", source="source", unique_per_source=unique)
    assert evaluate(result.clusters, folder / "truth.csv").pairwise.f1 >= target


@pytest.mark.parametrize("seed", range(12))
def test_any_few_columns_of_any_size_give_each_record_one_entity(seed):
    choose = random.Random(seed)
    kind = choose.choice([sets.customers, sets.songs, sets.products, sets.citations])
    table = sets.labelled(kind, choose.choice([3, 40, 130]), 0.3, seed)
    columns = choose.sample(table.columns[2:-1], choose.randint(2, 4))
    result = deduplicated(table.select("id", "source", "cluster", *columns))
    assert result.clusters["id"].equals(table["id"])
    assert set(result.golden["entity_id"]) == set(result.clusters["entity_id"])


def test_columns_that_never_agree_do_not_hide_the_duplicates():
    table, make = sets.labelled(sets.restaurants, 800, 0.15), sets.Inventor(2)
    noise = {
        "account": lambda: make.digits(8),
        "remark": lambda: make.phrase(3, 9),
        "debt": lambda: f"{make.random():.4f}",
    }
    assert (
        accuracy(
            table.with_columns(
                pl.Series(name, [value() for _ in range(len(table))]) for name, value in noise.items()
            )
        ).f1
        > 0.95
    )


def test_households_stay_apart_in_a_language_whose_names_are_not_known():
    table = sets.labelled(sets.customers, 1500, 0.4)
    greek = (
        pl.col("name")
        .str.to_lowercase()
        .str.replace_many(dict(zip(string.ascii_lowercase, "αβψδεφγηιξκλμνοπϙρστθωςχυζ", strict=True)))
    )
    words = greek.str.split(" ").list
    assert accuracy(table.with_columns(a=words.first(), b=words.last()).drop("name")).f1 > 0.93
