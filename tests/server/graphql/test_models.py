"""The types that models give."""

import pytest
from graphql import validate_schema
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub import Hub
from semhub.server.graphql.schema import api_of
from tests.support.api import ask, ask_one, refusal
from tests.support.suppliers import model, write

TEXT = {"datatype": "string"}


def key_to(target):
    return TEXT | {
        "relatedEntityType": f"http://example.org/{target}-1.0.0/{target}",
        "joinPropertyName": "code",
    }


def put_model(folder, name, properties, **structures):
    written = model(name, properties)
    written["definitions"] |= {title: {"properties": own} for title, own in structures.items()}
    write(folder, f"entities/{name}.entity.json", written)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    types = {
        "big": "long",
        "price": "decimal",
        "ratio": "double",
        "ok": "boolean",
        "at": "dateTime",
        "day": "date",
    }
    put_model(
        folder,
        "Part",
        {
            **{name: {"datatype": datatype} for name, datatype in types.items()},
            "code": TEXT,
            "tags": {"datatype": "array", "items": TEXT},
            "parent": key_to("Part"),
            "size": {"$ref": "#/definitions/Size"},
        },
        Size={"width": {"datatype": "int"}, "inner": {"$ref": "#/definitions/Size"}},
    )
    lines = {"datatype": "array", "items": {"$ref": "#/definitions/Line"}}
    put_model(
        folder, "Kit", {"code": TEXT, "main": key_to("Part"), "lines": lines}, Line={"part": key_to("Part")}
    )
    put_model(
        folder,
        "Review",
        dict.fromkeys(("id", "first-name", "first_name", "größe", "__x", "not", "null"), TEXT),
    )
    with Hub.open(folder) as hub:
        parts = [
            {"code": "p1", "big": 2**63 - 1, "price": "12345678901234567.89", "ratio": 0.5, "ok": True},
            {
                "code": "p2",
                "parent": "p1",
                "tags": ["red", "Écru"],
                "size": {"width": 10, "inner": {"width": 9}},
            },
            {
                "code": "p3",
                "parent": "p1",
                "size": {"width": 9},
                "at": "2024-05-01T10:00:00+02:00",
                "day": "2024-05-01",
            },
        ]
        assert not hub.upsert("Part", parts, id="code", as_source="erp").rejected
        kit = {"code": "k1", "main": "p3", "lines": [{"part": "p2"}, {"part": "p1"}]}
        hub.upsert("Kit", [kit], id="code", as_source="erp")
        hub.upsert("Review", [{"id": "r1", "größe": "L"}], id="id", as_source="erp")
        yield hub


def test_numbers_keep_their_digits(hub):
    part = ask_one(hub, '{ part(id: "erp/p1") { big price ratio ok tags } }')
    assert part == {"big": 2**63 - 1, "price": "12345678901234567.89", "ratio": 0.5, "ok": True, "tags": []}


def test_a_literal_in_json_keeps_its_digits(hub):
    text = """mutation { upsertRecords(entityType: "Part", idField: "code",
        records: {code: "x", price: 0.12345678901234567891})
        { entities { ... on Part { price } } } }"""
    assert ask_one(hub, text)["entities"] == [{"price": "0.12345678901234567891"}]
    hub.delete("api/x")


@pytest.mark.parametrize(
    ("filter", "codes"),
    [
        ("{big: {eq: 9223372036854775807}}", "p1"),
        ('{big: {eq: "9223372036854775806"}}', ""),
        ("{price: {gt: 12345678901234567.88, lt: 12345678901234567.90}}", "p1"),
        ("{ok: {eq: true}, ratio: {lte: 0.5}}", "p1"),
        ("{ok: {ne: true}}", "p2 p3"),
        ('{at: {eq: "2024-05-01T08:00:00Z"}, day: {in: ["2024-05-01"]}}', "p3"),
        ('{tags: {startsWith: "ecr"}}', "p2"),
        ("{size: {width: {gt: 9}}}", "p2"),
        ("{size: {inner: {width: {eq: 9}}}}", "p2"),
        ("{not: {size: {width: {exists: true}}}}", "p1"),
        ('{or: [{code: {eq: "p1"}}, {tags: {eq: "red"}}]}', "p1 p2"),
        ('{code: {contains: "%"}}', ""),
        ("{code: {in: []}}", ""),
        ("{}", "p1 p2 p3"),
    ],
)
def test_filters(hub, filter, codes):
    found = ask_one(hub, f"{{ parts(filter: {filter}) {{ totalCount nodes {{ code }} }} }}")
    assert [part["code"] for part in found["nodes"]] == codes.split()
    assert found["totalCount"] == len(codes.split())


def test_nested_values_sort_search_and_facet(hub):
    found = ask(
        hub,
        """{ sorted: parts(orderBy: {field: size_width}) { nodes { code size { inner { width } } } }
             newest: parts(orderBy: {field: id, direction: DESC}, first: 1) { nodes { code } }
             found: parts(search: "ECRU p2") { facets(properties: ["tags"]) { values { value count } } } }""",
    )
    assert [part["code"] for part in found["sorted"]["nodes"]] == ["p3", "p2", "p1"]
    assert found["sorted"]["nodes"][1]["size"] == {"inner": {"width": 9}}
    assert found["newest"]["nodes"] == [{"code": "p3"}]
    assert found["found"]["facets"] == [
        {"values": [{"value": "red", "count": 1}, {"value": "Écru", "count": 1}]}
    ]


def test_relations_go_both_ways_and_into_structures(hub):
    found = ask(
        hub,
        """{ kit(id: "erp/k1") { part { code parentPart { code } } lines { part partPart { code } } }
             part(id: "erp/p1") {
               partsByParent(orderBy: {field: code, direction: DESC}, first: 1) { totalCount nodes { code } }
               kitsByLinesPart { totalCount } kitsByMain { totalCount } } }""",
    )
    assert found["kit"]["part"] == {"code": "p3", "parentPart": {"code": "p1"}}
    assert [line["partPart"]["code"] for line in found["kit"]["lines"]] == ["p2", "p1"]
    assert found["part"] == {
        "partsByParent": {"totalCount": 2, "nodes": [{"code": "p3"}]},
        "kitsByLinesPart": {"totalCount": 1},
        "kitsByMain": {"totalCount": 0},
    }


def test_names_that_clash_or_are_illegal_give_way(hub):
    text = """{ reviewEntities(filter: {not_: {exists: false}}, orderBy: {field: null_}) {
        nodes { __typename id_ grosse first_name first_name_ x } } }"""
    (node,) = ask_one(hub, text)["nodes"]
    assert (node["__typename"], node["id_"], node["grosse"]) == ("ReviewEntity", "r1", "L")


def test_a_renamed_type_keeps_the_field_names_that_are_free(tmp_path):
    put_model(tmp_path, "Member", {"code": TEXT})
    put_model(tmp_path, "Candidate", {"code": TEXT, "sponsor": key_to("Member")})
    with Hub.open(tmp_path) as hub:
        hub.upsert("Member", [{"code": "m"}], id="code", as_source="erp")
        hub.upsert("Candidate", [{"code": "c", "sponsor": "m"}], id="code", as_source="erp")
        text = """{ memberEntities { totalCount }
            members { nodes { __typename candidates { nodes { member { code } memberEntity { code } } } } } }"""
        (node,) = ask(hub, text)["members"]["nodes"]
    assert node["__typename"] == "MemberEntity"
    assert node["candidates"]["nodes"] == [{"member": {"code": "m"}, "memberEntity": {"code": "m"}}]


def test_the_history_of_a_value_inside_a_structure(hub):
    text = """{ part(id: "erp/p2") { valueHistory(property: "size.inner.width") { old new } }
                entity(id: "erp/k1", entityType: "kit") { valueHistory(property: "lines.part") { new } } }"""
    found = ask(hub, text)
    assert found["part"]["valueHistory"] == [{"old": None, "new": 9}]
    assert found["entity"]["valueHistory"] == [{"new": ["p2", "p1"]}]


def test_an_id_of_another_type_is_not_found(hub):
    assert refusal(hub, '{ kit(id: "E1") { id } }')["code"] == "NOT_FOUND"


def test_the_schema_follows_the_models(tmp_path):
    put_model(tmp_path, "Box", {"code": TEXT})
    with Hub.open(tmp_path) as hub:
        assert refusal(hub, "{ boxes { nodes { colour } } }")["code"] == "BAD_QUERY"
        save = "mutation ($m: JSON!) { saveArtifact(kind: MODEL, content: $m) { files } }"
        ask(hub, save, m=model("Box", {"code": TEXT, "colour": TEXT}, tdeGenerationDisabled=True))
        hub.upsert("Box", [{"code": "b", "colour": "red"}], id="code", as_source="erp")
        found = ask_one(hub, '{ boxes(filter: {colour: {eq: "red"}}, search: "RE") { nodes { colour } } }')
        assert found == {"nodes": [{"colour": "red"}]}


AWKWARD = "Query Entity String ID JSON A a AFilter AEdge As Commit _ __typename 名前 é a.b a-b a_b and id self records"
NAMES = st.lists(st.sampled_from(AWKWARD.split()), unique=True, max_size=5)


@settings(max_examples=8)
@given(NAMES, NAMES)
def test_any_legal_names_give_a_valid_schema(tmp_path_factory, titles, properties):
    folder = tmp_path_factory.mktemp("names")
    for title in titles:
        own = {name: key_to(titles[0]) for name in properties} | {
            "code": TEXT,
            "s": {"$ref": "#/definitions/Edge"},
        }
        put_model(folder, title, own, Edge=dict.fromkeys(properties, TEXT))
    put_model(folder, "Empty", {})
    with Hub.open(folder) as hub:
        schema = api_of(hub).schema.core
    assert validate_schema(schema) == []
    assert len(schema.get_possible_types(schema.type_map["Entity"])) == len(titles) + 2
