"""Whatever is done on columns must give what parsing each document gives."""

import json
import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub.matching.rules.places import place_of
from semhub.model.documents import Documents
from semhub.model.match_options import Field
from semhub.paths import columns, nodes, recovery
from semhub.paths.columns import extract, extract_items, named_path, property_path
from semhub.paths.compiler import compile_path
from semhub.paths.envelopes import envelopes, json_envelope
from semhub.paths.instances import entity_type_of, instance_of, leaf_values, redact
from semhub.paths.recovery import with_columns
from semhub.paths.scanning import FEW
from semhub.project.models import read_models
from tests.support.mapping import MODELS, batch, model
from tests.support.nested import mapped_readers, only_parsing

READER = MODELS["Reader"]
HEADERS = '{"sources":[{"name":"crm"}],"note":"x"}'
PATHS = [
    property_path(READER, "name"),
    property_path(READER, "card"),
    named_path("fines"),
    compile_path("/es:envelope/es:instance/Reader/phone"),
    compile_path("/envelope/headers/sources/name"),
]
TEXT = st.none() | st.text('a"\\,:{}[]é\n\x01 ', max_size=6) | st.sampled_from(["null", '","card":1', "😀"])
ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "card": st.sampled_from([None, "0", "12345678901234567890"]),
            "name": TEXT,
            "phone": TEXT,
            "fines": st.sampled_from([None, "1.50", "-2E3"]),
        }
    ),
    min_size=1,
    max_size=4,
)
ODD = [
    '{"envelope":{"instance":{"Reader":{"name":["A","B"],"home":{"Place":{"city":"York"}}}}}}',
    '{"envelope": {"instance": {"Reader": {"name": "spaced"}}}}',
    '{"envelope":{"headers":{},"triples":[],"instance":{"Reader":{"n\\u0061me":"escaped","phone":null}}}}',
    '{"envelope":{"headers":{},"triples":[],"instance":{"Reader":{"name":null},"Other":{"fines":1}}}}',
    '{"envelope":{"headers":{"instance":{"Reader":{"name":"decoy"}}},"triples":[],"instance":{"name":"bare"}}}',
    "<envelope><instance><Reader><name>xml</name></Reader></instance></envelope>",
    "[1]",
]


@pytest.fixture
def recovering_small_batches(monkeypatch):
    monkeypatch.setattr(recovery, "QUICKER_PARSED", 0)


def records(frame, flat=True):
    content, columns = envelopes(READER, frame, HEADERS)
    return Documents.from_columns(
        content.to_frame().with_columns(uri=pl.lit("/r")), columns if flat else None
    )


def many(rows):
    return pl.DataFrame(rows * (FEW + 1), dict.fromkeys(rows[0], pl.String)).head(FEW + len(rows))


def in_small_batches(documents):
    return [documents.take(slice(start, start + FEW)) for start in range(0, len(documents), FEW)]


@settings(max_examples=25)
@given(ROWS, st.booleans(), st.lists(st.sampled_from(ODD), max_size=2))
def test_a_large_batch_reads_as_small_ones_do(rows, flat, odd):
    documents = Documents.concat([records(many(rows), flat), batch(*odd)])
    small = in_small_batches(documents)
    for paths in (PATHS, PATHS[:-1]):
        expected = [
            pl.concat(parts).to_list() for parts in zip(*(extract(d, paths) for d in small), strict=True)
        ]
        assert [column.to_list() for column in extract(documents, paths)] == expected

    def joined(read):
        return pl.concat(read(d).with_columns(pl.col("row") + FEW * n) for n, d in enumerate(small))

    def items(documents):
        return extract_items(documents, compile_path("/envelope/instance/Reader"), [compile_path("name")])

    assert items(documents).rows() == joined(items).rows()
    assert sorted(leaf_values(documents, READER).rows()) == sorted(
        joined(lambda d: leaf_values(d, READER)).rows()
    )
    assert entity_type_of(documents, MODELS).to_list() == [
        t for d in small for t in entity_type_of(d, MODELS)
    ]
    assert [instance_of(each, READER) for each in redact(documents, READER)] == [
        instance_of(each, READER) for part in small for each in redact(part, READER)
    ]


@pytest.mark.parametrize("flat", [True, False])
def test_flat_documents_are_not_parsed_and_numbers_stay_as_written(monkeypatch, flat):
    documents = records(many([{"card": "12345678901234567890", "name": 'a "b"', "fines": "1.50"}]), flat)
    monkeypatch.setattr(nodes, "parse", None)
    assert [column[0].to_list() for column in extract(documents, PATHS[:-1])] == [
        ['a "b"'],
        ["12345678901234567890"],
        ["1.50"],
        [],
    ]
    assert set(leaf_values(documents, READER)["value"]) == {'a "b"', "12345678901234567890", "1.50"}


def test_a_batch_is_parsed_in_chunks(monkeypatch):
    monkeypatch.setattr(columns, "_CHUNK", 2)
    [column] = extract(batch(*({"n": [n] * n} for n in range(5))), [compile_path("count(n)")])
    assert column.to_list() == [["0"], ["1"], ["2"], ["3"], ["4"]]


def test_items_are_read_from_their_context():
    documents = batch({"id": 1, "line": [{"sku": "a"}, {"sku": ["b", "c"]}]}, {"id": 2})
    found = extract_items(documents, compile_path("/line"), [compile_path("sku"), compile_path("../id")])
    assert found.rows() == [(0, 0, ["a"], ["1"]), (0, 1, ["b", "c"], ["1"])]


def test_a_name_is_not_sought_in_the_instances_info():
    content = {"envelope": {"instance": {"info": {"title": "Book"}, "Book": {"part": {"title": "Emma"}}}}}
    assert extract(batch(content), [named_path("title")])[0].to_list() == [["Emma"]]


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            TEXT, st.none() | st.lists(TEXT, max_size=2), st.lists(st.just("7"), max_size=2), TEXT, TEXT
        ),
        min_size=1,
        max_size=4,
    )
)
def test_envelopes_are_the_same_bytes_in_any_batch(rows):
    texts = pl.List(pl.String)
    schema = {
        "name": pl.String,
        "tags": texts,
        "card": texts,
        "home.city": pl.String,
        "visits.street": pl.String,
    }
    frame = pl.DataFrame(rows, schema, orient="row")
    few, _ = envelopes(READER, frame, pl.lit(HEADERS))
    large, _ = envelopes(READER, pl.concat([frame] * (FEW + 1)), HEADERS)
    assert large.head(len(rows)).to_list() == few.to_list()
    assert [json.loads(each)["envelope"]["instance"]["Reader"].get("name") for each in few] == [
        row[0] or None for row in rows
    ]


@pytest.mark.parametrize("format_", ["json", "xml"])
@pytest.mark.usefixtures("recovering_small_batches")
def test_nested_records_are_read_from_their_columns_as_parsing_reads_them(format_, monkeypatch):
    records = mapped_readers(random.Random(3), format_)
    edited = records.with_columns(
        content=pl.col("content").str.replace("Ash Lane", "").str.replace("1.5", "1.50")
    )
    mixed = Documents.concat([records, batch(*ODD), edited])
    paths = [
        *(property_path(READER, dotted) for dotted in READER.leaves()),
        *(
            compile_path(f"/envelope/instance/Reader/{below}")
            for below in ("tags", "visits/Place/city", "no")
        ),
        named_path("tags"),
    ]
    by_parsing = [
        property_path(READER, "home"),
        compile_path("/envelope/instance/Reader/home/city"),
        named_path("city"),
    ]
    visits = [place_of(Field.of(f"visits.{name}"), READER, "visits") for name in ("city", "floor")]

    def read(documents, paths):
        return (
            [column.to_list() for column in extract(documents, paths)],
            sorted(leaf_values(documents, READER).rows()),
            extract_items(documents, visits[0].context, [place.path for place in visits]).rows(),
        )

    cases = [(mixed, paths), (Documents(mixed.frame), paths), (records, paths + by_parsing)]
    with only_parsing():
        expected = [read(*case) for case in cases]
    assert [read(*case) for case in cases] == expected
    monkeypatch.setattr(nodes, "parse", None)
    assert read(records, paths) == read(Documents(records.frame), paths)


@pytest.mark.usefixtures("recovering_small_batches")
def test_a_recursive_type_is_read_by_column_as_deep_as_its_leaves_go_and_parsed_beyond():
    part = {
        "properties": {
            "name": {"datatype": "string"},
            "parts": {"datatype": "array", "items": {"$ref": "#/definitions/Part"}},
        }
    }
    entity_type = read_models({"part": model("Part", {"Part": part})})["Part"]
    shallow, deep = {"name": "a", "parts": [{"name": "b"}]}, {"parts": [{"parts": [{"name": "c"}]}]}
    documents = batch(*(json_envelope(entity_type, each, {}) for each in [shallow, deep] * FEW * 2))

    assert with_columns(documents, entity_type).flat.known.to_list() == [True, False] * FEW * 2
    assert sorted(leaf_values(documents, entity_type).filter(pl.col("row") < 2).rows()) == [
        (0, "name", "", 0, "a"),
        (0, "parts.name", "parts/1", 0, "b"),
        (1, "parts.parts.name", "parts/1/parts/1", 0, "c"),
    ]
