"""A project's template, with its expressions compiled."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from semhub.model.documents import Documents
from semhub.model.templates import RowRule, Template, TripleRule
from semhub.paths.compiler import compile_path
from semhub.paths.functions import context_nodes
from semhub.paths.nodes import Item, Node
from semhub.paths.path import NO_VARIABLES, ExpressionError, Path, PlainPath, Variables


@dataclass(frozen=True, slots=True)
class Match:
    """A node that a template's context selected."""

    rules: Rules
    node: Node
    variables: Variables

    def select(self, path: Path) -> Sequence[Item] | ExpressionError:
        try:
            return path.select(self.node, self.variables)
        except ExpressionError as error:
            return error


class Rules:
    def __init__(self, template: Template, inherited: Collection[str] | None = None) -> None:
        """`inherited` names the variables of the enclosing templates. None means that there are no such."""
        self.template = template
        self._names = list(inherited or ())
        self.context = self._compile(_anywhere(template.context) if inherited is None else template.context)
        self._variables = []
        for name, expression in template.variables:
            self._variables.append((name, self._compile(expression, salt=name)))
            self._names.append(name)
        self.rows: list[tuple[RowRule, list[Path]]] = [
            (
                rule,
                [self._compile(column.expression, f"{rule.view}.{column.name}") for column in rule.columns],
            )
            for rule in template.rows
        ]
        self.triples: list[tuple[TripleRule, list[Path]]] = [
            (
                rule,
                [self._compile(term.expression, f"{number}.{part}") for part, term in enumerate(rule.terms)],
            )
            for number, rule in enumerate(template.triples)
        ]
        self._children = [Rules(child, self._names) for child in template.templates]

    @cached_property
    def is_plain(self) -> bool:
        """Whether its rows can be read by column."""
        paths = [self.context, *(path for _, paths in self.rows for path in paths)]
        return not self._children and all(isinstance(path, PlainPath) for path in paths)

    def scope(self, documents: Documents) -> pl.Series:
        """The rows of the documents that it may match."""
        return documents.frame.select(self._in_scope).to_series().arg_true()

    def matches(self, node: Node, variables: Variables = NO_VARIABLES) -> Iterator[Match]:
        """Its own, each followed by those of the templates that it encloses."""
        for found in context_nodes(_or_nothing(self.context, node, variables), node.root):
            bound = variables
            for name, path in self._variables:
                bound = {**bound, name: list(_or_nothing(path, found, bound))}
            yield Match(self, found, bound)
            for child in self._children:
                yield from child.matches(found, bound)

    @cached_property
    def _in_scope(self) -> pl.Expr:
        template = self.template
        tests = [pl.col("format").is_in(["json", "xml"])]
        if template.collections:
            held = pl.col("collections").list.contains
            tests.append(
                pl.any_horizontal(pl.all_horizontal(map(held, names)) for names in template.collections)
            )
        if template.directories:
            tests.append(pl.any_horizontal(map(pl.col("uri").str.starts_with, template.directories)))
        # A document that lacks the names along the context need not be parsed.
        if plain := re.fullmatch(r"[\w/:-]+", template.context.partition("[")[0], re.ASCII):
            names = re.findall(r"([\w-]+)(?:/|$)", plain[0]) if "|" not in template.context else []
            tests += [pl.col("content").str.contains(name, literal=True) for name in names]
        return pl.all_horizontal(tests).fill_null(False)

    def _compile(self, expression: str, salt: str = "") -> Path:
        return compile_path(expression, self.template.namespaces, variables=tuple(self._names), salt=salt)


def _anywhere(context: str) -> str:
    """An outermost context that starts with a name matches at any depth."""
    if not re.match(r"[\w*]|\(\s*[\w*]", context):
        return context
    return f"//({context})" if "|" in context else f"//{context}"


def _or_nothing(path: Path, node: Node, variables: Variables) -> Sequence[Item]:
    """A failure here shows in the columns that needed the value."""
    try:
        return path.select(node, variables)
    except ExpressionError:
        return ()
