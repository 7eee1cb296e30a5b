"""PostgreSQL's pictures of dates and numbers, as `to_char`, `to_date` and `to_timestamp` take them."""

import re
from collections.abc import Iterator

from sqlglot import exp

from semhub.model.errors import QueryError
from semhub.query.sql.formulas import filled

_MAX_LENGTH = 100
_CODES = {
    "YYYY": "%Y", "IYYY": "%G", "YY": "%y", "MONTH": "%B", "MON": "%b", "MM": "%m", "IW": "%V", "DDD": "%j",
    "DD": "%d", "DAY": "%A", "DY": "%a", "ID": "%u", "HH24": "%H", "HH12": "%I", "HH": "%I", "MI": "%M",
    "SS": "%S", "MS": "%g", "US": "%f", "AM": "%p", "PM": "%p", "TZ": "%Z", "OF": "%z",
}  # fmt: skip
_NUMBERS = {
    "Q": "quarter(_0)",
    "D": "isodow(_0) % 7 + 1",
    "WW": "lpad(CAST((date_part('doy', _0) + 6) // 7 AS TEXT), 2, '0')",
    "W": "(day(_0) + 6) // 7",
}
"""The fields that `strftime` has no code for."""
_FIELD = "|".join(sorted([*_CODES, *_NUMBERS], key=len, reverse=True))
_PIECE = re.compile(rf'(FM)?({_FIELD})|"([^"]*)"|([\W_T])|.', re.IGNORECASE | re.DOTALL)
_NUMBER = re.compile(r"(FM)?(\$?)([90,G]*)(?:[.D](0*)(9*))?( ?%?)", re.IGNORECASE)


def written(value: exp.Expr, picture: exp.Expr) -> exp.Expr:
    text = _text(picture)
    if (number := _NUMBER.fullmatch(text)) and re.search("[09]", text):
        return _number(value, *number.groups(default=""))
    parts = [
        _field(value, field, is_padded) if field else exp.Literal.string(plain)
        for field, is_padded, plain in _pieces(text)
    ]
    joined = exp.Anonymous(this="concat", expressions=parts)
    return filled("CASE WHEN _0 IS NOT NULL THEN _1 END", value, joined)


def read(value: exp.Expr, picture: exp.Expr, type_: str) -> exp.Expr:
    pieces = list(_pieces(_text(picture)))
    if unread := [field for field, _, _ in pieces if field.upper() in _NUMBERS]:
        raise QueryError(f"a date cannot be read by {unread[0]}", "Use YYYY, MM and DD.")
    codes = "".join(
        _CODES[field.upper()] if field else plain.replace("%", "%%") for field, _, plain in pieces
    )
    return filled(f"CAST(strptime(_0, _1) AS {type_})", value, exp.Literal.string(codes))


def _text(picture: exp.Expr) -> str:
    if not picture.is_string or not 0 < len(picture.name) <= _MAX_LENGTH:
        raise QueryError(
            f"a picture must be a constant of 1 to {_MAX_LENGTH} characters", "Write it in place."
        )
    return picture.name


def _pieces(picture: str) -> Iterator[tuple[str, bool, str]]:
    """A field and whether it is padded, or else plain text."""
    for piece in _PIECE.finditer(picture):
        if piece.lastindex is None:
            fix = f"Use {', '.join([*_CODES, *_NUMBERS])}, and put other text in double quotes."
            raise QueryError(f"the picture {picture!r} cannot be read from {picture[piece.start() :]!r}", fix)
        yield piece[2] or "", not piece[1], piece[3] or piece[4] or ""


def _field(value: exp.Expr, field: str, is_padded: bool) -> exp.Expr:
    name = field.upper()
    formula = _NUMBERS.get(name) or f"strftime(_0, '{_CODES[name]}')"
    if name in ("MONTH", "MON", "DAY", "DY", "AM", "PM", "TZ"):
        formula = f"{'upper' if field.isupper() else 'lower' if field.islower() else ''}({formula})"
        formula = f"rpad({formula}, 9, ' ')" if is_padded and name in ("MONTH", "DAY") else formula
    elif not is_padded:
        formula = f"CAST({formula} AS INT)"
    return filled(formula, value)


def _number(
    value: exp.Expr, compact: str, currency: str, whole: str, kept: str, optional: str, suffix: str
) -> exp.Expr:
    """Where PostgreSQL gives `###` for a number that is too wide, this gives all its digits."""
    places, digits = len(kept + optional), re.sub(r"\D", "", whole)
    fewest = len(digits.lstrip("9")) or (0 if places else 1)
    size = f"CAST(CAST(abs(_0) AS DECIMAL(38, {places})) AS TEXT)"
    text = rf"regexp_replace('{'0' * fewest}' || {size}, '^0*(\d{{{fewest},}}(\.|$))', '\1')"
    if whole != digits:
        # Backwards, the groups of three start after the point.
        grouped = rf"regexp_replace(reverse({text}), '\d*\.|\d\d\d', '\0,', 'g')"
        text = f"replace(ltrim(reverse({grouped}), ','), ',.', '.')"
    if compact and optional:
        text = f"regexp_replace({text}, '0{{1,{len(optional)}}}$', '')"
    text = f"if(_0 < 0, '-', '') || {text}"
    if not compact:
        width = 1 + len(whole) + places + bool(places)
        text = f"regexp_replace('{' ' * width}' || ({text}), '^ *(.{{{width},}})$', '\\1')"
    return filled(f"'{currency}' || {text} || '{suffix}'", value)
