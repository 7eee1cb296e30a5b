"""Templates, from their files to rows and triples."""

import json
from datetime import date
from decimal import Decimal

import pytest

from semhub.model.documents import Document, Documents, Format
from semhub.model.errors import ConfigError
from semhub.model.templates import OWNER
from semhub.project.templates import check_views, read_template
from semhub.views.extraction import Extractor


def column(name, kind="string", **more):
    return {"name": name, "scalarType": kind, "val": name} | more


def row(*columns, **more):
    return {"schemaName": "s", "viewName": "v", "columns": list(columns)} | more


def template(context="/a", *columns, file="t.json", **more):
    body = {"context": context, "rows": [row(*columns)] if columns else []} | more
    return read_template(json.dumps({"template": body}).encode(), file)


def document(content, uri="/d/1", collections=()):
    is_xml = isinstance(content, str)
    return Document(
        uri, content if is_xml else json.dumps(content), Format.XML if is_xml else Format.JSON, collections
    )


def rows(templates, *documents):
    found = Extractor(templates, {}).rows(Documents.of(documents))
    return [values for frame in found.values() for values in frame.drop(OWNER).rows()]


def reasons(templates, *documents):
    return Extractor(templates, {}).check(Documents.of(documents))["reason"].to_list()


@pytest.mark.parametrize("copies", [1, 70], ids=["by node", "by column"])
@pytest.mark.parametrize(
    ("rule", "content", "expected", "refusal"),
    [
        ({}, {"n": "7"}, [(7,)], None),
        ({}, {}, [], "has no value"),
        ({}, {"n": "x"}, [], "not a valid int"),
        ({}, {"n": [1, 2]}, [], "several values"),
        ({"nullable": True}, {}, [(None,)], None),
        ({"nullable": True}, {"n": ""}, [(None,)], None),
        ({"nullable": True}, {"n": "x"}, [(None,)], "not a valid int"),
        ({"default": "0"}, {}, [(0,)], None),
        ({"default": 5, "invalidValues": "ignore"}, {"n": 2**40}, [(5,)], None),
        ({"invalidValues": "ignore"}, {"n": [1, 2]}, [], None),
        ({"val": "xs:integer(n) + 1"}, {"n": "x"}, [], "cannot be computed"),
    ],
)
def test_missing_and_invalid_values(rule, content, expected, refusal, copies):
    templates, documents = [template("/a", column("n", "int", **rule))], [document({"a": content})] * copies
    assert rows(templates, *documents) == expected * copies
    found = reasons(templates, *documents)
    assert len(found) == (copies if refusal else 0)
    assert all(refusal in reason and "t.json" in reason for reason in found)


def test_values_keep_their_digits_and_their_day():
    templates = [template("/a", column("price", "decimal"), column("day", "date"))]
    documents = [
        document("<a><price>12345678901234567890.123456789012345678</price><day>2020-01-01-11:00</day></a>"),
        document({"a": {"price": 0.1, "day": "2020-01-02"}}),
    ]
    assert rows(templates, *documents) == [
        (Decimal("12345678901234567890.123456789012345678"), date(2020, 1, 1)),
        (Decimal("0.1"), date(2020, 1, 2)),
    ]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"collections": ["x", "z"]}, "123"),
        ({"collections": [{"collectionsAnd": ["x", "y"]}, "z"]}, "23"),
        ({"directories": ["/in/"]}, "124"),
        ({"directories": ["/in"], "collections": ["y", "z"]}, "2"),
        ({"enabled": False}, ""),
    ],
)
def test_scope(scope, expected):
    homes = [("/in/1", ["x"]), ("/in/deep/2", ["x", "y"]), ("/inner/3", ["z"]), ("/in/4", [])]
    documents = [document({"a": {"n": uri[-1]}}, uri, collections) for uri, collections in homes]
    assert rows([template("/a", column("n"), **scope)], *documents) == [(n,) for n in expected]


@pytest.mark.parametrize(
    ("context", "expected"),
    [("/a/b", "12"), ("b", "123"), ("(c|b[n=1])", "14"), ("/a/b[n>1]", "2"), ("/a//c/b", "3")],
)
def test_contexts(context, expected):
    content = {"a": {"b": [{"n": 1}, {"n": 2}], "c": {"n": 4, "b": {"n": 3}}}}
    assert rows([template(context, column("n"))], document(content)) == [(n,) for n in expected]


def test_xml_templates_with_namespaces_variables_and_nesting():
    source = b"""<template xmlns="http://marklogic.com/xdmp/tde">
      <path-namespaces><path-namespace><prefix>p</prefix><namespace-uri>urn:p</namespace-uri></path-namespace></path-namespaces>
      <context>/p:a</context>
      <collections><collections-and><collection>x</collection><collection>y</collection></collections-and></collections>
      <vars><var><name>k</name><val>@id</val></var><var><name>twice</name><val>$k || $k</val></var></vars>
      <templates><template><context>p:b</context>
        <vars><var><name>k</name><val>$twice || '!'</val></var></vars>
        <rows><row><schema-name>s</schema-name><view-name>v</view-name><columns>
          <column><name>k</name><scalar-type>string</scalar-type><val>$k</val></column>
          <column><name>up</name><scalar-type>int</scalar-type><val>../@id</val></column>
          <column><name>uri</name><scalar-type>anyURI</scalar-type><val>xdmp:node-uri(.)</val></column>
        </columns></row></rows></template></templates></template>"""
    content = '<a xmlns="urn:p" id="4"><b/><b/><b xmlns=""/></a>'
    documents = document(content, collections=["x", "y"]), document(content, collections=["x"])
    assert rows([read_template(source, "t.xml")], *documents) == [("44!", 4, "/d/1")] * 2


def test_sparse_views_join_their_columns():
    one, other = (
        template(f"/{name}", rows=[row(column("n"), column(name, nullable=True), viewLayout="sparse")])
        for name in "ab"
    )
    check_views([one, other])
    documents = document({"a": {"n": 1, "a": 2}}), document({"b": {"n": 3, "b": 4}})
    assert rows([one, other], *documents) == [("1", "2", None), ("3", None, "4")]


@pytest.mark.parametrize(("invalid", "refused"), [("reject", 1), ("ignore", 0)])
def test_triples(invalid, refused):
    parts = {
        "subject": "sem:iri('/thing/' || id)",
        "predicate": "sem:iri('urn:size')",
        "object": "xs:integer(n)",
    }
    templates = [
        template(triples=[{part: {"val": val, "invalidValues": invalid} for part, val in parts.items()}])
    ]
    documents = document({"a": {"id": 1}}), document({"a": {"id": 2, "n": "5"}})
    [(number, triple)] = Extractor(templates, {}).triples(Documents.of(documents)).rows()
    assert number == 1
    assert triple.endswith('/thing/2> <urn:size> "5"^^<http://www.w3.org/2001/XMLSchema#integer>')
    assert len(reasons(templates, *documents)) == refused


@pytest.mark.parametrize(
    ("arguments", "more", "message"),
    [
        (("/a", column("n", "strng")), {}, r"rows\[0\].columns\[0\].scalarType.*Did you mean string"),
        (("/a", column("n", val="$missing")), {}, r"columns\[0\].val"),
        (("/a[", column("n")), {}, "template.context"),
        (("/a", column("n"), column("N")), {}, "the name N is taken"),
        (("/a", column("n", "int", default="x")), {}, "not a valid int"),
        (("/a", column("n", nulable=True)), {}, "Did you mean nullable"),
        (("",), {}, "context is missing"),
        (("/a",), {"rows": [row(column("n"), schemaName="semhub")]}, "the hub's own"),
        (("/a",), {"triples": [{"subject": {"val": "."}}]}, "predicate: val is missing"),
    ],
)
def test_faults_name_their_place(arguments, more, message):
    with pytest.raises(ConfigError, match=message):
        template(*arguments, **more)


@pytest.mark.parametrize("source", [b"", b"[]", b"{", b"<template>", b"<other/>", b'{"template": 1}'])
def test_other_files_are_refused(source):
    with pytest.raises(ConfigError, match=r"t\.json"):
        read_template(source, "t.json")


@pytest.mark.parametrize(
    ("other", "message"), [(column("n", "int"), "of type string"), (column("m"), "column")]
)
def test_templates_must_agree_on_a_view(other, message):
    with pytest.raises(ConfigError, match=rf"second\.json.*{message}.*t\.json"):
        check_views([template("/a", column("n")), template("/b", other, file="second.json")])
