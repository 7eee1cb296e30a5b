"""Numbers as people type them. The decimal mark is decided for a whole column."""

from decimal import Decimal

import polars as pl

_OTHER = {".": ",", ",": "."}
_GAP = r"[\s'’]"


def mark_evidence(text: pl.Series) -> dict[str | None, str]:
    """A number that proves each decimal mark, and under None one such as `1,234`, which proves nothing."""
    marked = text.filter(text.str.contains("[.,]")).unique().sort()
    digits = _bare(marked)
    unclear = digits.str.contains(r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$")
    shown: dict[str | None, pl.Series] = {
        mark: digits.str.contains(_number(mark)) & ~unclear for mark in ".,"
    }
    shown[None] = unclear
    return {mark: marked.filter(rows)[0] for mark, rows in shown.items() if rows.any()}


def plain_numbers(text: pl.Series, mark: str, whole: bool) -> pl.Series:
    """With a decimal point and nothing between thousands, or null."""
    fitting = _bare(text).str.extract(_number(mark), 0)
    plain = fitting.str.replace_all(f"{_GAP}|[{_OTHER[mark]}]", "").str.replace(mark, ".", literal=True)
    exponents = plain.str.contains("[eE]").arg_true()
    if len(exponents):
        plain = plain.scatter(exponents, [_written_out(each, whole) for each in plain.gather(exponents)])
    return plain


def _written_out(number: str, whole: bool) -> str | None:
    value = Decimal(number)
    # A spreadsheet shows a long number as 1.23457E+15, and saves it so: its last digits are lost.
    lost = whole and value.adjusted() >= 11 and int(value.as_tuple().exponent) > 0
    return None if lost else format(value, "f")


def _bare(text: pl.Series) -> pl.Series:
    """With ASCII digits and signs, and no currency symbol."""
    plain = text.str.normalize("NFKC").str.replace_all(r"\s*\p{Sc}\s*", "").str.replace("−", "-")
    return plain.str.replace(r"^\((.+)\)$|^([0-9.,]+)-$", "-$1$2")


def _number(mark: str) -> str:
    gap = f"(?:{_GAP}|[{_OTHER[mark]}])"
    grouped = f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    fraction = f"(?:[{mark}][0-9]*)?"
    plain = f"(?:[0-9]+{fraction}|[{mark}][0-9]+)(?:[eE][+-]?[0-9]{{1,3}})?"
    return f"^[+-]?(?:{plain}|(?:{grouped}){fraction})$"
