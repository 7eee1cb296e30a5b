import polars as pl
import pytest

from semhub.learning.alignment.aligner import align
from semhub.model.errors import InputError
from semhub.model.person_names import family_name, given_name
from tests.support import labelled as sets
from tests.support.customer_files import IDS, customer_tables

TABLES = {source: table.drop(IDS[source]) for source, table in customer_tables()[0].items()}
CRM = TABLES["crm"]


def aligned(first, second, corrections=None):
    """For each property of the first table that the second feeds, the columns that do."""
    feeds = align([("a", first), ("b", second)], corrections).feeds
    return {name: " + ".join(feed.columns) for name, feed in feeds[1].items() if name in feeds[0]}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Surname", "LAST_NAME", True),
        ("custLastNm", "Nachname", True),
        ("Date of Birth", "dob", True),
        ("Billing ZIP", "bill_postcode", True),
        ("Tel #", "phone_no", True),
        ("address.city", "Town", True),
        ("name.first", "Forename", True),
        ("USt-IdNr.", "vatId", True),
        ("first_name", "last_name", False),
        ("last_login", "last_name", False),
        ("name", "spouse_name", False),
        ("billing_zip", "shipping_zip", False),
        ("phone", "fax", False),
    ],
)
def test_headers_decide_where_values_say_nothing(one, other, same):
    assert bool(aligned(pl.DataFrame({one: ["a"]}), pl.DataFrame({other: ["b"]}))) == same


def test_titles_align_though_each_source_words_them_in_its_own_way():
    shop = pl.DataFrame({"Title": ["Arko GX-12 18V Cordless Drill", "Belt TS-40 Jigsaw"]})
    catalogue = pl.DataFrame({"product name": ["Angle Grinder 36 Volt", "Orbital Sander"]})
    assert aligned(shop, catalogue) == {"Title": "product name"}


def test_texts_align_if_duplicates_share_most_of_their_words():
    table = sets.labelled(sets.companies, 200, 0).select(
        "phone", "tax", "town", what=pl.col("name") + " Group"
    )
    other = table.select("phone", "tax", "town", c9="The " + pl.col("what"), c8=pl.col("what").reverse())
    assert aligned(table, other)["what"] == "c9"


def test_nameless_columns_are_aligned_by_their_values():
    expected = {
        "E-mail": "c2",
        "Surname": "c3",
        "First Name": "c4",
        "Post Code": "c5",
        "DOB": "c6",
        "Town": "c7",
    }
    assert aligned(CRM, TABLES["shop"]) == expected
    assert aligned(TABLES["shop"], CRM) == {name: name for name in expected}


def test_numbered_headers_do_not_count_against_the_values():
    shop = TABLES["shop"]
    assert aligned(shop, shop.rename({"c3": "c4", "c4": "c3"}))["c3"] == "c4"


@pytest.mark.parametrize("order", [("crm", "billing"), ("billing", "crm")])
def test_whole_names_fill_given_and_family_names(order):
    tables = [TABLES[source] for source in order]
    rows = align(list(zip(order, tables, strict=True))).apply(tables).drop_nulls("account_holder")
    assert (rows["First Name"] + " " + rows["Surname"] == rows["account_holder"]).mean() > 0.95


@pytest.mark.parametrize(
    ("whole", "given", "family"),
    [
        ("Dr Ann M. de Vries", "Ann", "de Vries"),
        ("de Vries, Ann", "Ann", "de Vries"),
        ("John Smith, Jr.", "John", "Smith"),
        ("Mr Smith", None, "Smith"),
        ("Mr", None, None),
    ],
)
def test_parts_of_a_name(whole, given, family):
    assert (given_name(whole), family_name(whole)) == (given, family)


def test_what_only_looks_alike_stays_apart():
    rows = pl.int_range(pl.len())
    ours = CRM.with_columns(id=rows, joined=pl.format("2021-03-{}", rows % 9 + 10), vip=rows % 2 == 0)
    theirs = ours.reverse().select(
        "E-mail",
        "Surname",
        id=rows,
        last_seen=pl.format("2021-03-{}", rows % 7 + 10),
        opted_out=rows % 3 == 0,
        spouse_name=pl.col("First Name").shuffle(1),
        branch=pl.col("Town").shuffle(1),
    )
    assert aligned(ours.cast(pl.String), theirs.cast(pl.String)).keys() == {"E-mail", "Surname"}


def test_a_column_with_two_equal_candidates_stays_apart():
    emails = CRM["E-mail"].drop_nulls()
    assert not aligned(
        pl.DataFrame({"home": emails[:20], "other": emails[20:40]}), emails[40:].to_frame("c1")
    )


def test_one_header_over_different_kinds_of_value_is_two_properties():
    assert not aligned(CRM.select(contact="E-mail"), CRM.select("Town", contact="Tel"))


def test_dates_are_read_in_the_order_of_their_own_file():
    tables = [
        pl.DataFrame({"born": dates})
        for dates in (["03/04/1990", "31/01/1990", "?"], ["03/04/1990", "01/31/1990"])
    ]
    alignment = align(list(zip("ab", tables, strict=True)))
    assert alignment.is_trivial
    assert alignment.apply(tables)["born"].to_list() == [
        "1990-04-03",
        "1990-01-31",
        "?",
        "1990-03-04",
        "1990-01-31",
    ]


def test_map_moves_parts_joins_and_drops():
    corrections = {"b.c3": "town", "b.c7": "Town", "b.c2": "login", "b.c5": ""}
    alignment = align([("a", CRM), ("b", TABLES["shop"])], corrections)
    fed = {name: feed.columns for name, feed in alignment.feeds[1].items()}
    assert fed == {"login": ("c2",), "Town": ("c3", "c7"), "First Name": ("c4",), "DOB": ("c6",)}


def test_map_of_an_unknown_column_suggests_one():
    with pytest.raises(InputError, match=r"Did you mean a\.Surname"):
        aligned(CRM, CRM, {"a.Surnme": "x"})
