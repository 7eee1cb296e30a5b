"""The triples that link entities to the related concepts of their model."""

from collections.abc import Iterator

from semhub.model.entity_types import EntityType, Property
from semhub.paths.compiler import compile_path
from semhub.paths.functions import context_nodes
from semhub.paths.nodes import Iri, Node, text_of
from semhub.paths.path import ExpressionError, PropertyPath
from semhub.paths.terms import to_term

DATA_HUB = "http://www.marklogic.com/data-hub#"


class Concepts:
    def __init__(self, entity_type: EntityType) -> None:
        self._type = entity_type
        holders: dict[tuple[Property, ...], str] = {(): entity_type.name}
        for chain in entity_type.leaves().values():
            holders |= {chain[: depth + 1]: str(step.structure) for depth, step in enumerate(chain[:-1])}
        self._rules = [
            (
                PropertyPath("", chain, entity_type),
                concept,
                compile_path(concept.context),
                compile_path(concept.expression or "."),
            )
            for chain, name in holders.items()
            for concept in entity_type.definitions[name].concepts
        ]

    def __bool__(self) -> bool:
        return bool(self._rules)

    def triples(self, document: Node, subject: str) -> Iterator[str]:
        """`subject` is the entity's IRI, in angle brackets."""
        for holder, concept, context, expression in self._rules:
            predicate, concept_class = _iri(concept.predicate), _iri(concept.concept_class)
            try:
                nodes = context_nodes(
                    [n for at in holder.select(document) for n in context.select(at)], document
                )
                names = [
                    text_of(item) for node in nodes if node.text.strip() for item in expression.select(node)
                ]
            except ExpressionError:  # As in generated views, a bad value counts as none.
                continue
            for name in names:
                yield f"{subject} {predicate} {_iri(name if concept.expression else ''.join(name.split()))}"
                yield f"<{self._type.iri}> <{DATA_HUB}relatedConcept> {concept_class}"
                yield f"{concept_class} <{DATA_HUB}conceptPredicate> {predicate}"


def _iri(text: str) -> str:
    return to_term(Iri(text))
