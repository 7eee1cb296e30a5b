"""What must hold on every page, checked by following all the links of a small and awkward hub."""

import re

import pytest

from semhub import Hub
from semhub.hub.browsing import Browsing
from semhub.server.console.routes import routes
from tests.support import suppliers
from tests.support.console import console

MARKUP = "\"'><x-evil onfocus=a()></textarea><script>a()</script>{{7*7}}"
SECRET = "hush-9041"
QUERIES = {
    "sql": "SELECT * FROM Supplier",
    "optic": "op.fromView('Supplier', 'Supplier')",
    "sparql": "SELECT * { ?s ?p ?o }",
    "graphql": '{ sql(text: "SELECT * FROM Supplier") { rows } }',
}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """Markup is in its values, sources, ids, reasons and rejects. Each email is personal, and holds SECRET."""
    folder = suppliers.write_project(
        tmp_path_factory.mktemp("awkward"),
        pii=["email"],
        city={"datatype": "string", "facetable": True},
        email={"datatype": "string", "facetable": True},
        staff={"datatype": "integer"},
    )
    steps = {
        "ingestion": {"sourceName": "web", "inputFilePath": "input/web.csv", "sourceFormat": "table"},
        "mapping": {
            "sourceQuery": "cts.collectionQuery(['web'])",
            "targetEntityType": "Supplier",
            "collections": ["Supplier"],
            "properties": {name: {"sourcedFrom": name} for name in ("name", "staff", "email")},
        },
    }
    for kind, step in steps.items():
        suppliers.write(
            folder, f"steps/{kind}/web.step.json", {"name": "web", "stepDefinitionType": kind} | step
        )
    flow = {
        "name": "web",
        "description": MARKUP,
        "steps": {str(n): {"stepId": f"web-{kind}"} for n, kind in enumerate(steps, 1)},
    }
    suppliers.write(folder, "flows/web.flow.json", flow)
    suppliers.write(folder, "input/web.csv", f"name,staff,email\nElm,3,{SECRET}@e\nOak,<x-evil>{SECRET},\n")
    suppliers.write(folder, "queries/odd.sql", f"-- {MARKUP}")
    with Hub.open(folder) as hub:
        rows = [
            {
                "id": f"{n}{MARKUP}",
                "code": f"c{n}",
                "name": MARKUP,
                "tax": tax,
                "city": MARKUP,
                "email": f"{SECRET}{n}@e",
            }
            for n, tax in enumerate(("1", "1", None, None))
        ]
        hub.upsert("Supplier", rows, id="id", as_source=MARKUP)
        hub.upsert(
            "Order", [{"number": MARKUP, "supplier": key} for key in ("c0", "c3", MARKUP)], as_source=MARKUP
        )
        hub.run()
        hub.pin("E1", "street", MARKUP, reason=MARKUP)
        hub.pin("E1", "email", f"{SECRET}-pinned@e")
        hub.plan_hierarchy(
            {
                "top_level_matches": [{"masterid": "E2", "non_masterid": "E3"}],
                "duplicate_keys": [{"migrationid": "E2", "duplicate_key": SECRET}],
            }
        )
        yield hub


@pytest.fixture(scope="module")
def seen(hub):
    """The pages of a cleared admin, an uncleared admin and an uncleared reader, with the answers to their forms."""

    def pages(visitor):
        found = list(
            visitor.crawl(
                "/entities/E1", "/entities/E2", "/explore?type=Supplier", "/merging?type=Supplier", "/rejects"
            )
        )
        query = visitor.open("/query")
        found += [query.send("/query", language=language, query=text) for language, text in QUERIES.items()]
        if visitor is not reader:
            found.append(
                visitor.open("/merging/strategy", type="Supplier", entry="trust").send(
                    "/strategy", rankBy="shortest", preview="on"
                )
            )
            found.append(
                visitor.open("/matching/threshold", type="Supplier", entry="same").send(
                    "/threshold", score="30", preview="on"
                )
            )
            found.append(visitor.open("/hierarchies/new").send("/hierarchies/new"))
        return found

    with console(hub) as visit:
        reader = visit("reader", pii=False)
        yield {"cleared": pages(visit()), "uncleared": pages(visit(pii=False)), "reader": pages(reader)}


def test_the_crawl_reaches_every_page(seen):
    paths = {page.response.url.path for page in seen["cleared"]}
    wanted = [
        route
        for route in routes
        if getattr(route, "methods", None) == {"GET", "HEAD"} and route.path != "/find"
    ]
    assert [route.path for route in wanted if not any(map(route.path_regex.match, paths))] == []


@pytest.mark.parametrize("who", ["cleared", "uncleared", "reader"])
def test_no_link_or_form_that_is_offered_fails(seen, who):
    assert [(str(page.response.url), page.text[-300:]) for page in seen[who] if page.status != 200] == []


def test_markup_is_text_everywhere(seen):
    assert sum("<x-evil" in page.text for page in seen["cleared"]) > 15
    for page in seen["cleared"]:
        assert page.tree.xpath("//x-evil | //*[@onfocus] | //script[not(@src)]") == [], page.response.url
        assert "</script>49" not in page.text


def test_the_overview_counts_as_the_crosswalk_does(hub):
    counted = [
        (t.entity_type, s.source, s.records, s.entities)
        for t in Browsing.of(hub).overview()
        for s in t.sources
    ]
    query = (
        "SELECT entity_type, source, count(*), count(DISTINCT entity_id) FROM semhub.crosswalk GROUP BY 1, 2"
    )
    assert counted == sorted(hub.sql(query).rows())


def test_nothing_is_inline_or_from_elsewhere(seen):
    for page in seen["cleared"]:
        policy = page.response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert page.tree.xpath("//style | //*[@style] | //@*[starts-with(name(), 'on')]") == []
        assert all(re.match(r"/\w|/$|#", link) for link in page.tree.xpath("//@href | //@src"))


@pytest.mark.parametrize("who", ["uncleared", "reader"])
def test_personal_values_are_on_no_page_of_the_uncleared(seen, who):
    assert sum(SECRET in page.response.text for page in seen["cleared"]) > 10
    assert [str(page.response.url) for page in seen[who] if SECRET in page.response.text] == []


def test_the_uncleared_cannot_guess_at_a_personal_value(seen):
    visitor = seen["uncleared"][0].visitor
    assert "Nothing found" in visitor.open("/explore", type="Supplier", q=SECRET).text
    assert visitor.open("/explore", type="Supplier", where=f"email={SECRET}0@e").status == 403
    assert visitor.open("/explore", type="Supplier", sort="email").status == 403
    assert visitor.post("/mappings/web-mapping/try", {"token": visitor.token, "sample": "/x"}).status == 403


def test_a_reader_is_offered_no_write(seen):
    assert {form.action for page in seen["reader"] for form in page.forms()} == {"/sign-out", "/query"}


def test_every_write_is_refused_to_a_reader(hub, seen):
    reader, before = seen["reader"][0].visitor, hub.commit
    writes = [route for route in routes if getattr(route, "methods", None) == {"POST"}]
    paths = {re.sub(r"\{\w+\}", "E1", route.path) for route in writes} - {"/sign-out", "/query"}
    assert {reader.post(path, {"token": reader.token}).status for path in paths} == {403}
    assert len(paths) > 20 and hub.commit == before


def test_every_form_answers_blank_and_senseless_fields_with_a_message(seen):
    admin = seen["cleared"][0].visitor
    forms = {form.action: form for page in seen["cleared"] for form in page.forms()}
    for action in forms.keys() - {"/sign-out"}:
        for filling in ("", "-1e999\x00"):
            fields = dict.fromkeys((field.name for field in forms[action].inputs if field.name), filling)
            answer = admin.post(action, fields | {"token": admin.token, "preview": "on"})
            assert answer.status < 500, (action, filling)


@pytest.mark.parametrize(
    "address",
    [
        "/entities/E999",
        "/entities/",
        "/explore?type=Nope",
        "/explore?after=x",
        "/explore?type=Supplier&where=staff=x",
        "/explore?type=Supplier&sort=nope",
        "/reviews?at=-1",
        "/reviews?min=nan",
        "/compare?id=E1",
        "/compare?id=E1&id=E1",
        "/rejects?start=1e99",
        "/jobs/x",
        "/nowhere",
        "/hierarchies/x",
        "/models/x",
        "/mappings/x",
        "/file?kind=x",
        "/query?language=x",
        "/merging/rule?type=Supplier&entry=x",
        "/matching?type=Supplier&step=x",
        "/file?kind=step&name=../../.semhub/users.json",
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(seen, address):
    page = seen["cleared"][0].visitor.open(address)
    assert page.status in (200, 400, 404)
    assert page.status == 200 or page.texts("//*[@role='alert']")


def test_an_empty_hub_has_every_area(tmp_path):
    with Hub.open(tmp_path) as hub, console(hub) as visit:
        pages = list(visit().crawl())
    assert len(pages) > 10
    assert {page.status for page in pages} == {200}
