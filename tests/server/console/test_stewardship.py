import csv
import io

import pytest

from semhub import Hub
from semhub.hub.browsing import Browsing
from semhub.hub.configuration.editor import Part
from tests.support import accounts, suppliers
from tests.support.console import console


def golden(page, name):
    (value,) = page.texts(f"//tr[@data-property='{name}']//b")
    return value


def listed(page):
    return page.texts("//table[@class='listing']/tbody/tr/td[2]/a")


def test_the_overview_follows_a_merge(demo, visit):
    visitor = visit("reader")
    (customers, _) = Browsing.of(demo).overview()
    demo.merge("crm/302", "crm/303")
    figures = visitor.open("/").texts("//section[@class='figures']//b")
    records, entities = demo.sql("SELECT count(*), count(DISTINCT entity_id) FROM semhub.crosswalk").rows()[0]
    assert figures[:3] == [str(records), str(entities), f"{1 - entities / records:.1%}"]
    assert Browsing.of(demo).overview()[0].entities == customers.entities - 1


def test_an_entity_shows_where_each_value_came_from_and_why(visit):
    page = visit("reader").open("/find", q="crm/301")
    assert golden(page, "firstName") == "Margaret"
    assert page.texts("//tr[@data-property='firstName']/td[@class='gave']") == ["Margaret"]
    assert page.texts("//tr[@data-property='firstName']/td[@class='lost']") == ["MARGARET", "Peggy"]
    assert "more trusted source" in page.texts("//tr[@data-property='firstName']")[0]
    assert len(page.tree.xpath("//svg[@class='cluster']/circle")) == 3
    assert "Kettle" in page.text


def test_a_pin_holds_until_it_is_taken_off(visit):
    page = visit("steward").open("/entities/E1")
    assert page.send("/pin", {"property": "birthDate"}, value="soon").status == 400
    page = page.send("/pin", {"property": "firstName"}, value="Meg", reason="she asked")
    assert golden(page, "firstName") == "Meg" and "she asked" in page.text
    assert page.texts("//button[@name='unpin']") == ["Unpin"]
    assert golden(page.send("/pin", {"property": "firstName"}, unpin="on"), "firstName") == "Margaret"


def test_an_entity_that_is_gone_keeps_its_history(demo, visit):
    demo.delete(*demo.entity("E1").members)
    assert "Retired" in visit().open("/entities/E1").text


def test_search_facets_and_pages_narrow_the_list(demo, visit):
    visitor = visit("reader")
    assert "E1" in listed(visitor.open("/find", q="ashgrove margaret"))
    both = visitor.open("/explore", type="Customer", where=["city=Norby", "city=Westby"])
    assert len(listed(both)) == len(demo.sql("FROM Customer WHERE city IN ('Norby', 'Westby')"))
    assert any("Millbrook" in text for text in both.texts("//aside[@class='facets']/a"))
    first = visitor.open("/explore", type="Customer", sort="lastName")
    second = visitor.open(first.tree.xpath("//a[.='Next']/@href")[0])
    assert not set(listed(first)) & set(listed(second))
    assert listed(visitor.open(second.tree.xpath("//a[.='Previous']/@href")[0])) == listed(first)


def test_reviews_are_filtered_decided_in_bulk_and_undone_together(demo, visit):
    steward, before = visit("steward"), demo.reviews()
    assert (
        len(steward.open("/reviews", max="50").tree.xpath("//input[@type='checkbox'][@name='review']")) == 1
    )
    ids = [review.id for review in before.reviews]
    page = steward.open("/reviews").send("/reviews/decide", review=ids, verdict="different")
    assert demo.reviews().total == 0 and "Nothing to review" in page.text
    page.send("/reviews/undo")
    assert [review.id for review in demo.reviews().reviews] == ids


def test_a_pair_that_changed_after_it_was_shown_is_not_merged(demo, visit):
    page, review = visit("steward").open("/reviews"), demo.reviews().reviews[0]
    demo.pin(review.left_id, "city", "Elsewhere")
    assert page.send("/reviews/decide", {"review": review.id}, verdict="same").status == 409


def test_a_failing_merge_hook_leaves_the_entity_and_its_review_readable(tmp_path):
    suppliers.write_project(tmp_path, pii=["email"])
    suppliers.write(
        tmp_path, "modules/odd.py", "def pick(name, values, rule):\n    raise ValueError(values)\n"
    )
    rule = {"entityPropertyPath": "email", "mergeModulePath": "/odd.py", "mergeModuleFunction": "pick"}
    with Hub.open(tmp_path) as hub, console(hub) as visit:
        rows = [{"name": "Fir", "tax": tax, "email": f"hush{n}@e"} for n, tax in enumerate(("1", "1", None))]
        hub.upsert("Supplier", rows, as_source="erp")
        hub.save(hub.editor().put_part(Part.MERGE_RULE, "Supplier", rule))
        pages = [visit("steward", pii=False).open(path) for path in ("/reviews", "/entities/E1")]
    assert [(page.status, "hook failed" in page.text, "hush" in page.text) for page in pages] == [
        (200, True, False)
    ] * 2


def test_any_two_entities_can_be_compared_and_merged(demo, visit):
    page = visit("steward").open("/compare", id=["E1", "E2"])
    assert page.texts("//mark") and "below every threshold" in page.text
    page = page.send("/compare", verdict="same")
    assert demo.entity("E2").id == "E1" and page.tree.xpath("//line[@class='decided']")
    page.send("/decisions/revoke")
    assert demo.entity("crm/302").id != "E1"


@pytest.mark.parametrize("language", ["sql", "optic", "sparql", "graphql"])
def test_the_first_example_of_each_language_runs_and_downloads(visit, language):
    page = visit("reader").open("/query", language=language, example="customers" * (language == "graphql"))
    assert page.send("/query").status == 200
    download = page.send("/query", csv="on").response
    assert download.headers["content-type"].startswith("text/csv")
    assert len(list(csv.reader(io.StringIO(download.text)))) > 1


def test_a_graphql_download_has_a_row_for_each_entry_of_its_list(visit):
    query = "{ commit customers(first: 2) { totalCount nodes { id } } }"
    page = visit("reader").open("/query", language="graphql").send("/query", query=query, csv="on")
    assert page.response.text.lstrip("\ufeff").split() == ["id", "E1", "E2"]


def test_a_download_runs_no_formula(visit):
    answer = visit("reader").open("/query").send("/query", query="SELECT '=1+1' AS cell", csv="on")
    assert answer.response.text.split() == ["cell", "'=1+1"]


@pytest.fixture(params=["foreign keys", "lookups alone"])
def trees(request, tmp_path):
    """Two trees of accounts and contacts."""
    accounts.write_project(tmp_path, **({} if request.param == "foreign keys" else {"lookup": accounts.TEXT}))
    objects = {
        name: {"id_col": "id", "lookups": [{"field": field, "object": "account", "ref_field": "id"}]}
        for name, field in (("account", "parentid"), ("contact", "accountid"))
    }
    objects["contact"] |= {"display_name": "Person", "fields": {"title": "Job"}, "facet_fields": ["Job"]}
    suppliers.write(tmp_path, "source_explorer.json", {"ProviderMerge": {"objects": objects}})
    with Hub.open(tmp_path) as hub, console(hub) as visit:
        rows = ("M,crm,,Fir,555", "M1,crm,M,Fir North", "N,erp,,Fir Ltd,555,1 High St", "N1,erp,N,Fir South")
        accounts.load(hub, "account", accounts.table(accounts.ACCOUNT, *rows))
        accounts.load(hub, "contact", accounts.table(accounts.CONTACT, "C,crm,M1,Buyer", "D,crm,M,Clerk"))
        yield hub, visit("steward")


def test_lookups_lead_down_and_up_a_hierarchy(trees):
    hub, steward = trees
    assert [
        text.split()[:-1] for text in steward.open("/entities/crm/C").texts("//nav[@class='crumbs']/a")[1:]
    ] == [
        ["Fir"],
        ["Fir", "North"],
    ]
    page = steward.open("/entities/crm/M1")
    assert "Person" in page.text and "Buyer" in page.text
    below = steward.open(page.tree.xpath("//header/a[.='Explore']/@href")[0])
    assert listed(below) == [hub.entity("crm/C").id]
    (up,) = steward.open("/explore", type="account").tree.xpath("//td[@class='clip']/a[.='N']/@href")
    assert "Fir Ltd" in steward.open(up).text
    assert "Job" in below.texts("//aside[@class='facets']/h2")


def test_a_plan_is_proposed_shown_as_two_trees_applied_and_undone(trees):
    hub, steward = trees
    form = steward.open("/hierarchies/new").send("/hierarchies/new", keys=["phone", ""], trust="crm")
    plan = form.send("/hierarchies")
    master, folded = plan.texts("//div[@class='pad tree']")
    assert "1 High St" in master and "into M" in folded and "to retire" in folded
    assert plan.send("/apply").status == 400
    plan = plan.send("/apply", consent="on")
    assert hub.entity("erp/N").id == hub.entity("crm/M").id
    assert "Fir South" in plan.texts("//div[@class='pad tree']")[1]
    plan.send("/undo")
    assert hub.entity("erp/N").id != hub.entity("crm/M").id


def test_a_plan_takes_a_file_as_a_spreadsheet_saves_it(trees):
    _, steward = trees
    file = ("pairs.csv", "MasterID;Non MasterID\r\nM;N\r\n".encode("utf-16"))
    plan = steward.post("/hierarchies", {"token": steward.token}, files={"top_level_matches file": file})
    assert "into M" in plan.text


def test_a_review_and_an_entity_are_shown_while_a_load_holds_the_write_lock(demo, visit):
    steward = visit("steward")
    steward.open("/reviews")
    with demo.workspace.exclusive():
        assert steward.open("/reviews").texts("//table[@class='pair']//td[@class='gold']")[0] == "303"
        assert golden(steward.open("/entities/E1"), "firstName") == "Margaret"


def test_the_merge_that_is_shown_is_the_one_that_is_made(demo):
    demo.pin("E1", "city", "Upper Norby")
    orders = [entity.id for entity in Browsing.of(demo).browse("Order").entities]
    pairs = [(review.left_id, review.right_id) for review in demo.reviews().reviews]
    for pair in [*pairs, ("E3", "E1"), (orders[0], orders[-1])]:
        shown = demo.merge_preview(*pair, wait=False)
        (made,) = demo.entities(demo.merge(*pair).entity_ids).values()
        assert (shown.id, shown.values, shown.references) == (made.id, made.values, made.references)


def test_a_large_merge_is_previewed_only_when_that_is_asked_for(tmp_path):
    with Hub.open(suppliers.write_project(tmp_path)) as hub, console(hub) as visit:
        rows = [{"id": str(n), "tax": "1", "name": f"Elm {n}"} for n in range(50)]
        hub.upsert("Supplier", [*rows, {"id": "x", "name": "Elm 7", "city": "Ayr"}], id="id", as_source="erp")
        page = visit("steward").open("/reviews")
        assert not any(page.texts("//td[@class='gold']"))
        page = page.visitor.open(page.tree.xpath("//a[@data-key='p']/@href")[0])
        assert "Ayr" in page.texts("//td[@class='gold']")
        assert "preview" not in page.tree.xpath("//input[@name='back']/@value")[0]


def test_a_part_of_a_structure_is_offered_its_own_values_to_pin(tmp_path):
    model = suppliers.model(
        "Supplier", {"tax": {"datatype": "string"}, "site": {"$ref": "#/definitions/Site"}}
    )
    model["definitions"]["Site"] = {"properties": dict.fromkeys(("town", "zip"), accounts.TEXT)}
    suppliers.write(tmp_path, "entities/Supplier.entity.json", model)
    suppliers.set_matching(tmp_path, matchRulesets=suppliers.match_options()["matchRulesets"][:1])
    with Hub.open(tmp_path) as hub, console(hub) as visit:
        rows = [{"id": town, "tax": "1", "site": {"town": town, "zip": "9"}} for town in ("Ayr", "Oban")]
        hub.upsert("Supplier", rows, id="id", as_source="erp")
        page = visit("steward").open("/entities/E1")
    assert page.tree.xpath("//form[input[@value='site.town']]//button[@data-sets]/@value") == ["Ayr", "Oban"]


def test_words_are_found_in_the_first_type_that_has_them(visit):
    assert visit("reader").open("/find", q="kettle").response.url.params["type"] == "Order"


def test_a_comparison_starts_a_plan_for_its_pair(visit):
    page = visit("steward").open("/compare", id=["E1", "E2"])
    page = page.visitor.open(page.tree.xpath("//a[contains(@href, 'master=')]/@href")[0])
    assert "Trees to fold1" in page.send("/hierarchies").text
