"""Two whole Data Hub projects, unchanged but for hooks written in Python."""

import json
import re
import shutil

import pytest

from semhub import Hub
from semhub.cli.app import run
from semhub.hub.documents.documents import DocumentAccess
from semhub.model.documents import Database
from semhub.model.errors import ConfigError
from tests.support.flows import rows
from tests.support.suppliers import write

HOOKS = {
    "custom/AdvantageEnrich/main": """
def main(content, options):
    content["value"]["envelope"]["instance"]["latitude"] = 1.5
    return {"uri": "/enriched" + content["uri"], "value": content["value"]}
""",
    "mapping-params/example-mapping-params": "def get_parameter_values(batch):\n    return {'ZIP_POINTS': {}}",
    "custom/collectionAdder/collectionAdder": """
def main(content, options):
    content["context"]["collections"].append(options["collectionToAdd"])
    return content
""",
    "ingestion/zipTransform/main": """
def main(content, options):
    row = content["value"]
    content["value"] = {"zipCode": row["zip"], "geoPoint": f"{row['latitude']} {row['longitude']}"}
    content["uri"] = f"/zips/{row['zip']}.json"
    return content
""",
}


def copied(shared, name, tmp_path):
    folder = shutil.copytree(shared / "cases/projects" / name, tmp_path / name, copy_function=shutil.copyfile)
    for path in (folder, *folder.glob("**/")):
        path.chmod(0o755)
    return folder


def supply_hooks(hub):
    for path, code in HOOKS.items():
        write(hub.workspace.folder, f"modules/custom-modules/{path}.py", code)


@pytest.fixture
def reference(shared, tmp_path):
    with Hub.open(copied(shared, "reference-entity-model", tmp_path)) as hub:
        yield hub


def events(result):
    assert all(job.status == "finished" for job in result.jobs)
    return [step.counts.accepted for job in result.jobs for step in job.steps]


def column(hub, name, view):
    return [value for (value,) in rows(hub, f'SELECT {name} FROM "{view}" ORDER BY 1')]


def document(hub, uri, database=Database.FINAL):
    return DocumentAccess.of(hub).read_documents([uri], database)[uri]


def instance(hub, uri, database=Database.FINAL):
    return json.loads(document(hub, uri, database).content)["envelope"]["instance"]


def test_insurance_gives_198_customers_and_a_rerun_changes_nothing(shared, tmp_path, capsys):
    folder, flows = (
        copied(shared, "insurance", tmp_path),
        ("AdvantageFlow", "BedrockFlow", "CustomerMastering"),
    )
    assert run(["run", *flows, "-p", str(folder)]) == 0
    capsys.readouterr()
    assert run(["graphql", "{ customers { totalCount } }", "--format", "json", "-p", str(folder)]) == 0
    assert '"totalCount": 198' in capsys.readouterr().out
    with Hub.open(folder) as hub:
        assert rows(hub, "SELECT count(*) FROM Customer") == [(198,)]
        query = "SELECT (COUNT(*) AS ?n) { ?c a <http://example.org/Customer-0.0.1/Customer> }"
        assert list(hub.sparql(query).rows()) == [(198,)]
        assert rows(hub, "SELECT count(*) FROM semhub.reviews") == [(0,)]
        assert hub.entity("cust13.json").members == ("AdvantageFlow/cust13.json", "AdvantageFlow/cust96.json")
        mcclaren = hub.entity("cust14.json")
        assert (len(mcclaren.members), mcclaren.values["postal"], mcclaren.values["id"]) == (
            2,
            "42529-4282",
            "3",
        )
        commit = hub.commit
        assert (events(hub.run(*flows)), hub.commit) == ([100] * 4 + [200] * 2, commit)

        with pytest.raises(ConfigError, match=r"AdvantageEnrich/main\.py"):
            hub.run("AdvantageEnrichment")
        supply_hooks(hub)
        assert events(hub.run("AdvantageEnrichment", options={"constrainSourceQueryToJob": True})) == [
            100,
            100,
        ]
        assert instance(hub, "/enriched/advantage/cust1.json")["latitude"] == 1.5
        assert rows(hub, "SELECT count(*) FROM Customer") == [(198,)]


def test_json_customers_are_mapped_and_then_merged(reference):
    supply_hooks(reference)
    assert events(reference.run("CurateCustomerJSON", steps=[1, 2])) == [6, 6]
    assert instance(reference, "/Customer/Cust1.json", Database.STAGING)["CustomerID"] == 101
    assert instance(reference, "/Customer/Cust1.json")["Customer"]["customerId"] == 101
    record = reference.records("Customer", reference.entity("/Customer/Cust1.json").members).popitem()[1]
    assert record.envelope.collections == ["Customer", "mapCustomersJSON"]
    assert len(column(reference, "customerId", "Customer")) == 6
    reference.run("CurateCustomerJSON", steps=[3, 4])
    assert column(reference, "customerId", "Customer") == [101, 102, 103, 104, 105]


def test_related_entities_answer_the_printed_queries(reference, shared):
    assert (
        events(reference.run("CurateCustomerWithRelatedEntitiesJSON", "CurateCustomerWithRelatedEntitiesXML"))
        == [1] * 4
    )
    assert column(reference, "customerId", "Customer") == [301, 401]
    assert column(reference, "orderId", "Order") == [2002, 2012, 3002, 3012]
    assert column(reference, "productId", "Product") == list(range(10, 130, 10))
    registries = reference.entities(column(reference, "_entity_id", "BabyRegistry")).values()
    assert {each.values["babyRegistryId"]: each.values["includes"] for each in registries} == {
        3039: [50, 60],
        4039: [110, 120],
    }

    page = (shared / "background/mapping-and-queries.txt").read_text()
    printed = re.findall(r"^List [^\n]*:\n(.*?)(?=^List |^Optic API|^Mapping Parameters)", page, re.M | re.S)
    results = [reference.sql(text) for text in printed[:3]] + [reference.optic(text) for text in printed[3:]]
    assert list(map(len, results)) == [2, 1, 2] * 2
    assert all(sorted(result.to_polars()["orderId"]) == [2002, 2012] for result in results[2::3])


def test_xml_customers_are_mapped_and_the_custom_step_adds_its_collection(reference):
    assert events(reference.run("CurateCustomerXML", steps=[1, 2])) == [5, 5]
    supply_hooks(reference)
    assert events(reference.run("CurateCustomerXML")) == [5, 5, 5]
    assert rows(reference, "SELECT customerId, ssn FROM Customer ORDER BY 1") == [
        (n, None) for n in range(201, 206)
    ]
    assert "added-collection" in document(reference, "/Customer/CustXMLDoc1.xml").collections
    commit = reference.commit
    reference.run("CurateCustomerXML")
    assert reference.commit == commit


def test_namespaced_customers_keep_their_namespace(reference):
    assert events(reference.run("CurateNamespacedCustomers")) == [2, 2]
    content = document(reference, "/NamespacedCustomer/namespacedCustomer1.xml").content
    assert '<oex:NamespacedCustomer xmlns:oex="http://example.org/">' in content
    assert len(column(reference, "name", "NamespacedCustomer")) == 2


def test_supporting_modules_load_categories_and_zip_codes(reference):
    supply_hooks(reference)
    write(
        reference.workspace.folder, "input/zipCodes/zipCodes.csv", "zip,latitude,longitude\n01234,1.5,-2.5\n"
    )
    assert events(reference.run("LoadSupportingModules")) == [1, 1]
    assert document(reference, "productConcepts.ttl").format == "binary"
    labels = reference.sparql(
        "SELECT ?l { <http://www.example.com/Category/Bedding> <http://www.w3.org/2004/02/skos/core#prefLabel> ?l }"
    )
    assert len(labels) == 1
    assert instance(reference, "/zips/01234.json", Database.STAGING) == {
        "zipCode": "01234",
        "geoPoint": "1.5 -2.5",
    }
