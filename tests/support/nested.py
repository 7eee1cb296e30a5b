"""Random readers, nested as sources send them, and the mapping that reads them."""

import math
from contextlib import contextmanager

import pytest

from semhub.model.documents import Documents
from semhub.paths import recovery
from semhub.paths.conversion import json_to_elements
from semhub.paths.parsing import Numeral, dump_json, dump_xml
from tests.support.mapping import STAMP, batch, mapper

TEXTS = ["Ash", "ash", "Ash Lane", 'say "hi"', "a\\b\r\n", "<&>", "Ål 森", " ", "", "n/a"]
PLACE = {"street": "road", "city": "town", "floor": "floor"}
PROPERTIES = {
    "card": "id",
    "name": "name/last",
    "phone": "lower-case(phone)",
    "fines": "fines",
    "active": "active",
    "tags": "tag",
    "home": {"sourcedFrom": "home", "properties": PLACE},
    "visits": {"sourcedFrom": "visit", "properties": PLACE},
}


@contextmanager
def only_parsing():
    """Within it, every batch counts as too small to be worth working on by column."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recovery, "QUICKER_PARSED", math.inf)
        for module in ("paths.columns", "paths.instances", "merging.merger", "views.generated"):
            patch.setattr(f"semhub.{module}.FEW", math.inf)
        yield


def some(rng, **values):
    return {name: value for name, value in values.items() if rng.random() < 0.75}


def random_place(rng):
    return some(rng, road=rng.choice(TEXTS[:4]), town=rng.choice(TEXTS), floor=rng.choice([1, "02", None]))


def random_reader(rng, number):
    return {"id": number} | some(
        rng,
        name={"last": rng.choice(TEXTS)},
        phone=rng.choice(TEXTS),
        fines=rng.choice([Numeral("1.50"), "1.5", 3, " "]),
        active=rng.choice([True, "0"]),
        tag=rng.choices(TEXTS, k=rng.randrange(4)),
        home=random_place(rng),
        visit=[random_place(rng) for _ in range(rng.randrange(4))],
    )


def staged(instance, format_, source="crm"):
    headers = {"sources": [{"name": source}], "createdOn": "then"}
    if format_ == "json":
        return dump_json({"envelope": {"headers": headers, "triples": [], "instance": instance}})
    headers, instance = ("".join(map(dump_xml, json_to_elements(each))) for each in (headers, instance))
    return (
        f'<es:envelope xmlns:es="http://marklogic.com/entity-services"><es:headers>{headers}</es:headers>'
        f"<es:triples></es:triples><es:instance>{instance}</es:instance></es:envelope>"
    )


def mapped_readers(rng, format_, count=90) -> Documents:
    """Records that carry their columns."""
    sources = (
        staged({"reader": random_reader(rng, n)}, format_, rng.choice(["erp", "crm", "web"]))
        for n in range(count)
    )
    mapping = mapper(PROPERTIES, expressionContext="/reader", targetFormat=format_)
    return mapping.map(batch(*sources), STAMP, "ann").records["Reader"]
