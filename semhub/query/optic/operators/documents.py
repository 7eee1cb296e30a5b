"""Steps that add the document which a column names, by its URI or fragment id."""

from collections.abc import Callable, Mapping

import pyarrow as pa

from semhub.model.documents import Document
from semhub.query.optic.columns import Field, Name
from semhub.query.optic.expressions import Scope
from semhub.query.optic.functions.nodes import node_text
from semhub.query.optic.plan import Argument
from semhub.query.optic.relations import Relation
from semhub.query.optic.types import NODE, STRING
from semhub.query.optic.values import convert


def documents_named(rows: Relation, column: Field) -> Mapping[str, Document]:
    names = rows.distinct([column]).column(0).drop_null().to_pylist()
    return rows.compilation.read().documents(names)


def join_doc_and_uri(rows: Relation, doc_col: Argument, uri_col: Argument, source_col: Argument) -> Relation:
    """An inner join: a row whose document is absent, or hidden from the reader, is left out."""
    scope = Scope(rows)
    (source,) = scope.held([convert(scope.column(source_col), STRING)])
    found = documents_named(scope.rows, source)
    added = {}
    if doc_col is not None:
        added[rows.compilation.field(Name.of(doc_col), NODE)] = [node_text(each) for each in found.values()]
    if uri_col is not None:
        added[rows.compilation.field(Name.of(uri_col), STRING)] = [each.uri for each in found.values()]
    values = {field.slot: pa.array(texts, pa.string()) for field, texts in added.items()}
    return scope.rows.looked_up({source.slot: pa.array(list(found), pa.string())}, values, "inner").adding(
        *added
    )


def join_doc(rows: Relation, doc_col: Argument, source_col: Argument) -> Relation:
    return join_doc_and_uri(rows, doc_col, None, source_col)


def join_doc_uri(rows: Relation, uri_col: Argument, fragment_id_col: Argument) -> Relation:
    return join_doc_and_uri(rows, None, uri_col, fragment_id_col)


DOCUMENT_JOINS: Mapping[str, Callable[..., Relation]] = {
    "join-doc": join_doc,
    "join-doc-uri": join_doc_uri,
    "join-doc-and-uri": join_doc_and_uri,
}
