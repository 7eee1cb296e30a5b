import pytest

TURTLE = {"Content-Type": "text/turtle"}


@pytest.fixture
def select(library_client):
    def values(query, params=""):
        headers = {"Content-Type": "application/sparql-query", "Accept": "application/sparql-results+json"}
        response = library_client.post(f"/v1/graphs/sparql?{params}", content=query, headers=headers)
        assert response.status_code == 200, response.text
        return [cell["value"] for row in response.json()["results"]["bindings"] for cell in row.values()]

    return values


def test_a_graph_is_replaced_merged_and_deleted(library_client, select):
    def write(method, text):
        return library_client.request(
            method, "/v1/graphs?graph=/sizes", content=text, headers=TURTLE
        ).status_code

    sizes = "SELECT ?size { GRAPH </sizes> { ?s ?p ?size } } ORDER BY ?size"
    assert [
        write("PUT", "<a> <size> 1 ."),
        write("PUT", "[] <size> 2 ."),
        write("POST", "<a> <size> 3 ."),
    ] == [201, 204, 204]
    assert write("PUT", "<a> <size> ") == 400
    assert select(sizes) == ["2", "3"]
    assert write("DELETE", "") == 204
    assert select(sizes) == []


def test_rdf_xml_goes_to_the_default_graph(library_client, select):
    rdf = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="urn:e:">
        <rdf:Description rdf:about="urn:e:a"><e:colour>red</e:colour></rdf:Description></rdf:RDF>"""
    library_client.put("/v1/graphs?default", content=rdf, headers={"Content-Type": "application/rdf+xml"})
    assert select("SELECT ?c { ?s <urn:e:colour> ?c }") == ["red"]


def test_bindings_and_pages(select):
    names = "SELECT ?name { ?who <http://example.org/people#name> ?name } ORDER BY ?name"
    assert select(names, "start=2&pageLength=1") == ["Omar"]
    assert select(
        "SELECT ?n {} ORDER BY ?n LIMIT 3 OFFSET 1 VALUES ?n { 1 2 3 4 5 }", "start=2&pageLength=9"
    ) == ["3", "4"]
    born = "SELECT ?name { ?who <http://example.org/people#name> ?name ; ?p ?fact }"
    assert select(born, "bind:fact:integer=1961") == ["Ines"]
    assert select(born, "bind:fact@it=Avanti&bind:who=/people/omar") == ["Omar"]


def test_updates_are_refused(library_client):
    headers = {"Content-Type": "application/sparql-update"}
    assert library_client.post("/v1/graphs/sparql", content="CLEAR ALL", headers=headers).status_code == 400


def test_ping_needs_a_user(library_client):
    assert library_client.head("/v1/ping").status_code == 204
    assert library_client.head("/v1/ping", auth=None).headers["www-authenticate"].startswith("Basic")
