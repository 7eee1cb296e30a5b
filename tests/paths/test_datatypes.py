from datetime import UTC, date, datetime, time

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub.paths.datatypes import DATATYPES, cast, cast_text, dtype_of, typed

CASTS = [
    ("integer", " +007 ", "7"),
    ("integer", "-0", "0"),
    ("integer", "100.0", "100"),
    ("integer", "2.5", None),
    ("integer", "1_000", None),
    ("integer", "٣", None),
    ("integer", "123456789012345678901", "123456789012345678901"),
    ("int", "2147483648", None),
    ("long", "9" * 60, None),
    ("unsignedLong", "18446744073709551615", "18446744073709551615"),
    ("positiveInteger", "0", None),
    ("decimal", "1.50", "1.5"),
    ("decimal", "-.5", "-0.5"),
    ("decimal", "10.", "10"),
    ("decimal", "1,5", None),
    ("decimal", "1e3", None),
    ("double", "+1.0E3", "1E3"),
    ("double", "NaN", None),
    ("boolean", "1", "true"),
    ("boolean", "Yes", None),
    ("date", "2024-02-29", "2024-02-29"),
    ("date", "1900-02-29", None),
    ("date", "2024-04-31", None),
    ("date", "12/26/2012", None),
    ("dateTime", "2024-01-02T03:04:05.500+00:00", "2024-01-02T03:04:05.5Z"),
    ("dateTime", "2024-01-02", None),
    ("time", "23:59:60", None),
    ("dayTimeDuration", "P1DT2H", "P1DT2H"),
    ("dayTimeDuration", "PT", None),
    ("string", " as it is ", " as it is "),
]


def on_a_column(function, texts, datatype):
    """Long enough to be done on columns."""
    frame = pl.DataFrame({"text": texts * 70}, {"text": pl.String})
    return frame.select(function(pl.col("text"), datatype)).to_series().head(len(texts))


@pytest.mark.parametrize(("datatype", "text", "expected"), CASTS)
def test_text_casts_to_its_canonical_form(datatype, text, expected):
    assert cast_text(text, datatype) == on_a_column(cast, [text], datatype)[0] == expected


@settings(max_examples=60)
@given(
    st.lists(st.text("0019.+-eE ", max_size=6) | st.sampled_from([text for _, text, _ in CASTS]), min_size=9),
    st.sampled_from(sorted(DATATYPES)),
)
def test_a_column_casts_as_each_value_does(texts, datatype):
    expected = [cast_text(text, datatype) for text in texts]
    assert on_a_column(cast, texts, datatype).to_list() == expected
    assert all(cast_text(text, datatype) == text for text in expected if text is not None)


@pytest.mark.parametrize(
    ("datatype", "text", "expected"),
    [
        ("integer", "07", 7),
        ("decimal", "1.50", 1.5),
        ("boolean", "0", False),
        ("date", "2024-01-02-08:00", date(2024, 1, 2)),
        ("time", "03:04:05.25", time(3, 4, 5, 250_000)),
        ("dateTime", "2024-01-02T03:04:05", datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)),
        ("dateTime", "2024-01-02T03:04:05.5-01:00", datetime(2024, 1, 2, 4, 4, 5, 500_000, tzinfo=UTC)),
    ],
)
def test_text_becomes_typed_values(datatype, text, expected):
    values = on_a_column(typed, [text, "x", None], datatype)
    assert (values.to_list(), values.dtype) == ([expected, None, None], dtype_of(datatype))
