"""`parseDate` and `parseDateTime`: dates by a pattern, in Data Hub's spelling or in Java's."""

import re
from datetime import date, datetime, time
from functools import lru_cache

from semhub.paths.datatypes import MONTHS
from semhub.paths.path import ExpressionError

_MONTH_NUMBERS = {"sept": 9} | {name[:length]: n for n, name in enumerate(MONTHS, 1) for length in (3, 9)}
_CENTURY_TURNS_AT = 50

_TOKEN = re.compile(r"'[^']*'|Mon(?:th)?|([A-Za-z])\1*|,\s*|\s+|.", re.DOTALL)
_LETTERS = {"year": "yY", "month": "M", "day": "dD", "hour": "Hh", "minute": "m", "second": "s"}
_FIELDS = {letter: field for field, letters in _LETTERS.items() for letter in letters}
_OFFSET = r"(?P<offset>Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?)"
_OTHER_LETTERS = {
    "S": "(?P<fraction>[0-9]{1,9})",
    "a": "(?P<half>[ap])m",
    "E": "[a-z]+",
    "G": "(?:AD|CE)",
    "T": "T",
    **dict.fromkeys("XxZz", _OFFSET),
}
# With these, a value of another shape gives nothing rather than an error.
_LENIENT = ("MonDD,YYYY", "DDMonYYYY", "DD-Mon-YYYY")


def parse_date(value: object, pattern: object) -> str | None:
    moment = _parse(value, str(pattern), date_only=True)
    return moment and moment[:10]


def parse_date_time(value: object, pattern: object) -> str | None:
    return _parse(value, str(pattern), date_only=False)


def _parse(value: object, pattern: str, date_only: bool) -> str | None:
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    found = _compiled(pattern, date_only).fullmatch(text)
    if not found and pattern.replace(" ", "") in _LENIENT:
        return None
    try:
        if found:
            return _moment(found.groupdict())
    except (KeyError, ValueError):
        pass
    problem = f"{text!r} is no date by the pattern {pattern!r}"
    raise ExpressionError(problem, "Correct the value or the pattern.", kind="bad-pattern")


def _moment(parts: dict[str, str]) -> str:
    year, month = int(parts["year"]), parts.get("month", "1")
    if len(parts["year"]) == 2:
        year += 2000 if year < _CENTURY_TURNS_AT else 1900
    day = date(
        year, int(month) if month.isdigit() else _MONTH_NUMBERS[month.lower()], int(parts.get("day", 1))
    )
    if "hour" not in parts:
        return f"{day.isoformat()}T00:00:00"
    hour = int(parts["hour"])
    if "half" in parts:
        hour = hour % 12 + (12 if parts["half"].lower() == "p" else 0)
    moment = datetime.combine(day, time(hour, int(parts.get("minute", 0)), int(parts.get("second", 0))))
    fraction = f".{parts['fraction']}" if "fraction" in parts else ""
    return moment.isoformat() + fraction + _offset(parts.get("offset", ""))


def _offset(text: str) -> str:
    if text[:1] in ("+", "-"):
        return f"{text[:3]}:{text[3:].lstrip(':') or '00'}"
    return text and "Z"


@lru_cache(maxsize=256)
def _compiled(pattern: str, date_only: bool) -> re.Pattern[str]:
    tokens = [found[0] for found in _TOKEN.finditer(pattern)]
    clock = next((index for index, token in enumerate(tokens) if token in ("T", "'T'")), None)
    tokens, rest = (tokens[:clock], "(?:T.*| [0-9]{1,2}:[0-9]{2}.*)?") if date_only else (tokens, "")
    numeric = [False, *(token[0] in _FIELDS for token in tokens), False]
    try:
        pieces = [_piece(token, crowded=numeric[i] or numeric[i + 2]) for i, token in enumerate(tokens)]
        return re.compile("".join(pieces) + rest, re.IGNORECASE)
    except (KeyError, re.error):
        problem = f"the date pattern {pattern!r} has an unknown or repeated field"
        raise ExpressionError(problem, "Write it like YYYY-MM-DD hh:mm:ss.", kind="bad-pattern") from None


def _piece(token: str, crowded: bool) -> str:
    """A field that touches another needs all its digits, or `2021111` would have two readings."""
    if token.startswith(("Mon", "MMM")):
        return r"(?P<month>[a-z]{3,9})\.?"
    if field := _FIELDS.get(token[0]):
        digits = ("2" if len(token) == 2 else "4") if field == "year" else "2" if crowded else "1,2"
        return f"(?P<{field}>[0-9]{{{digits}}})"
    if token[0].isascii() and token[0].isalpha():
        return _OTHER_LETTERS[token[0]]
    if token[0] == ",":
        return r",\s*"
    return r"\s+" if token.isspace() else re.escape(token.strip("'") or "'")
