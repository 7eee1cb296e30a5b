"""Each function, written as a script writes it, against a value worked out from its definition."""

import math
from datetime import date, datetime, time

import pytest

from semhub.model.errors import QueryError
from semhub.query.optic import op

MOMENT = "xs.dateTime('2024-02-29T13:45:30.5Z')"

CASES = [
    (
        "fn.string(op.xpath(op.jsonObject(op.prop('a', op.jsonArray(['x', 1, true]))), '/a[fn:contains(., \"ru\")]'))",
        "true",
    ),
    ("op.jsonArray(['x', 1, 1.5, true])", '["x",1,1.5,true]'),
    ("op.xpath(op.jsonObject([op.prop('a', 1), op.prop('b', 2), op.prop('c', 3)]), '/(a|c)')", "[1,3]"),
    ("fn.hoursFromDuration(xs.dayTimeDuration('PT50H'))", 2),
    ("fn.daysFromDuration(xs.dayTimeDuration('PT50H'))", 2),
    ("xs.yearMonthDuration('P14M')", "P1Y2M"),
    ("sql.datediff(fn.lowerCase('DAY'), xs.date('2024-01-01'), xs.date('2024-01-04'))", 3),
    ("fn.stringJoin(['a', 'b'], fn.concat('+', '+'))", "a++b"),
    ("xdmp.castableAs('', fn.lowerCase('INT'), 'a')", False),
    ("op.eq(2, 2.0, xs.decimal('2'))", True),
    ("op.eq(1, 1, 2)", False),
    ("op.eq(sem.iri('/a'), '/a')", True),
    ("op.eq('seven', 7)", None),
    ("op.gt('10', 9)", True),
    ("op.lt(xs.date('2024-01-02'), '2024-01-10')", True),
    ("op.in(2, [1, 2.5, 2])", True),
    ("op.in('b', fn.tokenize('a c', ' '))", False),
    ("op.in(1, [])", False),
    ("op.not(op.or(false, op.and(true, false)))", True),
    ("op.isDefined(null)", False),
    ("op.case([op.when(false, 1), op.when([true, true], 2.5)], 3)", 2.5),
    ("sem.if(false, 'y', null)", None),
    ("sem.coalesce(null, 1, 2)", 1),
    ("sql.nullif('a', 'a')", None),
    ("fn.boolean('')", False),
    ("fn.not(null)", True),
    ("fn.deepEqual([1, 2], [1, 2.0])", True),
    ("sem.isIRI(sem.iri('urn:a'))", True),
    ("sem.datatype(1)", "http://www.w3.org/2001/XMLSchema#integer"),
    ("sem.typedLiteral('5', sem.iri('http://www.w3.org/2001/XMLSchema#int'))", 5),
    ("xdmp.castableAs('', 'date', 'soon')", False),
    ("xs.integer(2.9)", 2),
    ("xs.string(2.0)", "2"),
    ("xs.string(xs.decimal('1.50'))", "1.5"),
    ("xs.string(xs.decimal('100'))", "100"),
    ("xs.string(xs.decimal('0.123456789012345678'))", "0.123456789012345678"),
    ("xs.boolean('1')", True),
    ("xs.date('2024-03-01+02:00')", date(2024, 3, 1)),
    ("xs.string(xs.dateTime('2024-03-01T00:30:00+01:00'))", "2024-02-29T23:30:00Z"),
    ("xs.string(xs.dayTimeDuration('-P1DT10M0.5S'))", "-P1DT10M0.5S"),
    ("xs.string(xs.yearMonthDuration('P14M'))", "P1Y2M"),
    ("xs.string(fn.number('many'))", "NaN"),
    ("op.add(1, 2, '3')", 6),
    ("op.multiply(100000, 100000)", 10**10),
    ("op.multiply(op.add(1, 2), op.subtract(1, -2))", 9),
    ("op.divide(7, 2)", 3.5),
    ("op.divide(7, 0)", None),
    ("op.modulo(7.5, 2)", 1.5),
    ("op.add(xs.date('2024-01-31'), xs.yearMonthDuration('P1M'))", date(2024, 2, 29)),
    (f"xs.string(op.subtract({MOMENT}, xs.date('2024-02-28')))", "P1DT13H45M30.5S"),
    ("xs.string(op.subtract(xs.time('10:00:00'), xs.time('09:30:00')))", "PT30M"),
    ("op.divide(xs.dayTimeDuration('P1D'), xs.dayTimeDuration('PT6H'))", 4),
    ("fn.abs(-3)", 3),
    ("[fn.round(2.5), fn.round(-2.5), fn.floor(-0.5), fn.ceiling(0.2)]", [3, -2, -1, 1]),
    ("fn.roundHalfToEven(2.5)", 2),
    ("[math.sqrt(9), math.pow(2, 10), math.log(1), math.log10(100), math.cos(0)]", [3, 1024, 0, 2, 1]),
    ("math.atan2(1, 0)", math.pi / 2),
    ("math.trunc(12.789, 1)", 12.7),
    ("[math.median([1, 9, 2]), math.variance([1, 2, 3]), math.stddevP([1, 3])]", [2, 1, 1]),
    ("math.mode(['a', 'b', 'b'])", "b"),
    ("math.rank([5, 1, 3], 3)", 2),
    ("math.modf(1.5)", [0.5, 1]),
    ("sql.bucket([2, 4], 3)", 1),
    (
        "[xdmp.xor64(5, 1), xdmp.and64(6, 3), xdmp.lshift64(1, 40), xdmp.hexToInteger('ff')]",
        [4, 2, 2**40, 255],
    ),
    ("xdmp.integerToHex(255)", "ff"),
    ("fn.concat('a', 1, null, 2.5, true)", "a12.5true"),
    ("fn.stringJoin(['a', 'b'], '-')", "a-b"),
    ("fn.stringLength('né')", 2),
    (
        "[fn.substring('12345', 2), fn.substring('12345', 0, 3), fn.substring('12345', 1.5, 2.6)]",
        ["2345", "12", "234"],
    ),
    ("[fn.substringBefore('a=b=c', '='), fn.substringBefore('a', 'x')]", ["a", ""]),
    ("[fn.substringAfter('a=b=c', '='), fn.substringAfter('a', 'x')]", ["b=c", ""]),
    ("[fn.contains('abc', 'b'), fn.startsWith('abc', 'b'), fn.endsWith('abc', 'c')]", [True, False, True]),
    ("fn.compare('a', 'b')", -1),
    ("fn.upperCase(fn.normalizeSpace('  a \\n b '))", "A B"),
    ("fn.normalizeUnicode('e\\u0301')", "é"),
    ("fn.translate('bar', 'abr', 'AB')", "BA"),
    (
        "[fn.matches('Abc', '^a'), fn.matches('Abc', '^a', 'i'), fn.matches('ab', '.', 'q')]",
        [False, True, False],
    ),
    ("fn.replace('a1b2', '([a-z])(\\\\d)', '$2$1\\\\$')", "1a$2b$"),
    ("fn.tokenize('a, b,c', ', *')", ["a", "b", "c"]),
    ("fn.tokenize('', ',')", []),
    ("fn.codepointsToString(fn.reverse(fn.stringToCodepoints('aé')))", "éa"),
    ("fn.encodeForUri('a b/c')", "a%20b%2Fc"),
    ("fn.iriToUri('http://e.org/é a')", "http://e.org/%C3%A9%20a"),
    ("fn.resolveUri('b', 'http://e.org/a/')", "http://e.org/a/b"),
    ("[sql.like('abc', 'a_%'), sql.like('abc', 'a!%', '!'), sql.glob('abc', 'a*')]", [True, False, True]),
    (
        "[sql.left('abc', 2), sql.right('abc', 2), sql.trim(' a '), sql.repeat('a', 2)]",
        ["ab", "bc", "a", "aa"],
    ),
    ("sql.insert('abcd', 2, 2, 'X')", "aXd"),
    ("[sql.instr('abc', 'c'), sql.octetLength('é'), spell.levenshteinDistance('ab', 'b')]", [3, 2, 1]),
    ("xdmp.base64Decode(xdmp.base64Encode('é'))", "é"),
    ("xdmp.initcap(xdmp.diacriticLess('josé ÁLVAREZ'))", "Jose Alvarez"),
    ("[xdmp.urlEncode('a b'), xdmp.urlDecode('a+b%21')]", ["a+b", "a b!"]),
    ("xdmp.md5('')", "d41d8cd98f00b204e9800998ecf8427e"),
    ("xdmp.md5(null)", None),
    (
        f"[fn.yearFromDateTime({MOMENT}), fn.monthFromDate({MOMENT}), fn.hoursFromDateTime({MOMENT})]",
        [2024, 2, 13],
    ),
    (f"fn.secondsFromDateTime({MOMENT})", 30.5),
    ("[fn.daysFromDuration(xs.dayTimeDuration('P3DT4H')), sql.hours(xs.time('07:00:00'))]", [3, 7]),
    (
        f"[sql.quarter({MOMENT}), sql.weekday({MOMENT}), sql.yearday({MOMENT}), sql.week({MOMENT})]",
        [1, 4, 60, 9],
    ),
    (f"[sql.dayname({MOMENT}), sql.monthname({MOMENT})]", ["Thursday", "February"]),
    ("sql.dateadd('month', 1, xs.date('2024-01-31'))", date(2024, 2, 29)),
    ("sql.datediff('day', '2024-01-01', '2024-03-01')", 60),
    (f"sql.datepart('mi', {MOMENT})", 45),
    ("xs.time(fn.dateTime(xs.date('2024-01-01'), xs.time('10:30:00')))", time(10, 30)),
    ("op.gt(fn.currentDate(), xs.date('2020-01-01'))", True),
    ("fn.formatDate(xs.date('2024-02-09'), '[D01]/[M01]/[Y]')", "09/02/2024"),
    ("fn.formatNumber(1234.5, '#,##0.00')", "1,234.50"),
    (f"xdmp.strftime('%Y%m', {MOMENT})", "202402"),
    ("[fn.count([1, 2]), fn.count(null), fn.count('a')]", [2, 0, 1]),
    ("[fn.empty(null), fn.exists([])]", [True, False]),
    ("[fn.head([4, 5]), fn.sum([1, 2]), fn.sum([]), fn.min([3, 2]), fn.max([3, 2])]", [4, 3, 0, 2, 3]),
    ("fn.avg([1, 2])", 1.5),
    ("[fn.tail([1, 2]), fn.remove([3, 4], 1), fn.subsequence([5, 6, 7], 2, 1)]", [2, 4, 6]),
    ("fn.distinctValues(['b', 'a', 'b', 'c'])", ["b", "a", "c"]),
    ("fn.indexOf(['a', 'b', 'a'], 'a')", [1, 3]),
    ("fn.insertBefore([1, 3], 2, 2)", [1, 2, 3]),
    (
        "op.jsonObject([op.prop('a\"', op.jsonString(1)),"
        " op.prop('b', op.jsonArray([op.jsonNumber('2'), op.jsonNull()]))])",
        '{"a\\"":"1","b":[2,null]}',
    ),
    ("op.jsonObject(op.prop('k', ['a', 'b']))", '{"k":["a","b"]}'),
    (
        "op.xmlElement('a', op.xmlAttribute('k', '\"<'), [op.xmlText('<b>'), op.xmlElement('c'), op.xmlComment('--')])",
        '<a k="&quot;&lt;">&lt;b&gt;<c/><!--- --></a>',
    ),
    ("op.xpath({a: [{b: 1}, {b: 2}]}, '/a/b')", "[1,2]"),
    ("op.add(op.xpath({a: [{b: 1, c: 'x'}, {b: 2}]}, \"//a[c = 'x']/b\"), 1)", 2),
    ("fn.string(op.xpath(op.xmlElement('a', null, op.xmlElement('b', null, 'x & y')), '/a/b'))", "x & y"),
]


@pytest.mark.parametrize(("expression", "expected"), CASES)
def test_function(rows, expression, expected):
    (row,) = rows(f"op.fromLiterals([{{n: 1}}]).select(op.as('it', {expression}))")
    assert row["it"] == (pytest.approx(expected) if isinstance(expected, float) else expected)


def test_python_values_are_constants(rows):
    plan = op.from_literals([{"day": date(2024, 1, 2)}]).where(op.lt(op.col("day"), datetime(2024, 1, 2, 9)))
    assert rows(plan) == [{"day": date(2024, 1, 2)}]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("fn.substring('a')", "in fn:substring, the number of arguments must be 2 to 3, not 1"),
        ("op.eq(1)", "in eq, .*missing a required argument"),
        ("op.gt(xs.date('2024-01-01'), 3)", "xs:date and xs:integer cannot be compared"),
        ("sql.dateadd('moth', 1, '2024-01-01')", "Did you mean month"),
        ("op.count('n')", "count is not a function of values"),
        ("op.xpath({a: 1}, 'for $i in 1 to 9 return $i')", "not a simple path"),
        ("op.xmlElement('a><b')", "XML name is not valid"),
        ("fn.formatDate('2024-01-01', '[Y,999999999]')", "too wide"),
        ("xs.integer('many')", "many"),
    ],
)
def test_a_misused_function_says_what_is_wrong(rows, expression, message):
    with pytest.raises(QueryError, match=message):
        rows(f"op.fromLiterals([{{n: 1}}]).select(op.as('it', {expression}))")
