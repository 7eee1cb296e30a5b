"""SPARQL through the hub."""

import socket
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from semhub.hub.documents.graphs import Graphs
from semhub.model.errors import LimitError, QueryError
from semhub.query.errors import QuerySyntaxError, ReadOnlyError
from semhub.query.sparql.requests import SparqlRequest
from tests.support.shop import shop

PREFIXES = "PREFIX c: <http://example.org/Customer-1.0.0/Customer/> PREFIX o: <http://example.org/Order-1.0.0/Order/> "
CROSS_JOIN = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n ?o . ?p ?q ?r }"


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with shop(tmp_path_factory.mktemp("shop")) as hub:
        Graphs.of(hub).write_graph(
            "/people", b'</id#a> <knows> </id#b> ; <says> "tab\\t \\"quoted\\" \\\\n"@en .'
        )
        Graphs.of(hub).write_graph("urn:pets", b"</id#a> <knows> <urn:rex> .")
        yield hub


@pytest.fixture(scope="module")
def uncleared(hub):
    return hub.sign_in(hub.add_user("uma", "reader"))


@pytest.fixture
def mock():
    """A listener of our own on the loopback address, which no query may reach."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_columns_are_typed_and_star_keeps_their_order(hub):
    result = hub.sparql(
        f"{PREFIXES} SELECT * {{ ?z o:total ?total ; o:placed ?at ; o:orderedBy [ c:since ?day ; c:active ?b ] "
        "OPTIONAL { ?z o:none ?none } } ORDER BY ?total"
    )
    assert [(column.name, column.type) for column in result.columns] == [
        ("z", "sem:iri"),
        ("total", "xs:decimal"),
        ("at", "xs:dateTime"),
        ("day", "xs:date"),
        ("b", "xs:boolean"),
        ("none", "xs:string"),
    ]
    assert result.rows()[0][1:] == (
        Decimal("0.1"),
        datetime(2024, 5, 2, 0, 30, tzinfo=UTC),
        date(2019, 3, 4),
        True,
        None,
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT ?x { VALUES ?x { 1 2.5e0 UNDEF } }", [(1.0,), (2.5,), (None,)]),
        ("SELECT ?x { VALUES ?x { 1 'a' '' <urn:b> } }", [("1",), ("a",), ("",), ("urn:b",)]),
        ("SELECT ?x { ?x <nothing> ?y }", []),
        ("ASK { ?x c:name 'Ada' }", [(True,)]),
        ("SELECT ?o { </id#a> <says> ?o }", [('tab\t "quoted" \\n',)]),
        (
            "CONSTRUCT { ?s ?p ?o } FROM </people> { ?s ?p ?o FILTER isIRI(?o) }",
            [("/id#a", "knows", "/id#b")],
        ),
        ("PREFIX u: <urn:> SELECT ?o FROM u:pets { ?s ?p ?o }", [("urn:rex",)]),
        ("SELECT DISTINCT ?g FROM NAMED </people> { GRAPH ?g { ?s ?p ?o } }", [("/people",)]),
        ("SELECT ?service { BIND('SERVICE <x> {}' AS ?service) } # service", [("SERVICE <x> {}",)]),
        (
            "PREFIX service: <urn:service:> SELECT (service:serviceType AS ?x) {}",
            [("urn:service:serviceType",)],
        ),
    ],
)
def test_answers(hub, query, expected):
    assert hub.sparql(PREFIXES + query).rows() == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT ?name { ?x c:customerId ?id ; c:name ?name }", [("Çem",)]),
        (
            "SELECT ?id (COUNT(*) AS ?n) { ?x o:orderedBy/c:customerId ?id } GROUP BY ?id ORDER BY ?id",
            [(2, 1)],
        ),
        (
            "SELECT ?name { { SELECT ?name { ?x c:name ?name FILTER BOUND(?id) } ORDER BY ?name LIMIT ?id } }",
            [("Ada",), ("Noor",)],
        ),
    ],
)
def test_bindings(hub, query, expected):
    two = '"2"^^<http://www.w3.org/2001/XMLSchema#integer>'
    assert hub.sparql(SparqlRequest(PREFIXES + query, bindings={"id": two})).rows() == expected


def test_the_request_outranks_the_query_for_graphs_and_gives_a_base(hub):
    request = SparqlRequest(
        "SELECT ?o FROM </people> { <#a> ?p ?o }", base="/id", default_graphs=["urn:pets"]
    )
    assert hub.sparql(request).rows() == [("urn:rex",)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?o { ?s ?p ?o }",
        "SELECT ?o { GRAPH ?g { ?s ?p ?o } }",
        "SELECT ?o FROM graph:pii { ?s ?p ?o }",
        "SELECT ?o FROM NAMED graph:documents { GRAPH graph:documents { ?s ?p ?o } }",
        "DESCRIBE ?s { ?s c:name ?name }",
    ],
)
def test_pii_is_for_cleared_readers(hub, uncleared, query):
    assert "ada@shop" in str(hub.sparql(PREFIXES + query).rows())
    assert "ada@shop" not in str(uncleared.sparql(PREFIXES + query).rows())


def test_a_request_cannot_name_a_protected_graph(hub, uncleared):
    request = SparqlRequest("ASK { ?s ?p ?o }", default_graphs=["urn:semhub:graph:pii"])
    assert (hub.sparql(request).rows(), uncleared.sparql(request).rows()) == ([(True,)], [(False,)])


@pytest.mark.parametrize(
    "pattern",
    [
        "SERVICE <URL> { ?s ?p ?o }",
        "sErViCe<URL>{?s ?p ?o}",
        "SERVICE SILENT <URL> { ?s ?p ?o }",
        "SERVICE:c { ?s ?p ?o }",
        "SERVICEm:c { ?s ?p ?o }",
        "SERVICESILENT:c { ?s ?p ?o }",
        "?a ?b ?c.SERVICE # why\n <URL> { ?s ?p ?o }",
        "BIND(<URL> AS ?u) SERVICE?u { ?s ?p ?o }",
        "FILTER(1<2)SERVICE:c#>\n{ ?s ?p ?o }",
        "FILTER EXISTS { { SELECT * { SERVICE <URL> { ?s ?p ?o } } } }",
    ],
)
def test_service_is_refused_in_any_spelling(hub, mock, pattern):
    with pytest.raises(QueryError, match="SERVICE is not allowed"):
        hub.sparql(f"PREFIX : <URL> PREFIX m: <URL> SELECT * {{ {pattern} }}".replace("URL", mock))


def test_escapes_cannot_spell_a_keyword_and_from_fetches_nothing(hub, mock):
    with pytest.raises(QuerySyntaxError):
        hub.sparql(f"SELECT * {{ SERV\\u0049CE <{mock}> {{ ?s ?p ?o }} }}")
    assert hub.sparql(f"SELECT * FROM <{mock}> {{ ?s ?p ?o }}").rows() == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can take sockets away")
def test_a_sandboxed_process_has_no_sockets():
    program = "import socket, semhub.query.sparql.sandbox as s; assert s.deny_sockets(); socket.socket()"
    assert (
        "PermissionError"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ("INSERT DATA { <a> <b> <c> }", ReadOnlyError, "INSERT"),
        ("PREFIX a: <urn:a> drop all", ReadOnlyError, "DROP"),
        ("", QuerySyntaxError, "not a SPARQL query"),
        ("SELECT *\n{ ?s ?p }", QuerySyntaxError, "line 2"),
        ("SELECT * { ?s foaf:name ?o }", QuerySyntaxError, "foaf"),
        (f"ASK {{ FILTER {'(' * 5000}1{')' * 5000} }}", LimitError, "nested"),
        (f"ASK {{ FILTER ({'1+' * 200_000}1) }}", LimitError, "too deep"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_refusals_leave_the_hub_answering(hub, query, error, message):
    with pytest.raises(error, match=message):
        hub.sparql(query)
    assert hub.sparql("ASK {}").rows() == [(True,)]


@pytest.mark.parametrize(
    ("query", "limit", "value"),
    [
        (f"SELECT (COUNT(*) AS ?count) {CROSS_JOIN}", "SECONDS", "0.1"),
        (f"SELECT * {CROSS_JOIN} ORDER BY ?a", "MEMORY_MB", "30"),
        (f"SELECT * {CROSS_JOIN}", "RESULT_MB", "0.1"),
        ("SELECT * { ?s ?p ?o }", "ROWS", "5"),
    ],
)
def test_limits(hub, monkeypatch, query, limit, value):
    monkeypatch.setenv(f"SEMHUB_QUERY_{limit}", value)
    with pytest.raises(LimitError, match=f"SEMHUB_QUERY_{limit}"):
        hub.sparql(query)
