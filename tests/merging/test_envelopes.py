import json

import pytest
from lxml import etree

from semhub.model.documents import Document, Documents, Format
from semhub.model.merge_options import Event
from semhub.paths.instances import instance_of
from semhub.paths.triples import embedded_triples
from tests.support.merging import (
    SUPPLIER,
    TRUST,
    envelope,
    golden,
    merge,
    merger_of,
    step,
    supplier,
    values,
    weights,
)

ES = "http://marklogic.com/entity-services"
PLACES = [
    supplier("erp/1", depot={"town": "Eastby"}),
    supplier("crm/1", depot={"road": "Dock Rd", "town": "Norby"}),
    supplier("web/1", depot={"road": "Mill Ln", "town": "Westby"}),
]
FROM_WEB = {"maxValues": 1, **weights(web=1)}


def xml(source, instance, headers=""):
    sources = f"<sources xmlns='http://marklogic.com/smart-mastering'><source><name>{source}</name></source></sources>"
    content = f"<envelope xmlns='{ES}'><headers>{sources}{headers}</headers><instance>{instance}</instance></envelope>"
    return Document(f"/{source}.xml", content, Format.XML)


def raw(source, instance, **headers):
    content = json.dumps({"envelope": {"headers": headers, "instance": instance}})
    return Document(f"/{source}.json", content, source=source)


def test_the_merged_envelope_lists_every_member_and_joins_headers_and_triples():
    def fact(object_):
        return {"triple": {"subject": "urn:s", "predicate": "urn:p", "object": object_}}

    records = (
        supplier("web/1", headers={"sources": [{"name": "w"}], "id": 1, "by": "x"}, triples=[fact("urn:a")]),
        supplier(
            "erp/1",
            headers={"sources": {"name": "e"}, "by": "x"},
            triples=[fact("urn:a"), fact({"value": "hei", "lang": "no"})],
            name="Fir",
        ),
    )
    merged = golden(merger_of(step(TRUST)), *records)

    assert merged.uri == "/com.marklogic.smart-mastering/merged/E1.json"
    assert envelope(merged)["headers"] == {
        "id": "E1",
        "merges": [{"document-uri": "/erp/1.json"}, {"document-uri": "/web/1.json"}],
        "sources": [{"name": "w"}, {"name": "e"}],
        "by": "x",
    }
    assert envelope(merged)["triples"] == [fact("urn:a"), fact({"value": "hei", "lang": "no"})]


def test_an_entity_of_one_passes_through():
    alone = supplier("erp/1", tags=["a", "b"], collections=["raw"])
    merged = merge(merger_of(step(TRUST)), PLACES, [alone], PLACES[:2], properties=["tags"])

    assert merged.entity_ids.to_list() == ["E1", "E2", "E3"]
    document = list(merged.golden)[1]
    assert (document.uri, document.content) == (alone.uri, alone.content)
    assert document.collections == ["raw", "sm-Supplier-mastered", "Supplier"]
    assert merged.origins.rows() == [("E2", "tags", 0, "a", 3), ("E2", "tags", 1, "b", 3)]


def test_nothing_merges_to_nothing():
    assert len(merge(merger_of(step())).golden) == 0


def test_the_served_envelope_has_the_top_value_of_each_single_property():
    records = [supplier(f"erp/{n}", n, name=f"N{n}", tags=[f"t{n}"], depot={"town": f"T{n}"}) for n in (1, 2)]
    (served,) = merge(merger_of(step()), records).served
    assert instance_of(served, SUPPLIER) == {"name": "N2", "tags": ["t2", "t1"], "depot": {"town": "T2"}}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        pytest.param(step(TRUST), {"town": "Eastby"}, id="an object is one value"),
        pytest.param(
            step(rules={"depot": TRUST, "depot.town": FROM_WEB}),
            {"road": "Dock Rd", "town": "Westby"},
            id="children without a rule take their parent's",
        ),
        pytest.param(
            step(TRUST, conventions="smart-mastering"),
            {"road": "Dock Rd", "town": "Eastby"},
            id="child by child",
        ),
        pytest.param(
            step(TRUST, {"Place.road": FROM_WEB}, conventions="smart-mastering"),
            {"road": "Mill Ln", "town": "Eastby"},
            id="a rule by type",
        ),
        pytest.param(
            step(TRUST, mergeGroups=[{"name": "g", "properties": ["depot.road", "depot.town"]}]),
            {"road": "Dock Rd", "town": "Norby"},
            id="a group of children",
        ),
    ],
)
def test_structured_properties(options, expected):
    assert values(merger_of(options), *PLACES)["depot"] == expected


def test_listed_objects_are_joined_by_primary_key_and_otherwise_never_mixed():
    records = (
        supplier("erp/1", contacts=[{"role": "sales", "email": "e"}], sites=[{"road": "A", "town": "B"}]),
        supplier(
            "web/1",
            contacts=[{"role": "legal", "email": "l"}, {"role": "sales", "email": "w", "mobile": "7"}],
            sites=[{"road": "C", "town": "D"}],
        ),
    )
    merger = merger_of(step(rules={"contacts.email": FROM_WEB, "sites.town": FROM_WEB}))
    assert values(merger, *records) == {
        "sites": [{"road": "A", "town": "B"}, {"road": "C", "town": "D"}],
        "contacts": [{"role": "sales", "email": "w", "mobile": "7"}, {"role": "legal", "email": "l"}],
    }
    origins = merge(merger, records, properties=["sites.town"]).origins
    assert origins.select("value", "row").rows() == [("B", 0), ("D", 1)]


def test_smart_mastering_fuses_objects_that_complement_each_other():
    records = [raw(s, {"n": 1, "home": h}) for s, h in (("a", {"x": 1, "y": 2}), ("b", {"y": None, "z": 3}))]
    fused = golden(merger_of({"options": {}}, None), *records)
    assert envelope(fused)["instance"] == {"n": 1, "home": {"x": 1, "y": 2, "z": 3}}
    assert len(envelope(golden(merger_of({}, None), *records))["instance"]["home"]) == 2


def test_records_without_a_model_or_an_envelope_keep_every_property():
    records = (
        Document("/a", '{"home": {"town": "A"}}'),
        Document("/b", '{"n": [1], "home": {"town": "B"}, "e": []}'),
    )
    instance = envelope(golden(merger_of({}, None), *records))["instance"]
    assert instance == {"home": [{"town": "A"}, {"town": "B"}], "n": [1], "e": []}


def test_path_rules_overwrite_their_spot_in_headers_and_instance():
    rules = [
        {"documentXPath": p, **FROM_WEB} for p in ("/envelope/headers/audit/by", "//home/town", "//home/zip")
    ]
    records = (
        raw("erp", {"n": 1, "home": {"town": "A", "road": "R"}}, audit={"by": "ann", "on": 1}),
        raw("web", {"n": 2, "home": {"town": "B", "zip": "9"}}, audit={"by": "bo", "on": 2}),
    )
    options = step(TRUST, mergeRules=rules, targetEntityType="")
    merged = envelope(golden(merger_of(options, None), *records))
    assert merged["headers"]["audit"] == {"by": "bo", "on": [1, 2]}
    assert merged["instance"] == {"n": 1, "home": {"town": "B", "road": "R", "zip": "9"}}


def test_xml_keeps_namespaces_attributes_and_mixed_content():
    note = "<note>a <b>bold</b> word</note>"
    records = (
        xml(
            "a",
            f"<Firm xmlns='' xmlns:x='urn:x'><x:name lang='en'>Fir</x:name>{note}</Firm>",
            "<by xmlns=''>z</by>",
        ),
        xml("b", "<Firm xmlns=''><name xmlns='urn:x'>Fir Ltd</name><name>other</name></Firm>"),
    )
    merged = golden(merger_of({"options": {}}, None), *records, pins={"unit cost": 3})

    tree = etree.fromstring(merged.content)
    assert merged.uri.endswith("E1.xml")
    assert [(e.tag, e.text, dict(e.attrib)) for e in tree.find(f"{{{ES}}}instance/Firm")] == [
        ("{urn:x}name", "Fir", {"lang": "en"}),
        ("{urn:x}name", "Fir Ltd", {}),
        ("note", "a ", {}),
        ("name", "other", {}),
        ("unit_20_cost", "3", {}),
    ]
    assert "".join(tree.find(".//note").itertext()) == "a bold word"
    assert tree.findtext(f"{{{ES}}}headers/by") == "z"
    assert [e.text for e in tree.findall("*/{*}sources/{*}source/{*}name")] == ["a", "b"]


def test_xml_triples_survive():
    terms = "<subject>urn:s</subject><predicate>urn:p</predicate><object xml:lang='no'>hei</object>"
    triple = f"<triple xmlns='http://marklogic.com/semantics'>{terms}</triple>"
    merged = golden(merger_of({}, None), xml("a", "<n>1</n>", triple), xml("b", "<n>2</n>"))
    assert embedded_triples(Documents.of([merged]))["triple"].to_list() == ['<urn:s> <urn:p> "hei"@no']


def test_json_and_xml_members_merge_as_json():
    instance = (
        "<Supplier xmlns=''><staff>7</staff><depot><Place><town>A</town></Place></depot><x/></Supplier>"
    )
    merged = golden(merger_of(step()), xml("crm", instance), supplier("erp/1", staff=7, depot={"town": "A"}))
    assert envelope(merged)["instance"]["Supplier"] == {"staff": 7, "depot": {"Place": {"town": "A"}}}


@pytest.mark.parametrize(
    ("pins", "changes"),
    [
        ({"name": "Pine"}, {"name": "Pine"}),
        ({"name": None, "sites.town": None}, {"name": None}),
        ({"staff": "12", "tax": 300, "tags": "x"}, {"staff": 12, "tax": "300", "tags": ["x"]}),
        ({"depot.road": "Hill"}, {"depot": {"town": "A", "road": "Hill"}}),
        ({"depot.town": "C", "depot": {"road": "R"}}, {"depot": {"road": "R", "town": "C"}}),
        ({"sites.town": "D"}, {"sites": [{"town": "D"}]}),
    ],
)
@pytest.mark.parametrize("others", [[], [supplier("web/1", name="Elm")]], ids=["alone", "merged"])
def test_pins_outrank_rules(pins, changes, others):
    own = {"name": "Fir", "depot": {"town": "A"}}
    found = values(merger_of(step(TRUST)), supplier("erp/1", **own), *others, pins=pins)
    assert found == {name: value for name, value in (own | changes).items() if value is not None}


def test_a_pinned_value_is_credited_to_no_record():
    merged = merge(
        merger_of(step(TRUST)), PLACES, pins={"E1": {"depot.road": "Hill"}}, properties=SUPPLIER.leaves()
    )
    assert merged.origins.select("property", "row").rows() == [("depot.road", None), ("depot.town", 0)]


@pytest.mark.parametrize(
    ("options", "event", "expected"),
    [
        (step(), Event.MERGE, "raw Supplier sm-Supplier-mastered sm-Supplier-merged"),
        (step(collections=["out"]), Event.ARCHIVE, "raw sm-Supplier-archived out"),
        (step(targetCollections={"onNoMatch": {"set": ["only"], "add": ["x"]}}), Event.NO_MATCH, "only"),
        (
            step(targetCollections={"onArchive": {"add": ["x", ""], "remove": ["x", "raw"]}}),
            Event.ARCHIVE,
            "sm-Supplier-archived x",
        ),
        ({"options": {}}, Event.MERGE, "raw Supplier mdm-content mdm-merged"),
        (
            {"options": {"collections": {"merged": None, "content": ["a", "b"]}}},
            Event.MERGE,
            "raw Supplier a b",
        ),
        ({"options": {"collections": {"notification": "inbox"}}}, Event.NOTIFICATION, "raw Supplier inbox"),
    ],
)
def test_events_change_collections(options, event, expected):
    assert merger_of(options).collections_for(event, {"/a": ["raw"], "/b": ["Supplier"]}) == expected.split()


def test_archived_members_leave_the_content_collections_of_the_match_options():
    merger = merger_of({"options": {}}, content_collections=["pool"])
    records = Documents.of([supplier("erp/1", collections=["pool", "raw"]), supplier("erp/2")])
    assert merger.archived(records).to_list() == [["raw", "mdm-archived"], ["mdm-archived"]]
