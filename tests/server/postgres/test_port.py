"""The PostgreSQL port, through the clients that people use."""

import os
import shutil
import socket
import struct
import subprocess
import threading
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pandas as pd
import psycopg
import pytest
import sqlalchemy
from psycopg import errors

from tests.support.shop import serving_postgres, shop

JDBC_DRIVER = Path("/usr/share/java/postgresql.jar")
ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000) a, generate_series(1, 1000000) b WHERE a + b < 0"


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with shop(tmp_path_factory.mktemp("shop")) as hub:
        yield hub


@pytest.fixture(scope="module")
def login(hub):
    secret = hub.add_user("ana", "reader", pii=True)
    with serving_postgres(hub) as port:
        yield {"host": "127.0.0.1", "port": port, "dbname": "semhub", "user": "ana", "password": secret}


@pytest.fixture
def connection(login):
    with psycopg.connect(**login, autocommit=True) as connection:
        yield connection


@pytest.fixture
def engine(login):
    engine = sqlalchemy.create_engine("postgresql+psycopg://", connect_args=login)
    yield engine
    engine.dispose()


@pytest.fixture
def psql(login):
    if not shutil.which("psql"):
        pytest.skip("psql is not installed")

    def run(*commands):
        address = "postgresql://{user}@{host}:{port}/{dbname}".format(**login)
        arguments = ["psql", "-XAt", address, *(f"--command={command}" for command in commands)]
        done = subprocess.run(
            arguments, env=os.environ | {"PGPASSWORD": login["password"]}, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    return run


@pytest.mark.parametrize("binary", [False, True])
def test_values_arrive_in_their_types(connection, binary):
    query = """
        SELECT c.name, c.since, c.active, o.orderId, o.total, o.weight, o.placed, NULL AS nothing
        FROM Customer c LEFT JOIN "Order" o ON o.orderedBy_entity_id = c._entity_id ORDER BY o.orderId
    """
    rows = connection.execute(query, binary=binary).fetchall()
    placed = datetime(2024, 5, 1, 8, tzinfo=UTC)
    assert rows[0] == ("Ada", date(2019, 3, 4), True, 10, Decimal("19.9"), 0.5, placed, None)
    assert rows[2][:3] == ("Çem", date(2021, 11, 30), False)
    assert rows[3] == ("Noor", *[None] * 7)


@pytest.mark.parametrize("binary", [False, True])
def test_computed_values_arrive_in_their_types(connection, binary):
    query = """
        SELECT sum(orderId), array_agg(orderId ORDER BY 1 - orderId), max(placed) - min(placed), time '10:30', ''
        FROM "Order"
    """
    cursor = connection.execute(query, binary=binary)
    assert cursor.fetchall() == [(33, [12, 11, 10], timedelta(days=31, hours=4), time(10, 30), "")]
    assert cursor.description[0].name == "sum"


@pytest.mark.parametrize(
    "value",
    [7, 2**40, 1.5, Decimal("0.10"), "it's; --", True, None, date(2020, 2, 29), [1, 2], b"\0\xff"],
    ids=repr,
)
def test_parameters_come_back(connection, value):
    assert connection.execute("SELECT %s", [value]).fetchone() == (value,)


def test_prepared_statements_take_new_values(connection):
    query = "SELECT name FROM customer WHERE customerid = ANY(%s) AND since < %s"
    found = [connection.execute(query, [[n], "2030-01-01"], prepare=True).fetchall() for n in (1, 2, 3)]
    assert found == [[("Ada",)], [("Çem",)], []]


def test_a_list_of_text_is_an_array(connection):
    query = "SELECT customerId FROM Customer WHERE name = ANY(%s) ORDER BY 1"
    assert connection.execute(query, [["Noor", "a, b", "Ada"]]).fetchall() == [(1,), (3,)]


def test_a_large_result_arrives_whole(connection):
    rows = connection.execute("SELECT n, 'row ' || n FROM generate_series(1, 25000) n").fetchall()
    assert rows == [(n, f"row {n}") for n in range(1, 25001)]


def test_a_named_cursor_is_read_in_parts(login):
    with psycopg.connect(**login) as connection, connection.cursor("names") as cursor:
        cursor.execute("SELECT name FROM Customer WHERE customerId > %s ORDER BY customerId", [0])
        assert (cursor.fetchmany(2), cursor.fetchall()) == ([("Ada",), ("Çem",)], [("Noor",)])


@pytest.mark.parametrize(
    ("query", "error"),
    [
        ("SELEC 1", errors.SyntaxError),
        ("SELECT * FROM Custmer", errors.UndefinedTable),
        ("SELECT nme FROM Customer", errors.UndefinedColumn),
        ('SELECT _entity_id FROM Customer, "Order"', errors.AmbiguousColumn),
        ("SELECT pg_read_file('x')", errors.UndefinedFunction),
        ("SELECT name::date FROM Customer", errors.DataException),
        ("DELETE FROM Customer", errors.ReadOnlySqlTransaction),
        ("SELECT * FROM pg_class, read_blob('x')", errors.ReadOnlySqlTransaction),
        ("SET memory_limit = '1TB'", errors.UndefinedObject),
        (f"SELECT {'(' * 5000}1{')' * 5000}", errors.ProgramLimitExceeded),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_have_their_sqlstate_and_leave_the_connection_usable(connection, query, error):
    with pytest.raises(error):
        connection.execute(query)
    assert connection.execute("SELECT count(*) FROM Customer").fetchone() == (3,)


def test_a_failed_transaction_waits_for_its_rollback(login):
    with psycopg.connect(**login) as connection:
        with pytest.raises(errors.UndefinedTable):
            connection.execute("SELECT * FROM nothing")
        with pytest.raises(errors.InFailedSqlTransaction):
            connection.execute("SELECT 1")
        connection.rollback()
        assert connection.execute("SELECT 1").fetchone() == (1,)


def test_a_query_can_be_cancelled(connection):
    threading.Timer(0.2, connection.cancel_safe).start()
    with pytest.raises(errors.QueryCanceled):
        connection.execute(ENDLESS)
    assert connection.execute("SELECT 1").fetchone() == (1,)


def test_statement_timeout_lowers_the_time_limit(connection):
    connection.execute("SET statement_timeout = '50ms'")
    with pytest.raises(errors.QueryCanceled, match="time limit"):
        connection.execute(ENDLESS)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"password": "guess"}, "authentication failed"),
        ({"user": "bo"}, "authentication failed"),
        ({"dbname": "x"}, "semhub"),
    ],
)
def test_sign_in_is_checked(login, wrong, message):
    with pytest.raises(psycopg.OperationalError, match=message):
        psycopg.connect(**login | wrong)


def test_a_user_sees_only_what_they_may_and_only_until_revoked(hub, login):
    secret = hub.add_user("uma", "reader")
    with psycopg.connect(**login | {"user": "uma", "password": secret}, autocommit=True) as connection:
        assert connection.execute(
            "SELECT current_user, count(name), count(email) FROM Customer"
        ).fetchone() == ("uma", 3, 0)
        hub.revoke_user("uma")
        with pytest.raises(errors.InvalidPassword):
            connection.execute("SELECT name FROM Customer")


def test_a_huge_message_is_refused_before_it_is_read(login):
    with socket.create_connection((login["host"], login["port"]), timeout=5) as client:
        client.sendall(struct.pack("!ii", 2**30, 3 << 16))
        assert b"longer than" in client.recv(1000)


def test_information_schema_lists_columns(connection):
    query = """
        SELECT quote_ident(column_name), data_type FROM information_schema.columns
        WHERE table_name = %s ORDER BY ordinal_position
    """
    assert connection.execute(query, ["Customer"]).fetchmany(2) == [
        ('"customerId"', "bigint"),
        ("name", "text"),
    ]


def test_sqlalchemy_inspects_the_views(engine):
    inspector = sqlalchemy.inspect(engine)
    assert {"Customer", "Order", "semhub"} <= set(inspector.get_schema_names())
    assert {"Customer", "Order", "crosswalk"} <= set(inspector.get_table_names())
    assert inspector.get_table_names("Order") == ["Order"]
    assert (inspector.has_table("Customer"), inspector.has_table("Nobody")) == (True, False)
    assert (
        inspector.get_view_names()
        == inspector.get_indexes("Order")
        == inspector.get_foreign_keys("Order")
        == []
    )
    columns = {
        column["name"]: column["type"].python_type for column in inspector.get_columns("Order", "Order")
    }
    assert list(columns.items())[:5] == [
        ("orderId", int),
        ("orderedBy", int),
        ("total", Decimal),
        ("weight", float),
        ("placed", datetime),
    ]


def test_pandas_reads_tables_and_queries(engine):
    assert sorted(pd.read_sql_table("Customer", engine, schema="Customer")["name"]) == ["Ada", "Noor", "Çem"]
    query = sqlalchemy.text('SELECT sum(total) AS spent FROM "Order" WHERE orderedBy = :who')
    assert pd.read_sql(query, engine, params={"who": 1})["spent"].tolist() == [20.0]


def test_psql_lists_and_describes(psql):
    assert "Customer|Customer|table|semhub" in psql(r"\dt")
    assert psql(r"\dt order.*") == ["Order|Order|table|semhub"]
    assert psql(r"\d Customer")[:2] == ["customerId|bigint|||", "name|text|||"]
    assert psql(r"\d+ semhub.crosswalk")[0].startswith("entity_type|text|")
    assert "semhub|semhub" in psql(r"\dn")
    assert psql(r"\l+")[0].startswith("semhub|semhub|UTF8")
    assert "Order|Order|table|semhub" in [line[:24] for line in psql(r"\d", r"\dt+", r"\df", r"\du")]


def test_psql_runs_several_statements(psql):
    assert psql("/* first */ SELECT ';'; SHOW TIME ZONE; -- done") == [";", "UTC"]


@pytest.mark.skipif(
    not (JDBC_DRIVER.exists() and shutil.which("javac")),
    reason="a JDK or its PostgreSQL driver is not installed",
)
def test_jdbc_lists_tables_and_columns(login):
    address = "jdbc:postgresql://{host}:{port}/{dbname}".format(**login)
    command = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        JDBC_DRIVER,
        Path(__file__).with_name("Listings.java"),
        address,
        "ana",
    ]
    done = subprocess.run(
        command, env=os.environ | {"PGPASSWORD": login["password"]}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert {
        "valid|true|2",
        "catalog|semhub",
        "schema|Customer",
        "table|Order|Order",
        "table|semhub|crosswalk",
    } <= set(lines)
    assert {
        "column|orderId|int8|1",
        "column|total|numeric|3",
        "column|placed|timestamptz|5",
        "type|date",
        "kind|numeric",
    } <= set(lines)
    assert [line for line in lines if line.startswith("row")] == [
        "row|10|19.9|2024-05-01T08:00:00Z",
        "row|11|0.1|2024-05-02T00:30:00Z",
    ] * 7


def test_settings_come_with_the_connection_and_cursors_move(login):
    with psycopg.connect(**login, options="-c statement_timeout=9s") as connection:
        connection.execute("SET work_mem = '64MB'")
        assert connection.execute("SHOW statement_timeout").fetchone() == ("9s",)
        with connection.cursor("orders") as cursor:
            cursor.execute('SELECT orderId FROM "Order" ORDER BY 1')
            cursor.scroll(2)
            assert cursor.fetchall() == [(12,)]
