"""MarkLogic's own clients, against a running server."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from marklogic import Client
from marklogic.documents import DefaultMetadata, Document

from semhub.query.optic import op
from tests.support.docs import examples


@pytest.fixture
def client(library_server):
    url, login = library_server
    with Client(url, auth=login) as connected:
        yield connected


def test_python_client_writes_and_reads(client):
    written = client.documents.write(
        [
            DefaultMetadata(collections=["notes"]),
            Document(
                "/python/é 1.json", {"a": "é"}, permissions={"clerk": ["read"]}, metadata_values={"k": "v"}
            ),
            Document("/python/2.xml", "<a>é</a>"),
            Document("/python/3.bin", b"\x00\xff\r\n--"),
            Document(None, "plain", extension="txt", directory="/python/"),
        ]
    )
    uris = [document["uri"] for document in written.json()["documents"]]
    read = client.documents.read([*uris, "/absent.json"], categories=["content", "metadata"])
    assert [(found.content, found.collections) for found in read] == [
        ({"a": "é"}, []),
        ("<a>é</a>", ["notes"]),
        (b"\x00\xff\r\n--", ["notes"]),
        ("plain", ["notes"]),
    ]
    assert (read[0].uri, read[0].permissions, read[0].metadata_values) == (
        uris[0],
        {"clerk": ["read"]},
        {"k": "v"},
    )
    assert client.documents.read("/absent.json") == []


@pytest.mark.parametrize(
    "query",
    [
        {"sql": "SELECT reader AS name FROM loan WHERE id = 11"},
        {
            "dsl": "op.fromView('library', 'loan').orderBy('due').limit(1).select(op.as('name', op.col('reader')))"
        },
        {"plan": json.dumps(op.from_literals([{"name": "Bo"}]).export())},
        {"sparql": "SELECT ?name { VALUES ?name { 'Bo' } }"},
    ],
    ids=lambda query: next(iter(query)),
)
def test_python_client_queries(client, query):
    assert client.rows.query(**query)["rows"] == [{"name": {"type": "xs:string", "value": "Bo"}}]
    assert client.rows.query(**query, format="csv").split() == ["name", "Bo"]


def test_python_client_sees_no_rows_and_a_wrong_secret(client, library_server):
    assert client.rows.query(sql="SELECT * FROM book WHERE false") is None
    with Client(library_server[0], auth=("dana", "guess")) as stranger:
        assert stranger.rows.query(sql="SELECT 1").status_code == 401


def test_the_manuals_example(library_server):
    url, (_, secret) = library_server
    names = {"secret": secret}
    exec(examples("docs/rest.md", "python")[0].replace("http://127.0.0.1:8000", url), names)
    names["client"].close()
    assert names["rows"] == [{"shop.part.sku": {"type": "xs:string", "value": "B-7"}}]


def test_node_client(library_server):
    node = shutil.which("node")
    if (
        not node
        or subprocess.run([node, "-e", "require.resolve('marklogic')"], capture_output=True).returncode
    ):
        pytest.skip("Node's marklogic package is absent: install it, and set NODE_PATH")
    url, login = library_server
    command = [node, Path(__file__).with_name("client.js"), url.rpartition(":")[2], *login]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout) == {
        "generated": True,
        "one": {"book": {"id": 21, "title": "Één", "price": 1}},
        "many": [["/node/a b.json", 21, ["node"]], ["/node/2.json", 22, ["later"]]],
        "none": [],
        "rows": [{"id": 21}, {"id": 22}],
        "arrays": [[{"name": "id", "type": "xs:integer"}], [21], [22]],
        "csv": "id\n21\n22\n",
        "streamed": [{"columns": [{"name": "id", "type": "xs:integer"}]}, {"id": 21}, {"id": 22}],
        "empty": None,
        "fault": 400,
        "word": "hello",
        "exists": False,
        "connected": True,
    }
