import csv
import gzip
import io
import json
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from semhub.ingest import text
from semhub.ingest.frames import table_of
from semhub.ingest.tables import read_parts, read_table
from semhub.model.columns import Layout
from semhub.model.errors import InputError, LimitError

CLEAN = 'id,name,city\n007,"Müller, Søn",Århus\n7,O’Neil,\n8,Birch,Norby\n'
ROWS = [("007", "Müller, Søn", "Århus"), ("7", "O’Neil", None), ("8", "Birch", "Norby")]
RECORDS = [dict(zip(("id", "name", "city"), row, strict=True)) for row in ROWS]


def saved(tmp_path, content, name="erp.csv"):
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def separated(separator):
    return CLEAN.replace(",", separator).replace(f"{separator} ", ", ")


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param(CLEAN.rstrip(), id="no last line end"),
        pytest.param(separated(";"), id="semicolons"),
        pytest.param(separated("|"), id="pipes"),
        pytest.param("sep=;\n" + separated(";"), id="sep line"),
        pytest.param(CLEAN.encode("utf-8-sig"), id="BOM"),
        pytest.param(separated("\t").replace("\n", "\r\n").encode("utf-16"), id="UTF-16 with tabs"),
        pytest.param(CLEAN.encode("utf-16-le"), id="UTF-16 with no BOM"),
        pytest.param(CLEAN.encode("cp1252"), id="Windows-1252"),
        pytest.param(CLEAN.replace("\n", "\r"), id="CR"),
        pytest.param("Suppliers, by name\n\n" + CLEAN, id="title"),
        pytest.param("Suppliers,,\nExported,2024-01-31,\n,,\n" + CLEAN, id="padded titles"),
        pytest.param(CLEAN.replace("\n7", "\n\n  \n,,\n7") + ",,\n\n", id="empty rows"),
        pytest.param(CLEAN.replace("id,name,city", " id , name , city "), id="padded header"),
        pytest.param(CLEAN.replace("007,", "007, "), id="space before a quote"),
        pytest.param(CLEAN.replace("\n", ",\n"), id="trailing separator"),
        pytest.param(CLEAN.replace("city\n", "city,\n"), id="trailing separator in the header alone"),
        pytest.param(CLEAN.replace("ü", "u\u0308"), id="decomposed accent"),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, content):
    table = read_table(saved(tmp_path, content))
    assert (table.columns.to_dicts(), table.rejects.height) == (RECORDS, 0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.CSV.gz", gzip.compress(CLEAN.encode())),
        ("a.xls", separated("\t")),
        ("a.jsonl", "\n".join(map(json.dumps, RECORDS))),
        ("lines.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.json", json.dumps({"suppliers": RECORDS})),
        (
            "a.xml",
            "<all>"
            + "".join(f'<s id="{i}"><name>{n}</name><city>{c or ""}</city></s>' for i, n, c in ROWS)
            + "</all>",
        ),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_other_formats_give_the_same_table(tmp_path, name, content):
    assert read_table(saved(tmp_path, content, name)).columns.to_dicts() == RECORDS


def test_a_workbook_keeps_keys_dates_and_its_own_row_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Cover").write(0, 0, "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "Suppliers")
        sheet.write_row(3, 1, ["id", "zip", "since", "ratio"])
        sheet.write_formula(4, 4, "=1/0", value="#DIV/0!")
        sheet.write_row(4, 1, ["007", 50667, date(2024, 2, 1)])
    table = read_table(tmp_path / "a.xlsx")
    assert table.columns.to_dicts() == [
        {"id": "007", "zip": "50667", "since": "2024-02-01", "ratio": "#ERROR"}
    ]
    assert table.lines.to_list() == [5]


def test_a_workbook_of_several_tables_asks_which(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name in ("North", "South"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["id", "area"])
            sheet.write_row(1, 0, [1, name])
    with pytest.raises(InputError, match=r"North, South.*--sheet"):
        read_table(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx", Layout(sheet="South")).columns.rows() == [("1", "South")]


def test_bad_rows_are_set_aside_with_their_lines(tmp_path):
    content = 'id,name,n\n1,"two\nlines",1\n2,a,1,extra\n3,short\n4,"open,1\n5,5" disk,1\nid,name,n\n6,b,1\nTotal,,4\n'
    table = read_table(saved(tmp_path, content))
    assert list(zip(table.lines, table.columns["id"], strict=True)) == [(2, "1"), (7, "5"), (9, "6")]
    expected = {4: "too many", 5: "too few", 6: "quote", 8: "repeats the header", 10: "totals"}
    assert table.rejects["line"].to_list() == list(expected)
    assert all(
        word in reason for word, reason in zip(expected.values(), table.rejects["reason"], strict=True)
    )


def test_a_short_row_alone_is_not_filled_up(tmp_path):
    table = read_table(saved(tmp_path, 'id,name,city\n1,"a,b",x\n2,Norby\n3,c,\n'))
    assert (table.read, table.rejects["row"].to_list()) == (3, ["2,Norby"])


def test_a_list_of_names_may_hold_semicolons_and_commas(tmp_path):
    table = read_table(saved(tmp_path, 'name\nAlder\n"Birch, Ltd"\nCedar; Sons\nDamson\n'))
    assert table.columns["name"].to_list() == ["Alder", "Birch, Ltd", "Cedar; Sons", "Damson"]


def test_odd_headers_stay_apart(tmp_path):
    table = read_table(saved(tmp_path, ",name,name,*,^n.*$\n0,a,b,c,d\n"))
    assert table.columns.to_dicts() == [{"column_1": "0", "name": "a", "name_3": "b", "*": "c", "^n.*$": "d"}]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "no header"),
        ("a.csv", "1,ann@example.org\n2,bo@example.org\n", "first row holds data"),
        ("a.csv", bytes(range(256)) * 9, "not a text file"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "does not unzip"),
        ("a.xlsx", b"PK\x03\x04 and no more", "workbook"),
        ("a.csv", "id,name\n1,José\n".encode() + b"2,Zo\xeb\n", "not all UTF-8"),
        ("a.parquet", "id\n1\n", "Parquet"),
        ("a.json", '[{"id": 1},', "line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 22 else "",
)
def test_an_unreadable_file_gets_a_message_that_names_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(tmp_path, content, name))


def test_another_code_page_is_refused_and_can_be_named(tmp_path):
    path = saved(tmp_path, "id,name\n1,Иван\n".encode("cp1251"))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert read_table(path, Layout(encoding="cp1251")).columns["name"][0] == "Иван"


def test_a_file_that_unzips_without_end_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    with pytest.raises(LimitError, match="unzips"):
        read_table(saved(tmp_path, gzip.compress(b"a" * 5_000_000), "a.csv.gz"))


@settings(max_examples=40)
@given(
    st.lists(st.tuples(*[st.text('aé,"\n;', max_size=4).map("x{}x".format)] * 2), min_size=1, max_size=30),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(30, 90),
)
def test_rows_and_lines_do_not_depend_on_where_blocks_end(tmp_path_factory, rows, ending, size):
    csv.writer(out := io.StringIO(), lineterminator=ending).writerows([("a", "b"), *rows])
    path = saved(tmp_path_factory.getbasetemp(), out.getvalue())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", size)
        parts = list(read_parts(path))
    assert [row for part in parts for row in part.columns.rows()] == rows
    starts = [2 + n + "".join(map("".join, rows[:n])).count("\n") for n in range(len(rows))]
    assert [line for part in parts for line in part.lines] == starts


def test_frames_and_parquet_become_text(tmp_path):
    frame = pl.DataFrame(
        {
            "id": [7.0, None],
            "at": [datetime(2024, 1, 31, 9), None],
            "ok": [True, False],
            "tags": [["a"], None],
        }
    )
    frame.write_parquet(tmp_path / "a.parquet")
    expected = [("7", "2024-01-31T09:00:00", "true", '["a"]'), (None, None, "false", None)]
    for table in (
        *map(table_of, (frame, frame.to_arrow(), frame.to_dicts())),
        read_table(tmp_path / "a.parquet"),
    ):
        assert (table.columns.rows(), table.nested) == (expected, {"tags"})
    mixed = pd.DataFrame({"id": [7, None], "zip": ["0123", 50667]})
    assert table_of(mixed).columns.rows() == [("7", "0123"), (None, "50667")]
