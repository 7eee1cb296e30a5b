"""Reads as much of a query as the hub needs to know before Oxigraph parses it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, takewhile

from semhub.query.errors import QuerySyntaxError, ReadOnlyError
from semhub.query.limits import MAX_DEPTH, check_length, too_deep

_TOKEN = re.compile(
    r"""  (?P<comment> \#[^\r\n]* )
        | (?P<string>  "{3}(?:[^"\\]|\\.|"(?!""))*+(?:"{3})? | "(?:[^"\\\r\n]|\\.)*+"?
                     | '{3}(?:[^'\\]|\\.|'(?!''))*+(?:'{3})? | '(?:[^'\\\r\n]|\\.)*+'? )
        | (?P<iri>     <[^<>"{}|^`\x00-\x20]*+> )
        | (?P<variable>[?$]\w+ )
        | (?P<tag>     @[\w-]+ )
        | (?P<name>    (?:\w[\w.-]*+)?:(?:[\w.:%-]|\\.)*+ )
        | (?P<word>    \w[\w.-]*+ )
        | (?P<mark>    \S )""",
    re.VERBOSE | re.DOTALL,
)
_FORMS = re.compile("select|ask|construct|describe")
_UPDATES = ("insert", "delete", "load", "clear", "create", "drop", "add", "move", "copy", "with")
_INTEGER = re.compile(r'"(\d+)"\^\^<http://www.w3.org/2001/XMLSchema#integer>')


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    text: str
    start: int

    @property
    def word(self) -> str:
        """A keyword in lower case, or a punctuation mark."""
        return self.text.lower() if self.kind in ("word", "mark") else ""


@dataclass(frozen=True, slots=True)
class Outline:
    form: str
    prologue: str
    default_graphs: tuple[str, ...]
    named_graphs: tuple[str, ...]
    """As the FROM clauses spell them."""
    star_order: tuple[str, ...]
    """For `SELECT *`, the variables by first appearance."""


def tokens_of(text: str) -> list[Token]:
    check_length(text)
    found = (Token(str(match.lastgroup), match[0], match.start()) for match in _TOKEN.finditer(text))
    return [token for token in found if token.kind != "comment"]


def outline(text: str) -> Outline:
    """Refuses updates, SERVICE and deep nesting."""
    tokens = tokens_of(text)
    words = [token.word for token in tokens]
    first = next(
        (index for index, word in enumerate(words) if word.startswith(_UPDATES) or _FORMS.match(word)), None
    )
    if first is None:
        raise QuerySyntaxError(
            "the text is not a SPARQL query", "Write a SELECT, ASK, CONSTRUCT or DESCRIBE."
        )
    if not (form := _FORMS.match(words[first])):
        raise ReadOnlyError(
            f"SPARQL here is read-only, so {words[first].upper()} is not allowed", "Send a query."
        )
    _check(tokens)
    sources = [index for index, word in enumerate(words[:-2]) if word == "from"]
    projection = takewhile(lambda word: word not in ("{", "("), words[first:])
    variables = (token.text[1:] for token in tokens if token.kind == "variable")
    return Outline(
        form[0],
        text[: tokens[first].start],
        tuple(tokens[index + 1].text for index in sources if words[index + 1] != "named"),
        tuple(tokens[index + 2].text for index in sources if words[index + 1] == "named"),
        tuple(dict.fromkeys(variables)) if "*" in projection else (),
    )


def bound(text: str, bindings: Mapping[str, str]) -> str:
    """With terms in place of these variables. Oxigraph itself can bind only those that are projected."""
    pieces, done = [], 0
    for token, replacement in _replacements(tokens_of(text), bindings):
        pieces += [text[done : token.start], f" {replacement} "]
        done = token.start + len(token.text)
    return "".join(pieces) + text[done:]


def undeclared_prefix(text: str, declared: Collection[str]) -> str | None:
    known = {"_", *declared}
    for before, token in pairwise(tokens_of(text)):
        if token.kind == "name":
            prefix = token.text.partition(":")[0]
            if before.word == "prefix":
                known.add(prefix)
            elif prefix not in known:
                return prefix
    return None


def _check(tokens: list[Token]) -> None:
    depth = 0
    for token in tokens:
        depth += (token.word in ("(", "{", "[")) - (token.word in (")", "}", "]"))
        if depth > MAX_DEPTH:
            raise too_deep()
        if "service" in token.word:
            raise ReadOnlyError("SERVICE is not allowed: queries cannot reach the network", "Load that data.")


def _replacements(tokens: list[Token], bindings: Mapping[str, str]) -> Iterator[tuple[Token, str]]:
    clause, parentheses, projected = "", 0, set()
    for index, token in enumerate(tokens):
        if token.word in ("select", "by", "limit", "offset", "values", "{", "}"):
            clause, parentheses = token.word, 0
        parentheses += (token.word == "(") - (token.word == ")")
        if token.kind != "variable" or (term := bindings.get(token.text[1:])) is None:
            continue
        term = _INTEGER.sub(r"\1", term) if _INTEGER.fullmatch(term) else term
        if index > 1 and tokens[index - 2].word == "bound":
            yield tokens[index - 2], ""
            yield token, "true"
        elif clause == "select" and not parentheses:
            # A subquery that projects it again would bind it twice.
            yield token, f"({term} AS {token.text}{'_' * index if token.text in projected else ''})"
            projected.add(token.text)
        else:
            yield token, f"({term})" if clause == "by" and not parentheses else term
