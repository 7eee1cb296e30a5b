"""Templates, which turn documents into the rows of views and into triples."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

OWNER = "__owner"
"""The hidden column that names the document or entity which a row came from."""

ENTITY_ID = "_entity_id"

HUB_SCHEMA = "semhub"
"""The schema of the hub's own views, which no template may fill."""


@dataclass(frozen=True, slots=True, order=True)
class ViewName:
    schema: str
    view: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.view}"


@dataclass(frozen=True, slots=True)
class ColumnRule:
    name: str
    datatype: str
    expression: str
    nullable: bool = False
    default: str | None = None
    rejects: bool = True
    """Whether a bad value refuses the document. Otherwise it is treated as missing."""


@dataclass(frozen=True, slots=True)
class RowRule:
    view: ViewName
    columns: tuple[ColumnRule, ...]
    sparse: bool = False
    """Whether other templates may give the view other columns."""


@dataclass(frozen=True, slots=True)
class TermRule:
    expression: str
    rejects: bool = True


@dataclass(frozen=True, slots=True)
class TripleRule:
    subject: TermRule
    predicate: TermRule
    object: TermRule

    @property
    def terms(self) -> tuple[TermRule, TermRule, TermRule]:
        return self.subject, self.predicate, self.object


@dataclass(frozen=True, slots=True)
class Template:
    """Each node that `context` selects gives one row per row rule, and one triple per triple rule."""

    context: str
    collections: tuple[tuple[str, ...], ...] = ()
    """A document must be in every collection of one of these groups."""
    directories: tuple[str, ...] = ()
    namespaces: Mapping[str, str] = field(default_factory=dict)
    """With those of the enclosing templates."""
    variables: tuple[tuple[str, str], ...] = ()
    """Names and expressions, in the order of evaluation."""
    rows: tuple[RowRule, ...] = ()
    triples: tuple[TripleRule, ...] = ()
    templates: tuple[Template, ...] = ()
    file: str = field(default="", repr=False)
    """Left out of `repr`, which serves as a fingerprint."""

    def walk(self) -> Iterator[Template]:
        """This template and all that it encloses."""
        yield self
        for child in self.templates:
            yield from child.walk()

    @property
    def gives_triples(self) -> bool:
        return any(template.triples for template in self.walk())
