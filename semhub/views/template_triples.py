"""The triples that a template gives, and the terms that it refuses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from semhub.model.documents import Documents
from semhub.model.templates import TermRule
from semhub.paths.columns import roots
from semhub.paths.nodes import Iri, Item, text_of
from semhub.paths.path import ExpressionError
from semhub.paths.terms import to_term
from semhub.views.rules import Rules

_PARTS = ("subject", "predicate", "object")


@dataclass(frozen=True, slots=True)
class Attempt:
    """One triple rule at one node."""

    row: int
    triple: str | None
    refusal: str | None = None


def attempts(rules: Rules, documents: Documents) -> Iterator[Attempt]:
    rows = rules.scope(documents)
    for row, document in zip(rows, roots(documents.take(rows)), strict=True):
        for match in rules.matches(document):
            for rule, paths in match.rules.triples:
                yield _attempt(row, rule.terms, [match.select(path) for path in paths])


def _attempt(
    row: int, rules: Sequence[TermRule], found: Sequence[Sequence[Item] | ExpressionError]
) -> Attempt:
    terms, refusal = [], None
    for part, rule, items in zip(_PARTS, rules, found, strict=True):
        if isinstance(items, ExpressionError):
            problem = f"cannot be computed: {items.problem}"
        elif len(items) != 1:
            problem = "has several values" if items else "has no value"
        else:
            # RDF allows a literal only as the object.
            terms.append(to_term(items[0] if part == "object" else Iri(text_of(items[0]))))
            continue
        if rule.rejects:
            refusal = f"a triple's {part}, {rule.expression}, {problem}"
    return Attempt(row, " ".join(terms) if len(terms) == len(_PARTS) else None, refusal)
