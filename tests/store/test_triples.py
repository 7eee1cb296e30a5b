"""The triples that entities give, and take away again."""

import pytest
from pyoxigraph import Literal, NamedNode, Quad

from semhub.model.access import Principal, Role
from tests.support.scenario import Scenario
from tests.support.suppliers import model, write

SUPPLIER = "PREFIX s: <http://example.org/Supplier-1.0.0/Supplier/> "
CITIES = {
    "template": {
        "context": "/envelope/instance/Supplier[city]",
        "triples": [
            {
                "subject": {"val": "sem:iri(concat('urn:city:', city))"},
                "predicate": {"val": "sem:iri('urn:served')"},
                "object": {"val": "true()"},
            }
        ],
    }
}


def test_a_triple_that_two_entities_supply_goes_with_the_last(scenario):
    write(scenario.folder, "tde/cities.json", CITIES)
    scenario.load({"erp/1": {"tax": "T1", "city": "Norby"}, "erp/2": {"tax": "T2", "city": "Norby"}})
    served = "SELECT ?city { ?city <urn:served> true }"

    scenario.hub.delete("erp/1")
    assert scenario.hub.sparql(served).rows() == [("urn:city:Norby",)]
    scenario.load({"erp/2": {"tax": "T2", "city": "Eastby"}})
    assert scenario.hub.sparql(served).rows() == [("urn:city:Eastby",)]


def test_structured_values_are_nodes_that_go_with_their_entity(scenario):
    sites = {"datatype": "array", "items": {"$ref": "#/definitions/Site"}}
    depot = model("Depot", {"sites": sites})
    depot["definitions"]["Site"] = {
        "properties": {"town": {"datatype": "string"}, "bays": {"datatype": "integer"}}
    }
    write(scenario.folder, "entities/Depot.entity.json", depot)
    towns = """BASE <http://example.org/Depot-1.0.0/>
        SELECT ?town ?bays { ?depot <Depot/sites> [ <Site/town> ?town; <Site/bays> ?bays ] } ORDER BY ?town"""

    scenario.load(
        {"erp/1": {"sites": [{"town": "Eastby", "bays": 2}, {"town": "Norby", "bays": 3}]}}, "Depot"
    )
    assert scenario.hub.sparql(towns).rows() == [("Eastby", 2), ("Norby", 3)]
    scenario.load({"erp/1": {"sites": [{"town": "Westby", "bays": 1}]}}, "Depot")
    assert scenario.hub.sparql(
        "SELECT ?town { ?site <http://example.org/Depot-1.0.0/Site/town> ?town }"
    ).rows() == [("Westby",)]


def test_a_new_pii_flag_hides_stored_triples_at_once(scenario):
    scenario.load({"erp/1": {"name": "Alder", "tax": "T1"}})
    scenario.load({"erp/1": {"name": "Alder", "tax": "T2"}})
    reader = scenario.hub.acting_as(Principal("reader", Role.READER))
    taxes = SUPPLIER + "SELECT ?tax { { ?s s:tax ?tax } UNION { GRAPH ?g { ?s s:tax ?tax } } }"
    assert len(reader.sparql(taxes)) == 3

    text = (file := scenario.folder / "entities/Supplier.entity.json").read_text()
    file.write_text(text.replace('"pii": []', '"pii": ["tax"]'))
    assert len(reader.sparql(taxes)) == 0
    assert set(scenario.hub.sparql(taxes).rows()) == {("T1",), ("T2",)}


def test_history_is_in_prov_o(scenario):
    scenario.load({"erp/1": {"name": "Alder"}})
    scenario.hub.pin("E1", "name", "Alder Supply", reason="their letterhead")
    query = """SELECT ?old ?why { GRAPH graph:provenance {
        entity:E1 prov:wasRevisionOf/s:name ?old; prov:wasGeneratedBy/rdfs:comment ?why } }"""
    assert scenario.hub.sparql(SUPPLIER + query).rows() == [("Alder", "their letterhead")]


@pytest.mark.parametrize("damage", ["add", "remove"])
def test_verify_finds_a_triple_too_many_or_too_few(tmp_path, damage):
    scenario = Scenario(tmp_path)
    scenario.load({"erp/1": {"name": "Alder"}})
    name = NamedNode("http://example.org/Supplier-1.0.0/Supplier/name")
    quad = Quad(NamedNode("urn:semhub:entity:E1"), name, Literal("Birch" if damage == "add" else "Alder"))
    getattr(scenario.hub.workspace.store.handle.oxigraph, damage)(quad)
    assert "entity:E1" in scenario.hub.verify()[0]
    scenario.hub.close()


def test_reference_triples_about_an_entity_outlive_its_changes_and_go_with_their_file(scenario):
    hub, about = scenario.hub, "SELECT (COUNT(*) AS ?n) { entity:E1 <http://example.org/note> ?note }"
    scenario.load({"erp/1": {"name": "Alder"}})
    notes = '<urn:semhub:entity:E1> <http://example.org/note> "key\\taccount", 1.50, "Erle"@de-CH .'
    hub.load(file := write(scenario.folder, "notes.ttl", notes))
    scenario.load({"erp/1": {"name": "Birch"}})
    assert hub.sparql(about).rows() == [(3,)] and hub.verify() == []

    file.write_text("<http://example.org/a> <http://example.org/note> 1 .")
    hub.load(file)
    assert hub.sparql(about).rows() == [(0,)] and hub.verify() == []
