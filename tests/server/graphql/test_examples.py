"""The files in graphql/ and the manual's examples, through a real client and server."""

import asyncio
import json
import os
import shutil
from collections import Counter

import httpx2
import pytest
from gql import Client, GraphQLRequest
from gql.transport.exceptions import TransportError, TransportQueryError
from gql.transport.httpx import HTTPXTransport
from gql.transport.websockets import WebsocketsTransport

from semhub import Hub
from semhub.cli.app import run
from semhub.server.graphql.limits import MAX_BODY_BYTES
from semhub.server.graphql.scalar_fields import Executor
from semhub.server.graphql.schema import answer, api_of
from tests.support.docs import REPOSITORY, examples
from tests.support.server import serving

EXAMPLES = REPOSITORY / "graphql"
OPERATIONS = sorted(p.name for p in EXAMPLES.glob("*.graphql") if p.stem not in ("schema", "changes"))


@pytest.fixture(scope="module")
def hub(demo_folder, tmp_path_factory):
    with Hub.open(shutil.copytree(demo_folder, tmp_path_factory.mktemp("api") / "demo")) as hub:
        yield hub


@pytest.fixture(scope="module")
def url(hub):
    with serving(hub) as base:
        yield f"{base}/graphql"


@pytest.fixture(scope="module")
def headers(hub):
    return {"Authorization": f"Bearer {hub.add_user('app', 'developer', pii=True)}"}


@pytest.fixture(scope="module")
def client(url, headers):
    with Client(
        transport=HTTPXTransport(url, headers=headers, timeout=60), fetch_schema_from_transport=True
    ) as session:
        yield session


def request(name, **variables):
    return GraphQLRequest((EXAMPLES / name).read_text(), variable_values=variables)


def socket(url, headers, protocol=WebsocketsTransport.GRAPHQLWS_SUBPROTOCOL):
    transport = WebsocketsTransport(url.replace("http", "ws"), headers=headers, subprotocols=[protocol])
    return Client(transport=transport)


def wait(work):
    return asyncio.run(asyncio.wait_for(work, 60))


def test_the_published_schema_is_the_demos(hub):
    current, published = f"{api_of(hub).schema}\n", EXAMPLES / "schema.graphql"
    if os.environ.get("SEMHUB_WRITE_SCHEMA"):
        published.write_text(current)
    assert published.read_text() == current, "Run this test with SEMHUB_WRITE_SCHEMA=1."
    assert not (EXAMPLES / "__init__.py").exists(), "It would hide the library of that name."


def test_every_type_and_root_field_is_described(client):
    schema = client.client.schema
    roots = [f for root in (schema.query_type, schema.mutation_type) for f in root.fields.items()]
    assert [name for name, each in [*schema.type_map.items(), *roots] if not each.description] == []


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_example_answers(client, name):
    (answer,) = client.execute(request(name)).values()
    assert answer.get("nodes") or answer.get("entity") or answer.get("entities") or answer["records"]


def test_the_manuals_examples_answer(client):
    for text in examples("docs/api.md", "graphql"):
        assert all(client.execute(GraphQLRequest(text)).values())


def test_an_error_is_as_the_manual_shows(url, headers):
    response = httpx2.post(url, headers=headers, json={"query": '{ entity(id: "E99999") { id } }'})
    assert response.json() == json.loads(examples("docs/api.md", "json")[0])


def test_customer_301_has_the_orders_of_all_her_records(client):
    customer = client.execute(request("customer.graphql"))["customer"]
    assert {record["source"] for record in customer["records"]} >= {"billing", "crm", "shop"}
    assert {order["orderId"] for order in customer["orders"]["nodes"]} >= {2002, 7001}


@pytest.mark.parametrize("protocol", ["graphql-transport-ws", "graphql-ws"])
def test_a_subscription_replays_resumes_and_follows(hub, url, headers, protocol):
    past = hub.changes(0, 100_000, "Customer")

    async def follow():
        async with socket(url, headers, protocol) as session:
            events = session.subscribe(request("changes.graphql", after=past[-3].cursor))
            seen = [await anext(events), await anext(events)]
            hub.upsert("Customer", [{"id": protocol, "lastName": protocol}], id="id", as_source="live")
            seen.append(await anext(events))
            await events.aclose()
            return [event["changes"] for event in seen]

    *replayed, new = wait(follow())
    assert [event["cursor"] for event in replayed] == [event.cursor for event in past[-2:]]
    assert (new["kind"], new["members"]) == ("CREATED", [f"live/{protocol}"])
    assert new["entity"] == {"lastName": protocol}


def test_a_client_with_its_defaults_reads_the_schema_over_a_socket(url, headers):
    transport = WebsocketsTransport(url.replace("http", "ws"), headers=headers)
    client = Client(transport=transport, fetch_schema_from_transport=True)
    assert wait(client.execute_async(GraphQLRequest("{ commit }")))["commit"] > 0
    assert "Customer" in client.schema.type_map


@pytest.mark.parametrize("sent", [{}, {"Authorization": "Bearer wrong"}])
def test_a_stranger_gets_a_graphql_error(url, sent):
    response = httpx2.post(url, headers=sent, json={"query": "{ commit }"})
    assert response.status_code == 401 and "WWW-Authenticate" in response.headers
    assert response.json()["errors"][0]["extensions"]["code"] == "UNAUTHENTICATED"


def test_a_revoked_users_connection_gets_nothing_more(hub, url):
    own = {"Authorization": f"Bearer {hub.add_user('leaver', 'reader')}"}
    last = hub.changes(0, 100_000, "Customer")[-2].cursor

    async def follow():
        async with socket(url, own) as session:
            events = session.subscribe(request("changes.graphql", after=last))
            await anext(events)
            assert (await session.execute(request("customer.graphql")))["customer"]["orders"]["nodes"]
            hub.revoke_user("leaver")
            hub.upsert("Customer", [{"id": "late", "lastName": "Late"}], id="id", as_source="live")
            for attempt in (anext(events), session.execute(GraphQLRequest("{ commit }"))):
                with pytest.raises(TransportQueryError, match="UNAUTHENTICATED"):
                    await attempt

    wait(follow())


def test_a_socket_needs_a_secret(url):
    with pytest.raises(TransportError):
        wait(socket(url, {}).execute_async(GraphQLRequest("{ commit }")))


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"5", b"{}", b'{"query": 5}', b'{"query": "{ commit }", "variables": 5}', b"[" * 9999],
)
def test_a_malformed_request_has_a_code(url, headers, body):
    response = httpx2.post(url, headers=headers | {"Content-Type": "application/json"}, content=body)
    assert (response.status_code, response.json()["errors"][0]["extensions"]["code"]) == (400, "BAD_INPUT")


def test_a_subscription_needs_a_socket(url, headers):
    response = httpx2.post(url, headers=headers, json={"query": "subscription { changes { kind } }"})
    assert response.status_code == 400 and "subscriptions are not allowed" in response.text


def test_get_reads_but_never_writes_or_shows_a_page(url, headers):
    assert httpx2.get(url, headers=headers, params={"query": "{ commit }"}).json()["data"]["commit"]
    write = {"query": 'mutation { deleteRecords(ids: ["crm/301"]) { deleted } }'}
    assert httpx2.get(url, headers=headers, params=write).status_code == 400
    assert httpx2.get(url, headers=headers | {"Accept": "text/html"}).status_code == 400


def test_reads_are_answered_while_writes_queue(hub, url, headers):
    write = {"query": 'mutation { deleteRecords(ids: ["none/0"]) { unknown } }'}

    async def read_behind_writes():
        async with httpx2.AsyncClient(headers=headers, timeout=30) as http:
            with hub.workspace.exclusive():
                writes = [asyncio.create_task(http.post(url, json=write)) for _ in range(45)]
                await asyncio.sleep(0.3)
                read = await http.post(url, json={"query": '{ entity(id: "E1") { id } }'})
                assert not any(each.done() for each in writes)
            await asyncio.gather(*writes)
            return read.json()

    assert wait(read_behind_writes()) == {"data": {"entity": {"id": "E1"}}}


def test_a_large_body_is_refused(url, headers):
    assert httpx2.post(url, headers=headers, json={"query": " " * MAX_BODY_BYTES}).status_code == 413


def test_a_page_takes_the_same_reads_whatever_its_size(hub, client, monkeypatch):
    page = """query ($n: Int) { customers(first: $n) { totalCount nodes {
        lastName records { id } lineage { value } orders { nodes { total lineage { source } customer { id } } }
    } } }"""
    client.execute(GraphQLRequest(page, variable_values={"n": 1}))
    reads, store = Counter(), hub.workspace.store
    for name in ("literals", "subjects", "_scan"):
        read = getattr(store, name)
        monkeypatch.setattr(store, name, lambda *a, read=read, name=name: reads.update([name]) or read(*a))
    counts = []
    for size in (5, 100):
        reads.clear()
        found = client.execute(GraphQLRequest(page, variable_values={"n": size}))
        assert len(found["customers"]["nodes"]) == size
        counts.append(reads.total())
    assert 0 < counts[0] == counts[1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--format", "csv"], "id,city,orders.totalCount\nE1,Millbrook,3\n"),
        (["--format", "table"], "id  city       orders.totalCount\n"),
        ([], '"city": "Millbrook"'),
    ],
)
def test_the_command_prints_each_format(demo_folder, tmp_path, capsys, arguments, expected):
    text = "query ($n: Int) { customers(first: $n) { nodes { id city orders { totalCount } } } }"
    folder = shutil.copytree(demo_folder, tmp_path / "demo")
    assert run(["graphql", text, "--variables", '{"n": 1}', "-p", str(folder), *arguments]) == 0
    assert expected in capsys.readouterr().out.replace("\r", "")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{ comit }", "line 1, column 3: Cannot query field 'comit'"),
        ("subscription { changes { kind } }", "a server"),
        ("", "no such operation"),
    ],
)
def test_the_command_fails_with_the_cause(tmp_path, capsys, text, said):
    (tmp_path / "entities").mkdir()
    assert run(["graphql", text, "-p", str(tmp_path)]) == 1
    assert said in capsys.readouterr().err


def test_scalars_are_answered_as_the_general_executor_answers_them(hub, monkeypatch):
    text = """query ($no: Boolean!) { customers(first: 30) { totalCount nodes { id stale redirectedFrom values
        lineage { value from: source rank @include(if: $no) ...Place } links { problem }
        records { __typename updated } history { kind members } orders { nodes { id total } } } } }
        fragment Place on Lineage { property sourceId }"""
    direct = answer(hub, text, {"no": False})
    monkeypatch.setattr(Executor, "_shortcut", lambda *_: None)
    assert "errors" not in direct and repr(direct) == repr(answer(hub, text, {"no": False}))
