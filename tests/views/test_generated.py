"""The views and triples that a model gives."""

import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub.model.documents import Document, Documents, Format
from semhub.model.entity_types import Definition, EntityType, ForeignKey, Property, RelatedConcept
from semhub.model.templates import OWNER, ColumnRule, RowRule, Template, ViewName
from semhub.paths.terms import RELATIVE_BASE
from semhub.views.extraction import Extractor
from semhub.views.generated import EntityColumns


def definition(name, *properties, **more):
    return Definition(name, {each.name: each for each in properties}, **more)


PET = EntityType(
    "Pet",
    {
        "Pet": definition(
            "Pet",
            Property("id", "integer"),
            Property("nick-name"),
            Property("tags", many=True),
            Property("home", None, "Place"),
            Property("visits", None, "Visit", many=True),
            Property("keeper", foreign_key=ForeignKey("Person", "code")),
            primary_key="id",
            concepts=(RelatedConcept("tags", "isLike", "Trait"),),
        ),
        "Visit": definition("Visit", Property("day", "date"), Property("at", None, "Place")),
        "Place": definition("Place", Property("code"), Property("city"), primary_key="code"),
    },
)
REX = {
    "id": 1,
    "nick-name": "Rex",
    "tags": ["good boy", ""],
    "home": {"Place": {"code": "H", "city": "Oslo"}},
    "visits": [{"Visit": {"at": {"Place": {"code": "V"}}}}, {"day": "not a date"}],
    "keeper": "k1",
}
LINKS = pl.DataFrame({"entity_id": ["E0"], "property": ["keeper"], "target_entity_id": ["E9"]})


def envelope(instance):
    wrapped = {"envelope": {"headers": {}, "instance": {"info": {"title": "Pet"}, "Pet": instance}}}
    return Document("/pet", json.dumps(wrapped, separators=(",", ":")))


def extracted(documents, first=0, templates=()):
    ids = pl.Series([f"E{number}" for number in range(first, first + len(documents))])
    found = Extractor(templates, {"Pet": PET}).rows(Documents.of(documents), EntityColumns("Pet", ids, LINKS))
    return {view.view: frame.drop(OWNER) for view, frame in found.items()}


def test_columns():
    assert {
        view.view: schema.names() for view, schema in Extractor([], {"Pet": PET}).views("Pet").items()
    } == {
        "Pet": ["id", "nick_name", "home", "keeper", "_entity_id", "keeper_entity_id"],
        "Pet_tags": ["id", "tags", "_entity_id"],
        "Pet_visits": ["id", "visits_DataHubGeneratedPrimaryKey", "_entity_id"],
        "Visit": ["day", "at", "DataHubGeneratedPrimaryKey", "_entity_id"],
        "Place": ["code", "city", "_entity_id"],
    }


def test_rows_of_arrays_and_structures_join_by_key():
    assert {view: frame.rows() for view, frame in extracted([envelope(REX)]).items()} == {
        "Pet": [(1, "Rex", "H", "k1", "E0", "E9")],
        "Pet_tags": [(1, "good boy", "E0")],
        "Pet_visits": [(1, "E0/visits/1", "E0"), (1, "E0/visits/2", "E0")],
        "Visit": [(None, "V", "E0/visits/1", "E0"), (None, None, "E0/visits/2", "E0")],
        "Place": [("H", "Oslo", "E0"), ("V", None, "E0")],
    }


def test_an_xml_envelope_that_lacks_its_key_still_has_a_row():
    instance = '<instance><Pet xmlns=""><nick-name>Mo</nick-name></Pet></instance>'
    content = f'<envelope xmlns="http://marklogic.com/entity-services">{instance}</envelope>'
    assert extracted([Document("/x", content, Format.XML)], 1)["Pet"].rows() == [
        (None, "Mo", None, None, "E1", None)
    ]


@settings(max_examples=15)
@given(
    st.lists(
        st.just(REX)
        | st.fixed_dictionaries(
            {},
            optional={
                "id": st.integers(-9, 9) | st.text(max_size=2),
                "nick-name": st.none() | st.text(max_size=3),
                "tags": st.text(max_size=1),
            },
        ),
        min_size=1,
        max_size=4,
    )
)
def test_a_large_batch_gives_the_rows_of_small_ones(instances):
    documents = [envelope(instances[number % len(instances)]) for number in range(80)]
    whole, halves = extracted(documents), [extracted(documents[:40]), extracted(documents[40:], 40)]
    assert whole.keys() == halves[0].keys()
    for view, frame in whole.items():
        assert sorted(frame.rows(), key=repr) == sorted(
            (row for half in halves for row in half[view].rows()), key=repr
        )


def test_names_that_sql_cannot_tell_apart_are_numbered():
    node = EntityType(
        "N",
        {
            "N": definition(
                "N", Property("a"), Property("A"), Property("_entity_id"), Property("up", None, "N")
            )
        },
    )
    views = Extractor([], {"N": node}).views("N")
    assert views[ViewName("N", "N")].names() == ["a", "A_2", "_entity_id_2", "up", "_entity_id"]
    assert ViewName("N", "N_embedded") in views


def test_a_template_replaces_the_generated_view_of_its_name():
    own = Template(
        "//Pet",
        rows=(RowRule(ViewName("Pet", "Pet"), (ColumnRule("loud", "string", "upper-case(nick-name)"),)),),
    )
    assert extracted([envelope(REX)], templates=[own])["Pet"].rows() == [("REX",)]


@pytest.mark.parametrize(("instance", "count"), [(REX, 3), ({"id": 2}, 0)])
def test_related_concepts(instance, count):
    found = Extractor([], {"Pet": PET}).triples(
        Documents.of([envelope(instance)]), "Pet", pl.Series(["<urn:rex>"])
    )
    expected = [
        "<urn:rex> <isLike> <goodboy>",
        f"<{PET.iri}> <http://www.marklogic.com/data-hub#relatedConcept> <Trait>",
        "<Trait> <http://www.marklogic.com/data-hub#conceptPredicate> <isLike>",
    ]
    assert [triple.replace(RELATIVE_BASE, "") for triple in found["triple"]] == expected[:count]
