"""Every interface gives one answer, during loads too, and the server outlives what it refuses."""

import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2 as httpx
import psycopg
import pytest

from tests.support.scenario import Scenario
from tests.support.server import serving
from tests.support.shop import serving_postgres

SUPPLIER = "http://example.org/Supplier-1.0.0/Supplier"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    scenario = Scenario(tmp_path_factory.mktemp("suppliers"))
    scenario.load(
        {
            "erp/1": {"name": "Alder Ltd", "tax": "T1"},
            "crm/1": {"name": "Alder", "tax": "T1"},
            "erp/2": {"name": "Birch", "tax": "T2"},
        }
    )
    with scenario.hub as hub, serving(hub) as url, serving_postgres(hub) as port:
        secret = hub.add_user("ana", "reader")
        login = f"postgresql://ana:{secret}@127.0.0.1:{port}/semhub"
        with httpx.Client(base_url=url, auth=("ana", secret), trust_env=False, timeout=20) as web:
            yield SimpleNamespace(scenario=scenario, web=web, login=login)


def sql(running, query):
    with psycopg.connect(running.login, autocommit=True) as connection:
        return connection.execute(query).fetchall()


def sparql(running, query):
    return running.web.post("/sparql", data={"query": query})


def by_sql(running):
    return sorted(sql(running, "SELECT _entity_id, name FROM Supplier"))


def by_sparql(running):
    found = sparql(
        running, f"SELECT * {{ ?id a <{SUPPLIER}> OPTIONAL {{ ?id <{SUPPLIER}/name> ?name }} }}"
    ).json()
    rows = found["results"]["bindings"]
    return sorted((row["id"]["value"].rpartition(":")[2], row["name"]["value"]) for row in rows)


def by_optic(running):
    script = "op.fromView('Supplier', 'Supplier', '').select(['_entity_id', 'name'])"
    headers = {"Content-Type": "application/vnd.marklogic.querydsl+javascript"}
    rows = running.web.post("/v1/rows?column-types=header", content=script, headers=headers).json()["rows"]
    return sorted((row["_entity_id"], row["name"]) for row in rows)


def by_graphql(running):
    answer = running.web.post("/graphql", json={"query": "{ suppliers { nodes { id name } } }"}).json()
    assert "errors" not in answer, answer
    return sorted((node["id"], node["name"]) for node in answer["data"]["suppliers"]["nodes"])


READERS = (by_sql, by_sparql, by_optic, by_graphql)


def test_one_answer_and_no_half_merge(running):
    scenario = running.scenario
    expected = sorted([(scenario.id_of("erp/1"), "Alder Ltd"), (scenario.id_of("erp/2"), "Birch")])
    assert [read(running) for read in READERS] == [expected] * len(READERS)

    def load():
        for number in range(6):
            scenario.load(
                {f"web/{number}{tax}": {"name": f"Other {number}{tax}", "tax": tax} for tax in ("T1", "T2")}
            )

    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)
        while not loading.done():
            assert [read(running) for read in READERS] == [expected] * len(READERS)
            [(members,)] = sql(
                running, "SELECT count(*) FROM semhub.crosswalk JOIN Supplier ON entity_id = _entity_id"
            )
            assert members % 2 == 1
        loading.result()
    assert sql(running, "SELECT count(*) FROM semhub.crosswalk") == [(15,)]


def test_runaway_queries_are_stopped_while_others_are_served(running, monkeypatch):
    monkeypatch.setenv("SEMHUB_QUERY_SECONDS", "2")
    expected = by_sql(running)
    everything = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(12))
    joined = "semhub.lineage, generate_series(1, 100000) a, generate_series(1, 100000) b"
    with ThreadPoolExecutor(2) as pool:
        slow_sparql = pool.submit(sparql, running, f"SELECT (COUNT(*) AS ?n) {{ {everything} }}")
        slow_sql = pool.submit(sql, running, f"SELECT max(value || (a + b)) FROM {joined}")
        assert by_sql(running) == by_sparql(running) == expected
        assert not slow_sparql.done()
        assert "time limit" in slow_sparql.result().text
        with pytest.raises(psycopg.errors.QueryCanceled, match="time limit"):
            slow_sql.result()


def test_refusals_are_clear_and_nothing_is_fetched(running):
    with socket.create_server(("127.0.0.1", 0)) as mock:
        mock.setblocking(False)
        refused = {
            f"SELECT * {{ SERVICE <http://127.0.0.1:{mock.getsockname()[1]}/> {{ ?s ?p ?o }} }}": "SERVICE",
            "DELETE WHERE { ?s ?p ?o }": "read-only",
            f"ASK {{ FILTER {'(' * 5000}1{')' * 5000} }}": "nested",
        }
        for query, message in refused.items():
            response = sparql(running, query)
            assert (response.status_code, message in response.text) == (400, True)
        with pytest.raises(BlockingIOError):
            mock.accept()
    with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
        sql(running, "UPDATE Supplier SET name = ''")
    assert len(by_sparql(running)) == len(by_sql(running)) == 2
