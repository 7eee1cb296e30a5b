"""The sm-* resources, on people with no model."""

import json
from contextlib import contextmanager

import httpx2
import pytest

from semhub import Hub
from semhub.hub.configuration.artifacts import Kind
from semhub.hub.documents.documents import DocumentAccess, DocumentEdit
from semhub.model.access import Role
from semhub.model.documents import Format
from tests.support.docs import examples
from tests.support.server import serving
from tests.support.suppliers import match_options, write, write_project

MATCH, MERGE = examples("docs/marklogic.md", "xml")
PEOPLE = {
    "ann": ("Ann Lee", "555-0101", "Leeds"),
    "annie": ("Annie Lee", "555-0101", "York"),
    "lee": ("Ann Lee", "555-0199", "Hull"),
    "bob": ("Bob Ray", "555-0300", "Bath"),
}
MERGED = "/com.marklogic.smart-mastering/merged/"


def envelope(format_, name, phone, city):
    if format_ == "json":
        return json.dumps(
            {"envelope": {"instance": {"Person": {"name": name, "phone": phone, "city": city}}}}
        )
    person = f'<Person xmlns=""><name>{name}</name><phone>{phone}</phone><city>{city}</city></Person>'
    return f'<envelope xmlns="http://marklogic.com/entity-services"><instance>{person}</instance></envelope>'


class Desk:
    """A client that calls documents by their short names."""

    def __init__(self, hub, client, format_):
        self.hub, self.client, self.format = hub, client, format_

    def uri(self, name):
        return name if name.startswith("/") else f"/{name}.{self.format}"

    def short(self, uri):
        return "merged" if uri.startswith(MERGED) else uri[1:].partition(".")[0]

    def put(self, name, values, collection="mdm-content"):
        parameters = {"uri": self.uri(name), "collection": collection}
        self.client.put(
            "/v1/documents", params=parameters, content=envelope(self.format, *values)
        ).raise_for_status()

    def send(self, method, resource, *names, body=None, **parameters):
        given = {f"rs:{key}": value for key, value in parameters.items()} | {
            "rs:uri": [*map(self.uri, names)]
        }
        content = json.dumps(body) if isinstance(body, dict) else body
        return self.client.request(method, f"/v1/resources/{resource}", params=given, content=content)

    def ask(self, *arguments, **parameters):
        response = self.send(*arguments, **parameters)
        assert response.is_success, response.text
        return response.json() if "json" in response.headers.get("content-type", "") else response.text

    def hits(self, *names, **parameters):
        results = self.ask("POST", "sm-match", *names, **{"options": "people", **parameters})["results"]
        return [(self.short(hit["uri"]), hit["score"], hit["action"]) for hit in results["result"]]

    def merge(self, *names):
        response = self.send("POST", "sm-merge", *names, options="people")
        assert response.is_success, response.text
        return response.headers["content-location"].partition("=")[2]

    def master(self, *names, **parameters):
        return self.ask("POST", "sm-match-and-merge", *names, options="people", **parameters)

    def collections(self, name):
        found = self.client.get("/v1/documents", params={"uri": self.uri(name), "category": "collections"})
        return set(found.json()["collections"])

    def blocks(self, name):
        return [*map(self.short, self.ask("GET", "sm-block-match", name))]

    def groups(self):
        rows = self.hub.sql("SELECT list(uri ORDER BY uri) FROM semhub.crosswalk GROUP BY entity_id").rows()
        return sorted([*map(self.short, uris)] for (uris,) in rows if len(uris) > 1)


@contextmanager
def desk_in(folder, format_="json"):
    with Hub.open(folder) as hub, serving(hub) as url:
        login = ("dana", hub.add_user("dana", Role.DEVELOPER))
        with httpx2.Client(base_url=url, auth=login, timeout=60) as client:
            yield Desk(hub, client, format_)
        assert hub.verify() == []


@pytest.fixture
def desk(tmp_path, request):
    with desk_in(tmp_path, getattr(request, "param", "json")) as desk:
        edits = [
            DocumentEdit(desk.uri(name), envelope(desk.format, *values), Format(desk.format), ["mdm-content"])
            for name, values in PEOPLE.items()
        ]
        DocumentAccess.of(desk.hub).write_documents(edits)
        desk.ask("POST", "sm-match-options", body=MATCH, name="people")
        desk.ask("PUT", "sm-merge-options", body=MERGE, name="people")
        yield desk


in_both_formats = pytest.mark.parametrize("desk", ["json", "xml"], indirect=True)


def test_options_are_listed_read_in_both_spellings_and_deleted(desk):
    assert desk.client.get("/v1/resource/sm-match-option-names").json() == ["people"]
    assert desk.ask("GET", "sm-merge-options", name="people")["options"]["matchOptions"] == "people"
    as_xml = desk.client.get(
        "/v1/resources/sm-match-options?rs:name=people", headers={"Accept": "application/xml"}
    )
    assert as_xml.text.strip() == MATCH.strip()
    desk.ask("DELETE", "sm-merge-options", name="people")
    assert desk.ask("GET", "sm-merge-option-names") == []
    desk.hub.save(desk.hub.editor().put(Kind.DICTIONARY, {"words": ["lee"]}, "names.json"))
    assert [desk.ask("GET", name) for name in ("sm-dictionaries", "sm-thesauri", "sm-entity-services")] == [
        ["/names.json"],
        [],
        [],
    ]


@in_both_formats
def test_a_search_ranks_pages_filters_and_writes_nothing(desk):
    desk.put("outside", PEOPLE["ann"], collection="drafts")
    commit = desk.hub.commit
    assert desk.hits("ann") == [("annie", 50, "merge"), ("lee", 30, "notify")]
    page = desk.ask(
        "GET", "sm-match", "ann", options="people", start=2, pageLength=1, includeMatchDetails=True
    )
    [hit] = page["results"]["result"]
    assert (page["results"]["total"], hit["index"], hit["threshold"]) == (2, 2, "Likely")
    assert [path.rpartition("/")[2].partition("[")[0] for path in hit["matches"]] == ["name"]
    assert desk.hits("ann", query=f"cts.notQuery(cts.documentQuery('{desk.uri('annie')}'))") == [
        ("lee", 30, "notify")
    ]
    assert desk.hits(body=envelope(desk.format, "Bob Ray", "555 0300", "")) == [("bob", 80, "merge")]
    assert (desk.hub.commit, desk.hub.artifacts(Kind.STEP)) == (commit, [])


def test_a_search_may_bring_its_document_and_options(desk):
    by_city = {
        "propertyDefs": {"property": [{"name": "city", "localname": "city"}]},
        "scoring": {"add": [{"propertyName": "city", "weight": 2}]},
        "thresholds": [{"above": 1, "label": "Near"}],
    }
    desk.master("ann")
    body = {"document": {"city": "Bath"}, "options": by_city}
    assert desk.hits(body=body) == [("bob", 2, "")]
    assert desk.groups() == [["ann", "annie"]]


@in_both_formats
def test_match_and_merge_gives_each_event_its_collections(desk):
    merged, notification = desk.master("ann")
    assert "Annie Lee" in str(merged)
    assert "Ann Lee" not in str(merged)
    [listed] = desk.ask("GET", "sm-notifications")["notifications"]
    uris = [each["uri"] for each in listed["uris"]]
    assert [*map(desk.short, uris)] == ["merged", "lee"]
    assert desk.client.get("/v1/documents", params={"uri": listed["meta"]["uri"]}).text == notification
    desk.master("bob")
    assert [desk.collections(name) for name in (uris[0], "ann", "lee", "bob", listed["meta"]["uri"])] == [
        {"mdm-content", "mdm-merged"},
        {"mdm-archived"},
        {"mdm-content"},
        {"mdm-content", "unique"},
        {"mdm-notification"},
    ]
    counts = desk.ask("GET", "mastering-stats")["collections"]
    assert (counts["mdm-content"], counts["mdm-archived"], counts["mdm-notification"]) == (3, 2, 1)
    assert desk.hits("lee") == [("merged", 30, "notify")]
    assert desk.hits(uris[0]) == []
    commit = desk.hub.commit
    assert desk.master("ann") == [merged, notification]
    assert desk.hub.commit == commit


def test_a_source_query_sees_archived_members(desk):
    desk.master("ann")
    folder = desk.hub.workspace.folder
    write(folder, "modules/custom-modules/custom/list/main.py", "def main(content, options): return None")
    step = {"name": "list", "stepDefinitionType": "custom", "sourceDatabase": "final"}
    step["sourceQuery"] = "cts.collectionQuery('mdm-archived')"
    write(folder, "flows/f.flow.json", {"steps": {"1": step}})
    assert desk.hub.run().jobs[0].steps[0].counts.read == 2


def test_notifications_join_are_read_extracted_and_dismissed(desk):
    desk.put("third", ("Ann Lee", "555-0777", "Rye"))
    desk.master("lee")
    page = desk.ask("POST", "sm-notifications", body={"Town": "city", "Age": "age"})
    [listed] = page["notifications"]
    assert (page["total"], page["unread"], listed["score"], listed["thresholdLabel"]) == (1, 1, 30, "Likely")
    assert listed["reason"]
    assert listed["extractions"]["/third.json"] == {"Town": "Rye", "Age": ""}
    assert len(listed["uris"]) == 3
    uri = listed["meta"]["uri"]
    desk.ask("PUT", "sm-notifications", body={"uris": [uri], "status": "read"})
    assert desk.ask("GET", "sm-notifications")["notifications"][0]["meta"]["status"] == "read"
    assert all(review.read for review in desk.hub.reviews().reviews)
    desk.ask("DELETE", "sm-notifications", uri)
    assert (desk.ask("GET", "sm-notifications")["total"], desk.blocks("lee")) == (0, [])
    desk.put("lee", ("Ann Lee", "555-0199", "Ely"))
    assert desk.ask("GET", "sm-notifications")["total"] == 1


def test_a_block_may_come_before_its_documents(desk):
    desk.ask("POST", "sm-block-match", uri1="/ann.json", uri2="/later.json")
    desk.ask("POST", "sm-block-match", body={"uris": ["/ann.json", "/annie.json"]})
    assert (desk.blocks("ann"), desk.blocks("later")) == (["annie", "later"], ["ann"])
    assert desk.hits("ann") == [("lee", 30, "notify")]
    desk.master("ann")
    assert desk.groups() == []
    desk.put("later", ("Zoe", "555-0101", ""))
    desk.master("later")
    assert (desk.groups(), desk.blocks("ann")) == ([["annie", "later"]], ["annie", "later"])
    for other in ("annie", "later"):
        assert [desk.ask("DELETE", "sm-block-match", "ann", other)["success"] for _ in "12"] == [True, False]
    assert desk.groups() == [["ann", "annie", "later"]]


@in_both_formats
def test_a_preview_is_the_merge_that_follows(desk):
    commit = desk.hub.commit
    previewed = desk.ask("POST", "sm-merge", "bob", "annie", options="people", preview=True)
    assert desk.hub.commit == commit
    assert desk.ask("POST", "sm-merge", "bob", "annie", options="people") == previewed
    names = desk.ask("GET", "sm-history-properties", f"{MERGED}E1.{desk.format}", property="name")
    assert list(names["name"]) == ["Annie Lee"]
    assert names["name"]["Annie Lee"]["details"]["sourceLocation"] == desk.uri("annie")


def test_an_unmerge_undoes_the_last_merge_and_history_tells_of_both(desk):
    first, second = desk.merge("ann", "annie"), desk.merge("bob", "lee")
    assert desk.merge(second, first) == second
    assert desk.ask("DELETE", "sm-merge", mergedUri=second)["documentsRestored"] == [first, second]
    assert desk.groups() == [["ann", "annie"], ["bob", "lee"]]
    assert desk.ask("DELETE", "sm-merge", mergedUri=first)["documentsRestored"] == [
        "/ann.json",
        "/annie.json",
    ]
    assert desk.collections("ann") == {"mdm-content", "unique"}
    assert desk.blocks("ann") == ["annie", "bob", "lee"]
    history = desk.ask("GET", "sm-history-document", "annie")["activities"]
    assert [(each["label"], each["resultUri"], each["wasDerivedFromUris"]) for each in history] == [
        ("rollback by dana", "/annie.json", [first]),
        ("merge by dana", first, ["/ann.json", "/annie.json"]),
    ]
    assert desk.ask("DELETE", "sm-block-match", "ann", "annie")["success"]
    assert (desk.groups(), desk.blocks("ann")) == ([["bob", "lee"]], ["bob", "lee"])


def test_one_member_leaves_a_merge_that_was_made_elsewhere(desk):
    merges = [{"document-uri": desk.uri(name)} for name in ("ann", "annie", "lee")]
    DocumentAccess.of(desk.hub).write_documents(
        [DocumentEdit("/old.json", json.dumps({"envelope": {"headers": {"merges": merges}}}))]
    )
    answer = desk.ask(
        "DELETE", "mlSmMerge", mergeURI="/old.json", removeURI="/lee.json", blockFutureMerges=False
    )
    assert (answer["documentsRestored"], desk.groups(), desk.blocks("lee")) == (
        ["/lee.json"],
        [["ann", "annie"]],
        [],
    )
    assert desk.collections("old") == {"mdm-archived"}


@pytest.mark.parametrize(
    ("method", "resource", "names", "parameters", "status", "message"),
    [
        ("GET", "sm-match", [], {"options": "people"}, 400, "rs:uri"),
        ("GET", "sm-match", ["nobody"], {"options": "people"}, 404, "no document"),
        ("GET", "sm-match", ["ann"], {"options": "peple"}, 404, "Did you mean people"),
        ("GET", "sm-match", ["ann"], {}, 400, "no match options"),
        ("GET", "sm-match", ["ann"], {"options": "people", "start": 0}, 400, "from 1 up"),
        ("POST", "sm-match", [], {"options": "people", "body": "[1]"}, 400, "not an object"),
        ("POST", "sm-match", [], {"options": "people", "body": {"document": "{"}}, 400, "line 1"),
        (
            "POST",
            "sm-match-options",
            [],
            {"name": "x", "body": "<options><scorin/></options>"},
            400,
            "scoring",
        ),
        ("POST", "sm-match-options", [], {"name": "x"}, 400, "match-options/x"),
        ("POST", "sm-merge", ["ann", "ann"], {}, 400, "two different"),
        ("POST", "sm-merge", ["ann", "bob"], {"preview": "maybe"}, 400, "preview"),
        (
            "POST",
            "sm-match-and-merge",
            ["ann"],
            {"options": "people", "query": "eval()"},
            400,
            "not supported",
        ),
        ("DELETE", "sm-merge", [], {"mergedUri": "/ann.json"}, 400, "not a merged document"),
        ("PUT", "sm-notifications", ["ann"], {"status": "seen"}, 400, "read or unread"),
        ("DELETE", "sm-notifications", ["ann"], {}, 404, "no notification"),
    ],
)
def test_a_bad_call_is_explained(unchanged_desk, method, resource, names, parameters, status, message):
    response = unchanged_desk.send(method, resource, *names, **parameters)
    assert response.status_code == status
    assert message in response.json()["errorResponse"]["message"]


@pytest.fixture(scope="module")
def unchanged_desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    write(folder, "match-options/people.xml", MATCH)
    write(folder, "merge-options/people.xml", MERGE)
    with desk_in(folder) as desk:
        for name in ("ann", "bob"):
            desk.put(name, PEOPLE[name])
        commit = desk.hub.commit
        yield desk
        assert desk.hub.commit == commit


def test_other_options_take_a_developer_and_keep_those_that_they_replace(tmp_path):
    write(write_project(tmp_path), "match-options/loose.json", match_options(merge_at=30))
    with desk_in(tmp_path) as desk:
        hub = desk.hub
        hub.upsert("Supplier", [{"id": n, "name": "Acme"} for n in "12"], id="id", as_source="erp")
        uri = hub.sql("SELECT min(uri) FROM semhub.crosswalk").rows()[0][0]
        developer, desk.client.auth = desk.client.auth, ("sam", hub.add_user("sam", Role.STEWARD))
        assert [hit[2] for options in ("", "loose") for hit in desk.hits(uri, options=options)] == [
            "notify",
            "merge",
        ]
        assert desk.send("POST", "sm-match-and-merge", uri, matchOptions="loose").status_code == 403
        desk.client.auth = developer
        desk.ask("POST", "sm-match-and-merge", uri, matchOptions="loose")
        assert len(desk.groups()) == 1
        desk.ask("POST", "sm-match-and-merge", uri, matchOptions="match (replaced)")
        assert desk.groups() == []


def test_personal_data_is_neither_shown_nor_probed(tmp_path):
    write(write_project(tmp_path, pii=["tax"]), "match-options/loose.json", match_options(merge_at=30))
    with desk_in(tmp_path) as desk:
        rows = [{"id": n, "name": "Acme", "tax": tax} for n, tax in enumerate(("SECRET", "SECRET", None))]
        desk.hub.upsert("Supplier", rows, id="id", as_source="erp")
        first, _, last = (
            uri for (uri,) in desk.hub.sql("SELECT uri FROM semhub.crosswalk ORDER BY 1").rows()
        )
        guess = {"envelope": {"instance": {"Supplier": {"tax": "SECRET"}}}}
        assert desk.hits(body=guess, options="") == []
        assert desk.hits(last, options="", query="cts.jsonPropertyValueQuery('tax', 'SECRET')") == []
        assert desk.send("GET", "sm-match", first, options="loose").status_code == 403
        answers = [
            desk.ask("GET", "sm-match", last, includeMatchDetails=True),
            desk.ask("POST", "sm-notifications", body={"Tax": "tax", "Name": "name"}),
            desk.ask("GET", "sm-history-properties", first),
            desk.ask("POST", "sm-merge", first, last, preview=True),
            desk.ask("POST", "sm-match-and-merge", first),
        ]
        assert "Acme" in str(answers)
        assert "SECRET" not in str(answers)


def test_a_probe_outside_the_pool_and_an_empty_pool_are_reported(desk):
    desk.put("draft", PEOPLE["ann"], collection="drafts")
    assert "Put it in mdm-content" in desk.send("POST", "sm-match-and-merge", "draft", options="people").text
    assert desk.hits("draft")
    DocumentAccess.of(desk.hub).delete_documents([*map(desk.uri, PEOPLE)])
    assert "pool" in desk.ask("GET", "sm-match", "draft", options="people")["results"]["warning"]


def test_a_hook_that_is_missing_or_fails_is_named(desk):
    hooked = {"options": {"tripleMerge": {"at": "/t.xqy", "function": "broken"}}}
    assert "def broken(" in desk.send("POST", "sm-merge", "ann", "bob", body=hooked).text
    assert desk.hub.artifacts(Kind.STEP) == []
    write(desk.hub.workspace.folder, "modules/t.py", "def broken(a, b, c, d): raise KeyError('x')")
    for preview in (True, False):
        answer = desk.send("POST", "sm-merge", "ann", "bob", body=hooked, preview=preview).json()
        assert answer["errorResponse"]["messageCode"] == "HOOK_FAILED"
    desk.merge("ann", "bob")
    assert desk.groups() == [["ann", "bob"]]


def test_a_template_sees_the_collections_of_entities(desk):
    columns = [{"name": "name", "scalarType": "string", "val": "name"}]
    rows = [{"schemaName": "desk", "viewName": "merged", "columns": columns}]
    template = {"template": {"context": "//Person", "collections": ["mdm-merged"], "rows": rows}}
    desk.hub.save(desk.hub.editor().put(Kind.TEMPLATE, template, "merged.json"))
    desk.ask("POST", "sm-block-match", "ann", "never")
    desk.master("ann")
    assert desk.hub.sql("SELECT name FROM desk.merged").rows() == [("Annie Lee",)]
