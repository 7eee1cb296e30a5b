"""Three systems' files of the same invented customers, each in its own words and with ids that overlap."""

import polars as pl

from semhub.model.columns import Columns
from tests.support.labelled import Inventor, customers

IDS = {"crm": "Cust No", "billing": "acct_no", "shop": "c1"}
COLUMNS = Columns(per_source={source: {"id": header} for source, header in IDS.items()})
ID_FLAGS = [word for source, header in IDS.items() for word in ("--id", f"{source}={header}")]


def customer_tables(households=120, seed=1):
    """The table of each source, and the true person of each record by its key."""
    make, rows, truth = Inventor(seed), {source: [] for source in IDS}, {}
    people = [person for _ in range(households) for person in customers(make, 0.6)]
    make.shuffle(people)
    for number, person in enumerate(people):
        for row in person:
            source = dict(zip("abc", IDS, strict=True))[row["source"]]
            rows[source].append(_SPELLINGS[source](id_ := f"{len(rows[source]) + 1:03}", row))
            truth[f"{source}/{id_}"] = number
    return {source: pl.DataFrame(own, infer_schema_length=None) for source, own in rows.items()}, truth


def write_files(folder, tables):
    for source, table in tables.items():
        table.write_csv(folder / f"{source}.csv")
    return [folder / f"{source}.csv" for source in tables]


def groups(rows):
    """The sets of record keys that share an entity, from rows of source, id and entity."""
    found = {}
    for source, id_, entity in rows:
        found.setdefault(entity, set()).add(f"{source}/{id_}")
    return set(map(frozenset, found.values()))


def groups_in(hub, entity_type="Customer"):
    query = f"SELECT source, source_id, entity_id FROM semhub.crosswalk WHERE entity_type = '{entity_type}'"
    return groups(hub.sql(query).to_polars().rows())


def _crm(id_, row):
    given, _, family = row["name"].rpartition(" ")
    return {
        "Cust No": id_,
        "First Name": given or None,
        "Surname": family,
        "DOB": row["born"],
        "E-mail": row["email"],
        "Tel": row["phone"],
        "Street Address": row["street"],
        "Town": row["town"],
        "Post Code": row["postcode"],
    }


def _billing(id_, row):
    day, month, year = (row["born"] or "//").split("/")
    return {
        "acct_no": id_,
        "account_holder": row["name"],
        "addr1": row["street"].upper(),
        "city": row["town"].upper(),
        "zip": row["postcode"],
        "phone_number": row["phone"],
        "birth_date": row["born"] and f"{month}/{day}/{year}",
        "balance": f"{int(id_) * 7 % 300}.50",
    }


def _shop(id_, row):
    given, _, family = row["name"].rpartition(" ")
    born = row["born"] and "-".join(reversed(row["born"].split("/")))
    values = id_, row["email"], family, given or None, row["postcode"], born, row["town"]
    return {f"c{number}": value for number, value in enumerate(values, 1)}


_SPELLINGS = {"crm": _crm, "billing": _billing, "shop": _shop}
