"""A marker is planted in pii properties. Whoever lacks the pii right finds it, and guesses it, through no route."""

import json
import socket
from contextlib import ExitStack

import httpx2
import psycopg
import pytest

from semhub import Hub
from semhub.hub.documents.documents import DocumentAccess, DocumentEdit
from semhub.hub.named_options.named_mastering import NamedMastering
from semhub.model.documents import Format
from semhub.model.errors import ForbiddenError, HookError
from semhub.server.postgres.port import postgres_port
from tests.support.api import ask, ask_one, refusal
from tests.support.docs import examples
from tests.support.scenario import Scenario
from tests.support.server import serving
from tests.support.suppliers import merge_options, model, set_merging, write, write_project

MARK = "zq7marker"
TEXT = {"datatype": "string"}
ROWS = f"""no,firm,tax,town,iban,staff
1,Acme,{MARK}1,Leeds,{MARK}a,3
2,Acme,{MARK}1,York,{MARK}bb,4
3,Acme,{MARK}2,Hull,,5
4,Birch,{MARK}3,Ayr,,{MARK}
5,Birch,{MARK}4,Ayr,,6
6,Cedar,{MARK}5,Ayr,,6
"""
MAPPING = {
    "name": "map",
    "stepDefinitionType": "mapping",
    "targetEntityType": "Supplier",
    "sourceQuery": "cts.collectionQuery('read')",
    "attachSourceDocument": True,
    "properties": {
        **{
            name: {"sourcedFrom": column}
            for name, column in (("name", "firm"), ("city", "town"), ("code", "no"))
        },
        **{name: {"sourcedFrom": name} for name in ("tax", "staff")},
        "bank": {
            "sourcedFrom": ".",
            "targetEntityType": "#/definitions/Bank",
            "properties": {"iban": {"sourcedFrom": "iban"}},
        },
    },
}
TEMPLATE = {
    "template": {
        "context": "/envelope/instance/Supplier",
        "rows": [
            {
                "schemaName": "own",
                "viewName": "taxes",
                "columns": [{"name": "tax", "scalarType": "string", "val": "tax", "nullable": True}],
            }
        ],
        "triples": [
            {
                "subject": {"val": "sem:iri('urn:s')"},
                "predicate": {"val": "sem:iri('urn:p')"},
                "object": {"val": "tax", "invalidValues": "ignore"},
            }
        ],
    }
}


def supplier_model(pii):
    fields = dict.fromkeys(("code", "name", "tax", "phone", "email", "city"), TEXT)
    written = model(
        "Supplier",
        fields | {"staff": {"datatype": "integer"}, "bank": {"$ref": "#/definitions/Bank"}},
        pii=pii,
    )
    written["definitions"]["Bank"] = {"properties": {"iban": TEXT}, "pii": ["iban"] if pii else []}
    return written


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    """The flags come last, so that older versions, rejects, jobs, plans and views all predate them."""
    folder = write_project(tmp_path_factory.mktemp("personal"))
    write(folder, "entities/Supplier.entity.json", supplier_model([]))
    write(folder, "input/erp.csv", ROWS)
    write(folder, "tde/taxes.json", TEMPLATE)
    read = {"name": "read", "stepDefinitionType": "ingestion", "sourceName": "erp", "sourceFormat": "table"}
    write(
        folder, "steps/ingestion/read.step.json", read | {"inputFilePath": "input/erp.csv", "idColumn": "no"}
    )
    write(folder, "steps/mapping/map.step.json", MAPPING)
    steps = ("read-ingestion", "map-mapping", "match-matching", "merge-merging")
    write(
        folder,
        "flows/all.flow.json",
        {"name": "all", "steps": {str(n): {"stepId": s} for n, s in enumerate(steps, 1)}},
    )
    with Hub.open(folder) as hub:
        hub.run()
        hub.pin("erp/1", "tax", f"{MARK}pinned")
        hub.upsert(
            "Supplier",
            [{"id": "1", "name": "Dune", "tax": f"{MARK}old"}, {"id": "2", "name": "Elm"}],
            id="id",
            as_source="crm",
        )
        hub.upsert("Supplier", [{"id": "1", "name": "Dune", "tax": f"{MARK}new"}], id="id", as_source="crm")
        hub.plan_hierarchy(
            {
                "top_level_matches": [
                    {"masterid": hub.entity("crm/2").id, "non_masterid": hub.entity("crm/1").id}
                ]
            }
        )
        assert MARK in str(list(hub.sql("SELECT * FROM own.taxes").rows()))
        write(folder, "entities/Supplier.entity.json", supplier_model(["tax", "staff"]))
        yield hub


@pytest.fixture(scope="module")
def secrets(owner):
    return {name: owner.add_user(name, "admin", pii=name == "cleared") for name in ("cleared", "uncleared")}


@pytest.fixture(scope="module")
def uncleared(owner, secrets):
    return owner.sign_in(secrets["uncleared"])


@pytest.fixture(scope="module")
def clients(owner, secrets):
    with serving(owner) as url, ExitStack() as stack:
        yield {
            name: stack.enter_context(
                httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {secret}"}, timeout=60)
            )
            for name, secret in secrets.items()
        }


def graphql(text, **variables):
    return "POST", "/graphql", {"json": {"query": text, "variables": variables}}


def sql(text):
    return graphql("query ($q: String!) { sql(query: $q) { rows } }", q=text)


def get(path, **params):
    return "GET", path, {"params": params}


LONGEST_BANK = merge_options(
    mergeRules=[{"entityPropertyPath": "bank", "rankBy": ["longest"], "maxValues": 1}]
)
RECORD_URI, MERGED_URI = "/read/erp/1.json", "/com.marklogic.smart-mastering/merged/E1.json"
READS = {
    "fields": graphql("{ suppliers { nodes { tax bank { iban } } } }"),
    "values": graphql('{ entities(entityType: "Supplier") { nodes { values } } }'),
    "envelope": graphql("{ suppliers { nodes { envelope } } }"),
    "records": graphql("{ suppliers { nodes { records { values } } } }"),
    "lineage": graphql("{ suppliers { nodes { lineage { value } } } }"),
    "history": graphql("{ suppliers { nodes { history { values } valueHistory { old new } } } }"),
    "facets": graphql('{ suppliers { facets(properties: ["bank.iban"]) { values { value } } } }'),
    "decisions": graphql("{ decisions { details } }"),
    "entity explained": graphql(
        '{ explain(id: "erp/1") { entity { properties { candidates { value reason } } } } }'
    ),
    "pair explained": graphql(
        '{ explain(id: "erp/1", other: "erp/3") { pair { steps { evidence { reason left right } } } } }'
    ),
    "match": graphql('{ match(id: "erp/1") { nodes { record { values } entity { values } } } }'),
    "reviews": graphql("{ reviews { nodes { reason records { values } entities { values } } } }"),
    "merge preview": graphql(
        '{ mergePreview(ids: ["erp/1", "erp/3"]) { values envelope records { values } } }'
    ),
    "rule preview": graphql(
        "query ($o: JSON) { preview(mergeOptions: $o) { changedValues { old new } outcome { warnings } } }",
        o=LONGEST_BANK,
    ),
    "mapping preview": graphql(
        f'{{ previewMapping(step: "map", uri: "{RECORD_URI}") {{ properties {{ values }} }} }}'
    ),
    "feed": graphql("{ changes { nodes { members entity { values } } } }"),
    "jobs": graphql("{ jobs { report steps { errors } } }"),
    "run": graphql("mutation { runFlow { job { report } outcome { warnings failures } } }"),
    "plan": graphql('{ hierarchyPlans { summary table(name: "merge_instructions") } }'),
    "sql": sql("SELECT * FROM Supplier"),
    "template": sql("SELECT * FROM own.taxes"),
    "rejects": sql("SELECT * FROM semhub.rejects"),
    "error text": sql("SELECT CAST(tax AS INT) FROM Supplier"),
    "optic": graphql("{ optic(query: \"op.fromView('Supplier', 'Supplier')\") { rows } }"),
    "optic documents": graphql(
        f"{{ optic(query: \"op.fromLiterals([{{u: '{RECORD_URI}'}}]).joinDoc('d', 'u')\") {{ rows }} }}"
    ),
    "sparql": get("/sparql", query="SELECT ?o { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"),
    "sparql from": get(
        "/sparql",
        query="SELECT ?o FROM <urn:semhub:graph:pii> FROM <urn:semhub:graph:documents> { ?s ?p ?o }",
    ),
    "sparql dataset": get(
        "/v1/graphs/sparql",
        query="SELECT ?o { ?s ?p ?o }",
        **{"default-graph-uri": "urn:semhub:graph:pii-records"},
    ),
    "rows": (
        "POST",
        "/v1/rows",
        {"content": "SELECT * FROM semhub.lineage", "headers": {"Content-Type": "application/sql"}},
    ),
    "record document": get("/v1/documents", uri=RECORD_URI),
    "merged document": get("/v1/documents", uri=MERGED_URI),
    "staged document": get("/v1/documents", uri=RECORD_URI, database="data-hub-STAGING"),
    "sm-merge": (
        "POST",
        "/v1/resources/sm-merge",
        {"params": {"rs:uri": [RECORD_URI, "/read/erp/3.json"], "rs:preview": "true"}},
    ),
    "sm-history": get("/v1/resources/sm-history-properties", **{"rs:uri": MERGED_URI}),
    "console entity": get("/entities/E1"),
    "console list": get("/explore", type="Supplier"),
    "console reviews": get("/reviews"),
    "console rejects": get("/rejects"),
    "console decisions": get("/decisions"),
}


@pytest.mark.parametrize("route", READS)
def test_only_the_cleared_find_the_marker(clients, route):
    method, path, sent = READS[route]
    answers = {name: client.request(method, path, **sent) for name, client in reversed(clients.items())}
    assert MARK in answers["cleared"].text, "the probe must be able to find it"
    assert MARK not in answers["uncleared"].text
    assert answers["uncleared"].status_code < 500 and "INTERNAL_ERROR" not in answers["uncleared"].text


def test_no_view_holds_it_over_the_postgresql_port(owner, secrets):
    found = {}
    with socket.create_server(("127.0.0.1", 0)) as listener, postgres_port(owner, listener):
        for name, secret in secrets.items():
            with psycopg.connect(
                host="127.0.0.1", port=listener.getsockname()[1], dbname="semhub", user=name, password=secret
            ) as db:
                tables = (
                    f'SELECT * FROM "{view.name.schema}"."{view.name.view}"' for view in owner.catalog()
                )
                found[name] = str([db.execute(query).fetchall() for query in tables])
    assert MARK in found["cleared"] and MARK not in found["uncleared"] and "Acme" in found["uncleared"]


@pytest.mark.parametrize(
    "text",
    [
        '{ suppliers(search: "GUESS") { totalCount } }',
        '{ match(record: {tax: "GUESS", name: "Acme"}) { nodes { recordId score } } }',
        "{ sql(query: \"SELECT count(*) FROM Supplier WHERE tax = 'GUESS'\") { rows } }",
        "{ sparql(query: \"ASK { ?s ?p 'GUESS' }\") { rows } }",
    ],
)
def test_a_right_guess_is_answered_like_a_wrong_one(owner, uncleared, text):
    right, wrong = (text.replace("GUESS", guess) for guess in (f"{MARK}2", "nothing"))
    assert ask(owner, right) != ask(owner, wrong)
    assert ask(uncleared, right) == ask(uncleared, wrong)


SAVE = "mutation ($k: ArtifactKind!, $c: JSON!, $n: String) { saveArtifact(kind: $k, content: $c, name: $n) { files } }"
COPYING = {"properties": {"city": {"sourcedFrom": "tax"}}}


@pytest.mark.parametrize(
    ("text", "variables"),
    [
        pytest.param('{ suppliers(filter: {tax: {startsWith: "z"}}) { totalCount } }', {}, id="filter"),
        pytest.param(
            "{ suppliers(filter: {not: {bank: {iban: {exists: true}}}}) { totalCount } }",
            {},
            id="nested filter",
        ),
        pytest.param("{ suppliers(orderBy: {field: tax}) { edges { cursor } } }", {}, id="sort"),
        pytest.param('{ previewTriples(ids: ["erp/1", "erp/2"]) }', {}, id="triples"),
        pytest.param(
            '{ checkDuplicates(keys: {Supplier: ["tax"]}) { duplicateKeys } }', {}, id="duplicate keys"
        ),
        pytest.param(
            'mutation { upsertRecords(records: {id: "g", tax: "guess"}) { added } }', {}, id="upsert"
        ),
        pytest.param(
            'mutation { upsertRecords(records: {id: "g", bank: {iban: "x"}}) { added } }',
            {},
            id="nested upsert",
        ),
        pytest.param(
            'mutation { upsertRecords(source: "erp", records: {id: "1", name: "A"}) { added } }',
            {},
            id="losing a nested value",
        ),
        pytest.param(
            'mutation { pin(id: "erp/1", property: "tax", value: "guess") { entityIds } }', {}, id="pin"
        ),
        pytest.param(
            "mutation ($o: JSON) { runFlow(options: $o) { job { id } } }", {"o": COPYING}, id="run options"
        ),
        pytest.param(SAVE, {"k": "STEP", "c": MAPPING | COPYING}, id="copying step"),
        pytest.param(SAVE, {"k": "MODEL", "c": supplier_model([])}, id="unflagging model"),
        pytest.param(
            SAVE,
            {"k": "TEMPLATE", "n": "copy.json", "c": json.dumps(TEMPLATE).replace("taxes", "copy")},
            id="template",
        ),
        pytest.param('mutation { addUser(name: "friend", pii: true) { secret } }', {}, id="giving the right"),
    ],
)
def test_what_would_tell_is_refused(owner, uncleared, text, variables):
    commit = owner.commit
    assert refusal(uncleared, text, **variables)["code"] == "FORBIDDEN"
    assert owner.commit == commit


def test_a_guess_cannot_be_written_as_a_document_or_a_file(uncleared):
    envelope = {"envelope": {"instance": {"info": {"title": "Supplier"}, "Supplier": {"tax": "guess"}}}}
    for content in (envelope, {"envelope": {"instance": {"tax": "guess"}}}):
        with pytest.raises(ForbiddenError):
            DocumentAccess.of(uncleared).write_documents([DocumentEdit("/guess.json", json.dumps(content))])
    assert DocumentAccess.of(uncleared).write_documents([DocumentEdit("/note.txt", "tax", Format.TEXT)])
    with pytest.raises(ForbiddenError):
        uncleared.load([{"tax": "guess"}], "Supplier", as_source="web")


def test_an_update_keeps_the_values_that_its_writer_cannot_see(owner, uncleared):
    text = (
        'mutation { upsertRecords(source: "crm", records: {id: "1", name: "Dunes"}) { updated entities'
        " { values } } }"
    )
    assert ask_one(uncleared, text) == {"updated": 1, "entities": [{"values": {"name": "Dunes"}}]}
    assert owner.entity("crm/1").values == {"name": "Dunes", "tax": f"{MARK}new"}


@pytest.fixture
def taxed(tmp_path):
    scenario = Scenario(tmp_path, pii=["tax"])
    with scenario.hub:
        yield scenario


def test_a_foreign_key_to_a_flagged_property_is_flagged(tmp_path):
    scenario = Scenario(tmp_path, pii=["code"])
    with scenario.hub as hub:
        scenario.load({"erp/1": {"code": MARK}})
        scenario.load({"erp/o1": {"supplier": MARK}}, "Order")
        text = "{ orders { nodes { supplier values links { value } } } }"
        assert MARK in str(ask(hub, text))
        assert MARK not in str(ask(hub.sign_in(hub.add_user("reader", "reader")), text))


def test_a_hooks_error_is_for_the_cleared(taxed):
    write(
        taxed.folder,
        "modules/picky.py",
        "def pick(name, values, spec):\n    raise ValueError(repr(values))\n",
    )
    set_merging(
        taxed.folder,
        mergeRules=[
            {"entityPropertyPath": "tax", "mergeModulePath": "/picky.py", "mergeModuleFunction": "pick"}
        ],
    )
    taxed.load({"erp/1": {"tax": f"{MARK}1"}, "erp/2": {"tax": f"{MARK}2"}})
    uris = [taxed.hub.entity(key).envelope.uri for key in ("erp/1", "erp/2")]
    reader = taxed.hub.sign_in(taxed.hub.add_user("reader", "reader"))
    for hub in (taxed.hub, reader):
        with pytest.raises(HookError) as raised:
            NamedMastering.of(hub).merge_documents(uris, preview=True)
        assert (MARK in str(raised.value)) == (hub is taxed.hub)


@pytest.mark.parametrize(
    ("records", "locked"),
    [
        pytest.param({"erp/t-123456789": {"tax": "T 123456789"}}, True, id="one long value"),
        pytest.param({f"erp/{n}": {"tax": str(n)} for n in range(10)}, True, id="many short values"),
        pytest.param({"erp/7": {"tax": "7"}, "erp/8": {"tax": "Supplier"}}, False, id="coincidences"),
    ],
)
def test_ids_built_from_personal_data_keep_the_uncleared_out(taxed, records, locked):
    secret = taxed.hub.add_user("reader", "reader")
    taxed.load(records)
    if locked:
        with serving(taxed.hub) as url:
            refused = httpx2.get(f"{url}/v1/ping", auth=("reader", secret))
        assert refused.status_code == 403 and "built from tax" in refused.text
        assert taxed.hub.verify() == []
        taxed.hub.erase(*records)
    assert taxed.hub.sign_in(secret)


PERSONAL = f"erp/{MARK}"
[FORMER_IDS] = examples("docs/access.md", "sql")


def delete_it(scenario):
    scenario.hub.delete(PERSONAL)


def change_its_value(scenario):
    scenario.load({PERSONAL: {"name": "Acme", "tax": "another"}})


@pytest.mark.parametrize("flagged_first", [True, False])
@pytest.mark.parametrize("change", [delete_it, change_its_value])
def test_a_personal_id_keeps_them_out_until_it_is_erased(tmp_path, change, flagged_first):
    scenario = Scenario(tmp_path, pii=["tax"])
    flagged = (file := tmp_path / "entities/Supplier.entity.json").read_text()
    if not flagged_first:
        file.write_text(flagged.replace('"pii"', '"unused"'))
    with scenario.hub as hub:
        secret = hub.add_user("reader", "reader")
        scenario.load({PERSONAL: {"name": "Acme", "tax": MARK}, "crm/1": {"name": "Acme", "tax": MARK}})
        change(scenario)
        file.write_text(flagged)
        with pytest.raises(ForbiddenError, match="built from tax"):
            hub.sign_in(secret)
        assert hub.verify() == []

        hub.erase(*(key for (key,) in hub.sql(FORMER_IDS).rows()))
        reader = hub.sign_in(secret)
        told = [
            reader.changes(),
            [reader.history(event.entity_id) for event in reader.changes()],
            [list(reader.sql(f"SELECT * FROM semhub.{view}").rows()) for view in ("changes", "crosswalk")],
            list(reader.sparql("SELECT * { GRAPH ?g { ?s ?p ?o } }").rows()),
        ]
        assert "crm/1" in str(told) and MARK not in str(told)
        assert hub.verify() == []


def test_a_deleted_id_is_known_even_if_no_entity_ever_served_its_value(tmp_path):
    scenario = Scenario(tmp_path, pii=["email"])
    with scenario.hub as hub:
        scenario.load(
            {"erp/1": {"tax": "T1", "email": "a@example.org"}, f"web/{MARK}": {"tax": "T1", "email": MARK}}
        )
        assert [version.values["email"] for version in hub.history("erp/1")] == ["a@example.org"]
        hub.delete(f"web/{MARK}")
        with pytest.raises(ForbiddenError):
            hub.sign_in(hub.add_user("reader", "reader"))


def test_a_coincidence_counts_once_however_often_its_record_changes(taxed):
    for city in ("Ayr", "Hull"):
        taxed.load({f"erp/{n}": {"tax": str(n), "city": city} for n in range(9)})
    assert taxed.hub.sign_in(taxed.hub.add_user("reader", "reader"))
