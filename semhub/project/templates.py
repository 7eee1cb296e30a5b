"""Reads TDE templates, in XML or JSON."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from lxml import etree

from semhub.model.errors import ConfigError, Faults, InputError, suggest
from semhub.model.templates import (
    HUB_SCHEMA,
    OWNER,
    ColumnRule,
    RowRule,
    Template,
    TermRule,
    TripleRule,
    ViewName,
)
from semhub.paths.compiler import compile_path
from semhub.paths.datatypes import DATATYPES, cast_text
from semhub.paths.parsing import parse_json, parse_xml
from semhub.paths.path import ExpressionError
from semhub.project.sections import Section
from semhub.project.spelling import from_xml, is_xml

_TEMPLATE_KEYS = (
    "context",
    "enabled",
    "pathNamespace",
    "pathNamespaces",
    "vars",
    "rows",
    "triples",
    "templates",
)
_COLUMN_KEYS = ("name", "scalarType", "val", "nullable", "default", "invalidValues")
_SKIPPED_KEYS = ("collation", "reindexing", "permissions")
_DECLARE_ALIKE = "Declare it alike everywhere. With viewLayout sparse, each may add nullable columns."


def read_template(source: bytes, file: Path | str) -> Template:
    """A template that is switched off has no rules."""
    section = _open(source, file)
    section.allow(*_TEMPLATE_KEYS, "collections", "directories")
    template = replace(
        _Reader(section, {}, ()).template(),
        collections=_collections(section),
        directories=tuple(f"{name.rstrip('/')}/" for name in section.texts("directories", "directory")),
    )
    section.faults.raise_any()
    check_views([template])
    return template


def check_views(templates: Iterable[Template]) -> None:
    """Rules that fill one view must agree on its name and its columns."""
    faults = Faults()
    earlier: dict[str, list[tuple[RowRule, str]]] = {}
    for top in templates:
        for rule in (rule for template in top.walk() for rule in template.rows):
            others = earlier.setdefault(str(rule.view).lower(), [])
            for other, file in others:
                if difference := _difference(rule, other):
                    problem = f"the view {rule.view} has {difference} in {file}"
                    faults.add(ConfigError(problem, _DECLARE_ALIKE, top.file))
                    break
            others.append((rule, top.file))
    faults.raise_any()


def _difference(one: RowRule, other: RowRule) -> str | None:
    if one.view != other.view:
        return f"the spelling {other.view}"
    ours, theirs = ({column.name.lower(): column for column in rule.columns} for rule in (one, other))
    for key, column in (ours | theirs).items():
        if key not in ours or key not in theirs:
            if not (one.sparse and other.sparse and column.nullable):
                return f"{'a' if key in theirs else 'no'} column {column.name}"
        elif (ours[key].name, ours[key].datatype) != (column.name, column.datatype):
            return f"a column {column.name} of type {column.datatype}"
    return None


def _open(source: bytes, file: Path | str) -> Section:
    try:
        if is_xml(source):
            root = parse_xml(source, file)
            data = {etree.QName(root).localname: from_xml(root)}
        else:
            data = parse_json(source, file)
    except InputError as fault:
        raise ConfigError(fault.problem, fault.fix, file, fault.place) from fault
    if not isinstance(data, dict) or not isinstance(data.get("template"), dict):
        raise ConfigError("this is not a template", 'Begin it with <template> or {"template": {.', file)
    return Section(data["template"], file, "template", Faults())


def _collections(section: Section) -> tuple[tuple[str, ...], ...]:
    groups: list[tuple[str, ...]] = []
    for item in section.sections("collections", shorthand="collection"):
        item.allow("collection", "collectionsAnd")
        groups += [(name,) for name in item.texts("collection")]
        listed = item.data.get("collectionsAnd")
        if isinstance(listed, list) and all(isinstance(name, str) for name in listed):
            groups.append(item.texts("collectionsAnd"))
        else:
            groups += [group.texts("collection") for group in item.sections("collectionsAnd")]
    return tuple(group for group in groups if group)


class _Reader:
    """Reads one template, within the prefixes and variables of those around it."""

    def __init__(self, section: Section, namespaces: Mapping[str, str], variables: tuple[str, ...]) -> None:
        self._section, self._variables = section, variables
        declared = (
            s for key in ("pathNamespace", "pathNamespaces") for s in section.sections(key, "pathNamespace")
        )
        self._namespaces = {
            **namespaces,
            **{each.text("prefix"): each.text("namespaceUri") for each in declared},
        }

    def template(self) -> Template:
        section = self._section
        if not section.flag("enabled", default=True):
            return Template("/", file=str(section.file))
        context = self._expression(section, "context")
        variables = []
        for variable in section.sections("vars", "var"):
            variable.allow("name", "val")
            variable.require("name")
            variables.append((variable.text("name"), self._expression(variable, "val")))
            self._variables += (variable.text("name"),)
        children = section.sections("templates", "template")
        for child in children:
            child.allow(*_TEMPLATE_KEYS)
        return Template(
            context,
            namespaces=self._namespaces,
            variables=tuple(variables),
            rows=tuple(map(self._row, section.sections("rows", "row"))),
            triples=tuple(map(self._triple, section.sections("triples", "triple"))),
            templates=tuple(
                _Reader(child, self._namespaces, self._variables).template() for child in children
            ),
            file=str(section.file),
        )

    def _row(self, row: Section) -> RowRule:
        row.allow("schemaName", "viewName", "viewLayout", "columns", "viewVirtual", "permissions")
        row.require("schemaName", "viewName")
        view = ViewName(row.text("schemaName"), row.text("viewName"))
        if view.schema.lower() in (HUB_SCHEMA, "pg_catalog", "information_schema"):
            row.fault("schemaName", f"the schema {view.schema} is the hub's own", "Choose another name.")
        columns: dict[str, ColumnRule] = {}
        for section in row.sections("columns", "column"):
            column = self._column(section)
            if column.name.lower() in columns or column.name.lower().startswith(OWNER):
                section.fault("name", f"the name {column.name} is taken", "Choose another.")
            columns[column.name.lower()] = column
        if not columns:
            row.fault("", "the row has no columns", "Add columns.")
        layout = _choice(row, "viewLayout", ("identical", "sparse"))
        return RowRule(view, tuple(columns.values()), sparse=layout == "sparse")

    def _column(self, column: Section) -> ColumnRule:
        column.allow(*_COLUMN_KEYS, *_SKIPPED_KEYS)
        column.require("name", "scalarType")
        datatype = _choice(column, "scalarType", tuple(DATATYPES))
        default = None if column.data.get("default") is None else column.text("default")
        if default is not None and cast_text(default, datatype) is None:
            column.fault("default", f"{default!r} is not a valid {datatype}", f"Give a {datatype}.")
        expression = self._expression(column, "val")
        return ColumnRule(
            column.text("name"), datatype, expression, column.flag("nullable"), default, _rejects(column)
        )

    def _triple(self, triple: Section) -> TripleRule:
        terms = []
        triple.allow(*(parts := ("subject", "predicate", "object")))
        for term in map(triple.section, parts):
            term.allow("val", "invalidValues")
            terms.append(TermRule(self._expression(term, "val"), _rejects(term)))
        return TripleRule(*terms)

    def _expression(self, section: Section, key: str) -> str:
        section.require(key)
        if text := section.text(key):
            try:
                compile_path(text, self._namespaces, variables=self._variables)
            except ExpressionError as error:
                section.fault(key, error.problem, error.fix)
        return text


def _rejects(section: Section) -> bool:
    return _choice(section, "invalidValues", ("reject", "ignore")) == "reject"


def _choice(section: Section, key: str, choices: tuple[str, ...]) -> str:
    """The first is the default."""
    chosen = section.text(key, default=choices[0])
    if chosen not in choices:
        section.fault(key, f"{key} cannot be {chosen!r}", suggest(chosen, choices))
    return chosen
