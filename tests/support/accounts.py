"""A small project of accounts, child accounts and contacts, from two sources."""

import polars as pl

from semhub.hierarchy.tables import INPUTS
from tests.support.suppliers import model, write

TEXT = {"datatype": "string"}
TO_ACCOUNT = TEXT | {
    "relatedEntityType": "http://example.org/account-1.0.0/account",
    "joinPropertyName": "id",
}
ACCOUNT = ("id", "source", "parentid", "name", "phone", "street", "city")
CONTACT = ("id", "source", "accountid", "title", "email")


def write_project(folder, lookup=TO_ACCOUNT, pii=(), **more):
    account = {"id": TEXT, "parentid": lookup, **dict.fromkeys(ACCOUNT[3:], TEXT), **more}
    contact = {"id": TEXT, "accountid": lookup, **dict.fromkeys(CONTACT[3:], TEXT)}
    write(folder, "entities/account.entity.json", model("account", account, primaryKey="id"))
    write(folder, "entities/contact.entity.json", model("contact", contact, primaryKey="id", pii=list(pii)))
    return folder


def table(columns, *rows):
    """From rows such as `"M1,,Fir"`. Missing cells are blank."""
    cells = [
        [cell or None for cell in [*row.split(","), *[""] * len(columns)][: len(columns)]] for row in rows
    ]
    return pl.DataFrame(cells, dict.fromkeys(columns, pl.String), orient="row")


def load(hub, entity_type, records):
    return hub.load(records, entity_type, id="id", source="source")


def inputs(roots, keys=(), remaps=(), excluded=(), functions=(), bases=(), groups=()):
    given = (roots, keys, remaps, excluded, functions, bases, groups)
    return {
        name: table(shape.columns, *rows) for (name, shape), rows in zip(INPUTS.items(), given, strict=True)
    }
