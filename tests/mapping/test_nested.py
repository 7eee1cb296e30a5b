"""A large batch of nested documents is mapped a property at a time. It must give what single documents give."""

import random

import polars as pl
import pytest

from semhub.paths import nodes, selections
from tests.support.mapping import STAMP, batch, mapper
from tests.support.nested import PROPERTIES, random_reader, some, staged

FAULTS = [{"id": "x"}, {"id": None}, {"name": [{"last": "A"}, {"last": "B"}]}, {"home": [{"town": "A"}] * 2}]
ODD = {
    "json": [
        "{broken",
        '{"reader":{"id":1,"phone":"\\u0001"}}',
        '{"reader":[[{"id":2,"tag":[{"a":1.50},null,[true]]}]]}',
    ],
    "xml": [
        "<reader><id>4</id><!-- c --><tag>a<b/>c</tag><tag/><home floor='3'/></reader>",
        "<reader xmlns:o='urn:o'><id>5</id><o:tag>other</o:tag><home><town>a<!-- c -->b</town></home></reader>",
    ],
}
ALSO = [{}, {"phone": "home/@floor", "tags": "visit/town"}, {"phone": "/reader/name/last", "tags": "*:tag"}]
TRIPLE = {"triple": {"subject": "urn:s", "predicate": "urn:p", "object": "urn:o"}}


def random_source(rng, number, formats):
    readers = [
        random_reader(rng, 10 * number + n) | (rng.choice(FAULTS) if rng.random() < 0.04 else {})
        for n in range(rng.randrange(4))
    ]
    format_ = rng.choice(formats)
    return (
        rng.choice(ODD[format_])
        if rng.random() < 0.1
        else staged({"reader": readers}, format_, rng.choice("ab"))
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_batch_gives_the_same_bytes_as_single_documents(seed, monkeypatch):
    monkeypatch.setattr(selections, "PARSED_BYTES", 20_000)
    rng = random.Random(seed)
    options = some(
        rng,
        uriExpression=rng.choice(["concat('/r/', id)", "id", "hubURI('R')"]),
        validateEntity=rng.choice(["accept", "reject"]),
        attachSourceDocument=rng.random() < 0.5,
        triples=[TRIPLE],
        relatedEntityMappings=[
            {"targetEntityType": "Loan", "expressionContext": "/reader/visit", "properties": {"id": "../id"}}
        ],
    )
    mapping = mapper(
        PROPERTIES | rng.choice(ALSO),
        expressionContext="/reader",
        targetFormat=["json", "xml"][seed % 2],
        **options,
    )
    formats = [["json"], ["xml"], ["json", "xml"]][seed % 3]
    documents = batch(*(random_source(rng, number, formats) for number in range(70)))

    whole = mapping.map(documents, STAMP, "ann")

    parts = [
        mapping.map(documents.take(slice(start, start + 10)), STAMP, "ann") for start in range(0, 70, 10)
    ]
    failures = pl.concat(part.failures.with_columns(pl.col("row") + 10 * n) for n, part in enumerate(parts))
    assert whole.failures.rows() == failures.rows()
    for name, records in whole.records.items():
        assert list(records) == [record for part in parts for record in part.records[name]]


@pytest.mark.parametrize("format_", ["json", "xml"])
def test_one_large_document_is_parsed_once_and_its_records_carry_their_columns(format_, monkeypatch):
    parsed, parse = [], nodes.parse
    monkeypatch.setattr(nodes, "parse", lambda document: parsed.append(document.uri) or parse(document))
    readers = [{"id": n, "visit": [{"town": "York"}, {"town": "Hull"}]} for n in range(1000)]
    mapping = mapper(PROPERTIES, expressionContext="/reader", targetFormat=format_)

    records = mapping.map(batch(staged({"reader": readers}, format_)), STAMP, "ann").records["Reader"]

    assert [uri for uri in parsed if uri] == [f"/0.{format_}"]
    assert [visit["city"] for visit in records.flat.columns["visits"][999]] == ["York", "Hull"]
