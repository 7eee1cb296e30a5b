"""What PostgreSQL's functions and operators give, worked out from their definitions."""

from datetime import date, time
from decimal import Decimal

import pytest

from semhub.model.errors import LimitError, QueryError
from tests.support.shop import shop

MOMENT = "timestamptz '2024-05-01 18:04:03.5Z'"


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with shop(tmp_path_factory.mktemp("shop")) as hub:
        yield hub


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (f"to_char({MOMENT}, 'YYYY-MM-DD\"T\"HH24:MI:SS.MS')", "2024-05-01T18:04:03.500"),
        (f"to_char({MOMENT}, 'Dy, FMDD Mon yy hh12 am')", "Wed, 1 May 24 06 pm"),
        (f"to_char({MOMENT}, 'MONTH|FMDay|\"Q\"Q|D|WW|IW')", "MAY      |Wednesday|Q2|4|18|18"),
        ("to_char(NULL::date, 'YYYY-MM')", None),
        ("to_char(-1234567.891, 'FM9,999,990.00')", "-1,234,567.89"),
        ("to_char(123456.5, 'FM999G999D0999')", "123,456.5"),
        ("to_char(0.5, '990.0%')", "   0.5%"),
        ("to_char(7, 'FM000')", "007"),
        ("to_char(1000, 'FM9,999')", "1,000"),
        ("to_date('05 Dec 2000', 'DD Mon YYYY')", date(2000, 12, 5)),
        ("to_timestamp('2020-01-02 15:04', 'YYYY-MM-DD HH24:MI')::time", time(15, 4)),
        ("to_timestamp(86400)::date", date(1970, 1, 2)),
        ("to_number('$1,234.5', 'L9,999.9')", Decimal("1234.5")),
        (f"extract(second FROM {MOMENT})", 3.5),
        (r"'a_c' LIKE 'a\_c' AND 'abc' NOT LIKE 'a\_c' AND '5%' ILIKE '5' || '\%'", True),
        (r"'a\c' LIKE 'a\_' ESCAPE '!'", True),
        ("'Noor' ILIKE ANY (ARRAY['a%', 'n%'])", True),
        ("'Noor' NOT LIKE ALL (ARRAY['a%', 'N%'])", False),
        ("'Noor' LIKE ANY ('{a%,N%}')", True),
        ("'abc' SIMILAR TO '(a|x)_c%'", True),
        ("2 = ANY('{1, 2}') AND 3 <> ALL('{1,2}')", True),
        ("'{a,\"b,c\",NULL}'::text[]", ["a", "b,c", None]),
        ("1 = ANY('{}') OR NOT 1 <> ALL('{}')", False),
        ("time '10:00' + interval '90 min' + interval '30 secs' + interval '1 hr'", time(12, 30, 30)),
        ('median(total) FROM "Order" WHERE total < 8', 3.55),
        ("'abcdef'::varchar(3)", "abc"),
        ("substring('abc123' FROM '[0-9]+') || substring('foobar' FROM 'o(.)b')", "123o"),
        ("overlay('abcd' PLACING 'XY' FROM 2)", "aXYd"),
        ("format('%s is %s%%', 'a', 1)", "a is 1%"),
        (r"regexp_match('ab12 c3', '([a-z]+)(\d+)')", ["ab", "12"]),
        (r"regexp_substr('abc', '\d+')", None),
        ("encode('a'::bytea, 'hex') || octet_length('é') || quote_literal('it''s')", "612'it''s'"),
        (
            "ARRAY[width_bucket(5, 0, 10, 5), width_bucket(11, 0, 10, 5), width_bucket(NULL, 0, 1, 1)]",
            [3, 6, None],
        ),
        ("(date '2020-01-01', date '2020-02-01') OVERLAPS (date '2020-02-01', date '2020-03-01')", False),
        ("jsonb_build_object('a', json_build_array(1))::text", '{"a":[1]}'),
        ("EXISTS (SELECT FROM Customer)", True),
        ('percentile_cont(0.5) WITHIN GROUP (ORDER BY total) FROM "Order" WHERE total < 8', 3.55),
    ],
)
def test_value(hub, expression, expected):
    assert hub.sql(f"SELECT {expression}").rows() == [(expected,)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT generate_series(1, 2) * 2 AS n", [(2,), (4,)]),
        (r"SELECT regexp_matches('a1 b2', '(\w)\d', 'g')", [(["a"],), (["b"],)]),
        ("SELECT * FROM unnest(ARRAY['a', 'b']) WITH ORDINALITY AS t(v, n)", [("a", 1), ("b", 2)]),
        ("SELECT * FROM unnest(ARRAY['a']) WITH ORDINALITY", [("a", 1)]),
        (
            "SELECT to_char(placed, 'Mon'), count(*) FROM \"Order\" GROUP BY to_char(placed, 'Mon') ORDER BY 2",
            [("Jun", 1), ("May", 2)],
        ),
    ],
)
def test_rows(hub, query, expected):
    assert hub.sql(query).rows() == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT to_char(now(), 'DDth')", "cannot be read from"),
        ("SELECT name FROM Customer ORDER BY active FETCH FIRST 1 ROWS WITH TIES", "WITH TIES"),
        ("SELECT format('%I', 'a')", "%s"),
    ],
)
def test_what_would_be_wrong_is_refused(hub, query, message):
    with pytest.raises(QueryError, match=message):
        hub.sql(query)


def test_nested_translations_are_bounded(hub):
    with pytest.raises(LimitError):
        hub.sql(f"SELECT {'width_bucket(' * 40}1{', 0, 9, 3)' * 40}")


def test_explain_takes_options(hub):
    assert len(hub.sql("EXPLAIN (VERBOSE, COSTS OFF) SELECT 1")) == len(hub.sql("EXPLAIN (SELECT 1)"))


def test_a_translated_expression_keeps_its_name(hub):
    assert hub.sql(r"SELECT 'a' LIKE '\_'").columns[0].name == r"'a' LIKE '\_'"
