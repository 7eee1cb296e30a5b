import json

import pytest
from lxml import etree

from semhub.query.optic import op

ONE = op.from_literals([{"n": 1}])
SCRIPT = "application/vnd.marklogic.querydsl+javascript"


@pytest.fixture
def post(library_client):
    def send(query, params="", accept="application/json", language="application/sql"):
        if not isinstance(query, str):
            query, language = json.dumps(query.export()), "application/json"
        headers = {"Content-Type": language, "Accept": accept}
        return library_client.post(f"/v1/rows?{params}", content=query, headers=headers)

    return send


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ("", {"columns": [{"name": "n"}], "rows": [{"n": {"type": "xs:integer", "value": 1}}]}),
        ("column-types=header", {"columns": [{"name": "n", "type": "xs:integer"}], "rows": [{"n": 1}]}),
        ("output=array", [[{"name": "n"}], [{"type": "xs:integer", "value": 1}]]),
        ("output=array&column-types=header", [[{"name": "n", "type": "xs:integer"}], [1]]),
    ],
)
def test_json_layouts(post, params, expected):
    assert post(ONE, params).json() == expected


@pytest.mark.parametrize(
    ("expression", "type_", "value"),
    [
        (None, "null", None),
        (op.divide(1, 3), "xs:decimal", 0.333333333333333),
        (op.math.sqrt(-1), "xs:double", "NaN"),
        (op.xs.decimal("1.50"), "xs:decimal", 1.5),
        (op.xs.dateTime("2031-01-02T03:04:05+01:00"), "xs:dateTime", "2031-01-02T02:04:05Z"),
        (op.xs.dayTimeDuration("P1DT2H"), "xs:dayTimeDuration", "P1DT2H"),
        (op.sem.iri("/a"), "sem:iri", "/a"),
        (op.fn.tokenize("a b", " "), "array", ["a", "b"]),
        (op.fn.tokenize("a", " "), "xs:string", "a"),
        (op.json.to_array("a"), "array", ["a"]),
        (op.json_object(op.prop("k", 1)), "object", {"k": 1}),
        (op.xml_element("a"), "element", "<a/>"),
    ],
)
def test_cells(post, expression, type_, value):
    assert post(ONE.select(op.as_("it", expression))).json()["rows"] == [
        {"it": {"type": type_, "value": value}}
    ]


def test_text_stays_text_in_csv_and_xml(post):
    awkward = op.from_literals([{'a"<': '=1+1,"é"\n</t:cell>', "b": None, "c": -1}])
    as_csv = post(awkward, accept="text/csv")
    assert as_csv.headers["content-type"] == "text/csv; charset=UTF-8"
    assert as_csv.text == '"a""<",b,c\n"\'=1+1,""é""\n</t:cell>",,-1\n'
    cell = etree.fromstring(post(awkward, accept="application/xml").content).find(".//{*}cell")
    assert (cell.get("name"), cell.text) == ('a"<', '=1+1,"é"\n</t:cell>')


def test_json_sequence(post):
    body = post(ONE, "column-types=header", "application/json-seq").text
    assert body == '\x1e{"columns":[{"name":"n","type":"xs:integer"}]}\n\x1e{"n":1}\n'


@pytest.mark.parametrize(
    "accept", ["application/json", "application/json-seq", "text/csv", "multipart/mixed"]
)
def test_no_rows_is_an_empty_success(post, accept):
    response = post(ONE.limit(0), accept=accept)
    assert (response.status_code, response.headers["content-length"]) == (200, "0")


def test_sql_has_qualified_names_and_bindings(post):
    query = "SELECT title, id + @step AS next FROM book WHERE price > @least LIMIT @size"
    response = post(query, "column-types=header&bind:step:integer=2&bind:least=9.5&bind:size=1")
    assert response.json()["rows"] == [{"library.book.title": "Salt Roads", "next": 3}]


def test_repeated_bindings_are_a_list_even_after_a_second_question_mark(post):
    script = "op.fromView('library', 'book').where(op.in(op.col('id'), op.param('ids'))).select('id').orderBy('id')"
    response = post(script, "column-types=header&output=array?bind%3Aids=1&bind%3Aids=3", language=SCRIPT)
    assert response.json()[1:] == [[1], [3]]


def test_a_plan_is_described_without_its_rows(post):
    plan = op.from_view("library", "loan").select("due")
    column = {"schema": "library", "view": "loan", "column": "due", "type": "date"}
    assert post(plan, "output=columnInfo").json() == column
    assert post(plan, "output=explain").json()["expr"] == plan.export()["$optic"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("SELECT * FROM nowhere",), "SQL-TABLENOTFOUND: Unknown table"),
        ((ONE.select("m"),), "SQL-NOCOLUMN: Column not found: m"),
        ((ONE, "output=table"), "Use object or array"),
        ((ONE, "txid=7"), "txid parameter is not supported"),
        ((ONE, "database=staging"), "only the final database"),
        (("SELECT @n", "bind:n:integer=many"), "not of type xs:integer"),
        (("{", "", "*/*", "application/json"), "not valid JSON"),
        (("x", "", "*/*", "text/plain"), "Send it as"),
    ],
)
def test_a_fault_is_a_bad_request_in_the_shape_that_clients_read(post, arguments, message):
    response = post(*arguments)
    fault = response.json()["errorResponse"]
    assert response.status_code == fault["statusCode"] == 400
    assert message in fault["message"]


def test_a_media_type_that_rows_lack_is_not_acceptable(post):
    response = post(ONE, "", "image/png")
    assert response.status_code == 406
    assert "cannot be given as" in response.json()["errorResponse"]["message"]
