"""The route that any mapping can take: a document at a time."""

from collections.abc import Iterator, Sequence

import polars as pl

from semhub.mapping.instances import contexts, instance, instance_uri, missing_properties, source_root
from semhub.mapping.outputs import FAILURE_SCHEMA, OUTPUT_SCHEMA, Outputs
from semhub.mapping.plan import Plan
from semhub.mapping.writing import EnvelopeWriter
from semhub.model.documents import Document, Documents
from semhub.model.errors import InputError, LimitError, SemhubError
from semhub.model.mapping import SOURCE_URI, Validation
from semhub.paths.nodes import root
from semhub.paths.path import ExpressionError, Variables


def map_by_document(
    plan: Plan, documents: Documents, rows: Sequence[int], variables: Variables, stamp: str, user: str
) -> tuple[list[Outputs], pl.DataFrame]:
    """`rows` has the number by which each document is reported."""
    made: list[list[tuple[int, str, str, bool]]] = [[] for _ in plan.entities]
    failures = []
    for row, document in zip(rows, documents, strict=True):
        try:
            outputs = list(_outputs(plan, document, {**variables, SOURCE_URI: document.uri}, stamp, user))
        except LimitError:
            raise
        except SemhubError as error:
            failures.append((row, _kind(error), str(error)))
            continue
        for index, uri, content, sole in outputs:
            made[index].append((row, uri, content, sole))
    frames = (pl.DataFrame(each, OUTPUT_SCHEMA, orient="row") for each in made)
    return list(map(Outputs, plan.entities, frames)), pl.DataFrame(failures, FAILURE_SCHEMA, orient="row")


def _outputs(
    plan: Plan, document: Document, variables: Variables, stamp: str, user: str
) -> Iterator[tuple[int, str, str, bool]]:
    spec, whole = plan.spec, root(document)
    source, writer = source_root(whole, spec), EnvelopeWriter(spec, document, whole, stamp, user)
    for index, entity in enumerate(plan.entities):
        entity_type = entity.entity_type
        try:
            nodes = contexts(entity, source, variables)
            for node in nodes:
                found = instance(entity.properties, node, variables)
                uri = instance_uri(entity, node, variables, spec.format)
                missing = []
                if spec.validation is not Validation.OFF:
                    missing = list(dict.fromkeys(missing_properties(found, entity_type.root, entity_type)))
                if missing and spec.validation is Validation.REJECT:
                    raise ExpressionError(f"it lacks the required {', '.join(missing)}", kind="validation")
                yield index, uri, writer.write(entity_type, found, missing), index == 0 and len(nodes) == 1
        except ExpressionError as error:
            raise error.at(None, f"{entity_type.name}.{error.place}".rstrip(".")) from None
        except ValueError as error:
            fix = "Remove it in the mapping, or write JSON."
            raise ExpressionError(str(error), fix, None, entity_type.name, "type-mismatch") from None


def _kind(error: SemhubError) -> str:
    if isinstance(error, ExpressionError):
        return error.kind
    return "unreadable" if isinstance(error, InputError) else "custom-function"
