"""Rows from triples. The store answers the SPARQL, and DuckDB takes its result as a table."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa

from semhub.model.errors import QueryError
from semhub.paths.nodes import Iri
from semhub.paths.terms import XSD, to_term
from semhub.query.optic.columns import REFERENCES, Name
from semhub.query.optic.plan import (
    Argument,
    Call,
    literal,
    members,
    optional_text,
    options_of,
    text_of,
    unexpected,
)
from semhub.query.optic.relations import Compilation, Relation, SortKey
from semhub.query.optic.types import NULL, STRING, types_of
from semhub.query.optic.values import numeral
from semhub.query.results import Result
from semhub.query.sparql.lexer import outline, tokens_of
from semhub.query.sparql.tables import texts_of


def from_sparql(
    compilation: Compilation, select: Argument, qualifier_name: Argument = None, option: Argument = None
) -> Relation:
    text, options = text_of(select, "the SPARQL query"), _options(option)
    if base := optional_text(options.get("base"), "the base"):
        text = f"BASE {to_term(Iri(base))} {text}"
    text = _with_variables(text, compilation.bindings)
    if outline(text).form != "select":
        raise QueryError("only a SPARQL SELECT gives rows", "Send other forms to /sparql.")
    variables = {token.text[1:] for token in tokens_of(text) if token.kind == "variable"}
    bound = {name: terms(compilation.bindings[name])[0] for name in variables & compilation.bindings.keys()}
    result = compilation.read().sparql(text, bound)
    rows = _relation(compilation, result, [Name(column.name) for column in result.columns])
    return rows.qualified(optional_text(qualifier_name, "a qualifier"))


def from_triples(
    compilation: Compilation,
    patterns: Argument,
    qualifier_name: Argument = None,
    graph_iris: Argument = None,
    option: Argument = None,
) -> Relation:
    _options(option)
    query = _Patterns([to_term(Iri(text_of(graph, "a graph's IRI"))) for graph in members(graph_iris)])
    for pattern in members(patterns):
        if not isinstance(pattern, Call) or pattern.name != "pattern":
            raise unexpected(pattern, "pattern(subject, predicate, object)")
        query.add(*pattern.padded(4))
    rows = _relation(compilation, compilation.read().sparql(query.text(), {}), list(query.variables))
    for fragment, texts in query.fragments:
        rows = _with_supplier(rows, fragment, texts)
    return replace(rows, order=()).qualified(optional_text(qualifier_name, "a qualifier"))


def _with_supplier(rows: Relation, fragment: Name, texts: Sequence[Name]) -> Relation:
    """A row for each document that holds the triple, whose three terms are in the columns `texts`."""
    supplied = rows.compilation.read().suppliers()
    slots = [field.slot for field in rows.fields if field.name in texts]
    terms = (text.to_arrow() for text in texts_of([triple for triple, _ in supplied]))
    field = rows.compilation.field(fragment, STRING)
    names = pa.array([name for _, name in supplied], pa.string())
    rows = rows.looked_up(dict(zip(slots, terms, strict=True)), {field.slot: names}, "left")
    kept = tuple(each for each in rows.fields if each.name not in texts)
    return replace(rows, fields=(*kept, field), fragments=(*rows.fragments, field.slot))


def _with_variables(text: str, parameters: Collection[str]) -> str:
    """MarkLogic also writes a parameter as `@name`, which is a language tag only straight after a string."""
    characters = list(text)
    for token in tokens_of(text):
        if token.kind == "tag" and token.text[1:] in parameters and text[token.start - 1] not in "'\"":
            characters[token.start] = "?"
    return "".join(characters)


def _options(option: Argument) -> Mapping[str, Argument]:
    """`dedup` changes nothing, since a graph holds each triple once."""
    options = {"dedup": option} if isinstance(option, str) else options_of(option)
    if options.get("dedup") not in (None, "on", "off"):
        raise unexpected(options["dedup"], "on or off for dedup")
    return options


def _relation(compilation: Compilation, result: Result, names: Sequence[Name]) -> Relation:
    # A column with no values has no type yet, so must not turn one that it meets into text.
    types = [
        NULL if column.null_count == len(column) else type_
        for type_, column in zip(types_of(result), result.table.columns, strict=True)
    ]
    fields = tuple(compilation.field(name, type_) for name, type_ in zip(names, types, strict=True))
    position = compilation.slot()
    columns = {field.slot: column for field, column in zip(fields, result.table.columns, strict=True)}
    table = compilation.register({**columns, position: pa.arange(0, result.table.num_rows)})
    return Relation(compilation, table, fields, (SortKey(position, asked=False),))


def terms(value: Argument) -> list[str]:
    """The RDF terms that a constant may stand for, the likeliest first. Bare text also equals an IRI."""
    match value, literal(value):
        case Call("rdf:langString", (str(text), str(language))), _ if re.fullmatch(r"[a-zA-Z\d-]+", language):
            return [f"{to_term(text)}@{language}"]
        case Call("sem:iri"), str(text):
            return [to_term(Iri(text))]
        case Call("xs:untypedAtomic"), str(text) if (number := numeral(text)) is not None:
            return [to_term(number), *terms(text)]
        case Call("xs:untypedAtomic") | str(), str(text):
            return [to_term(text), to_term(Iri(text))]
        case Call(name), str() | int() | float() as given:
            lexical = str(given).lower() if isinstance(given, bool) else str(given)
            return [f"{to_term(lexical)}^^<{XSD}{name.removeprefix('xs:')}>"]
        case float(number), _:
            return [to_term(number), *terms(Call("xs:decimal", (number,)))]
        case int(number), _:
            return [to_term(number)]
    raise unexpected(value, "a column, an IRI or a constant")


class _Patterns:
    """Writes triple patterns as one SELECT. Columns get names of ours, since theirs may be any text."""

    def __init__(self, graphs: Sequence[str]) -> None:
        self.variables: dict[Name, str] = {}
        self.fragments: list[tuple[Name, list[Name]]] = []
        """Each fragment id that is wanted, and the columns that hold its triple's terms as text."""
        self._graphs = graphs
        self._texts: list[str] = []
        self._choices: list[str] = []
        self._patterns: list[str] = []

    def add(
        self, subjects: Argument, predicates: Argument, objects: Argument, system_columns: Argument
    ) -> None:
        places = self._place(subjects, iris=True), self._place(predicates, iris=True), self._place(objects)
        triple = f"{' '.join(places)} ."
        for column in members(system_columns):
            match column:
                case Call("graph-col"):
                    triple = f"GRAPH {self._variable(Name.of(column))} {{ {triple} }}"
                case Call("fragment-id-col"):
                    texts = [Name(part, f"fragment {len(self.fragments)}") for part in "spo"]
                    self.fragments.append((Name.of(column), texts))
                    for place, text in zip(places, texts, strict=True):
                        self._texts.append(f"BIND(STR({place}) AS {self._variable(text)})")
                case _:
                    raise unexpected(column, "graphCol or fragmentIdCol")
        self._patterns.append(triple)

    def text(self) -> str:
        if not self.variables:
            raise QueryError("the patterns have no column", "Put op.col(name) in at least one place.")
        dataset = " ".join(f"FROM {graph} FROM NAMED {graph}" for graph in self._graphs)
        body = " ".join([*self._choices, *self._patterns, *self._texts])
        # A triple that two of the graphs hold is still one triple, so wildcards take part in DISTINCT.
        return f"SELECT {' '.join(self.variables.values())} {dataset} {{ SELECT DISTINCT * {{ {body} }} }}"

    def _variable(self, column: Name) -> str:
        return self.variables.setdefault(column, f"?column{len(self.variables)}")

    def _place(self, given: Argument, *, iris: bool = False) -> str:
        alternatives = members(given)
        if (
            len(alternatives) == 1
            and isinstance(alternatives[0], Call)
            and alternatives[0].name in REFERENCES
        ):
            return self._variable(Name.of(alternatives[0]))
        listed = [term for each in alternatives for term in terms(each) if term[0] == "<" or not iris]
        if len(listed) == 1:
            return listed[0]
        variable = f"?any{len(self._choices)}"
        self._choices.append(f"VALUES {variable} {{ {' '.join(listed)} }}" if alternatives else "")
        return variable
