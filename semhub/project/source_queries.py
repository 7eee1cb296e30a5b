"""A step's `sourceQuery`: a small grammar of `cts` calls that is parsed, and never evaluated."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Any, NoReturn

import polars as pl

from semhub.model.documents import Documents
from semhub.model.errors import ConfigError, suggest
from semhub.paths.columns import roots
from semhub.paths.nodes import Node
from semhub.project.spelling import camel_case

MAX_DEPTH = 50

_TOKEN = re.compile(
    r"""\s*(?:(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<word>[\w.:-]+)|(?P<sign>\S))""", re.DOTALL
)
_CLOSERS = {"(": ")", "[": "]"}


class SourceQuery:
    def matches(self, documents: Documents) -> pl.Series:
        raise NotImplementedError

    @property
    def collections(self) -> frozenset[str] | None:
        """Every match is in one of these. None if the query does not say."""
        return None

    @property
    def uris(self) -> frozenset[str] | None:
        """Every match has one of these. None if the query does not say."""
        return None


@dataclass(frozen=True, slots=True)
class InCollections(SourceQuery):
    names: frozenset[str]

    def matches(self, documents: Documents) -> pl.Series:
        tests = [pl.col("collections").list.contains(name) for name in self.names]
        return documents.frame.with_columns(_=pl.any_horizontal(False, *tests).fill_null(False))["_"]

    @property
    def collections(self) -> frozenset[str]:
        return self.names


@dataclass(frozen=True, slots=True)
class AtUris(SourceQuery):
    names: frozenset[str]

    def matches(self, documents: Documents) -> pl.Series:
        return documents.frame["uri"].is_in(list(self.names))

    @property
    def uris(self) -> frozenset[str]:
        return self.names


@dataclass(frozen=True, slots=True)
class InDirectories(SourceQuery):
    directories: frozenset[str]
    deep: bool

    def matches(self, documents: Documents) -> pl.Series:
        starts = "|".join(map(pl.escape_regex, self.directories)) or "$."
        return documents.frame["uri"].str.contains(f"^(?:{starts}){'' if self.deep else '[^/]*$'}")


@dataclass(frozen=True, slots=True)
class HasValue(SourceQuery):
    """A key or element, at any depth. Case counts only for a value that has a capital."""

    names: frozenset[str]
    values: frozenset[str]

    def matches(self, documents: Documents) -> pl.Series:
        likely = documents.frame["content"].str.contains_any(list(self.names))
        found = [self._holds(root) for root in roots(documents.filter(likely))]
        return likely.scatter(likely.arg_true(), found) if found else likely

    def _holds(self, root: Node) -> bool:
        texts = (node.text.strip() for node in root.descendants() if node.name in self.names)
        return any(text in self.values or text.lower() in self.values for text in texts)


@dataclass(frozen=True, slots=True)
class AllOf(SourceQuery):
    parts: tuple[SourceQuery, ...]

    def matches(self, documents: Documents) -> pl.Series:
        every = pl.repeat(True, len(documents), eager=True)
        return reduce(and_, (part.matches(documents) for part in self.parts), every)

    @property
    def collections(self) -> frozenset[str] | None:
        return next((part.collections for part in self.parts if part.collections is not None), None)

    @property
    def uris(self) -> frozenset[str] | None:
        return next((part.uris for part in self.parts if part.uris is not None), None)


@dataclass(frozen=True, slots=True)
class AnyOf(SourceQuery):
    parts: tuple[SourceQuery, ...]

    def matches(self, documents: Documents) -> pl.Series:
        none = pl.repeat(False, len(documents), eager=True)
        return reduce(or_, (part.matches(documents) for part in self.parts), none)

    @property
    def collections(self) -> frozenset[str] | None:
        each = [part.collections for part in self.parts]
        return None if None in each else frozenset(name for names in each for name in names or ())


@dataclass(frozen=True, slots=True)
class Not(SourceQuery):
    part: SourceQuery

    def matches(self, documents: Documents) -> pl.Series:
        return ~self.part.matches(documents)


EVERYTHING = AllOf(())


def parse_query(text: str, file: str | None = None) -> SourceQuery | None:
    """None for a blank query, and for the `collectionQuery([])` that stands for one."""
    parser = _Parser(text.strip().removesuffix(";"), file)
    if not parser.tokens or text.strip() == "null":
        return None
    query = parser.value(0)
    if parser.tokens or not isinstance(query, SourceQuery):
        parser.fail("it is not one cts query")
    return None if query == InCollections(frozenset()) else query


def _flat(value: Any) -> list[Any]:
    return [leaf for member in value for leaf in _flat(member)] if isinstance(value, list) else [value]


def texts_of(value: Any) -> frozenset[str]:
    if not all(isinstance(leaf, str | None) for leaf in _flat(value)):
        raise TypeError
    return frozenset(filter(None, _flat(value)))


def _queries(value: Any) -> tuple[SourceQuery, ...]:
    if not all(isinstance(leaf, SourceQuery) for leaf in _flat(value)):
        raise TypeError
    return tuple(_flat(value))


def _has_value(names: Any, values: Any, options: Any = None, weight: Any = None) -> SourceQuery:
    wanted = texts_of(values)
    if "case-insensitive" in texts_of(options):
        wanted = frozenset(map(str.lower, wanted))
    return HasValue(texts_of(names), wanted)


QUERY_FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "cts.collectionQuery": lambda names=None: InCollections(texts_of(names)),
    "cts.documentQuery": lambda uris: AtUris(texts_of(uris)),
    "cts.directoryQuery": lambda uris, depth="1": InDirectories(texts_of(uris), depth == "infinity"),
    "cts.jsonPropertyValueQuery": _has_value,
    "cts.elementValueQuery": _has_value,
    "cts.andQuery": lambda parts, options=None: AllOf(_queries(parts)),
    "cts.orQuery": lambda parts, options=None: AnyOf(_queries(parts)),
    "cts.andNotQuery": lambda wanted, unwanted: AllOf((*_queries(wanted), Not(AnyOf(_queries(unwanted))))),
    "cts.notQuery": lambda part: Not(AnyOf(_queries(part))),
    "cts.trueQuery": lambda: EVERYTHING,
    "cts.falseQuery": lambda: AnyOf(()),
    "cts.uris": lambda start, options, query: AllOf(_queries(query)),
    "xs.QName": lambda name: [each.rpartition(":")[2] for each in texts_of(name)],
    "fn.QName": lambda namespace, name: [each.rpartition(":")[2] for each in texts_of(name)],
}


class _Parser:
    def __init__(self, text: str, file: str | None) -> None:
        self.file = file
        self.tokens = [(found.lastgroup, found[0].strip()) for found in _TOKEN.finditer(text)][::-1]

    def fail(self, problem: str, fix: str = "") -> NoReturn:
        fix = fix or "Scripts are not run: write a query such as cts.collectionQuery(['name'])."
        raise ConfigError(f"the query cannot be read: {problem}", fix, self.file, "sourceQuery")

    def value(self, depth: int) -> Any:
        if depth > MAX_DEPTH:
            self.fail(f"it nests more than {MAX_DEPTH} deep", "Flatten it.")
        if not self.tokens:
            self.fail("it ends too early", "Close its brackets and quotes.")
        kind, token = self.tokens.pop()
        if kind == "text":
            return re.sub(r"\\(.)", r"\1", token[1:-1])
        if token in _CLOSERS:
            return self._members(_CLOSERS[token], depth)
        if kind == "word" and self._took("("):
            return self._call(camel_case(token).replace(":", "."), depth)
        if not re.fullmatch(r"null|true|false|-?[0-9.]+", token):
            self.fail(f"{token!r} is out of place")
        return None if token == "null" else token

    def _call(self, name: str, depth: int) -> Any:
        if name not in QUERY_FUNCTIONS:
            self.fail(f"{name} is not supported, and scripts are not run", suggest(name, QUERY_FUNCTIONS))
        arguments = self._members(")", depth)
        try:
            return QUERY_FUNCTIONS[name](*arguments)
        except TypeError:
            self.fail(f"{name} has the wrong arguments", "Put several names or queries in one [list].")

    def _members(self, closer: str, depth: int) -> list[Any]:
        members = []
        while not self._took(closer):
            members.append(self.value(depth + 1))
            if self.tokens and not self._took(",") and self.tokens[-1][1] != closer:
                self.fail(f"{self.tokens[-1][1]!r} is out of place")
        return members

    def _took(self, sign: str) -> bool:
        if taken := self.tokens[-1:] == [("sign", sign)]:
            self.tokens.pop()
        return taken
