import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub.mapping.preview import Outcome, preview
from semhub.model.documents import Documents, Flat, Shape
from semhub.model.errors import ConfigError
from semhub.paths import nodes
from semhub.paths.instances import instance_of
from semhub.paths.parsing import parse_xml
from semhub.paths.scanning import FEW
from semhub.paths.triples import embedded_triples
from semhub.project.resources import ProjectResources
from tests.support.mapping import MODELS, NO_PROJECT, STAMP, batch, document, mapper, spec

LOANS = {
    "targetEntityType": "Loan",
    "expressionContext": "loans",
    "collections": ["loans"],
    "permissions": "clerk,read,clerk,update",
    "properties": {"id": "no", "reader": "/card"},
}
TRIPLE = {"triple": {"subject": "urn:s", "predicate": "urn:p", "object": {"lang": "en", "value": "o"}}}


def run(properties, *contents, **options):
    return mapper(properties, **options).map(batch(*contents), STAMP, "ann")


def instances(mapped, name="Reader"):
    return [instance_of(record, MODELS[name]) for record in mapped.records[name]]


def envelope(mapped):
    return json.loads(mapped.records["Reader"].frame["content"][0])["envelope"]


@pytest.mark.parametrize("output", ["json", "xml"])
@pytest.mark.parametrize(
    "source",
    [
        {"r": {"no": "07", "who": "A & <B>", "tag": ["x", ""], "gone": None, "stay": [{"at": "Hull"}, {}]}},
        "<r><no>07</no><who>A &amp; &lt;B></who><tag>x</tag><tag/><gone/><stay><at>Hull</at></stay><stay/></r>",
    ],
)
def test_values_are_cast_and_what_is_empty_is_left_out(source, output):
    properties = {
        "card": "r/no",
        "name": "r/who",
        "born": "r/gone",
        "tags": "r/tag",
        "home": {"sourcedFrom": ".", "properties": {"city": "r/gone"}},
        "visits": {
            "sourcedFrom": "r/stay",
            "properties": {"city": "at", "floor": "if (at) then /r/no else ()"},
        },
    }
    mapped = run(properties, source, targetFormat=output)
    assert instances(mapped) == [
        {"card": 7, "name": "A & <B>", "tags": ["x"], "visits": [{"city": "Hull", "floor": 7}]}
    ]
    assert mapped.records["Reader"].frame.select("uri", "format").row(0) == (f"/0.{output}", output)


def test_related_entities_are_records_of_their_own_with_stable_uris():
    source = document({"card": 7, "loans": [{"no": 1}, {"no": 2}]}, source="crm", source_id="c7", line=3)
    mapped, again = (
        mapper({"card": "card"}, relatedEntityMappings=[LOANS]).map(Documents.of([source]), stamp, "ann")
        for stamp in (STAMP, "2025-01-01T00:00:00Z")
    )
    [reader], loans = mapped.records["Reader"], list(mapped.records["Loan"])
    assert instances(mapped, "Loan") == [{"id": 1, "reader": 7}, {"id": 2, "reader": 7}]
    assert (reader.source_id, reader.collections) == ("c7", ["map", "Reader"])
    assert len({loan.uri for loan in loans}) == 2
    assert loans == list(again.records["Loan"])
    for loan in loans:
        assert (loan.source, loan.source_id, loan.origin, loan.line) == ("crm", loan.uri, "/a.json", 3)
        assert json.loads(loan.metadata)["permissions"] == [
            {"role-name": "clerk", "capabilities": ["read", "update"]}
        ]


def test_xml_output_is_in_the_models_namespace():
    mapped = run({}, {"card": 7, "loans": {"no": 1}}, relatedEntityMappings=[LOANS], targetFormat="xml")
    assert (
        parse_xml(mapped.records["Loan"].frame["content"][0]).findtext(".//{urn:loans}Loan/{urn:loans}id")
        == "1"
    )


def test_atomic_values_can_be_contexts():
    loans = {"targetEntityType": "Loan", "expressionContext": "tokenize(ids, ';')", "properties": {"id": "."}}
    mapped = run({}, {"ids": "4;5"}, relatedEntityMappings=[loans])
    assert instances(mapped, "Loan") == [{"id": 4}, {"id": 5}]
    assert mapped.records["Loan"].frame["uri"].n_unique() == 2


@pytest.mark.parametrize(
    ("source", "options", "kind", "reason"),
    [
        ({"card": "x"}, {}, "type-mismatch", "Reader.card: 'x' is not a valid integer"),
        ({"card": 2.5}, {}, "type-mismatch", "'2.5' is not a valid integer"),
        ({"card": [1, 2]}, {}, "several-values", "Reader.card: `card` gives 2 values"),
        ({"card": 1, "loans": [{"no": 1}, {"no": "x"}]}, {}, "type-mismatch", "Loan.id: 'x'"),
        ({}, {"validateEntity": "REJECT"}, "validation", "Reader: it lacks the required card"),
        ({}, {"uriExpression": "card"}, "empty-uri", "no URIs for a Reader"),
        ({"name": "\x01"}, {"targetFormat": "xml"}, "type-mismatch", "U+0001"),
        ('{"card":', {}, "unreadable", "not valid JSON"),
    ],
)
def test_a_fault_fails_its_whole_document_and_no_other(source, options, kind, reason):
    mapped = run(
        {"card": "card", "name": "name"}, source, {"card": 9}, relatedEntityMappings=[LOANS], **options
    )
    [failure] = mapped.failures.rows()
    assert failure[:2] == (0, kind)
    assert reason in failure[2]
    assert (instances(mapped), instances(mapped, "Loan")) == ([{"card": 9}], [])
    assert mapped.rows["Reader"].to_list() == [1]


@pytest.mark.parametrize("output", ["json", "xml"])
def test_an_accepted_instance_says_what_it_lacks(output):
    [record] = run({}, {}, validateEntity="accept", targetFormat=output).records["Reader"]
    header = nodes.envelope_part(nodes.root(record), "headers").child("datahub").child("validationErrors")
    assert [node.text for node in header.descendants() if node.name == "propertyName"] == ["card"]


def test_every_faulty_expression_is_refused_at_once():
    with pytest.raises(ConfigError) as raised:
        mapper({"card": "concat(", "home": {"sourcedFrom": ".", "properties": {"city": "nope(a)"}}})
    assert "map.step.json, at properties.card.sourcedFrom: in `concat(`" in str(raised.value)
    assert "at properties.home.properties.city.sourcedFrom" in str(raised.value)


def test_headers_are_carried_over_and_refreshed():
    headers = {"sources": {"name": "load"}, "createdOn": "2001-01-01T00:00:00Z", "team": "old"}
    written = {"team": "new", "by": "currentUser"}
    mapped = run({}, {"envelope": {"headers": headers, "instance": {}}}, headers=written, sourceName="crm")
    assert envelope(mapped)["headers"] == {
        "sources": [{"name": "load"}, {"datahubSourceName": "crm"}],
        "createdOn": STAMP,
        "team": "old",
        "by": "ann",
    }


def test_headers_triples_and_the_source_survive_a_change_of_format_and_back():
    source = {"envelope": {"headers": {"team": "a"}, "triples": [TRIPLE], "instance": {"card": 7}}}
    as_xml = run({"card": "card"}, source, targetFormat="xml", attachSourceDocument=True).records["Reader"]
    back = mapper({"card": "Reader/card"}, attachSourceDocument=True).map(as_xml, STAMP, "ann")
    assert embedded_triples(as_xml).equals(embedded_triples(batch(source)))
    assert (envelope(back)["headers"], envelope(back)["triples"]) == ({"team": "a"}, [TRIPLE])
    assert envelope(back)["attachments"]["envelope"]["attachments"]["envelope"]["instance"] == {"card": "7"}


@pytest.mark.parametrize(
    "object_", ["urn:o", "Hot Fives", 7, {"value": "été", "lang": "fr"}, {"value": "urn:o"}]
)
def test_a_triple_means_the_same_in_either_format(object_):
    source = {"envelope": {"triples": [{"triple": TRIPLE["triple"] | {"object": object_}}], "instance": {}}}
    as_xml = run({"card": "1"}, source, targetFormat="xml").records["Reader"]
    back = mapper({"card": "1"}).map(as_xml, STAMP, "ann").records["Reader"]
    assert (
        embedded_triples(batch(source)).rows()
        == embedded_triples(as_xml).rows()
        == embedded_triples(back).rows()
    )


def test_the_entire_record_can_be_the_scope():
    source = {"envelope": {"headers": {"by": "bob"}, "instance": {}}}
    assert instances(run({"name": "envelope/headers/by"}, source, sourceRecordScope="entireRecord")) == [
        {"name": "bob"}
    ]


def test_the_current_time_is_the_runs():
    mapped = run({"name": "current-dateTime()", "born": "current-dateTime()"}, {})
    assert instances(mapped) == [{"name": STAMP, "born": STAMP[:10]}]


def test_a_preview_shows_each_value_or_error():
    visits = {"sourcedFrom": "stay", "properties": {"city": "."}}
    step = spec({"card": "'x'", "name": "concat(", "visits": visits}, relatedEntityMappings=[LOANS])
    source = document({"stay": ["Hull", "Bath"], "loans": [{"no": 1}, {"no": 2}]})
    reader, loan = preview(step, MODELS, ProjectResources(NO_PROJECT), lambda uri: None, source)
    assert "not a valid integer" in reader.properties["card"].error
    assert "concat(" in reader.properties["name"].error
    assert reader.properties["visits/city"] == Outcome(("Hull", "Bath"))
    assert (loan.instances, loan.properties["id"], reader.uri) == (2, Outcome(("1",)), Outcome(("/a.json",)))


def staged(rows, flat=True):
    """As the rows of a table are staged, and enough of them to be mapped on columns."""
    columns = pl.DataFrame(rows * (FEW + 1), dict.fromkeys(rows[0], pl.String)).head(FEW + len(rows))
    contents = [
        {
            "envelope": {
                "headers": {"createdOn": "then", "file": f"{row['b']}.csv"},
                "triples": [],
                "instance": {name: value for name, value in row.items() if value is not None},
            }
        }
        for row in columns.iter_rows(named=True)
    ]
    return Documents(batch(*contents).frame, Flat(Shape(("envelope", "instance")), columns) if flat else None)


CELLS = st.sampled_from(
    [None, "", " ", "7", " 07", "1.50", "true", "2024-02-29", 'a"\\\né', "x.xml", "9" * 21]
)
EXPRESSIONS = st.sampled_from(
    [
        "a",
        "/b",
        "node('c d')",
        "absent",
        "'1'",
        "7",
        "$URI",
        "concat(a, '', b)",
        "upper-case(a)",
        "(a, b)",
        "hubURI('R')",
    ]
)
STRUCTURE = st.fixed_dictionaries(
    {
        "sourcedFrom": st.just("."),
        "properties": st.dictionaries(st.sampled_from(["city", "floor"]), EXPRESSIONS),
    }
)


@settings(max_examples=70)
@given(
    st.lists(st.fixed_dictionaries({"a": CELLS, "b": CELLS, "c d": CELLS}), min_size=1, max_size=5),
    st.dictionaries(
        st.sampled_from(["card", "name", "born", "fines", "active", "tags"]), EXPRESSIONS, max_size=3
    ),
    st.dictionaries(st.sampled_from(["home", "visits"]), STRUCTURE, max_size=1),
    st.fixed_dictionaries(
        {},
        optional={
            "uriExpression": EXPRESSIONS,
            "validateEntity": st.sampled_from(["accept", "reject"]),
            "attachSourceDocument": st.just(True),
            "triples": st.just([TRIPLE]),
            "relatedEntityMappings": st.just(
                [{"targetEntityType": "Loan", "properties": {"id": "count(a)"}}]
            ),
        },
    ),
    st.booleans(),
)
def test_columns_give_the_same_bytes_as_single_documents(rows, scalars, structures, options, flat):
    documents, mapping = staged(rows, flat), mapper(scalars | structures, **options)
    whole = mapping.map(documents, STAMP, "ann")
    few = mapping.map(documents.take(range(len(rows))), STAMP, "ann")
    assert whole.failures.filter(pl.col("row") < len(rows)).equals(few.failures)
    for name, records in few.records.items():
        assert list(whole.records[name].filter(whole.rows[name] < len(rows))) == list(records)


def test_plain_paths_over_flat_documents_parse_none_of_them(monkeypatch):
    parsed, parse = [], nodes.parse
    monkeypatch.setattr(nodes, "parse", lambda document: parsed.append(document.uri) or parse(document))
    mapping = mapper({"card": "a", "name": "concat('Dr ', b)"}, uriExpression="concat('/Reader/', a)")
    records = mapping.map(staged([{"a": "07", "b": "Lee"}]), STAMP, "ann").records["Reader"]
    assert not any(parsed)
    assert (records.frame["uri"][0], records.flat.columns.row(0)) == ("/Reader/07.json", ("7", "Dr Lee"))


def test_no_documents_give_no_records():
    mapped = run({"card": "card"})
    assert (len(mapped.records["Reader"]), len(mapped.failures)) == (0, 0)
