import json

import polars as pl
import pytest

from semhub.model.documents import Documents
from semhub.paths.conversion import json_to_elements
from semhub.paths.envelopes import envelopes, json_envelope
from semhub.paths.instances import entity_type_of, instance_of, leaf_values, redact, replace_values
from semhub.paths.xml_envelopes import xml_envelope, xml_instance
from tests.support.mapping import MODELS, batch, document

READER = MODELS["Reader"]
ANN = {
    "card": 7,
    "name": "Ann",
    "phone": "SECRET",
    "active": False,
    "tags": ["a", "b"],
    "home": {"street": "SECRET", "city": "York"},
    "visits": [{"city": "Bath"}, {"street": "SECRET", "city": "Hull"}],
}
HEADERS = {"sources": [{"name": "crm", "file": "SECRET"}], "note": "SECRET"}
BOTH = pytest.mark.parametrize(
    "content",
    [
        pytest.param(json_envelope(READER, ANN, HEADERS, ["SECRET"], {"raw": "SECRET"}), id="json"),
        pytest.param(
            xml_envelope(json_to_elements(HEADERS), [], xml_instance(READER, ANN), "SECRET"), id="xml"
        ),
    ],
)


def changes(*rows):
    schema = {"row": pl.UInt32, "property": pl.String, "old": pl.String, "new": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


@BOTH
def test_an_instance_is_typed_and_unwrapped(content):
    assert instance_of(document(content), READER) == ANN
    assert entity_type_of(batch(content, {"Reader": {}}), MODELS).to_list() == ["Reader", None]


@BOTH
def test_leaves_know_which_value_holds_them(content):
    leaves = leaf_values(batch(content), READER).filter(pl.col("property").is_in(["tags", "visits.city"]))
    assert leaves.rows() == [
        (0, "tags", "", 0, "a"),
        (0, "tags", "", 1, "b"),
        (0, "visits.city", "visits/1", 0, "Bath"),
        (0, "visits.city", "visits/2", 1, "Hull"),
    ]


def test_with_no_model_the_document_gives_the_shape():
    content = {"envelope": {"instance": {"info": {"title": "T"}, "T": {"a": [1], "b": {"c": "x", "d": ""}}}}}
    assert instance_of(document(content), None) == {"a": [1], "b": {"c": "x"}}
    assert leaf_values(batch(content), None).rows() == [(0, "a", "", 0, "1"), (0, "b.c", "b/1", 0, "x")]


@BOTH
def test_values_are_replaced_set_and_removed(content):
    edits = changes(
        (1, "card", "7", "8"),
        (1, "tags", "a", "b"),
        (1, "visits.city", "Hull", "Leeds"),
        (1, "born", None, "2000-01-02"),
        (1, "name", "Ann", None),
    )
    untouched, edited = replace_values(batch(content, content), READER, edits)
    found = instance_of(edited, READER)
    assert untouched.content == content
    assert (found["card"], found["tags"], found["born"], found.get("name")) == (8, ["b"], "2000-01-02", None)
    assert [visit["city"] for visit in found["visits"]] == ["Bath", "Leeds"]


def test_flat_columns_follow_a_replacement():
    content, flat = envelopes(READER, pl.DataFrame({"card": ["1", "2"], "fines": ["1.50", "2.50"]}), "{}")
    documents = Documents.from_columns(content.to_frame().with_columns(uri=pl.lit("/r")), flat)
    replaced = replace_values(documents, READER, changes((1, "card", "2", "3")))
    assert replaced.flat.columns["card"].to_list() == ["1", "3"]
    assert '{"card":3,"fines":2.50}' in replaced.frame["content"][1]


@BOTH
def test_redaction_leaves_only_what_is_not_personal(content):
    [redacted] = redact(batch(content), READER)
    assert "SECRET" not in redacted.content
    assert "crm" in redacted.content
    assert instance_of(redacted, READER)["visits"] == [{"city": "Bath"}, {"city": "Hull"}]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param({"name": "Ann", "phone": "SECRET", "other": "SECRET"}, id="no envelope"),
        pytest.param(
            {"envelope": {"instance": [{"Reader": {"name": "Ann"}}, {"phone": "SECRET"}]}}, id="array"
        ),
        pytest.param({"Reader": {"name": ["Ann", {"phone": "SECRET"}], "home": "SECRET"}}, id="wrong shapes"),
        pytest.param('<Reader phone="SECRET">SECRET<!--SECRET--><name>Ann</name>SECRET</Reader>', id="xml"),
    ],
)
def test_redaction_holds_for_documents_of_any_shape(content):
    [redacted] = redact(batch(content), READER)
    assert "SECRET" not in redacted.content
    assert "Ann" in redacted.content


def test_an_envelope_wraps_each_structure_in_its_type():
    instance = json.loads(json_envelope(READER, {"visits": [{"city": "Bath"}]}, {}))["envelope"]["instance"]
    assert instance["Reader"] == {"visits": [{"Place": {"city": "Bath"}}]}
