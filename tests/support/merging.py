"""Suppliers to merge, and short ways to say how."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from semhub.merging.merger import Merger
from semhub.model.documents import Document, Documents
from semhub.model.entity_types import Definition, EntityType, Property
from semhub.paths.envelopes import json_envelope
from semhub.paths.instances import instance_of
from semhub.project.merge_options.reader import read_merge_options


def definition(name, *properties, **more):
    listed = [Property(p) if isinstance(p, str) else p for p in properties]
    return Definition(name, {p.name: p for p in listed}, **more)


SUPPLIER = EntityType(
    "Supplier",
    {
        "Supplier": definition(
            "Supplier",
            *("name", "tax", "phone", "street", "city", "status", "changed"),
            Property("staff", "integer"),
            Property("credit", "decimal"),
            Property("active", "boolean"),
            Property("tags", many=True),
            Property("depot", None, "Place"),
            Property("sites", None, "Place", many=True),
            Property("contacts", None, "Contact", many=True),
        ),
        "Place": definition("Place", "road", "town"),
        "Contact": definition("Contact", "role", "email", "mobile", primary_key="role"),
    },
)


def weights(length=None, time=None, **sources):
    listed = [{"sourceName": name, "weight": weight} for name, weight in sources.items()]
    return {"priorityOrder": {"lengthWeight": length, "timeWeight": time, "sources": listed}}


TRUST = {"maxValues": 1, "rankBy": ["trust", "newest"], **weights(erp=3, crm=2, web=1)}


def step(default=None, rules=None, **more):
    return {
        "targetEntityType": "Supplier",
        "mergeStrategies": [{"strategyName": "usual", "default": True, **default}] if default else [],
        "mergeRules": [{"entityPropertyPath": name, **said} for name, said in (rules or {}).items()],
        **more,
    }


def merger_of(options, entity_type=SUPPLIER, resources=None, **more):
    models = {entity_type.name: entity_type} if entity_type else {}
    return Merger(read_merge_options(options, models, "merge.json", False), entity_type, resources, **more)


def supplier(key, day=None, headers=None, triples=(), collections=(), **instance):
    source, _, source_id = key.partition("/")
    return Document(
        f"/{key}.json",
        json_envelope(SUPPLIER, instance, headers or {}, triples),
        collections=collections,
        source=source,
        source_id=source_id,
        updated=day and datetime(2024, 3, day, tzinfo=UTC),
    )


def merge(merger, *entities, pins=None, properties=()):
    """Each list of records becomes an entity: E1, E2 and so on, in which order they come back."""
    ids = [f"E{n}" for n, records in enumerate(entities, start=1) for _ in records]
    members = pl.DataFrame({"entity_id": ids}, {"entity_id": pl.String}).with_row_index("row")
    merged = merger.merge(Documents.of(r for records in entities for r in records), members, pins, properties)
    order = merged.entity_ids.str.slice(1).cast(int).arg_sort()
    golden, served = merged.golden.take(order), merged.served.take(order)
    return replace(merged, entity_ids=merged.entity_ids[order], golden=golden, served=served)


def golden(merger, *records, pins=None):
    merged = merge(merger, records, pins=pins and {"E1": pins})
    assert not merged.failures
    return next(iter(merged.golden))


def values(merger, *records, pins=None):
    return instance_of(golden(merger, *records, pins=pins), merger.entity_type)


def envelope(document):
    return json.loads(document.content)["envelope"]
