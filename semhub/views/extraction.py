"""Documents to the rows of views and to triples, under one project's templates and models."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl

from semhub.model.documents import Documents
from semhub.model.entity_types import Models
from semhub.model.templates import OWNER, Template, ViewName
from semhub.paths.columns import roots
from semhub.views.concepts import Concepts
from semhub.views.generated import EntityColumns, GeneratedViews
from semhub.views.rules import Rules
from semhub.views.template_rows import candidates
from semhub.views.template_triples import attempts
from semhub.views.values import schema_of

_TRIPLES = pl.Schema({"row": pl.UInt32(), "triple": pl.String()})
_REFUSALS = pl.Schema({"row": pl.UInt32(), "reason": pl.String()})


class Extractor:
    """A template that fills a view of the same name as a generated one takes its place."""

    def __init__(self, templates: Sequence[Template], models: Models) -> None:
        self._models = models
        self._row_rules = [Rules(top) for top in templates if any(each.rows for each in top.walk())]
        self._triple_rules = [Rules(top) for top in templates if top.gives_triples]
        self._concepts = {name: Concepts(model) for name, model in models.items()}
        self._generated = {
            name: GeneratedViews(model) for name, model in models.items() if model.generates_views
        }
        self._declared: dict[ViewName, dict[str, str]] = defaultdict(dict)
        for rule in (rule for top in templates for each in top.walk() for rule in each.rows):
            self._declared[rule.view] |= {column.name: column.datatype for column in rule.columns}
        self._replaced = {str(view).lower() for view in self._declared}

    @cached_property
    def datatypes(self) -> dict[ViewName, dict[str, str]]:
        """The XML Schema type of each column of each view."""
        return {
            view: columns for name in (None, *self._models) for view, columns in self._columns(name).items()
        }

    def views(self, entity_type: str | None) -> dict[ViewName, pl.Schema]:
        """Those that entities of this type, or else plain documents, can fill."""
        return {view: schema_of(columns) for view, columns in self._columns(entity_type).items()}

    def fingerprint(self, entity_type: str | None) -> str:
        model = self._models.get(entity_type or "")
        described = repr((model, [rules.template for rules in self._row_rules]))
        return hashlib.sha256(described.encode()).hexdigest()

    def rows(
        self, documents: Documents, entities: EntityColumns | None = None
    ) -> dict[ViewName, pl.DataFrame]:
        """Each row's `OWNER` is its entity's id, or else its document's URI."""
        if not len(documents):
            return {}
        owners = (entities.entity_ids if entities else documents.frame["uri"]).alias(OWNER)
        parts = defaultdict(list)
        for found in (each for rules in self._row_rules for each in candidates(rules, documents)):
            parts[found.rule.view].append(found.typed(owners))
        rows = {view: pl.concat(frames, how="diagonal_relaxed") for view, frames in parts.items()}
        if entities and (generated := self._generated.get(entities.entity_type)):
            own = generated.rows(documents, entities)
            rows |= {view: frame for view, frame in own.items() if str(view).lower() not in self._replaced}
        return rows

    def triples(
        self, documents: Documents, entity_type: str | None = None, subjects: pl.Series | None = None
    ) -> pl.DataFrame:
        """Each document's distinct triples. Related concepts need its entity's IRI, in angle brackets."""
        found = [
            (attempt.row, attempt.triple)
            for rules in self._triple_rules
            for attempt in attempts(rules, documents)
            if attempt.triple
        ]
        if subjects is not None and (concepts := self._concepts.get(entity_type or "")):
            for row, (document, subject) in enumerate(zip(roots(documents), subjects, strict=True)):
                found += [(row, triple) for triple in concepts.triples(document, subject)]
        return pl.DataFrame(list(dict.fromkeys(found)), _TRIPLES, orient="row")

    def check(self, documents: Documents) -> pl.DataFrame:
        """The documents that `invalidValues: reject` refuses, each with one reason."""
        reasons: dict[int, str] = {}
        for row, reason, template in self._refusals(documents):
            reasons.setdefault(row, f"{reason} (under {template.file})")
        return pl.DataFrame(sorted(reasons.items()), _REFUSALS, orient="row")

    def _refusals(self, documents: Documents) -> Iterator[tuple[int, str, Template]]:
        for rules in self._row_rules:
            for found in candidates(rules, documents):
                yield from ((row, reason, rules.template) for row, reason in found.refusals())
        for rules in self._triple_rules:
            for attempt in attempts(rules, documents):
                if attempt.refusal:
                    yield attempt.row, attempt.refusal, rules.template

    def _columns(self, entity_type: str | None) -> dict[ViewName, dict[str, str]]:
        generated = self._generated.get(entity_type or "")
        own = generated.datatypes if generated else {}
        return {view: own[view] for view in own if str(view).lower() not in self._replaced} | self._declared
