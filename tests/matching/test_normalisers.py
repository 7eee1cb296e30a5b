import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semhub.matching.normalisers import NORMALISERS, map_distinct, phone


@pytest.mark.parametrize(
    ("normaliser", "written", "expected"),
    [
        ("text", " Straße—Łódź\u00a0№5 ", "strasse lodz no5"),
        ("text", "किरण", "किरण"),
        ("identifier", "GB 12-34", "gb1234"),
        ("name", "O'Neil, Dr. Séan", "sean oneil"),
        ("name", "Ada Quill, Ph.D.", "ada quill"),
        ("name", "Tom Quill, Jr.", "tom quill jr"),
        ("name", "Иван", "ivan"),
        ("company", "Alder & Sons, Ltd.", "alder sons"),
        ("company", "SAS", "sas"),
        ("company", "The Limited", "limited"),
        ("address", "9 North Dock Road", "9 n dock rd"),
        ("phone", "+1 (202) 555-0143 ext. 9", "2025550143"),
        ("phone", "1-202-555-0143", "2025550143"),
        ("phone", "0044 20 7946 0958", "2079460958"),
        ("phone", "020 7946 0958", "2079460958"),
        ("phone", "000-0000", ""),
        ("email", "Ada <Ada.Q+shop@Alder.example>", "ada.q@alder.example"),
        ("email", "none", ""),
        ("date", "1990/3/4", "1990-03-04"),
        ("date", "19900304", "1990-03-04"),
        ("date", "1990-03-04T23:00:00-05:00", "1990-03-04"),
        ("date", "25/03/1990", "1990-03-25"),
        ("date", "March 4th, 1990", "1990-03-04"),
        ("date", "03/04/1990", "03 04 1990"),
        ("date", "March 1990", "march 1990"),
        ("number", "1,200.50", "1200.5"),
        ("number", "-0.0", "0"),
        ("number", "1e3", "1000"),
    ],
)
def test_normalisers(normaliser, written, expected):
    assert NORMALISERS[normaliser](written) == expected


def test_a_region_tells_countries_apart():
    assert phone("020 7946 0958", "GB") == phone("+44 20 7946 0958", "GB") != phone("+1 207 946 0958", "GB")


@given(st.text() | st.text("0123456789+-.,/ exMay@"))
def test_no_text_breaks_a_normaliser(written):
    assert all(isinstance(normalise(written), str) for normalise in NORMALISERS.values())


def test_each_distinct_value_is_mapped_once():
    seen = []
    mapped = map_distinct(
        pl.Series(["a", None, "b", "a"]), lambda v: seen.append(v) or v.upper(), pl.String()
    )
    assert (mapped.to_list(), seen) == (["A", None, "B", "A"], ["a", "b"])
