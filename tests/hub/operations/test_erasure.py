import json
import re
import threading

import polars as pl
import pytest

from semhub.hub.operations import erasure
from semhub.learning.learner import learn
from semhub.matching.learned.statistics import read_statistics, write_statistics
from semhub.model.access import Principal, Role
from semhub.model.documents import Database, Document, Documents
from semhub.model.errors import ForbiddenError, HookError, InputError, NotFoundError
from semhub.project.match_options.writer import write_match_options
from semhub.store import generations
from tests.support.suppliers import set_merging, write
from tests.support.traces import traces

EMAIL = "only-here-7431@alder.example"
PAIR = {"erp/1": {"tax": "T1", "name": "Alder"}, "crm/1": {"tax": "T1", "name": "Alder", "email": EMAIL}}


def test_an_erased_value_is_nowhere_and_the_entity_keeps_its_id(scenario):
    scenario.load(PAIR)
    hub, entity = scenario.hub, scenario.id_of("crm/1")
    scenario.load({"web/1": {"tax": "T1", "city": "Leeds"}})
    hub.sql("SELECT * FROM Supplier")
    hub.sparql("ASK { ?s ?p ?o }")
    assert traces(hub, EMAIL)

    report = hub.erase("crm/1", reason=f"asked by {EMAIL}, ticket 12")

    assert traces(hub, EMAIL) == []
    assert "backups" in str(report)
    assert scenario.id_of("erp/1") == entity
    assert hub.sql("SELECT email FROM Supplier").rows() == [(None,)]
    found = hub.sparql("SELECT ?o { GRAPH ?g { ?s ?p ?o FILTER(CONTAINS(STR(?o), '7431@')) } }")
    assert found.rows() == []
    *before, last = hub.history(entity)
    assert [version.values for version in before] == [{}, {}]
    assert (last.commit.action, last.commit.reason) == ("erase", "asked by [erased], ticket 12")
    scenario.load({"erp/2": {"name": "Birch"}})
    scenario.reopen()
    assert scenario.groups() == [["erp/1", "web/1"], ["erp/2"]]


def test_pins_reasons_and_rejects_that_quote_the_record_are_emptied(scenario):
    scenario.load(PAIR | {"web/9": {"name": "Birch"}})
    hub = scenario.hub
    hub.pin("erp/1", "email", EMAIL, reason=f"confirmed {EMAIL.upper()} by phone")
    hub.pin("erp/1", "city", "Harrogate")
    hub.not_same("crm/1", "web/9", reason="Alder is not Birch")
    file = write(scenario.folder, "web.csv", f"id,name,email\n7,Oak,\n,Alder,{EMAIL}\n,Elm,elm@example.org\n")
    assert hub.load(file, "Supplier", id="id").rejected == 2

    hub.erase("crm/1")

    assert traces(hub, EMAIL) == []
    assert scenario.values("erp/1") == {"tax": "T1", "name": "Alder", "city": "Harrogate"}
    assert [bundle.reason for bundle in hub.decisions()] == [
        "confirmed [erased] by phone",
        "",
        "[erased] is not Birch",
    ]
    assert traces(hub, "Alder is not") == []
    assert hub.sql("SELECT line FROM semhub.rejects ORDER BY line").rows() == [(3,), (4,)]
    assert traces(hub, "elm@example.org")


def test_a_value_inside_a_longer_word_is_not_another_records(scenario):
    scenario.load(
        {"erp/1": {"tax": "T1"}, "crm/1": {"tax": "T1", "name": "Anna"}, "web/1": {"name": "Annabel"}}
    )
    scenario.hub.pin("erp/1", "name", "Anna")
    scenario.hub.pin("web/1", "city", "Annaba")
    scenario.hub.erase("crm/1")
    assert scenario.values("erp/1") == {"tax": "T1"}
    assert scenario.values("web/1") == {"name": "Annabel", "city": "Annaba"}


def test_older_versions_go_too_even_after_the_record_was_deleted(scenario):
    scenario.load(PAIR)
    scenario.load({"crm/1": {"tax": "T1", "email": "second@alder.example"}})
    scenario.hub.delete("crm/1")
    scenario.hub.erase("crm/1")
    assert traces(scenario.hub, "@alder.example") == []


def test_a_pin_loses_a_deleted_records_value_and_keeps_a_stewards_own(scenario):
    scenario.load(PAIR)
    scenario.hub.pin("erp/1", "email", EMAIL)
    scenario.hub.pin("erp/1", "city", "Harrogate")
    scenario.hub.delete("crm/1")
    scenario.hub.erase("crm/1")
    assert traces(scenario.hub, EMAIL) == []
    assert scenario.values("erp/1")["city"] == "Harrogate"


def test_an_entity_id_erases_all_its_records(scenario):
    scenario.load(PAIR | {"erp/2": {"name": "Birch"}})
    assert scenario.hub.erase(scenario.id_of("crm/1")).records == 2
    assert traces(scenario.hub, "alder") == []
    assert scenario.groups() == [["erp/2"]]


def test_an_id_that_could_be_personal_is_replaced(scenario):
    scenario.load({f"crm/{EMAIL}": {"tax": "T1"}})
    scenario.load({"erp/1": {"tax": "T1"}, "web/1": {"name": "Birch"}})
    entity = scenario.id_of("erp/1")
    scenario.hub.not_same(f"crm/{EMAIL}", "web/1")
    scenario.hub.erase(f"crm/{EMAIL}")
    assert traces(scenario.hub, "only-here") == []
    assert scenario.hub.history(entity)[0].members[0].startswith("crm/erased-")
    assert scenario.id_of("erp/1") == entity


def test_a_record_of_another_type_with_the_same_id_is_left_alone(scenario):
    scenario.load({"crm/10001": {"email": EMAIL}})
    scenario.load({"crm/10001": {"number": "N1"}}, "Order")
    scenario.hub.erase("Supplier:crm/10001")
    assert traces(scenario.hub, EMAIL) == []
    assert list(scenario.crosswalk("Order")) == ["crm/10001"]


def test_the_raw_document_goes_though_other_records_came_of_it(demo):
    shopper = demo.sql(
        "SELECT source_id FROM semhub.crosswalk WHERE source = 'shop' AND entity_type = 'Customer'"
    )
    orders = demo.sql('SELECT count(*) FROM "Order"').rows()
    entity = demo.entity(f"shop/{min(shopper.rows())[0]}", "Customer")
    emails = {record.values.get("email") for record in demo.records("Customer", entity.members).values()} - {
        None
    }
    assert emails

    report = demo.erase(entity.id)

    assert report.documents == len(entity.members) and report.files
    assert [trace for email in emails for trace in traces(demo, email)] == []
    assert demo.sql('SELECT count(*) FROM "Order"').rows() == orders
    assert demo.verify() == []


def test_a_reference_graph_that_quotes_the_record_is_reported_and_can_be_erased(scenario):
    scenario.load(PAIR)
    for name, value in (("contacts.ttl", EMAIL), ("towns.ttl", "Leeds")):
        scenario.hub.load(write(scenario.folder, name, f'<urn:a> <urn:b> "{value}" .'))
    report = scenario.hub.erase("crm/1")
    assert "contacts.ttl" in str(report)
    assert scenario.hub.erase(*report.graphs).documents == 1
    assert traces(scenario.hub, EMAIL) == []
    assert traces(scenario.hub, "Leeds")


def test_a_plain_document_that_quotes_the_record_is_reported_and_can_be_erased(scenario):
    scenario.load(PAIR)
    with scenario.hub.drafting("write", Role.STEWARD) as draft:
        draft.put_documents(
            Database.STAGING, Documents.of([Document("/mail/1.json", json.dumps({"to": EMAIL}))])
        )
        draft.commit()
    assert scenario.hub.erase("crm/1").other_documents == ["/mail/1.json"]
    scenario.hub.erase("/mail/1.json")
    assert traces(scenario.hub, EMAIL) == []


@pytest.mark.parametrize("deleted", [False, True], ids=["live", "deleted"])
def test_learned_frequencies_lose_a_value_with_its_last_holder(scenario, deleted):
    names = ["Quillfeather"] * 7 + [f"Name{n % 15}" for n in range(113)]
    table = pl.DataFrame({"name": names, "phone": [f"0113 496 {n // 2:04}" for n in range(120)]})
    learned = learn(table)
    file = scenario.hub.workspace.data / "statistics" / "Supplier.arrow"
    file.parent.mkdir()
    file.write_bytes(write_statistics(learned.statistics))
    step = {"name": "match", "stepDefinitionType": "matching", "targetEntityType": "Supplier"}
    options = json.loads(write_match_options(learned.options, "step"))
    options["learnedModel"]["statistics"] = ".semhub/statistics/Supplier.arrow"
    write(scenario.folder, "steps/matching/match.step.json", options | step)
    scenario.load({f"crm/{n}": row for n, row in enumerate(table.iter_rows(named=True))})

    def is_listed():
        frames = [own.frame for own in read_statistics(file.read_bytes(), "").values()]
        return pl.concat(frames)["value"].str.contains("(?i)quillfeather").any()

    scenario.hub.erase("crm/0")
    assert is_listed()
    others = [f"crm/{n}" for n in range(1, 7)]
    if deleted:
        scenario.hub.delete(*others)
    scenario.hub.erase(*others)
    assert not is_listed()


@pytest.mark.parametrize(
    ("owner", "step"),
    [(erasure, "forget_plan_tables"), (erasure, "rewrite"), (generations, "promote")],
    ids=["before history is cleaned", "before the copy", "before the swap"],
)
def test_an_erasure_that_is_cut_short_is_finished_by_the_next_opening(scenario, monkeypatch, owner, step):
    def crash(*_):
        raise KeyboardInterrupt

    scenario.load(PAIR)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, crash)
        scenario.hub.erase("crm/1")
    scenario.reopen()
    assert traces(scenario.hub, EMAIL) == []


def test_readers_go_on_while_the_store_is_replaced(scenario):
    scenario.load(PAIR | {f"web/{n}": {"name": f"Birch {n}"} for n in range(3)})
    done, seen = threading.Event(), []

    def read():
        while not done.wait(0.005):
            try:
                seen.append(
                    (scenario.values("erp/1")["tax"], len(scenario.hub.sql("SELECT * FROM Supplier")) > 0)
                )
            except Exception as error:
                seen.append(error)

    (reader := threading.Thread(target=read)).start()
    for n in range(3):
        scenario.hub.erase(f"web/{n}")
    done.set()
    reader.join()
    assert set(seen) == {("T1", True)}


def test_job_reports_lose_the_errors_that_quote_the_record(demo):
    email = demo.records("Customer", ["crm/301"])["crm/301"].values["email"]
    file = demo.workspace.folder / "input/crm/customers.csv"
    lines = file.read_text().splitlines()
    own = next(line for line in lines if line.startswith("301,"))
    bad = re.sub(r"\d+[-/]\d+[-/]\d{4}|\d{4}-\d\d-\d\d", email, own.replace("301,", "9301,"), count=1)
    file.write_text("\n".join([*lines, bad]))
    (job,) = demo.run().jobs
    assert email in str(demo.job(job.id))

    report = demo.erase(demo.entity("crm/301").id)
    demo.erase(*report.other_documents)

    assert email not in str(demo.job(job.id))
    assert traces(demo, email) == []


def test_a_failing_merge_hook_holds_the_erasure_up_until_it_is_corrected(scenario):
    hook = "def first(name, values, rule):\n    {}\n    return values[:1]\n"
    write(scenario.folder, "modules/own.py", hook.format("assert len(values) != 2"))
    rule = {"entityPropertyPath": "email", "mergeModulePath": "/own.py", "mergeModuleFunction": "first"}
    set_merging(scenario.folder, mergeRules=[rule])
    scenario.load({f"web/{n}": {"tax": "T1", "email": f"{n}{EMAIL}"} for n in range(3)})
    with pytest.raises(HookError, match="not complete"):
        scenario.hub.erase("web/0")
    write(scenario.folder, "modules/own.py", hook.format("pass"))
    scenario.reopen()
    assert traces(scenario.hub, f"0{EMAIL}") == []


def test_what_cannot_be_erased_changes_nothing(scenario):
    scenario.load({"erp/1": {"tax": "T1"}, "crm/1": {"name": "Alder"}})
    scenario.hub.merge("E1", "E2")
    hub, commit = scenario.hub, scenario.hub.commit
    with pytest.raises(NotFoundError):
        hub.erase("erp/1", "erp/404")
    with pytest.raises(InputError, match="merged into"):
        hub.erase("E2")
    with pytest.raises(ForbiddenError):
        hub.acting_as(Principal("dev", Role.DEVELOPER, cleared=True)).erase("erp/1")
    assert hub.commit == commit
