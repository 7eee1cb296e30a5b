from decimal import Decimal

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import NamedNode, RdfFormat, parse

from semhub.paths.nodes import Iri
from semhub.paths.terms import XSD, absolute, relative, to_term
from semhub.paths.triples import embedded_triples
from tests.support.mapping import batch


def triple(object_):
    return {"triple": {"subject": "urn:s", "predicate": "urn:p", "object": object_}}


@pytest.mark.parametrize(
    ("written", "term"),
    [
        ("http://a.test/o", "<http://a.test/o>"),
        ("Hot Fives", '"Hot Fives"'),
        (7, f'"7"^^<{XSD}integer>'),
        ({"datatype": "xs:date", "value": "2024-01-02"}, f'"2024-01-02"^^<{XSD}date>'),
        ({"lang": "fr", "value": "été"}, '"été"@fr'),
    ],
)
def test_json_triples_are_found_once_outside_attachments(written, term):
    envelope = {"triples": [triple(written), triple(written)], "attachments": triple("urn:other")}
    assert embedded_triples(batch({}, {"envelope": envelope})).rows() == [(1, f"<urn:s> <urn:p> {term}")]


def test_xml_triples_are_found():
    content = f"""<a xmlns:sem="http://marklogic.com/semantics"><sem:triple><sem:subject>urn:s</sem:subject>
    <sem:predicate>urn:p</sem:predicate><sem:object datatype="{XSD}int">7</sem:object></sem:triple></a>"""
    assert embedded_triples(batch(content))["triple"].to_list() == [f'<urn:s> <urn:p> "7"^^<{XSD}int>']


@pytest.mark.parametrize(
    ("value", "term"),
    [
        (Iri("urn:a b"), "<urn:a%20b>"),
        (rdflib.URIRef("urn:a"), "<urn:a>"),
        (rdflib.Literal("a", lang="en"), '"a"@en'),
        (rdflib.Literal(2), f'"2"^^<{XSD}integer>'),
        (Decimal("1.5"), f'"1.5"^^<{XSD}decimal>'),
        (True, f'"true"^^<{XSD}boolean>'),
    ],
)
def test_values_become_terms(value, term):
    assert to_term(value) == term


@pytest.mark.parametrize("iri", ["/a/b.json", "knows", "#x", "http://a.test/é", "urn:x"])
def test_a_relative_iri_comes_back_as_written(iri):
    assert relative(absolute(iri)) == iri


@given(st.text() | st.text("ab:/#?@%[]1. é").map("http:/{}".format))
def test_any_text_gives_a_legal_iri_and_literal(text):
    NamedNode(absolute(text))
    [quad] = parse(f"{to_term(Iri(text))} <urn:p> {to_term(text)} .", RdfFormat.N_TRIPLES)
    assert quad.object.value == text
