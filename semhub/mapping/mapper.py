"""Maps source documents to records of entity types."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from semhub.mapping.by_column import ColumnRoute
from semhub.mapping.by_document import map_by_document
from semhub.mapping.functions import Lookup
from semhub.mapping.outputs import FAILURE_SCHEMA, Mapped, Outputs, assemble
from semhub.mapping.plan import Plan
from semhub.model.documents import Documents
from semhub.model.entity_types import Models
from semhub.model.errors import Faults, HookError
from semhub.model.hooks import Resources
from semhub.model.mapping import MappingSpec
from semhub.paths.path import NOW
from semhub.paths.scanning import FEW

_FEW_BYTES = 50_000
"""A few documents that are larger than this are likely to hold many instances."""


class Mapper:
    def __init__(self, spec: MappingSpec, models: Models, resources: Resources, lookup: Lookup) -> None:
        """Refuses a mapping that has faulty expressions, and names them all."""
        self._plan = Plan(spec, models, resources, lookup)
        faults = Faults()
        faults.found.extend(self._plan.faults)
        faults.raise_any()

    def map(self, documents: Documents, stamp: str, user: str) -> Mapped:
        """One error in any of a document's instances fails that document, and no other."""
        plan = self._plan
        plan.dictionaries.forget()
        rows: Sequence[int] = range(len(documents))
        try:
            variables = {**plan.parameters.values(documents), NOW: _moment(stamp)} if rows else {}
        except HookError as error:
            failures = [(row, "parameters", str(error)) for row in rows]
            return assemble(plan, documents, [], pl.DataFrame(failures, FAILURE_SCHEMA, orient="row"))
        outputs: list[Outputs] = []
        rest = documents
        if len(documents) > FEW or documents.frame["content"].str.len_bytes().sum() > _FEW_BYTES:
            outputs, left = ColumnRoute(plan, variables, stamp, user).map(documents)
            rows, rest = left.tolist(), documents.take(pl.Series(left))
        more, failed = map_by_document(plan, rest, rows, variables, stamp, user)
        return assemble(plan, documents, outputs + more, failed)


def _moment(stamp: str) -> datetime | None:
    try:
        return datetime.fromisoformat(stamp)
    except ValueError:
        return None
