"""Finds what the final database holds at a URI: a plain document, a record, a golden record or a notification."""

import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from pyoxigraph import NamedNode

from semhub.hub.documents.event_collections import event_collections
from semhub.hub.documents.notifications import Notifications, notification_documents
from semhub.hub.documents.task_groups import DIRECTORY
from semhub.hub.mastering.ids import PREFIX
from semhub.hub.references import entity_rows
from semhub.hub.session import Session
from semhub.model.documents import Database, Document, Documents, Format
from semhub.paths.instances import entity_type_of
from semhub.store import vocabulary as v
from semhub.store.lookups import Lookups
from semhub.store.shelves import DOCUMENTS, GRAPHS, shelves_of
from semhub.store.statements import golden, served

_ENDS_IN_AN_ID = re.compile(rf".*/({PREFIX}\d+)\.(json|xml)")


def merged_entity_id(uri: str) -> str | None:
    """The entity whose golden record would have this URI."""
    from semhub.merging.envelopes import merged_uri

    found = _ENDS_IN_AN_ID.fullmatch(uri)
    return found[1] if found and merged_uri(found[1], Format(found[2])) == uri else None


def read_final(session: Session, uris: Collection[str]) -> dict[str, Document]:
    """Those that exist, as this principal may read them."""
    with session.workspace.store.gate.reading():
        batches = [
            _plain(session, uris),
            *_records(session, uris),
            *_golden(session, uris),
            *_notified(session, uris),
        ]
    wanted = set(uris)
    return {document.uri: document for batch in batches for document in batch if document.uri in wanted}


def read_fragments(session: Session, names: Collection[str]) -> dict[str, Document]:
    """By URI or, as the rows of an entity's views name their document, by entity id."""
    found = read_final(session, names)
    for name, rows in entity_rows(session.workspace, set(names) - found.keys()):
        live = rows.drop_nulls("members")
        found.update(zip(live["key"], session.visible(served(live), name), strict=True))
    return found


def read_suppliers(session: Session) -> list[tuple[str, str]]:
    """Each triple that a document or an entity gave, as N-Triples, and the name that `read_fragments` takes."""
    store, found = session.workspace.store, []
    readable = (v.DEFAULT_GRAPH,) if session.is_restricted else (v.DEFAULT_GRAPH, v.PII_GRAPH)
    with store.gate.reading():
        for quad in store.find(None, NamedNode(v.SUPPLIES), None, NamedNode(v.DOCUMENTS_GRAPH)):
            (graph, _, triple), supplier = quad.object.value.partition(" "), quad.subject.value
            if graph in readable and not supplier.startswith(GRAPHS.prefix):
                found.append((triple, unquote(supplier.rpartition(":")[2])))
    return found


def visible_plain(session: Session, documents: Documents) -> Documents:
    """An envelope that was written before its model is no record, but is redacted like one. The order may change."""
    if not (hidden := session.hidden):
        return documents
    flagged = {name: versions[0] for name, versions in hidden.models.items()}
    claimed = entity_type_of(documents, {**flagged, **session.models})
    return Documents.concat(
        hidden.redact(documents.filter(claimed.eq_missing(name)), name) for name in claimed.unique()
    )


def _plain(session: Session, uris: Collection[str]) -> Documents:
    rows = session.workspace.store.rows(DOCUMENTS[Database.FINAL], uris)
    return visible_plain(session, Documents.from_columns(rows))


def _records(session: Session, uris: Collection[str]) -> Iterator[Documents]:
    workspace = session.workspace
    for name in workspace.activation.types:
        # Of the records that claim one URI, the first by key stands for it.
        claims = Lookups(workspace.store, name).keys_with_uri(uris).sort("key").unique("uri", keep="first")
        rows = workspace.store.rows(shelves_of(name).records, claims["key"])
        with session.running_hooks():
            collections = event_collections(workspace, name, Documents(rows))
        records = Documents.from_columns(rows.with_columns(collections))
        yield session.visible(records, name)


def _golden(session: Session, uris: Collection[str]) -> Iterator[Documents]:
    ids = {entity_id for uri in uris if (entity_id := merged_entity_id(uri))}
    for name, rows in entity_rows(session.workspace, ids):
        yield session.visible(golden(rows.drop_nulls("members")), name)


def _notified(session: Session, uris: Collection[str]) -> Iterator[Documents]:
    if wanted := [uri for uri in uris if uri.startswith(DIRECTORY)]:
        with session.running_hooks():
            found = notification_documents(
                session.workspace, Notifications.current(session.workspace).at(wanted)
            )
        yield Documents.of(found)
