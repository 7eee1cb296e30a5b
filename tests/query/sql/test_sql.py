"""SQL through the hub."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from threading import Event
from time import sleep

import pytest

from semhub import op
from semhub.model.errors import ConfigError, LimitError, QueryError
from semhub.query import errors
from semhub.query.limits import Limits
from tests.support.shop import shop

NUMBERS = "generate_series(1, 1000000)"


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with shop(tmp_path_factory.mktemp("shop")) as hub:
        yield hub


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            'SELECT orderId FROM Customer, "Order" WHERE Customer.customerId = "Order".orderedBy AND name = \'Çem\';',
            [(12,)],
        ),
        ('select CUSTOMER.customer."NAME" from customer where customerid = 1', [("Ada",)]),
        ("SELECT name FROM public.Customer WHERE name = 'ada'", []),
        ('SELECT sum(total), sum(orderId) FROM "Order"', [(Decimal("27"), 33)]),
        ('SELECT count(*) FROM Customer LEFT JOIN "Order"', [(9,)]),
        (
            'SELECT name, count(*) FROM Customer JOIN "Order" ON customerId = orderedBy '
            "GROUP BY customerId ORDER BY name",
            [("Ada", 2), ("Çem", 1)],
        ),
        (
            "SELECT active, count(*) FROM Customer WHERE active GROUP BY ROLLUP (active) ORDER BY 1",
            [(True, 1), (None, 1)],
        ),
        ("SELECT name, count(*) FROM Customer GROUP BY ALL ORDER BY ALL LIMIT 1", [("Ada", 1)]),
        (
            "SELECT name FROM Customer ORDER BY name UNION SELECT 'Bo' ORDER BY name LIMIT 2",
            [("Ada",), ("Bo",)],
        ),
        ("SELECT since FROM Customer ORDER BY since DESC LIMIT 1", [(date(2021, 11, 30),)]),
        ("WITH Customer AS (SELECT * FROM Customer WHERE active) SELECT name FROM customer", [("Ada",)]),
        (
            "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT max(n) FROM r",
            [(3,)],
        ),
        (
            'SELECT name FROM Customer c WHERE NOT EXISTS (SELECT 1 FROM "Order" WHERE orderedBy = c.customerId)',
            [("Noor",)],
        ),
        (
            'SELECT sum(total) OVER (ORDER BY orderId) FROM "Order" ORDER BY 1',
            [(Decimal("19.9"),), (20,), (27,)],
        ),
        ('SELECT max(placed) - min(placed), min(placed)::date FROM "Order"', [("P31DT4H", date(2024, 5, 1))]),
        (
            "SELECT 7 / 2, 1.23456::numeric, 'abc' ~ 'b', math_cos(0), fn_upper_case('a')",
            [(3.5, Decimal("1.23456"), True, 1, "A")],
        ),
        (
            "SELECT to_char(since, 'YYYY/MM'), date_diff('year', since, date '2020-06-01') FROM Customer WHERE active",
            [("2019/03", 1)],
        ),
        ("SELECT lpad('7', 3, '0'), '?', current_date > date '2020-01-01' -- why?", [("007", "?", True)]),
        (f"SELECT {'(' * 90}1{')' * 90}", [(1,)]),
        (
            f"SELECT count(*) FROM Customer WHERE {' OR '.join(f'customerId = {n}' for n in range(2, 1200))}",
            [(2,)],
        ),
    ],
    ids=lambda value: value[:50] if isinstance(value, str) else "",
)
def test_answers(hub, query, expected):
    assert hub.sql(query).rows() == expected


@pytest.mark.parametrize(
    ("query", "names"),
    [
        (
            "SELECT NAME, name AS n, count(*) FROM customer GROUP BY 1",
            ["Customer.Customer.name", "n", "count(*)"],
        ),
        (
            "SELECT c.* EXCLUDE (email, since, active) FROM Customer c",
            ["c.customerId", "c.name", "c._entity_id"],
        ),
        ("SELECT name FROM Customer AS ''", ["name"]),
        ("SELECT * FROM (SELECT 1 a, 2 b) x JOIN (VALUES (1, 3)) y(a, c) USING (a)", ["x.a", "x.b", "y.c"]),
    ],
)
def test_qualified_names(hub, query, names):
    assert [column.qualified_name for column in hub.sql(query).columns] == names


def test_star_gives_the_visible_columns_and_repeats_are_numbered(hub):
    result = hub.sql('SELECT * FROM Customer, "Order"')
    assert result.to_polars().columns == [
        *("customerId", "name", "email", "since", "active", "_entity_id"),
        *("orderId", "orderedBy", "total", "weight", "placed", "_entity_id_2", "orderedBy_entity_id"),
    ]


@pytest.mark.parametrize(
    ("query", "parameters"),
    [
        (
            "WITH w AS (SELECT * FROM Customer WHERE name <> ?) SELECT name FROM w WHERE since > ? LIMIT ?",
            ["Ada", "2000-01-01", 5],
        ),
        ("SELECT name FROM Customer WHERE customerId IN ($2, $2 + $1)", [40, 2]),
        (
            "SELECT name FROM Customer WHERE customerId=@id OR name = :other",
            {"id": "2", "other": "' OR 1=1 --"},
        ),
    ],
)
def test_parameters(hub, query, parameters):
    assert hub.sql(query, parameters).rows() == [("Çem",)]


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ("SELECT * FROM Custmer", errors.UnknownViewError, "Did you mean Customer"),
        ("SELECT * FROM hub.crosswalk", errors.UnknownViewError, "semhub.crosswalk"),
        ("SELECT emial FROM Customer", errors.UnknownColumnError, "Did you mean email"),
        ("SELECT c.emial FROM Customer c", errors.UnknownColumnError, "Did you mean email"),
        ("SELECT __owner FROM Customer", errors.UnknownColumnError, "__owner"),
        ("SELECT uper(name) FROM Customer", errors.UnknownFunctionError, "Did you mean upper"),
        ("SELECT name\nFROM Customer WHERE AND", errors.QuerySyntaxError, "line 2"),
        ("SELECT 'open", errors.QuerySyntaxError, "not closed"),
        ("", errors.QuerySyntaxError, "0 statements"),
        ("SELECT 1; SELECT 2", errors.QuerySyntaxError, "2 statements"),
        ("SELECT ?", QueryError, "parameter 1 has no value"),
        ("SELECT date '99999-01-01'", errors.BadValueError, "years"),
        (
            f"SELECT CASE WHEN n = 900000 THEN 'x' ELSE '1' END::int FROM {NUMBERS} n",
            errors.BadValueError,
            "convert",
        ),
        ("INSERT INTO Customer VALUES (1)", errors.ReadOnlyError, "INSERT"),
        ("SELECT 1; DROP VIEW Customer", errors.ReadOnlyError, "DROP"),
        ("EXPLAIN ANALYZE DELETE FROM Customer", errors.ReadOnlyError, "DELETE"),
        ("WITH x AS (DELETE FROM Customer RETURNING *) SELECT 1", errors.ReadOnlyError, "DELETE"),
        ("SELECT * INTO copied FROM Customer", errors.ReadOnlyError, "INTO"),
        ("SET threads = 1", errors.ReadOnlyError, "SET"),
        ("SELECT * FROM read_blob('x')", errors.ReadOnlyError, "read_blob"),
        ("SELECT * FROM Customer, LATERAL read_csv(name)", errors.ReadOnlyError, "read_csv"),
        ("SELECT (SELECT 1 FROM duckdb_settings())", errors.ReadOnlyError, "duckdb_settings"),
        ("SELECT * FROM 'x.csv'", errors.UnknownViewError, "not found"),
        (
            "SELECT * FROM (WITH pg_settings AS (SELECT 1) SELECT 1) a, pg_settings",
            errors.UnknownViewError,
            "not found",
        ),
        ("SELECT current_setting('home_directory')", errors.UnknownFunctionError, "not offered"),
        ("SELECT generate_series(1, 10) = range(1000000000)", errors.UnknownFunctionError, "not offered"),
        ("SELECT repeat(repeat('x', 9000), 9000)", LimitError, "times longer"),
        (f"SELECT 1 WHERE {'(' * 5000}true{')' * 5000}", LimitError, "nested"),
        (f"SELECT 1 WHERE {'NOT ' * 5000}true", LimitError, "nested"),
        (f"SELECT {'date(' * 40}1{')' * 40}", LimitError, "too deeply"),
        (f"SELECT {'initcap(' * 40}''{')' * 40}", LimitError, "too deeply"),
        (f"SELECT {'nullif(' * 40}1{', 2)' * 40}", LimitError, "too deeply"),
        (f"{'SELECT *, * FROM (' * 40}SELECT 1{')' * 40}", LimitError, "10,000 columns"),
        ("SELECT initcap()", errors.QuerySyntaxError, "lacks an argument"),
        (f"SELECT {'1 + ' * 5000}1", LimitError, "nested"),
        (f"SELECT '{'x' * 1_000_000}'", LimitError, "longer than"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_refusals(hub, query, error, message):
    with pytest.raises(error, match=message):
        hub.sql(query).rows()


@pytest.mark.parametrize(
    ("query", "limits", "message"),
    [
        (
            f"SELECT count(*) FROM {NUMBERS} a, {NUMBERS} b WHERE a + b < 0",
            Limits(seconds=0.05),
            "time limit",
        ),
        (f"SELECT a FROM {NUMBERS} a, {NUMBERS} b ORDER BY a * b", Limits(memory_mb=20), "memory"),
        (f"SELECT * FROM {NUMBERS} a, {NUMBERS} b", Limits(rows=1000), "more than 1,000 rows"),
        (f"SELECT * FROM {NUMBERS} a, {NUMBERS} b", Limits(result_mb=1), "larger than 1 MB"),
    ],
)
def test_limits_stop_a_query_and_the_next_one_runs(hub, query, limits, message):
    with pytest.raises(LimitError, match=message):
        hub.sql(query, limits=limits)
    assert hub.sql("SELECT count(*) FROM Customer").rows() == [(3,)]


def test_limits_come_from_the_environment(hub, monkeypatch):
    monkeypatch.setenv("SEMHUB_QUERY_ROWS", "2")
    with pytest.raises(LimitError, match="SEMHUB_QUERY_ROWS"):
        hub.sql("SELECT * FROM Customer")
    monkeypatch.setenv("SEMHUB_QUERY_ROWS", "many")
    with pytest.raises(ConfigError, match="above 0"):
        hub.sql("SELECT 1")


def test_explain_and_describe_give_no_rows_of_data(hub):
    plan = hub.sql("EXPLAIN SELECT name FROM Customer WHERE customerId = ?", [1])
    assert any("Customer.Customer" in line for (line,) in plan.rows())
    described = hub.sql('SELECT total, placed, 1 AS one FROM "Order"', describe=True)
    assert (len(described), [column.type for column in described.columns]) == (
        0,
        ["xs:decimal", "xs:dateTime", "xs:integer"],
    )


def test_a_write_does_not_count_against_the_memory_of_a_query(hub):
    cancelled, limits = Event(), Limits(memory_mb=50)
    with ThreadPoolExecutor(1) as pool, hub.workspace.exclusive():
        slow = f"SELECT sum(a % b) FROM {NUMBERS} a, {NUMBERS} b"
        running = pool.submit(hub.sql, slow, cancelled=cancelled, limits=limits)
        sleep(0.5)
        written = b"x" * 150_000_000
        sleep(0.2)
        cancelled.set()
        del written
        assert "cancelled" in str(running.exception())
        with pytest.raises(LimitError, match="memory"):
            hub.sql(f"SELECT a FROM {NUMBERS} a, {NUMBERS} b ORDER BY a * b", limits=limits)


def test_text_parameters_work_in_arithmetic(hub):
    query = "SELECT @n + 1, customerId * @half FROM Customer WHERE customerId = 1"
    values = {"n": "2", "half": "0.5"}
    assert hub.sql(query, values).rows() == hub.optic(op.from_sql(query), values).rows() == [(3, 0.5)]
