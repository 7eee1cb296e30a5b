"""Every route and every GraphQL root field, as nobody and as each role."""

import re

import httpx2
import pytest
from starlette.routing import Mount, Route

from semhub import Hub
from semhub.model.access import Role
from semhub.server.app import create_app
from semhub.server.graphql.schema import answer, api_of
from tests.support.docs import examples
from tests.support.scenario import Scenario
from tests.support.server import serving
from tests.support.suppliers import write

ROLES = list(Role)
PUBLIC = {"/health", "/sign-in"}
URIS = ["/Supplier/erp/1.json", "/Supplier/erp/2.json"]
OPTIONS = '{"options": {}}'

# Where they can, the calls name what does not exist, so that one which is let in changes nothing.
FIELDS = {
    Role.READER: """
        me{name} commit overview{records} entity(id:"E1"){id} entities{totalCount} history(id:"E1"){kind}
        supplier(id:"E1"){id} suppliers{totalCount} order(id:"E9"){id} orders{totalCount} match(id:"E1"){totalCount}
        explain(id:"E1"){entityType} mergePreview(ids:["E1","E2"]){id} reviews{totalCount} review(id:"x"){id}
        decisions{number} changes{cursor} sql(query:"VALUES(1)"){rows} optic(query:"x"){rows} sparql(query:"x"){rows}
        flows{name} jobs{id} job(id:"x"){id} artifacts{name} artifact(kind:FLOW,name:"x"){name} matchOptions
        mergeOptions hierarchyPlans{id} hierarchyPlan(id:"x"){id}
    """,
    Role.STEWARD: """
        upsertRecords(records:[]){added} deleteRecords(ids:["x"]){deleted} merge(ids:["x","y"]){entityIds}
        unmerge(id:"x"){entityIds} notSame(id:"x",other:"y"){entityIds} pin(id:"x",property:"p",value:1){entityIds}
        unpin(id:"x",property:"p"){entityIds} revokeDecision(number:9){entityIds} markReviewsRead(ids:[])
        decideReview(id:"x",same:true,seen:1){__typename} decideReviews(verdicts:[]){__typename}
        planHierarchy(tables:{}){id} applyHierarchy(id:"x"){changed} undoHierarchy(id:"x"){changed}
        preview{changedValueCount} checkDuplicates{duplicateKeys}
    """,
    Role.DEVELOPER: """
        validate{valid} hooks{at} previewTriples(ids:["x"]) previewMapping(step:"x",uri:"x"){error}
        runFlow(name:"x"){__typename} resumeJob(id:"x"){__typename} cancelJob(id:"x")
        saveMatchOptions(options:"x"){files} saveMergeOptions(options:"x"){files} setTripleMerge(hook:null){files}
        saveRule(kind:STRATEGY,rule:{}){files} deleteRule(kind:STRATEGY,name:"x"){files}
        saveArtifact(kind:FLOW,content:"x"){files} deleteArtifact(kind:FLOW,name:"x"){files}
        addStepToFlow(flow:"x",step:"x"){files}
    """,
    Role.ADMIN: 'users{name} addUser(name:"!"){secret} revokeUser(name:"x")',
}
CALLS = {re.match(r"\w+", call)[0]: (role, call) for role, calls in FIELDS.items() for call in calls.split()}

SM, JSON = "/v1/resources/", {"Content-Type": "application/json"}
WRITES = [
    (Role.STEWARD, "PUT", "/v1/documents", {"uri": "/note.json"}, "{}"),
    (Role.STEWARD, "DELETE", "/v1/documents", {"uri": "/note.json"}, ""),
    (
        Role.DEVELOPER,
        "DELETE",
        "/v1/documents",
        {"uri": "/tde/x.json", "database": "data-hub-final-SCHEMAS"},
        "",
    ),
    (Role.STEWARD, "PUT", "/v1/graphs", {"graph": "urn:g"}, ""),
    (Role.STEWARD, "DELETE", "/v1/graphs", {"graph": "urn:g"}, ""),
    *(
        (Role.DEVELOPER, method, f"{SM}sm-{side}-options", {"rs:name": "spare"}, OPTIONS)
        for side in ("match", "merge")
        for method in ("PUT", "POST")
    ),
    (Role.STEWARD, "POST", f"{SM}sm-merge", {"rs:uri": URIS}, ""),
    (Role.STEWARD, "DELETE", f"{SM}sm-merge", {"rs:mergedUri": URIS[0]}, ""),
    (Role.STEWARD, "POST", f"{SM}sm-match-and-merge", {"rs:uri": URIS[0]}, ""),
    *(
        (Role.STEWARD, method, f"{SM}sm-block-match", {"rs:uri1": URIS[0], "rs:uri2": URIS[1]}, "")
        for method in ("POST", "DELETE")
    ),
]


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    scenario = Scenario(tmp_path_factory.mktemp("roles"))
    scenario.load({"erp/1": {"name": "Acme"}, "erp/2": {"name": "Acme"}})
    with scenario.hub as hub:
        yield hub


@pytest.fixture(scope="module")
def secrets(owner):
    return {role: owner.add_user(role.value, role) for role in Role}


@pytest.fixture(scope="module")
def http(owner):
    with serving(owner) as url, httpx2.Client(base_url=url, timeout=60) as client:
        yield client


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def every_route(hub):
    for route in create_app(hub).routes:
        if isinstance(route, Mount):
            yield "GET", f"{route.path}/none.js"
        elif isinstance(route, Route) and route.path not in PUBLIC:
            yield from (
                (method, re.sub(r"\{.*?\}", "E1", route.path)) for method in sorted(route.methods - {"HEAD"})
            )


def test_nobody_gets_in_without_a_valid_secret(owner, http, secrets):
    revoked = owner.add_user("former", "admin")
    owner.revoke_user("former")
    strangers = [{}, {"headers": bearer(revoked)}, {"auth": ("admin", secrets[Role.READER])}]
    answers = {
        (*route, http.request(*route, **who).status_code) for route in every_route(owner) for who in strangers
    }
    assert len(answers) > 50 and [each for each in answers if each[2] != 401] == []
    assert [http.get(path).status_code for path in PUBLIC] == [200, 200]


def test_no_route_lets_a_reader_change_anything(owner, http, secrets):
    before = owner.commit, owner.workspace.project.files
    named = {
        "uri": URIS[0],
        "graph": "urn:g",
        "rs:name": "x",
        "rs:uri": URIS,
        "rs:uri1": URIS[0],
        "rs:uri2": URIS[1],
    }
    for route in every_route(owner):
        assert http.request(*route, params=named, headers=bearer(secrets[Role.READER])).status_code < 500, (
            route
        )
    assert (owner.commit, owner.workspace.project.files) == before


def test_the_table_has_every_graphql_field(owner):
    schema = api_of(owner).schema.core
    assert CALLS.keys() == {*schema.query_type.fields, *schema.mutation_type.fields}


@pytest.mark.parametrize("field", CALLS)
def test_a_graphql_field_refuses_just_the_lower_roles(owner, secrets, field):
    least, call = CALLS[field]
    kind = "mutation" if field in api_of(owner).schema.core.mutation_type.fields else "query"
    for role in ROLES[: ROLES.index(least) + 1]:
        errors = answer(owner.sign_in(secrets[role]), f"{kind} {{ {call} }}").get("errors", [])
        codes = {error["extensions"]["code"] for error in errors}
        assert ("FORBIDDEN" in codes) == (role is not least), (role, errors)
        assert "INTERNAL_ERROR" not in codes and all("path" in error for error in errors)


@pytest.mark.parametrize(("least", "method", "path", "params", "body"), WRITES)
def test_a_rest_write_refuses_just_the_lower_roles(http, secrets, least, method, path, params, body):
    for role in ROLES[: ROLES.index(least) + 1]:
        headers = bearer(secrets[role]) | ({"Content-Type": "text/turtle"} if "graph" in params else JSON)
        response = http.request(method, path, params=params, content=body, headers=headers)
        assert (response.status_code == 403) == (role is not least), (role, response.text)


def test_the_manuals_model_hides_its_flagged_property(tmp_path):
    write(tmp_path, "entities/Patient.entity.json", examples("docs/access.md", "json")[0])
    with Hub.open(tmp_path) as hub:
        hub.upsert("Patient", [{"name": "Ines", "birthDate": "1980-02-03"}], as_source="ward")
        assert hub.sign_in(hub.add_user("kim", "admin")).entity("E1").values == {"name": "Ines"}
