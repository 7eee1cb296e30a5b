import json
from threading import Event

import pytest

from semhub import Hub
from semhub.cli.app import run
from semhub.hub.documents.documents import DocumentAccess
from semhub.model.access import Principal, Role
from semhub.model.documents import Database
from semhub.model.errors import ConfigError, ForbiddenError, InputError
from tests.support.docs import examples
from tests.support.flows import ERP, FLOW, LOAD, MAP, names, rows, set_flow, set_step, write_flow_project
from tests.support.suppliers import write

STEPS = list(FLOW["steps"].values())
CUSTOM = {
    "name": "tidy",
    "stepDefinitionType": "custom",
    "modulePath": "/tidy.sjs",
    "sourceQuery": "cts.collectionQuery('Supplier')",
    "sourceDatabase": "data-hub-FINAL",
}
PLAIN = {"name": "load-erp", "stepDefinitionType": "ingestion", "inputFilePath": "in"}


@pytest.fixture
def folder(tmp_path):
    return write_flow_project(tmp_path)


@pytest.fixture
def hub(folder):
    with Hub.open(folder) as hub:
        yield hub


def events(job):
    return [
        (step["status"], step["successfulEvents"], step["failedEvents"])
        for step in job.report()["stepResponses"].values()
    ]


def staged(hub, uri, database=Database.STAGING):
    return DocumentAccess.of(hub).read_documents([uri], database)[uri]


def test_a_flow_masters_its_input_and_a_rerun_changes_nothing(hub, folder):
    set_step(
        folder,
        MAP,
        attachSourceDocument=True,
        properties=MAP["properties"] | {"tax": {"sourcedFrom": "name"}},
    )
    set_step(folder, LOAD, headers={"createdOn": "currentDateTime"})
    write(folder, "input/erp.csv", ERP + "4,Alder,,2024-01-01\n")
    (job,) = hub.run().jobs
    assert (job.status, events(job)) == ("finished", [(f"completed step {n}", 4, 0) for n in range(1, 5)])
    assert (hub.entity("erp/1").members, hub.entity("erp/1").values["since"]) == (
        ("erp/1", "erp/4"),
        "2020-02-01",
    )
    commit = hub.commit
    assert (hub.run().outcome.events.height, hub.commit) == (0, commit)


def test_a_plain_csv_step_reads_headers_and_dates_as_its_mapping_spells_them(hub, folder):
    set_step(folder, PLAIN, sourceFormat="csv", separator=",", outputURIPrefix="/erp/")
    write(folder, "in/a.csv", "code,name,since\n1,Alder,2020-01-31\n1,Alder,2020-01-31\n")
    hub.run()
    before = rows(hub, "SELECT code, name, since FROM Supplier")
    set_step(folder, PLAIN, sourceFormat="csv", separator=",", snapshot=True)
    write(folder, "in/a.csv", "CODE;Name;Since\n" + "1;Alder;31.01.2020\n" * 2)
    assert not hub.run().succeeded
    hub.run(force=True)
    assert rows(hub, "SELECT code, name, since FROM Supplier") == before == [before[0]] * 2


def test_documents_are_converted_and_named_as_the_step_says(hub, folder):
    write(folder, "in/deep/a b.json", {"unit cost": 1.5})
    write(folder, "in/broken.json", "{\n!")
    write(folder, "in/deep/c.xml", "<namesake/>")
    write(folder, "in/c.xml", '<s xmlns="urn:x" id="1"><n>A</n><n>B</n></s>')
    set_step(folder, PLAIN, targetFormat="XML", outputURIReplacement=".*/in,'/raw'")
    assert events(hub.run(steps=[1]).jobs[0]) == [("completed with errors step 1", 1, 1)]
    assert "<unit_20_cost>1.5<" in staged(hub, "/raw/deep/a%20b.json").content
    assert rows(hub, "SELECT file, line FROM semhub.rejects") == [("in/broken.json", 2)]
    set_step(folder, PLAIN, sourceFormat="xml", targetFormat="json", sourceName="erp")
    assert "has the URI c.xml too" in hub.run(steps=["load-erp"]).jobs[0].steps[0].counts.reasons(1)[0]
    envelope = json.loads(staged(hub, "c.xml").content)["envelope"]
    assert envelope["instance"] == {"s": {"@id": "1", "n": ["A", "B"]}}
    assert envelope["headers"]["sources"] == [{"name": "load-erp"}, {"datahubSourceName": "erp"}]


def test_mapping_a_document_again_replaces_all_that_it_gave(hub, folder):
    set_step(folder, PLAIN)
    set_step(folder, MAP, expressionContext="firms", uriExpression="concat('/s/', code)")
    write(folder, "in/a.jsonl", '{"firms": {"code": 3, "name": "Cedar"}}\n')
    write(folder, "in/a.json", {"firms": [{"code": 1, "name": "Alder"}, {"code": 2, "name": "Birch"}]})
    hub.run()
    write(folder, "in/a.json", {"firms": [{"code": 2, "name": "Birch"}]})
    hub.run()
    assert names(hub) == ["Birch", "Cedar"]


def test_each_object_of_an_array_is_mapped_and_a_shared_uri_is_reported(hub, folder):
    write(folder, "in/all.json", json.dumps([{"code": "1", "name": "Alder"}, {"code": "2", "name": "Birch"}]))
    set_step(folder, PLAIN)
    hub.run()
    assert names(hub) == ["Alder", "Birch"]
    set_step(folder, MAP, uriExpression="'/one'")
    assert "1 Supplier instances were replaced" in hub.run().jobs[0].steps[1].counts.warnings[0]


def test_an_envelope_that_is_ingested_to_final_is_a_record(hub, folder):
    instance = {"info": {"title": "Supplier"}, "Supplier": {"name": "Alder"}}
    write(folder, "in/alder.json", {"envelope": {"instance": instance}})
    set_flow(folder, "nightly", set_step(folder, PLAIN, targetDatabase="data-hub-FINAL"))
    hub.run()
    assert names(hub) == ["Alder"]


def test_a_step_can_select_a_reference_document(hub, folder):
    write(folder, "src/main/ml-data/seed.json", {"code": "1", "name": "Alder"})
    set_flow(folder, "nightly", set_step(folder, MAP, sourceQuery="cts.documentQuery('/seed.json')"))
    hub.run()
    assert names(hub) == ["Alder"]


def test_two_steps_may_map_one_row_to_records_of_one_type(hub, folder):
    properties = {"name": {"sourcedFrom": "concat(name, ' Holdings')"}}
    parent = set_step(
        folder, MAP, name="parent", uriExpression="concat('/parent/', code)", properties=properties
    )
    set_flow(folder, "nightly", *STEPS[:2], parent)
    hub.run()
    assert (len(names(hub)), hub.entity("erp/1").values["name"]) == (6, "Alder")


def test_a_step_does_not_copy_its_own_copies_on_a_rerun(hub, folder):
    write(
        folder,
        "modules/tidy.py",
        "def main(item, options):\n    return item | {'uri': '/copy' + item['uri']}",
    )
    set_flow(folder, "nightly", *STEPS[:2], set_step(folder, CUSTOM))
    hub.run()
    commit = hub.commit
    hub.run()
    assert (hub.commit, len(names(hub))) == (commit, 6)


def test_a_regular_expression_that_never_ends_fails_its_step_once(hub, folder, monkeypatch):
    monkeypatch.setattr("semhub.paths.patterns.MAX_SECONDS", 0.02)
    set_step(folder, MAP, properties={"name": {"sourcedFrom": "replace(name, '^(a|aa)+$', '')"}})
    write(folder, "input/erp.csv", ERP + "".join(f"{n},{'a' * 99}!,,2024-03-01\n" for n in range(4, 999)))
    response = hub.run().jobs[0].report()["stepResponses"]["2"]
    assert response["status"] == "failed step 2"
    assert "map-erp.step.json: the regular expression '^(a|aa)+$' takes more" in response["stepOutput"][0]


def test_later_steps_run_after_a_failure_unless_it_is_to_stop(hub, folder):
    set_step(folder, MAP, properties=MAP["properties"] | {"since": {"sourcedFrom": "name[. = 'Birch']"}})
    set_flow(folder, "strict", *STEPS, stopOnError=True)
    (job,) = hub.run("strict", "nightly").jobs
    assert (job.status, events(job)[1:], names(hub)) == (
        "stop-on-error",
        [("stop on error in step 2", 1, 1)],
        ["Alder"],
    )
    (folder / "input/erp.csv").unlink()
    (job,) = hub.run("nightly").jobs
    assert events(job)[:2] == [("failed step 1", 0, 0), ("completed with errors step 2", 2, 1)]
    assert (job.status, names(hub)) == ("finished_with_errors", ["Alder", "Cedar"])
    assert rows(hub, "SELECT file, line FROM semhub.rejects") == [("input/erp.csv", 3)]


def test_a_missing_hook_stops_only_a_run_that_needs_it_and_before_any_data(hub, folder):
    set_flow(folder, "tidy", *STEPS, set_step(folder, CUSTOM, status="vetted"))
    with pytest.raises(ConfigError, match=r"modules/tidy.py.*def main\(content, options\)"):
        hub.run("tidy")
    assert hub.commit == 0
    assert hub.run("tidy", steps=[1, 2]).succeeded
    write(folder, "modules/tidy.py", examples("docs/flows.md", "python")[0])
    hub.run("tidy", options={"status": "weak", "stepOptions": {"5": {"status": "strong"}}})
    assert rows(hub, "SELECT status, count(*) FROM Supplier GROUP BY 1") == [("strong", 3)]


def test_a_custom_step_reads_the_hub_and_fails_item_by_item(hub, folder):
    code = """import semhub
def main(content, options):
    assert "Birch" not in str(content["value"]), "no birches"
    count = len(semhub.current().sql("SELECT * FROM Supplier"))
    return {"uri": "/note" + content["uri"], "value": {"of": count}, "provenance": {"of": "counted"}}
"""
    write(folder, "modules/tidy.py", code)
    set_flow(folder, "tidy", *STEPS, set_step(folder, CUSTOM, provenanceGranularityLevel="fine"))
    (job,) = hub.run("tidy").jobs
    assert events(job)[-1] == ("completed with errors step 5", 2, 1)
    assert "line 3" in hub.job(job.id)["stepResponses"]["5"]["stepOutput"][0]
    note = staged(hub, "/note/load-erp/erp/1.json", Database.FINAL)
    assert (note.content, note.collections) == ('{"of":3}', ["tidy"])
    made = hub.provenance(note.uri)
    assert (made.step, made.flow, made.job) == ("tidy", "tidy", job.id)
    assert (made.derived_from, made.properties) == ("/load-erp/erp/1.json", {"of": "counted"})
    assert hub.provenance("/load-erp/erp/1.json") is None
    assert hub.provenance("/load-erp/erp/1.json", Database.STAGING).derived_from == "input/erp.csv"


def test_hooks_run_in_order_on_each_batch_and_edit_it_in_place(hub, folder):
    log = f"open({str(folder / 'log')!r}, 'a')"
    write(
        folder,
        "modules/cut.py",
        f"""def main(items, options, variables):
    with {log} as log:
        log.write(f"{{variables['at']}}{{len(items)}} ")
    if variables["at"] == "after" and "Cedar" in str(items):
        raise ValueError("no cedars")
    items[:] = [item for item in items if "Birch" not in str(item)]
""",
    )
    write(
        folder,
        "modules/last.py",
        """def main(uris, content, options, flow_name, step_number, step, parameters):
    for item in content:
        item["context"]["collections"].append(f"{flow_name}-{step_number}-{parameters['tag']}")
""",
    )
    interceptors = [
        {"path": "/cut.sjs", "when": "beforeContentPersisted", "vars": {"at": "after"}},
        {"path": "/cut.sjs", "when": "beforeMain", "vars": {"at": "before"}},
    ]
    set_step(
        folder,
        MAP,
        batchSize=2,
        interceptors=interceptors,
        customHook={"module": "/last.sjs", "parameters": '{"tag": "x"}'},
    )
    (job,) = hub.run().jobs
    assert (folder / "log").read_text().split() == ["before2", "after1", "before1", "after1"]
    assert (events(job)[1], names(hub)) == (("completed with errors step 2", 2, 1), ["Alder"])
    assert hub.records("Supplier", ["erp/1"])["erp/1"].envelope.collections == [
        "map-erp",
        "Supplier",
        "nightly-2-x",
    ]


def test_a_cancelled_run_is_stored_and_resumes_without_repeating_a_hook(hub, folder):
    code = """def main(content, options):
    content["value"]["envelope"]["instance"]["Supplier"]["name"] += "!"
    return content
"""
    write(folder, "modules/tidy.py", code)
    set_flow(folder, "tidy", *STEPS[:2], set_step(folder, CUSTOM, batchSize=1), *STEPS[2:])
    set_flow(folder, "tidy2", STEPS[3])

    def progress(stage, done, total):
        if (stage, done) == ("tidy", 1):
            assert hub.job("j")["jobStatus"] == "running"
            hub.cancel("j")

    (job,) = hub.acting_as(hub.principal, progress).run("tidy", "tidy2", job_id="j").jobs
    assert (job.status, events(job)[-1]) == ("canceled", ("canceled step 3", 1, 0))
    assert names(hub) == ["Alder!", "Birch", "Cedar"]
    assert [job.planned for job in hub.resume().jobs] == [(3, 4, 5), (1,)]
    assert names(hub) == ["Alder!", "Birch!", "Cedar!"]
    with pytest.raises(InputError, match="nothing to resume"):
        hub.resume()


def test_a_selection_can_be_limited_and_skip_what_is_processed(hub, folder):
    set_step(folder, MAP, sourceQueryLimit=2, excludeAlreadyProcessed=True)
    assert [events(hub.run().jobs[0])[1][1] for _ in range(3)] == [2, 1, 0]
    set_step(folder, MAP, constrainSourceQueryToJob=True)
    assert [events(hub.run(steps=steps).jobs[0])[-1][1] for steps in ([2], [1, 2])] == [0, 3]


def test_documents_with_no_model_can_be_mastered(hub, folder):
    options = {
        "propertyDefs": {"property": [{"localname": "tax", "name": "tax"}]},
        "scoring": {"add": [{"propertyName": "tax", "weight": 1}]},
        "thresholds": {"threshold": [{"above": 1, "label": "Same", "action": "merge"}]},
    }
    for name in "ab":
        write(folder, f"in/{name}.json", {"tax": "T1"})
    master = {
        "name": "all",
        "stepDefinitionType": "mastering",
        "matchOptions": options,
        "sourceQuery": "cts.collectionQuery('load-erp')",
    }
    set_flow(
        folder, "loose", set_step(folder, PLAIN, targetDatabase="data-hub-FINAL"), set_step(folder, master)
    )
    hub.run("loose")
    commit = hub.commit
    hub.run("loose")
    assert (hub.entity("a.json").members, hub.commit) == (("load-erp/a.json", "load-erp/b.json"), commit)


def test_a_run_needs_a_developer_who_cannot_point_it_elsewhere(hub, folder):
    with pytest.raises(ForbiddenError):
        hub.acting_as(Principal("sam", Role.STEWARD)).run()
    developer = hub.acting_as(Principal("dev", Role.DEVELOPER))
    for options in ({"inputFilePath": "../other"}, {"inputFilePath": ".semhub"}, {"thresholds": []}):
        with pytest.raises(InputError):
            developer.run(options=options, cancelled=Event())


def test_the_commands_print_each_step_and_the_report(folder, capsys):
    assert run(["run", "--steps", "1,2", "-p", str(folder)]) == 0
    out = capsys.readouterr().out
    assert "completed step 2, map-erp: read 3 = accepted 3 + rejected 0" in out
    assert run(["jobs", out.split("(job ")[1].split(")")[0], "-p", str(folder)]) == 0
    assert json.loads(capsys.readouterr().out)["job"]["lastCompletedStep"] == "2"
    assert run(["run", "nihgtly", "-p", str(folder)]) == 1
    assert "Did you mean nightly?" in capsys.readouterr().err
