"""`/sparql` on a running server."""

import httpx2 as httpx
import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from tests.support.server import serving
from tests.support.shop import shop

NAME = rdflib.URIRef("http://example.org/Customer-1.0.0/Customer/name")
SELECT = f"SELECT ?name {{ ?x <{NAME}> ?name }} ORDER BY ?name"
CONSTRUCT = f"CONSTRUCT WHERE {{ ?x <{NAME}> ?name }}"
NAMES = ["Ada", "Noor", "Çem"]


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with shop(tmp_path_factory.mktemp("shop")) as hub, serving(hub) as url:
        yield f"{url}/sparql", ("ana", hub.add_user("ana", "reader"))


@pytest.fixture(scope="module")
def ask(endpoint):
    url, auth = endpoint
    with httpx.Client(auth=auth, trust_env=False) as client:
        yield lambda method="GET", **request: client.request(method, url, **request)


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
@pytest.mark.parametrize("results", ["xml", "json"])
def test_rdflib_reads_the_hub_as_a_graph(endpoint, method, results):
    url, auth = endpoint
    store = SPARQLStore(url, auth=auth, method=method, returnFormat=results)
    graph = rdflib.Graph(store, rdflib.graph.DATASET_DEFAULT_GRAPH_ID)
    assert sorted(map(str, graph.objects(None, NAME))) == NAMES
    assert [str(name) for (name,) in graph.query(SELECT)] == NAMES
    assert graph.query("ASK { ?s ?p 'Çem' }").askAnswer


def test_rdflib_reads_a_named_graph(endpoint):
    url, auth = endpoint
    records = rdflib.Graph(SPARQLStore(url, auth=auth), rdflib.URIRef("urn:semhub:graph:records"))
    assert {str(record).partition(":record:")[0] for record in records.subjects(NAME)} == {"urn:semhub"}


@pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
@pytest.mark.parametrize(
    "media_type",
    [
        "text/turtle",
        "application/n-triples",
        "application/rdf+xml",
        "application/ld+json",
        "application/trig",
        "text/n3",
    ],
)
def test_graphs_come_in_each_media_type(ask, media_type):
    response = ask(params={"query": CONSTRUCT}, headers={"Accept": media_type})
    assert response.headers["content-type"].startswith(media_type)
    assert sorted(map(str, rdflib.Graph().parse(data=response.content, format=media_type).objects())) == NAMES


@pytest.mark.parametrize(
    ("query", "accept", "expected"),
    [
        (SELECT, "*/*", "application/sparql-results+json"),
        (SELECT, "application/json", "application/sparql-results+json"),
        (SELECT, "text/csv;q=0.5, application/sparql-results+xml;q=0.9", "application/sparql-results+xml"),
        (SELECT, "text/*, text/csv;q=0", "text/tab-separated-values"),
        ("ASK {}", "text/turtle, text/csv", "text/csv"),
        ("DESCRIBE entity:E1", "application/sparql-results+json, */*;q=0.1", "text/turtle"),
    ],
)
def test_negotiation(ask, query, accept, expected):
    response = ask(params={"query": query}, headers={"Accept": accept})
    assert (response.status_code, response.headers["content-type"].partition(";")[0]) == (200, expected)


def test_csv(ask):
    assert ask("POST", data={"query": SELECT}, headers={"Accept": "text/csv"}).text.split() == [
        "name",
        *NAMES,
    ]


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        ({"params": {"query": SELECT}, "auth": ("ana", "guess")}, 401, "secret"),
        ({}, 400, "0 queries"),
        ({"params": {"query": [SELECT, SELECT]}}, 400, "2 queries"),
        ({"params": {"query": "SELECT"}}, 400, "syntax error"),
        ({"params": {"query": SELECT}, "headers": {"Accept": "text/turtle"}}, 406, "text/csv"),
        ({"method": "POST", "data": {"update": "DROP ALL"}}, 400, "read-only"),
        (
            {
                "method": "POST",
                "content": "DROP ALL",
                "headers": {"Content-Type": "application/sparql-update"},
            },
            400,
            "read-only",
        ),
        (
            {"method": "POST", "content": SELECT, "headers": {"Content-Type": "text/plain"}},
            415,
            "sparql-query",
        ),
    ],
)
def test_bad_requests(ask, request_, status, message):
    response = ask(**request_)
    assert (response.status_code, message in response.text) == (status, True)
