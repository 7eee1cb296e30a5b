"""The functions of strings. Positions count from 1, and a last `ANY` parameter is an unused collation."""

import base64
import hashlib
import hmac
import math
import string
import unicodedata
from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import quote, urljoin

from semhub.query.optic.functions.kinds import Computed, Formula, Function
from semhub.query.optic.types import ANY, BOOLEAN, DOUBLE, INTEGER, STRING, Type
from semhub.query.optic.values import Value, convert, function

_URI = Type("xs:anyURI")
_ONE, _TWO, _COLLATED = (STRING,), (STRING, STRING), (STRING, STRING, ANY)
_HASHES = ("md5", "sha1", "sha256", "sha384", "sha512")


def _pattern(flags: str) -> str:
    """The pattern in `_1` with XPath's flags written into it, since DuckDB takes only constant flags."""
    return rf"""regexp_replace(regexp_replace({flags}, '[xq]', '', 'g'), '.+', '(?\0)') || CASE
        WHEN contains({flags}, 'q') THEN regexp_escape(_1)
        WHEN contains({flags}, 'x') THEN regexp_replace(_1, '\s', '', 'g') ELSE _1 END"""


# XPath writes a group as $1 and a dollar as \$. DuckDB writes \1 and $.
_REPLACEMENT = (
    r"replace(regexp_replace(regexp_replace(_2, '\\\$', chr(1), 'g'), '\$(\d)', '\\\1', 'g'), chr(1), '$')"
)
_FIRST = "least(greatest(floor(_1 + 0.5), 1), 1e9)"
_END = "least(floor(_1 + 0.5) + floor(_2 + 0.5), 1e9)"


def _concat(first: Value, *others: Value) -> Value:
    return Value(function("concat", [convert(value, STRING) for value in (first, *others)]), STRING)


def _encoded(digest: bytes, encoding: str) -> str:
    return base64.b64encode(digest).decode() if encoding == "base64" else digest.hex()


def _hash(algorithm: str, text: str, encoding: str) -> str:
    return _encoded(hashlib.new(algorithm, text.encode()).digest(), encoding)


def _hmac(algorithm: str, key: str, text: str, encoding: str) -> str:
    return _encoded(hmac.digest(key.encode(), text.encode(), algorithm), encoding)


def _normalized(text: str, form: Any) -> str:
    return unicodedata.normalize(form.strip().upper(), text) if form else text


STRINGS: Mapping[str, Function] = {
    "fn:concat": _concat,
    "fn:string-join": Formula((STRING.sequence, STRING), STRING, "array_to_string(_0, _1)", ("",)),
    "fn:string-length": Formula(_ONE, INTEGER, "length(_0)"),
    "fn:substring": Formula(
        (STRING, DOUBLE, DOUBLE),
        STRING,
        f"substring(_0, CAST({_FIRST} AS BIGINT), CAST(greatest({_END} - {_FIRST}, 0) AS BIGINT))",
        (math.inf,),
    ),
    "fn:substring-before": Formula(_COLLATED, STRING, "left(_0, greatest(strpos(_0, _1) - 1, 0))", (None,)),
    "fn:substring-after": Formula(
        _COLLATED,
        STRING,
        "substring(_0, coalesce(nullif(strpos(_0, _1), 0), length(_0) + 1) + length(_1))",
        (None,),
    ),
    "fn:contains": Formula(_COLLATED, BOOLEAN, "contains(_0, _1)", (None,)),
    "fn:starts-with": Formula(_COLLATED, BOOLEAN, "starts_with(_0, _1)", (None,)),
    "fn:ends-with": Formula(_COLLATED, BOOLEAN, "ends_with(_0, _1)", (None,)),
    "fn:compare": Formula(_COLLATED, INTEGER, "CAST(_0 > _1 AS INT) - CAST(_0 < _1 AS INT)", (None,)),
    "fn:codepoint-equal": Formula(_TWO, BOOLEAN, "_0 = _1"),
    "fn:default-collation": Formula((), STRING, "'http://marklogic.com/collation/codepoint'"),
    "fn:upper-case": Formula(_ONE, STRING, "upper(_0)"),
    "fn:lower-case": Formula(_ONE, STRING, "lower(_0)"),
    "fn:normalize-space": Formula(_ONE, STRING, r"trim(regexp_replace(_0, '\s+', ' ', 'g'), ' ')"),
    "fn:normalize-unicode": Computed(_TWO, STRING, _normalized, ("NFC",)),
    "fn:translate": Formula((STRING,) * 3, STRING, "translate(_0, _1, _2)"),
    "fn:matches": Formula((STRING,) * 3, BOOLEAN, f"regexp_matches(_0, {_pattern('_2')})", ("",)),
    "fn:replace": Formula(
        (STRING,) * 4, STRING, f"regexp_replace(_0, {_pattern('_3')}, {_REPLACEMENT}, 'g')", ("",)
    ),
    "fn:tokenize": Formula(
        (STRING,) * 3,
        STRING.sequence,
        f"CASE WHEN _0 = '' THEN [] ELSE regexp_split_to_array(_0, {_pattern('_2')}) END",
        (r"\s+", ""),
    ),
    "fn:string-to-codepoints": Formula(
        _ONE, INTEGER.sequence, "list_transform(regexp_extract_all(_0, '(?s).'), lambda char: unicode(char))"
    ),
    "fn:codepoints-to-string": Formula(
        (INTEGER.sequence,), STRING, "array_to_string(list_transform(_0, lambda n: chr(CAST(n AS INT))), '')"
    ),
    "fn:encode-for-uri": Formula(_ONE, STRING, "url_encode(_0)"),
    "fn:iri-to-uri": Computed(_ONE, STRING, partial(quote, safe="!#$%&'()*+,/:;=?@[]")),
    "fn:escape-html-uri": Computed(_ONE, STRING, partial(quote, safe=string.punctuation + " ")),
    **dict.fromkeys(
        ("fn:resolve-uri", "xdmp:resolve-uri"),
        Computed(_TWO, _URI, lambda relative, base: urljoin(base, relative)),
    ),
    "sem:langMatches": Formula(
        _TWO, BOOLEAN, "(_1 = '*' AND _0 <> '') OR starts_with(lower(_0) || '-', lower(_1) || '-')"
    ),
    "spell:levenshtein-distance": Formula(_TWO, INTEGER, "levenshtein(_0, _1)"),
    "sql:bit-length": Formula(_ONE, INTEGER, "8 * strlen(_0)"),
    "sql:octet-length": Formula(_ONE, INTEGER, "strlen(_0)"),
    "sql:collated-string": Formula(_TWO, STRING, "_0"),
    "sql:like": Formula((STRING,) * 3, BOOLEAN, "like_escape(_0, _1, _2)", ("",)),
    "sql:glob": Formula(_TWO, BOOLEAN, "_0 GLOB _1"),
    "sql:instr": Formula(_TWO, INTEGER, "strpos(_0, _1)"),
    "sql:strpos": Formula(_COLLATED, INTEGER, "strpos(_0, _1)", (None,)),
    "sql:insert": Formula(
        (STRING, INTEGER, INTEGER, STRING), STRING, "left(_0, _1 - 1) || _3 || substring(_0, _1 + _2)"
    ),
    "sql:left": Formula((STRING, INTEGER), STRING, "left(_0, _1)"),
    "sql:right": Formula((STRING, INTEGER), STRING, "right(_0, _1)"),
    "sql:trim": Formula(_ONE, STRING, "trim(_0)"),
    "sql:ltrim": Formula(_ONE, STRING, "ltrim(_0)"),
    "sql:rtrim": Formula(_ONE, STRING, "rtrim(_0)"),
    "sql:repeat": Formula((STRING, INTEGER), STRING, "repeat(_0, _1)"),
    "sql:space": Formula((INTEGER,), STRING, "repeat(' ', _0)"),
    "xdmp:base64-encode": Formula(_ONE, STRING, "to_base64(encode(_0))"),
    "xdmp:base64-decode": Formula(_ONE, STRING, "decode(from_base64(_0))"),
    "xdmp:diacritic-less": Formula(_ONE, STRING, "strip_accents(_0)"),
    "xdmp:initcap": Computed(_ONE, STRING, partial(string.capwords, sep=" ")),
    "xdmp:url-encode": Formula(
        (STRING, BOOLEAN), STRING, "replace(url_encode(_0), '%20', if(_1, '%20', '+'))", (False,)
    ),
    "xdmp:url-decode": Formula(_ONE, STRING, "url_decode(replace(_0, '+', ' '))"),
    **{f"xdmp:{name}": Computed(_TWO, STRING, partial(_hash, name), ("hex",)) for name in _HASHES},
    **{
        f"xdmp:hmac-{name}": Computed((STRING,) * 3, STRING, partial(_hmac, name), ("hex",))
        for name in _HASHES
    },
}
