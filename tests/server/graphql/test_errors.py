"""Every refusal has a stable code, and nothing of the server's insides."""

from inspect import Parameter

import pytest
from strawberry.types.base import StrawberryOptional

from semhub.hub.browsing import Browsing
from semhub.server.graphql.schema import answer, api_of
from tests.support.api import ask, refusal
from tests.support.scenario import Scenario

DOUBLING = "".join(f"fragment F{n} on Query {{ ...F{n + 1} ...F{n + 1} }}" for n in range(40))


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    scenario = Scenario(tmp_path_factory.mktemp("errors"))
    scenario.load({"erp/1": {"name": "Acme"}, "erp/2": {"name": "Gone"}})
    scenario.hub.delete("erp/2")
    with scenario.hub as hub:
        yield hub


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("{", "BAD_QUERY"),
        ("{ nothing }", "BAD_QUERY"),
        ("query one { commit } query other { commit }", "BAD_QUERY"),
        ('mutation { pin(id: "erp/1", property: "name") { entityIds } }', "BAD_INPUT"),
        ("mutation { setTripleMerge { files } }", "BAD_INPUT"),
        ('{ entity(id: "erp/1") { lineage(property: "nope") { value } } }', "NOT_FOUND"),
        ('{ entity(id: "erp/1") { valueHistory(property: "nope") { new } } }', "NOT_FOUND"),
        ('{ reviews(entityId: "erp/9") { totalCount } }', "NOT_FOUND"),
        ("{ ...A } fragment A on Query { ...A }", "BAD_QUERY"),
        ('{ sql(query: "DROP TABLE Supplier") { rows } }', "BAD_QUERY"),
        ('{ sql(query: "SELECT $1", parameters: 5) { rows } }', "BAD_INPUT"),
        ("{ optic(query: 5) { rows } }", "BAD_INPUT"),
        ("query ($id: ID!) { entity(id: $id) { id } }", "BAD_INPUT"),
        ('{ entity(id: "erp/9") { id } }', "NOT_FOUND"),
        ('{ entity(id: "erp/1", entityType: "Nope") { id } }', "NOT_FOUND"),
        ('{ entity(id: "E2") { id } }', "RETIRED"),
        ('{ suppliers(after: "junk") { totalCount } }', "BAD_INPUT"),
        ("{ suppliers(first: -1) { totalCount } }", "BAD_INPUT"),
        ("{ suppliers(first: 1, last: 1) { totalCount } }", "BAD_INPUT"),
        ("{ suppliers(filter: {name: {eq: null}}) { totalCount } }", "BAD_INPUT"),
        ('{ suppliers { facets(properties: ["nope"]) { property } } }', "NOT_FOUND"),
        ('{ changes(after: "x") { cursor } }', "BAD_INPUT"),
        ('{ changes(after: "999") { cursor } }', "OUTDATED"),
        ("{ match { totalCount } }", "BAD_INPUT"),
        ("{ match(record: {}) { totalCount } }", "BAD_INPUT"),
        ('{ match(record: {colour: "red"}) { totalCount } }', "BAD_INPUT"),
        ("{ mergePreview(ids: []) { id } }", "BAD_INPUT"),
        ("mutation { upsertRecords(records: [5]) { added } }", "BAD_INPUT"),
        ('mutation { planHierarchy(tables: "input") { id } }', "BAD_INPUT"),
        ("mutation { saveArtifact(kind: MODEL, content: 5) { files } }", "BAD_INPUT"),
        pytest.param("{ suppliers(first: 1001) { totalCount } }", "LIMIT_EXCEEDED", id="page"),
        pytest.param(
            "query ($n: Int = 1000) { suppliers(first: $n) { nodes { orders(last: $n) { nodes { id } } } } }",
            "LIMIT_EXCEEDED",
            id="cost",
        ),
        pytest.param(
            '{ supplier(id: "E1") {' + "orders(first: 1) { nodes { supplierSupplier {" * 5 + "id" + "}" * 17,
            "LIMIT_EXCEEDED",
            id="depth",
        ),
        pytest.param(
            "{ suppliers(filter: {or: [" + '{name: {eq: "a"}}' * 501 + "]}) { totalCount } }",
            "LIMIT_EXCEEDED",
            id="tests",
        ),
        pytest.param("{ a" * 5000 + "}" * 5000, "LIMIT_EXCEEDED", id="nesting"),
        pytest.param("{" + " commit" * 2000 + "}", "LIMIT_EXCEEDED", id="selections"),
        pytest.param(
            "{ ...F0 } fragment F40 on Query { commit }" + DOUBLING, "LIMIT_EXCEEDED", id="fragments"
        ),
    ],
)
def test_a_refusal_has_its_code(hub, text, code):
    assert refusal(hub, text)["code"] == code


def test_an_empty_batch_is_no_error(hub):
    assert ask(
        hub,
        "mutation { upsertRecords(records: []) { added } deleteRecords(ids: []) { deleted }"
        " decideReviews(verdicts: []) { decisions { number } } }",
    )


def test_a_fault_of_the_hub_goes_to_the_log_alone(hub, monkeypatch, caplog):
    monkeypatch.setattr(Browsing, "overview", lambda _: {}["a private detail"])
    refused = refusal(hub, "{ overview { records } }")
    assert refused["code"] == "INTERNAL_ERROR"
    assert "private" not in str(refused) and "private" in caplog.text


def test_an_argument_that_may_be_left_out_has_a_default(hub):
    """Or leaving it out would be a fault of the hub's."""
    schema = api_of(hub).schema.core
    for field in (*schema.query_type.fields.values(), *schema.mutation_type.fields.values()):
        declared = field.extensions["strawberry-definition"]
        parameters = declared.base_resolver.signature.parameters
        for argument in declared.arguments:
            if isinstance(argument.type, StrawberryOptional):
                assert parameters[argument.python_name].default is not Parameter.empty, declared.name


def test_a_scalar_that_fails_is_an_error_in_its_place(hub, monkeypatch):
    monkeypatch.setattr(Browsing, "count", lambda *_: 1 / 0)
    (error,) = answer(hub, "{ suppliers { totalCount } }")["errors"]
    assert (error["path"], error["extensions"]) == (["suppliers", "totalCount"], {"code": "INTERNAL_ERROR"})
