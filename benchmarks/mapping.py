"""Mapping beside its floors: reading the file, and elementpath evaluating each expression on each record."""

import argparse
import json
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
from elementpath import XPathContext, get_node_tree
from elementpath.collations import UNICODE_CODEPOINT_COLLATION
from elementpath.xpath31 import XPath31Parser
from lxml import etree

from benchmarks.timing import Row, report, seconds
from semhub.ingest.tables import read_table
from semhub.mapping.dates import parse_date
from semhub.mapping.mapper import Mapper
from semhub.model.documents import Documents, Flat, Format, Shape
from semhub.paths.conversion import json_to_elements
from semhub.paths.parsing import dump_xml
from semhub.project.mappings import read_mapping
from semhub.project.models import read_models
from semhub.project.resources import ProjectResources

TEXTS = (
    "first",
    "middle",
    "last",
    "street",
    "city",
    "region",
    "zip",
    "country",
    "email",
    "phone",
    "employer",
)
PLAIN = {
    "id": "integer",
    **dict.fromkeys(TEXTS, "string"),
    "born": "date",
    "balance": "decimal",
    "active": "boolean",
}

NESTED = {
    "id": ("integer", "customer/id"),
    "first": ("string", "customer/name/first"),
    "last": ("string", "upper-case(customer/name/last)"),
    "full": ("string", "concat(customer/name/first, ' ', customer/name/last)"),
    "email": ("string", "lower-case(normalize-space(customer/email))"),
    "phone": ("string", "replace(customer/phone, '[^0-9]', '')"),
    "born": ("date", "parseDate(customer/born, 'DD/MM/YYYY')"),
    "street": ("string", "customer/address[kind = 'home']/street"),
    "city": ("string", "customer/address[1]/city"),
    "zip": ("string", "substring(customer/address[1]/zip, 1, 5)"),
    "employer": ("string", "customer/employer"),
    "tier": ("string", "if (count(customer/orders) > 2) then 'gold' else 'plain'"),
    "spent": ("double", "sum(customer/orders/total)"),
    "skus": ("string", "string-join(customer/orders/sku, ',')"),
    "channel": ("string", "'web'"),
}


def table(rows: int) -> pl.DataFrame:
    """Invented people, with one value in twenty missing."""
    random = np.random.default_rng(7)

    def numbers(limit: int) -> pl.Series:
        return pl.Series(random.integers(0, limit, rows))

    texts = {name: name.title() + " " + numbers(10**6).cast(pl.String) for name in TEXTS}
    typed = {
        "born": numbers(15_000).cast(pl.Date),
        "balance": numbers(10**6) / 100,
        "active": numbers(2) == 1,
    }
    filled = {name: column.set(numbers(20) == 0, None) for name, column in (texts | typed).items()}
    return pl.DataFrame({"id": range(rows), **filled})


def mapper(properties: dict[str, tuple[str, str]], folder: Path) -> Mapper:
    definition = {"properties": {name: {"datatype": datatype} for name, (datatype, _) in properties.items()}}
    models = read_models({"model": {"info": {"title": "Person"}, "definitions": {"Person": definition}}})
    expressions = {name: {"sourcedFrom": expression} for name, (_, expression) in properties.items()}
    spec = read_mapping(
        {"name": "map", "targetEntityType": "Person", "properties": expressions}, models, None, {}
    )
    return Mapper(spec, models, ProjectResources(folder), lambda uri: None)


def mapping_seconds(mapper: Mapper, documents: Documents) -> float:
    def work() -> None:
        mapped = mapper.map(documents, "2024-05-01T10:00:00Z", "ann")
        assert len(mapped.records["Person"]) == len(documents), mapped.failures

    return seconds(work, repeat=3)


def plain(rows: int, folder: Path) -> list[Row]:
    table(rows).write_csv(file := folder / "people.csv")
    reading = seconds(lambda: read_table(file), repeat=3)
    bare = seconds(lambda: pl.read_csv(file, infer_schema=False), repeat=3)
    columns = read_table(file).columns
    instance = pl.struct(pl.all()).struct.json_encode()
    staged = columns.select(
        uri="/people/" + pl.col("id") + ".json",
        content='{"envelope":{"headers":{"sources":[{"name":"crm"}]},"triples":[],"instance":'
        + instance
        + "}}",
    )
    documents = Documents.from_columns(staged, Flat(Shape(("envelope", "instance")), columns))
    mapping = mapping_seconds(mapper({name: (kind, name) for name, kind in PLAIN.items()}, folder), documents)
    what = f"15 plain paths on {rows:,} CSV rows"
    return [
        Row(what, mapping, "reading the file", reading, target=3),
        Row(what, mapping, "a bare Polars read_csv", bare),
    ]


def customer(number: int) -> dict[str, object]:
    return {
        "id": number,
        "name": {"first": f"First{number}", "last": f"Last{number % 997}"},
        "email": f" Person{number}@Example.org ",
        "phone": f"(555) 010-{number % 10_000:04}",
        "born": f"{number % 28 + 1:02}/{number % 12 + 1:02}/{1940 + number % 60}",
        "employer": f"Firm {number % 89}",
        "address": [
            {
                "kind": kind,
                "street": f"{number} Mill Lane",
                "city": "Leeds",
                "zip": f"{number % 10**5:05}-1234",
            }
            for kind in ("home", "work")
        ],
        "orders": [{"sku": f"S{order}", "total": f"{order + 1}.25"} for order in range(number % 4 + 1)],
    }


def elementpath_seconds(contents: list[str], format_: Format) -> float:
    """Compiled once, with one tree for each record. It neither casts values nor writes envelopes."""
    parser = XPath31Parser(default_collation=UNICODE_CODEPOINT_COLLATION)
    parser.external_function(lambda node, pattern: parse_date(node.string_value, pattern), name="parseDate")
    tokens = [parser.parse(expression) for _, expression in NESTED.values()]

    def element(name: str, value: object) -> ElementTree.Element:
        made = ElementTree.Element(name)
        if not isinstance(value, dict):
            made.text = str(value)
            return made
        for key, content in value.items():
            made.extend(element(key, each) for each in (content if isinstance(content, list) else [content]))
        return made

    def work() -> None:
        for content in contents:
            if format_ is Format.XML:
                tree = get_node_tree(etree.fromstring(content).getroottree())
            else:
                tree = get_node_tree(
                    ElementTree.ElementTree(element("customer", json.loads(content)["customer"]))
                )
            for token in tokens:
                assert list(token.select(XPathContext(tree)))

    return seconds(work)


def nested(rows: int, format_: Format, folder: Path) -> Row:
    values = [{"customer": customer(number)} for number in range(rows)]
    contents = [json.dumps(v) if format_ is Format.JSON else dump_xml(json_to_elements(v)[0]) for v in values]
    frame = pl.DataFrame({"uri": [f"/{n}.{format_}" for n in range(rows)], "content": contents})
    documents = Documents.from_columns(frame.with_columns(format=pl.lit(format_.value)))
    what = f"15 expressions on {rows:,} nested {format_.upper()} records"
    mapping = mapping_seconds(mapper(NESTED, folder), documents)
    return Row(
        what, mapping, "elementpath on each record", elementpath_seconds(contents, format_), target=0.5
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=1_000_000, help="CSV rows; there are a fiftieth as many nested"
    )
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        formats = (Format.JSON, Format.XML)
        report([*plain(rows, Path(folder)), *(nested(rows // 50, each, Path(folder)) for each in formats)])


if __name__ == "__main__":
    main()
