import polars as pl
import pytest

from semhub.learning.profiling import profile
from tests.support import labelled as sets


def anonymous(kind):
    """A table whose headers say nothing, and what each column was called."""
    table = sets.labelled(kind, 600, 0.3).drop("id", "source", "cluster")
    names = {f"c{number}": name for number, name in enumerate(table.columns)}
    return table.rename(dict(zip(names.values(), names, strict=True))), names


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (
            sets.customers,
            "name:given-name name:surname born:birth-date email:email phone:phone street:address postcode:postcode",
        ),
        (sets.companies, "name:organisation tax:identifier street:address phone:phone"),
        (sets.products, "title:text title:codes model:identifier price:number brand:name"),
        (sets.songs, "title:text artist:text album:text track:category"),
    ],
)
def test_roles_follow_from_values_alone(kind, expected):
    table, names = anonymous(kind)
    found = {f"{names[field.property]}:{field.role}" for field in profile(table).fields}
    assert found >= set(expected.split())


def test_columns_that_are_no_evidence_are_named_with_the_reason():
    table = sets.labelled(sets.companies, 300, 0.3).select("name", "street")
    rows = range(len(table))
    table = table.with_columns(
        pl.Series("number", [f"C{1000 + row}" for row in rows]),
        pl.Series("seen", [f"2024-03-{row % 28 + 1:02} {row % 24:02}:{row % 59:02}:00" for row in rows]),
        country=pl.lit("GB"),
        nothing=pl.lit(None, pl.String),
        label=pl.col("name").str.to_uppercase(),
    )
    ignored = profile(table.with_columns(label=pl.when(pl.int_range(pl.len()) > 5).then("label"))).ignored
    assert ignored == {
        "number": "it numbers the rows",
        "seen": "it is a timestamp",
        "country": "it has one value",
        "nothing": "it is empty",
        "label": "it repeats name",
    }


def test_a_whole_name_beside_its_parts_counts_once():
    table = sets.labelled(sets.customers, 400, 0.3).select("name", "born")
    words = pl.col("name").str.split(" ").list
    found = profile(table.with_columns(given=words.first(), family=words.last()))
    assert {field.property for field in found.fields} == {"given", "family", "born"}
    assert "name" in found.ignored


def test_values_that_stray_into_the_title_are_noticed():
    fields = {field.name: field for field in profile(sets.labelled(sets.songs, 800, 0.5).drop("id")).fields}
    assert set(fields["title"].may_hold) == {"artist", "album"}
    assert fields["artist"].may_hold == ()
