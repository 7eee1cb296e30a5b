"""Plans with the results that MarkLogic's client tests assert, sent to a running server."""

import json
import math
import os
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest

from semhub import Hub
from semhub.cli.app import run
from semhub.model.access import Role
from tests.support.server import serving

_FOLDER = Path(os.environ.get("SEMHUB_SHARED", Path(__file__).parents[3] / "shared"), "cases/optic")
_FILE = _FOLDER / "cases.jsonl"
CASES = (
    [json.loads(line) for line in _FILE.read_text().splitlines()] if _FILE.exists() else [{"name": "absent"}]
)

# By the start of a case's name: the expectations that we meet in another way. docs/optic.md has the reason.
DIFFERENCES = {
    "from-sql/1-": {"columns": [{"index": 7, "type": "xs:date"}]},
    "from-sparql/17b-": {"rowCount": 1, "rows": [{"row": 0, "values": {"sparql.firstName": "Jim"}}]},
}


@pytest.fixture(scope="module")
def clients(shared, tmp_path_factory):
    """A client for each data set, on a server of its own."""
    fixtures = shared / "cases/optic/fixtures"
    with ExitStack() as stack:
        found = {}
        for name in ("unit", "functional"):
            hub = stack.enter_context(Hub.open(tmp_path_factory.mktemp(name)))
            login = ("tester", hub.add_user("tester", Role.DEVELOPER))
            url = stack.enter_context(serving(hub))
            found[name] = stack.enter_context(httpx2.Client(base_url=url, auth=login, timeout=60))
        for entry in json.loads((fixtures / "manifest.json").read_text()):
            _install(found[entry["dataset"]], entry, (fixtures / entry["file"]).read_bytes())
        yield found


def _install(client, entry, content):
    if entry["kind"] == "graph":
        headers = {"Content-Type": "text/turtle"}
        response = client.put("/v1/graphs", params={"graph": entry["uri"]}, content=content, headers=headers)
    else:
        database = "Schemas" if entry["kind"] == "template" else "Documents"
        params = {"uri": entry["uri"], "collection": entry["collections"], "database": database}
        response = client.put("/v1/documents", params=params, content=content)
    assert response.status_code == 201, response.text


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(clients, case):
    ours = next((ours for start, ours in DIFFERENCES.items() if case["name"].startswith(start)), {})
    expect = case["expect"] | ours
    request = dict(case.get("request", {}))
    accept = request.pop("accept", "application/json")
    for name, bound in case.get("bindings", {}).items():
        typed = isinstance(bound, dict)
        request[f"bind:{name}:{bound['type']}" if typed else f"bind:{name}"] = (
            bound["value"] if typed else bound
        )

    def post(**more):
        client = clients[case["dataset"] or "unit"]
        return client.post("/v1/rows", json=case["plan"], params=request | more, headers={"Accept": accept})

    response = post()
    if "errorContains" in expect:
        assert response.status_code == 400
        assert expect["errorContains"] in response.json()["errorResponse"]["message"]
        return
    assert response.status_code == 200, response.text
    for part in expect.get("bodyContains", ()):
        assert part in response.text
    if "bodyEquals" in expect:
        assert response.text.replace("\r", "").replace("\n", "") == expect["bodyEquals"]
    if expect.get("rowCount") == 0:
        assert response.content == b""
    elif accept == "application/json":
        _check_table(
            case, expect, response.json()["rows"], post(**{"column-types": "header"}).json()["columns"]
        )


def _check_table(case, expect, rows, columns):
    assert len(rows) == expect.get("rowCount", len(rows))
    assert len(columns) == expect.get("columnCount", len(columns))
    for column in expect.get("columns", ()):
        assert column.items() <= {"index": column["index"], **columns[column["index"]]}.items()
    for wanted in expect.get("rows", ()):
        candidates = rows if case.get("unordered") else [rows[wanted["row"]]]
        assert any(all(_assertions(wanted, row)) for row in candidates), (wanted, candidates)


def _assertions(wanted, row):
    values = {name: cell["value"] for name, cell in row.items()}
    yield from (
        name in values and _same(values[name], value) for name, value in wanted.get("values", {}).items()
    )
    yield from (_same([*values.values()][int(index)], value) for index, value in wanted.get("at", {}).items())
    yield from (str(values[name]) == text for name, text in wanted.get("strings", {}).items())
    yield from (row[name]["type"] == type_ for name, type_ in wanted.get("types", {}).items())
    yield from (name not in row for name in wanted.get("absent", ()))
    for check in wanted.get("checks", ()):
        value = values[check["column"]]
        for key in check.get("path", ()):
            value = value[key]
        if "equals" in check:
            yield _same(value, check["equals"])
        elif "length" in check:
            yield len(value) == check["length"]
        elif "between" in check:
            yield check["between"][0] <= value <= check["between"][1]
        else:
            yield value is not None


def _same(found, expected):
    if type(found) in (int, float) and type(expected) in (int, float):
        return math.isclose(found, expected, rel_tol=1e-12)
    return found == expected and type(found) is type(expected)


@pytest.fixture(scope="module")
def customers(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference") / "project"
    shutil.copytree(shared / "cases/projects/reference-entity-model", folder, copy_function=shutil.copyfile)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o700)
    flows = ["CurateCustomerWithRelatedEntitiesJSON", "CurateCustomerWithRelatedEntitiesXML"]
    assert not run(["run", *flows, "-p", str(folder)])
    with Hub.open(folder) as hub:
        yield hub


def test_the_scripts_of_the_mapping_guide_run_as_printed(shared, customers):
    guide = (shared / "background/mapping-and-queries.txt").read_text()
    scripts = re.findall(r"const op = .*?\.result\(\);", guide, re.DOTALL)
    everyone, one, orders = (customers.optic(script).to_polars() for script in scripts)
    assert len(everyone) == len(customers.sql("SELECT * FROM Customer")) > 1
    assert one["customerId"].to_list() == [301]
    assert sorted(map(int, orders["orderId"])) == [2002, 2012]
