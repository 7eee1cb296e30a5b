import polars as pl
from lxml import html

import semhub
from tests.support.customer_files import COLUMNS, customer_tables


def test_the_report_shows_what_was_learned_and_loads_nothing(tmp_path):
    result = semhub.dedupe(customer_tables()[0], tmp_path, columns=COLUMNS)
    page = html.parse(tmp_path / "report.html").getroot()
    text = " ".join(page.text_content().split())
    assert f"are {result.entities:,} entities" in text
    for expected in ("birth-date", "c3 [values]", "nickname", "000-000-0000", "Weakest link", "merge from"):
        assert expected in text
    sizes = page.xpath("//svg[@aria-label='Entities by size']//g/title/text()")
    assert sum(int(title.split()[1]) for title in sizes) == result.entities
    assert not page.xpath("//script | //link | //*[@src or @href]")


def test_values_and_headers_stay_text():
    markup = "<img src=x> Ann Lee"
    rows = pl.DataFrame(
        {"<b>name": [markup] * 2, "email": ["ann@post.example"] * 2, "phone": ["555-010-0199"] * 2}
    )
    decided = pl.DataFrame(
        [{"decision": "same", "left_source": "<i>", "right_source": "<i>", "left_id": "0", "right_id": "1"}]
    )
    result = semhub.dedupe({"<i>": rows.with_row_index("id")}, id="id", decisions=decided)
    page = html.fromstring(result.report)
    assert all(text in page.text_content() for text in (markup, "<b>name", "<i>/0"))
    assert not page.xpath("//img")


def test_a_table_with_no_duplicates_has_a_report():
    assert "No records were merged" in semhub.dedupe(pl.DataFrame({"name": ["Ann Lee"]})).report
