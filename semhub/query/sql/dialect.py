"""The SQL that users write: PostgreSQL's, with MarkLogic's habits. It is run as DuckDB's."""

import re
import sys
from itertools import count, pairwise

from sqlglot import ErrorLevel, Token, TokenType, exp
from sqlglot.dialects.postgres import Postgres
from sqlglot.errors import ParseError, TokenError, UnsupportedError

from semhub.model.errors import QueryError
from semhub.query.errors import QuerySyntaxError, ReadOnlyError
from semhub.query.limits import MAX_DEPTH, check_length, too_deep
from semhub.query.sql.effort import BoundedGenerator, BoundedParser

_FRAMES_PER_LEVEL = 40
sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH * _FRAMES_PER_LEVEL))

_OPENERS = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE}
_CLOSERS = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END}
_OTHER_STATEMENTS = re.compile(
    "alter|analyze|attach|begin|call|checkpoint|comment|commit|copy|create|deallocate|delete|describe|detach|do|"
    "drop|execute|export|grant|import|insert|install|load|merge|pragma|prepare|reset|revoke|rollback|set|show|"
    "truncate|update|use|vacuum",
    re.IGNORECASE,
)
_LEFT_AS_WRITTEN = [
    "DATEDIFF",
    "DATEADD",
    "DATESUB",
    "REGEXPSUBSTR",
    "TOCHAR",
    "TODATE",
    "TONUMBER",
    "TOTIMESTAMP",
    "WIDTHBUCKET",
]
"""sqlglot would guess at the order of these functions' arguments, or at their pictures."""


class _Hub(Postgres):
    TYPED_DIVISION = False
    NULL_ORDERING = "nulls_are_last"

    class Parser(BoundedParser):
        FUNCTIONS = {  # noqa: RUF012
            name: build
            for name, build in BoundedParser.FUNCTIONS.items()
            if name.replace("_", "") not in _LEFT_AS_WRITTEN
        }


_DIALECT = _Hub()


def parse(text: str) -> exp.Expr:
    """One statement or expression. Each `?` is read as `$1`, `$2` and so on, and `@name` as `:name`."""
    tokens = _numbered(_tokens(text))
    _check(tokens)
    try:
        trees = [tree for tree in _DIALECT.parser().parse(tokens, text) if not _is_empty(tree)]
    except ParseError as error:
        raise _syntax_error(error, tokens) from None
    except RecursionError:
        raise too_deep() from None
    if len(trees) != 1 or trees[0] is None:
        raise QuerySyntaxError(f"the text has {len(trees)} statements", "Send one SELECT at a time.")
    return trees[0]


def split_statements(text: str) -> list[str]:
    ends = [token.end + 1 for token in _tokens(text) if token.token_type == TokenType.SEMICOLON]
    statements = [text[start:end] for start, end in pairwise([0, *ends, len(text)])]
    return [statement for statement in statements if _tokens(statement.removesuffix(";"))] or [""]


def parameter_count(text: str) -> int:
    """The highest number of a parameter such as `$2`."""
    pairs = pairwise(_tokens(text) if "$" in text else ())
    numbers = (second.text for first, second in pairs if first.token_type == TokenType.PARAMETER)
    return max((int(number) for number in numbers if number.isdecimal() and len(number) < 6), default=0)


def is_operand(node: exp.Expr) -> bool:
    return isinstance(node.parent, exp.Add | exp.Sub | exp.Mul | exp.Div | exp.Mod | exp.Neg)


def to_duckdb(tree: exp.Expr) -> str:
    try:
        return BoundedGenerator(tree).generate(tree)
    except UnsupportedError as error:
        raise QueryError(str(error), "Write it another way.") from None
    except ParseError:  # A translation met arguments that it cannot use.
        raise QuerySyntaxError("a function lacks an argument", "Check each call.") from None
    except RecursionError:
        raise too_deep() from None


def as_written(tree: exp.Expr) -> str:
    return tree.sql(
        _DIALECT, comments=False, normalize_functions="lower", unsupported_level=ErrorLevel.IGNORE
    )


def not_a_query(what: str) -> ReadOnlyError:
    return ReadOnlyError(f"SQL here is read-only, so {what} is not allowed", "Send one SELECT.")


def _tokens(text: str) -> list[Token]:
    check_length(text)
    try:
        text.encode()
        return _DIALECT.tokenize(text)
    except UnicodeEncodeError:
        raise QuerySyntaxError("the query is not valid Unicode", "Send it as UTF-8.") from None
    except TokenError:
        raise QuerySyntaxError("a string, a quoted name or a comment is not closed", "Close it.") from None


def _is_empty(tree: exp.Expr | None) -> bool:
    return tree is None or isinstance(tree, exp.Semicolon)


def _check(tokens: list[Token]) -> None:
    depth, negations, starts = 0, 0, True
    for token in tokens:
        if starts and token.token_type != TokenType.IDENTIFIER and _OTHER_STATEMENTS.fullmatch(token.text):
            raise not_a_query(token.text.upper())
        starts = token.token_type == TokenType.SEMICOLON
        depth += (token.token_type in _OPENERS) - (token.token_type in _CLOSERS)
        negations = negations + 1 if token.token_type == TokenType.NOT else 0
        if depth + negations > MAX_DEPTH:
            raise too_deep()


def _numbered(tokens: list[Token]) -> list[Token]:
    """Only the tokens are in the order of the text."""
    numbers = count(1)
    numbered = []
    for token in tokens:
        place = token.line, token.col, token.start, token.end
        if token.token_type == TokenType.PLACEHOLDER:
            numbered.append(Token(TokenType.PARAMETER, "$", *place))
            numbered.append(Token(TokenType.NUMBER, str(next(numbers)), *place))
        elif token.token_type == TokenType.AT_SIGN:
            numbered.append(Token(TokenType.COLON, ":", *place))
        else:
            numbered.append(token)
    return numbered


def _syntax_error(error: ParseError, tokens: list[Token]) -> QuerySyntaxError:
    found = error.errors[0] if error.errors else {}
    fix = "Check the query at and just before that place."
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token.text.lower() in ("order", "group") and (not following or following.text.lower() != "by"):
            fix = f'{token.text} is a keyword: as a name, write "{token.text}".'
    place = f"line {found['line']}, column {found['col']}" if found.get("line") else ""
    return QuerySyntaxError(f"syntax error near {found.get('highlight') or 'the end'!r}", fix, place=place)
