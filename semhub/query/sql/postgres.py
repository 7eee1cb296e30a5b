"""Gives PostgreSQL's meaning to the functions and operators that DuckDB lacks or reads otherwise."""

import csv
import re

from sqlglot import exp

from semhub.model.errors import QueryError
from semhub.query.sql import pictures
from semhub.query.sql.effort import Growth
from semhub.query.sql.formulas import enclosed, filled

_SYNONYMS = {
    "clock_timestamp": "now",
    "statement_timestamp": "now",
    "json_build_array": "json_array",
    "json_build_object": "json_object",
    "jsonb_agg": "json_group_array",
    "jsonb_array_length": "json_array_length",
    "jsonb_build_array": "json_array",
    "jsonb_build_object": "json_object",
    "pg_typeof": "typeof",
    "row_to_json": "to_json",
    "to_jsonb": "to_json",
    "unaccent": "strip_accents",
}
_FORMULAS = {
    ("octet_length", 1): "strlen(_0)",
    ("quote_literal", 1): "'''' || replace(CAST(_0 AS TEXT), '''', '''''') || ''''",
    ("regexp_split_to_table", 2): "unnest(regexp_split_to_array(_0, _1))",
    ("regexp_substr", 2): "list_extract(regexp_extract_all(_0, _1), 1)",
    ("to_number", 2): "CAST(regexp_replace(_0, '[^-0-9.]', '', 'g') AS DECIMAL(38, 12))",
    (
        "width_bucket",
        4,
    ): "CAST(least(greatest(floor((_0 - _1) * _3 / (_2 - _1)) + 1, 0), _3 + 1) + 0 * _0 AS INT)",
}
"""By name and number of arguments."""
_ENCODINGS = {"hex": "lower(hex(_0))", "base64": "to_base64(_0)"}
_OVERLAPS = """least(_0, _1) = least(_2, _3)
    OR least(_0, _1) < greatest(_2, _3) AND least(_2, _3) < greatest(_0, _1)"""
_UNITS = ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND")
"""DuckDB reads others, such as `min`, only inside the quotes."""
_SIMILAR = {"%": ".*", "_": ".", ".": r"\.", "^": r"\^", "$": r"\$"}


def translate(tree: exp.Expr) -> None:
    growth = Growth()
    for node in reversed(list(tree.walk())):  # Arguments before their calls.
        if (new := _function(node) or _operator(node)) is not None:
            node.replace(new := growth.counted(enclosed(new)))
            new.meta.update(node.meta)


def _function(node: exp.Expr) -> exp.Expr | None:
    match node:
        case exp.Anonymous():
            return _call(node.name.lower(), node.expressions)
        case exp.Extract() if node.name.upper() in ("SECOND", "SECONDS"):
            return filled("date_part('microsecond', _0) / 1e6", node.expression)
        case exp.Substring() if (
            (pattern := node.args.get("start")) and pattern.is_string and not pattern.name.isdecimal()
        ):
            group = exp.Literal.number(min(_groups(pattern), 1))
            return filled("list_extract(regexp_extract_all(_0, _1, _2), 1)", node.this, pattern, group)
        case exp.Overlay():
            count = node.args.get("for_") or filled("length(_0)", node.expression)
            formula = "left(_0, _2 - 1) || _1 || substring(_0, _2 + _3)"
            return filled(formula, node.this, node.expression, node.args["from_"], count)
        case exp.Encode() if formula := _ENCODINGS.get(node.text("charset").lower(), ""):
            return filled(formula, node.this)
        case exp.Format():
            return _format(node.this, node.expressions)
        case exp.WithinGroup(this=exp.PercentileCont()) | exp.Median():
            # DuckDB would round the midpoint of two decimals to their scale.
            for key in [node] if isinstance(node, exp.Median) else node.expression.expressions:
                key.set("this", filled("_0 * CAST(1 AS DOUBLE)", key.this))
    return None


def _call(name: str, arguments: list[exp.Expr]) -> exp.Expr | None:
    match name, arguments:
        case "to_char", [value, picture]:
            return pictures.written(value, picture)
        case "to_date" | "to_timestamp", [value, picture]:
            return pictures.read(value, picture, "DATE" if name == "to_date" else "TIMESTAMPTZ")
        case "regexp_match" | "regexp_matches", _:
            return _matches(name, *arguments)
    if formula := _FORMULAS.get((name, len(arguments))):
        return filled(formula, *arguments)
    return exp.Anonymous(this=_SYNONYMS[name], expressions=arguments) if name in _SYNONYMS else None


def _format(picture: exp.Expr, arguments: list[exp.Expr]) -> exp.Expr:
    pieces = re.split("(%.?)", picture.name)
    if not picture.is_string or set(pieces[1::2]) - {"%s", "%%"} or pieces.count("%s") > len(arguments):
        raise QueryError("format takes a constant, and a value for each %s in it", "Use concat.")
    values = iter(arguments)
    parts = [
        next(values) if piece == "%s" else exp.Literal.string(piece[:1] if piece == "%%" else piece)
        for piece in pieces
    ]
    return exp.Anonymous(this="concat", expressions=parts)


def _matches(name: str, *arguments: exp.Expr) -> exp.Expr:
    """The groups of the first match or, with the flag `g`, a row for each match."""
    if len(arguments) not in (2, 3) or not all(argument.is_string for argument in arguments[1:]):
        raise QueryError(f"{name} takes a text, a constant pattern and flags", "To test a match, use ~.")
    text, pattern, *given = arguments
    flags = given[0].name if given else ""
    numbers = range(1, _groups(pattern) + 1) or [0]
    groups = ", ".join(f"list_extract(regexp_extract_all(_0, _1, {n}, _2), found)" for n in numbers)
    found = f"list_transform(regexp_extract_all(_0, _1, 0, _2), lambda whole, found: [{groups}])"
    if name == "regexp_match":
        formula = f"list_extract({found}, 1)"
    else:
        formula = f"unnest({found})" if "g" in flags else f"unnest(list_slice({found}, 1, 1))"
    return filled(formula, text, pattern, exp.Literal.string(flags.replace("g", "")))


def _groups(pattern: exp.Expr) -> int:
    plain = re.sub(r"\\.|\[\^?\]?[^]]*\]", "", pattern.name)
    return min(len(re.findall(r"\((?!\?)", plain)), 9)


def _operator(node: exp.Expr) -> exp.Expr | None:
    match node:
        case exp.Like() | exp.ILike():
            return _like(node)
        case exp.EQ() | exp.NEQ() if (members := _members(_quantified(node.expression))) is not None:
            listed = exp.In(this=enclosed(node.this), expressions=members) if members else exp.false()
            if isinstance(node, exp.EQ) == isinstance(node.expression, exp.Any):
                return listed if isinstance(node, exp.EQ) else exp.not_(listed)
        case exp.Interval(this=exp.Literal(), unit=exp.Var()) if not node.text("unit").startswith(_UNITS):
            return filled("CAST(_0 AS INTERVAL)", exp.Literal.string(f"{node.name} {node.text('unit')}"))
        case exp.SimilarTo() if node.expression.is_string:
            pattern = re.sub(
                r"\\.|\[[^]]*\]|[%_.^$]", lambda m: _SIMILAR.get(m[0], m[0]), node.expression.name
            )
            return filled("regexp_full_match(_0, _1)", node.this, exp.Literal.string(f"(?s){pattern}"))
        case exp.Overlaps(this=exp.Tuple(expressions=[a, b]), expression=exp.Tuple(expressions=[c, d])):
            return filled(_OVERLAPS, a, b, c, d)
        case exp.Cast():
            return _cast(node)
        case exp.LimitOptions() if node.args.get("with_ties") or node.args.get("percent"):
            raise QueryError("WITH TIES and PERCENT are not offered", "Filter on rank() in a subquery.")
    return None


def _quantified(operand: exp.Expr) -> exp.Expr | None:
    """What `ANY` or `ALL` ranges over."""
    if isinstance(operand, exp.Anonymous) and operand.name.lower() == "all" and operand.expressions:
        operand = exp.All(this=operand.expressions[0].copy())
    return operand.this.unnest() if isinstance(operand, exp.Any | exp.All) else None


def _like(node: exp.Like | exp.ILike) -> exp.Expr | None:
    """A backslash escapes, unless the query names another character."""
    pattern = node.expression
    if isinstance(node.parent, exp.Escape) or (pattern.is_string and "\\" not in pattern.name):
        return None
    test = f"_0 {'NOT ' if node.args.get('negate') else ''}{node.key} {{}} ESCAPE '\\'"
    if (patterns := _quantified(pattern)) is not None:
        if (members := _members(patterns)) is not None:
            patterns = exp.Array(expressions=members)
        elif isinstance(patterns, exp.Query):
            patterns = exp.Array(expressions=[patterns])
        combine = "bool_or" if isinstance(pattern, exp.Any) else "bool_and"
        tests = f"list_transform(_1, lambda like_pattern: {test.format('like_pattern')})"
        return filled(f"list_{combine}({tests})", node.this, patterns)
    return filled(test.format("_1"), node.this, pattern)


def _cast(cast: exp.Cast) -> exp.Expr | None:
    if cast.to.is_type("array") and (members := _members(cast.this)) is not None:
        cast.set("this", exp.Array(expressions=members))
    elif cast.to.is_type("varchar", "char") and cast.to.expressions:
        return filled("left(CAST(_0 AS TEXT), _1)", cast.this, cast.to.expressions[0].this)
    elif cast.to.is_type("time") and not cast.this.is_string:
        # DuckDB has no cast from a timestamp with a zone.
        return filled("CAST(CAST(_0 AS TEXT) AS TIME)", cast.this)
    return None


def _members(array: exp.Expr | None) -> list[exp.Expr] | None:
    """Of an array that is written as a string, such as `'{1,2}'`."""
    if not (
        array and array.is_string and (found := re.fullmatch(r"\s*\{([^\n\r]{,100000})\}\s*", array.name))
    ):
        return None
    texts = next(csv.reader([found[1]], escapechar="\\", skipinitialspace=True))
    return [exp.null() if text.upper() == "NULL" else exp.Literal.string(text) for text in texts]
