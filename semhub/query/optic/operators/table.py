"""Every operator, by its name in a plan. Its function's parameters, after the first, are the plan's arguments."""

from collections.abc import Callable, Mapping

from semhub.query.optic.operators.composers import COMPOSERS
from semhub.query.optic.operators.documents import DOCUMENT_JOINS
from semhub.query.optic.operators.graph import from_sparql, from_triples
from semhub.query.optic.operators.groups import GROUPINGS
from semhub.query.optic.operators.literals import from_literals
from semhub.query.optic.operators.modifiers import MODIFIERS
from semhub.query.optic.operators.views import from_sql, from_view
from semhub.query.optic.relations import Relation

SOURCES: Mapping[str, Callable[..., Relation]] = {
    "from-view": from_view,
    "from-sql": from_sql,
    "from-literals": from_literals,
    "from-triples": from_triples,
    "from-sparql": from_sparql,
}

STEPS: Mapping[str, Callable[..., Relation]] = {**MODIFIERS, **COMPOSERS, **GROUPINGS, **DOCUMENT_JOINS}
