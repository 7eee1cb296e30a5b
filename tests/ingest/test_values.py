import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub.ingest.columns import identify
from semhub.ingest.frames import table_of
from semhub.ingest.spreadsheet import inert, revived, write_csv
from semhub.ingest.values import faults, read_values, settled
from semhub.model.columns import ColumnFormat, Columns, DateOrder
from semhub.model.errors import InputError


def read(datatype, cells, **given):
    text = pl.Series("c", cells, pl.String)
    return read_values(text, settled(text, ColumnFormat(datatype, **given))).to_list()


@pytest.mark.parametrize(
    ("datatype", "cells", "expected"),
    [
        ("date", ["01/02/2024", "31/1/2024"], ["2024-02-01", "2024-01-31"]),
        ("date", ["01/02/2024", "1/31/2024"], ["2024-01-02", "2024-01-31"]),
        ("date", ["31.01.2024", "1985-03-04", "2024/2/1"], ["2024-01-31", "1985-03-04", "2024-02-01"]),
        ("date", ["1 Feb 2024", "February 1st, 2024", "01FEB2024", "20240201"], ["2024-02-01"] * 4),
        ("date", ["03/03/2024"], ["2024-03-03"]),
        ("date", ["30/02/2024", "1/2/55", "45322", "soon"], [None] * 4),
        (
            "dateTime",
            ["1/31/2024 12:05 AM", "2024-01-31 9:00+0100"],
            ["2024-01-31T00:05:00", "2024-01-31T09:00:00+01:00"],
        ),
        ("time", ["3:04 pm"], ["15:04:00"]),
        ("decimal", ["1.234", "2,5", "1.234.567,80"], ["1234", "2.5", "1234567.8"]),
        ("decimal", ["1,234", "2.5", "$1,000.00", "(3.10)"], ["1234", "2.5", "1000", "-3.1"]),
        ("decimal", ["1\u00a0234,5"], ["1234.5"]),
        ("decimal", ["2.025E+01", "-3.75E+00"], ["20.25", "-3.75"]),
        ("decimal", ["1.234"], ["1.234"]),
        ("integer", ["1,234", "1.2e3", "１２", "1.23457E+15", "1,2,3"], ["1234", "1200", "12", None, None]),
        ("boolean", ["Yes", "N", "TRUE", "maybe"], ["true", "false", "true", None]),
        ("string", ["007", "1,5"], ["007", "1,5"]),
    ],
)
def test_a_column_is_read_as_people_type_it(datatype, cells, expected):
    assert read(datatype, cells) == expected


@pytest.mark.parametrize(
    ("datatype", "cells", "cause", "given", "first"),
    [
        (
            "date",
            ["01/02/2024"],
            "01/02/2024 is ambiguous",
            {"date_order": DateOrder.DAY_FIRST},
            "2024-02-01",
        ),
        ("date", ["1/31/2024", "31/1/2024"], "disagree", {"date_order": DateOrder.MONTH_FIRST}, "2024-01-31"),
        ("decimal", ["1,234"], "1,234 is ambiguous", {"decimal_mark": ","}, "1.234"),
        ("integer", ["1.000"], "1.000 is ambiguous", {"decimal_mark": ","}, "1000"),
    ],
)
def test_an_ambiguous_column_is_not_guessed(datatype, cells, cause, given, first):
    with pytest.raises(InputError, match=cause):
        read(datatype, cells)
    assert read(datatype, cells, **given)[0] == first


@settings(max_examples=20)
@given(
    st.lists(st.dates().filter(lambda day: day.year > 1799), max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m-%d-%Y", "%d %B %Y"]),
)
def test_dates_come_back_from_any_one_spelling(days, pattern):
    from datetime import date

    days = [*days, date(2024, 1, 31)]
    assert read("date", [day.strftime(pattern) for day in days]) == [day.isoformat() for day in days]


def test_a_fault_names_its_cause_and_a_blank_is_none():
    text = pl.Series("born", ["45322", "1/2/55", "N/A", None])
    serial, century, *blanks = faults(text, read_values(text, ColumnFormat("date")), "date")
    assert ("serial" in serial, "two digits" in century, blanks) == (True, True, [None, None])


def test_derived_ids_ignore_the_headers_order_and_case_and_number_identical_rows():
    def ids(rows):
        return identify(table_of(rows), Columns(), "erp").source_id.to_list()

    first, second, other = ids([{"a": "1", "b c": "2"}] * 2 + [{"a": "2", "b c": "1"}])
    assert ids([{"B_C": "2", "A": "1"}]) == [first]
    assert (second, other != first) == (f"{first}-2", True)


def test_each_source_may_have_its_own_id_column():
    columns = Columns(id="id", updated="at", per_source={"billing": {"id": "acct_no"}})
    rows = identify(table_of([{"Acct No": "9", "at": 1706691600, "name": "A"}], "billing.csv.gz"), columns)
    assert (rows.source[0], rows.source_id[0], rows.columns.columns) == ("billing", "9", ["name"])
    assert rows.updated[0].isoformat() == "2024-01-31T09:00:00+00:00"


def test_formulas_stay_text_and_numbers_stay_numbers():
    formulas = ["=1+1", "+SUM(A1)", "-2+cmd|x", "@x", "\t=1", " =1"]
    harmless = ["-5", "-1.5e3", "+44 (20) 7946-0000", "+1 555 0100 x12", "a=b", "-"]
    write_csv(pl.DataFrame({"=h": formulas + harmless}), out := io.BytesIO())
    written = pl.read_csv(out.getvalue(), infer_schema=False)["'=h"]
    assert written.to_list() == [f"'{each}" for each in formulas] + harmless
    assert revived(inert(pl.Series(formulas))).to_list() == formulas
