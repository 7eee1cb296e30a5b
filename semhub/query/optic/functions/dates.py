"""The functions of dates, times and durations, and formatting by picture. Times are in UTC."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from semhub.model.errors import QueryError, suggest
from semhub.query.optic.functions.kinds import Computed, Formula, Function
from semhub.query.optic.types import ANY, DATE, DATE_TIME, DOUBLE, DURATION, INTEGER, STRING, TIME, Type
from semhub.query.optic.values import Value, convert, sql

_UNITS = {
    spelling: unit
    for unit, others in {
        "year": "yy yyyy",
        "quarter": "qq q",
        "month": "mm m",
        "dayofyear": "dy y",
        "day": "dd d",
        "week": "wk ww",
        "weekday": "dw",
        "hour": "hh",
        "minute": "mi n",
        "second": "ss s",
        "millisecond": "ms",
        "microsecond": "mcs",
    }.items()
    for spelling in (unit, *others.split())
}


def _unit(name: Value) -> str:
    spelling = (name.text or "").lower().removeprefix("sql_tsi_")
    if spelling not in _UNITS:
        raise QueryError("the first argument must name a part of a date", suggest(spelling, _UNITS.values()))
    return _UNITS[spelling]


def _span(name: Value) -> str:
    return "day" if (unit := _unit(name)) in ("dayofyear", "weekday") else unit


def _date_add(unit: Value, count: Value, date: Value) -> Value:
    span = _span(unit)
    moved = sql(f"_0 + _1 * INTERVAL '1 {span}'", convert(date, DATE_TIME), convert(count, INTEGER))
    stays_a_date = date.type == DATE and span in ("year", "quarter", "month", "week", "day")
    return convert(Value(moved, DATE_TIME), DATE if stays_a_date else DATE_TIME)


def _date_difference(unit: Value, start: Value, end: Value) -> Value:
    return Formula((DATE_TIME, DATE_TIME), INTEGER, f"date_diff('{_span(unit)}', _0, _1)")(start, end)


def _part(unit: str, of: Type = DATE_TIME) -> Formula:
    # SQL's weekdays count from Monday as 1.
    return Formula((of,), INTEGER, f"date_part('{'isodow' if unit == 'weekday' else unit}', _0)")


def _seconds(of: Type) -> Formula:
    return Formula((of,), DOUBLE, "date_part('microsecond', _0) / 1e6")


def _of_clock(formula: Formula) -> Function:
    """Also takes a time that has no date."""
    of_time = Formula((TIME,), formula.result, formula.template)
    return lambda value: of_time(value) if value.type == TIME else formula(value)


def _by_picture(expression: str, value: str, picture: str, *_locale: object) -> str:
    import elementpath
    from elementpath.xpath3 import XPath3Parser

    if len(picture) > 200 or re.search(r",\s*[\d*-]*\d{3}[^\[]*\]", picture):
        raise QueryError("the picture is too wide", "Keep it to 200 characters, and widths below 100.")
    variables: dict[str, Any] = {"value": value, "picture": picture}
    try:
        return str(elementpath.select(None, expression, parser=XPath3Parser, item=0, variables=variables))
    except elementpath.ElementPathError as error:
        raise QueryError(f"{picture!r} cannot format the value: {error.message}") from None


def _formatter(name: str, of: str) -> Computed:
    compute = partial(_by_picture, f"{name}({of}($value), $picture)")
    return Computed((STRING, STRING, ANY, ANY, ANY), STRING, compute, (None, None, None))


_DAY_NAME = Formula((DATE_TIME,), STRING, "dayname(_0)")
_MONTH_NAME = Formula((DATE_TIME,), STRING, "monthname(_0)")
_CALENDAR = ("year", "month", "day")

DATES: Mapping[str, Function] = {
    "fn:current-date": Formula((), DATE, "CAST(CAST(now() AS TIMESTAMP) AS DATE)"),
    "fn:current-dateTime": Formula((), DATE_TIME, "now()"),
    "fn:current-time": Formula((), TIME, "CAST(CAST(now() AS TIMESTAMP) AS TIME)"),
    "fn:dateTime": Formula((DATE, TIME), DATE_TIME, "CAST(_0 + _1 AS TIMESTAMPTZ)"),
    "fn:implicit-timezone": Formula((), DURATION, "to_days(0)"),
    **{f"fn:{unit}-from-date": _part(unit, DATE) for unit in _CALENDAR},
    **{f"fn:{unit}-from-dateTime": _part(unit) for unit in _CALENDAR},
    **{f"fn:{unit}s-from-duration": _part(unit, DURATION) for unit in ("year", "month")},
    "fn:days-from-duration": Formula(
        (DURATION,), INTEGER, "date_part('day', _0) + date_part('hour', _0) // 24"
    ),
    "fn:hours-from-duration": Formula((DURATION,), INTEGER, "date_part('hour', _0) % 24"),
    **{f"fn:hours-from-{of.name[3:]}": _part("hour", of) for of in (DATE_TIME, TIME)},
    **{f"fn:minutes-from-{of.name[3:]}": _part("minute", of) for of in (DATE_TIME, TIME, DURATION)},
    **{f"fn:seconds-from-{of.name[3:]}": _seconds(of) for of in (DATE_TIME, TIME, DURATION)},
    "fn:format-date": _formatter("format-date", "xs:date"),
    "fn:format-dateTime": _formatter("format-dateTime", "xs:dateTime"),
    "fn:format-time": _formatter("format-time", "xs:time"),
    "fn:format-number": _formatter("format-number", "xs:double"),
    "xdmp:format-number": _formatter("format-number", "xs:double"),
    "sql:dateadd": _date_add,
    "sql:timestampadd": _date_add,
    "sql:datediff": _date_difference,
    "sql:timestampdiff": _date_difference,
    "sql:datepart": lambda unit, date: _part(_unit(unit))(date),
    **{f"sql:{unit}": _part(unit) for unit in (*_CALENDAR, "quarter", "week", "weekday")},
    "sql:yearday": _part("dayofyear"),
    "sql:hours": _of_clock(_part("hour")),
    "sql:minutes": _of_clock(_part("minute")),
    "sql:seconds": _of_clock(_seconds(DATE_TIME)),
    "sql:dayname": _DAY_NAME,
    "sql:monthname": _MONTH_NAME,
    **{f"xdmp:{unit}-from-date": _part(unit) for unit in ("quarter", "week", "weekday")},
    "xdmp:yearday-from-date": _part("dayofyear"),
    "xdmp:dayname-from-date": _DAY_NAME,
    "xdmp:month-name-from-date": _MONTH_NAME,
    "xdmp:strftime": Formula((STRING, DATE_TIME), STRING, "strftime(_1, _0)"),
}
