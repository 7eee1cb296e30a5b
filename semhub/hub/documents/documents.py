"""Documents by URI. In the final database, one that claims a modelled type is a record of that type."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from semhub.hub.documents.adoption import claimed_source
from semhub.hub.documents.lookup import merged_entity_id, read_final
from semhub.hub.guesses import refuse_guesses
from semhub.hub.session import Session
from semhub.model.access import Role, not_cleared
from semhub.model.documents import Database, Document, Documents, Format
from semhub.model.entity_types import UNTYPED
from semhub.model.errors import InputError, NotFoundError
from semhub.paths.instances import entity_type_of
from semhub.paths.parsing import dump_json, parse, parse_json
from semhub.store.shelves import DOCUMENTS

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

MAX_URI_CHARACTERS = 1024


@dataclass(frozen=True, slots=True)
class DocumentEdit:
    """A document to write. What is None stays as it is stored."""

    uri: str
    content: str | None = None
    format: Format = Format.JSON
    collections: Sequence[str] | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """The categories to replace, such as `permissions`."""

    def __post_init__(self) -> None:
        if not self.uri or len(self.uri) > MAX_URI_CHARACTERS or not self.uri.isprintable():
            fix = f"Use 1 to {MAX_URI_CHARACTERS:,} printable characters."
            raise InputError(f"{self.uri!r:.80} cannot be a document's URI", fix)

    def applied_to(self, stored: Document | None) -> Document:
        if stored is None and self.content is None:
            raise NotFoundError(f"there is no document {self.uri}", "Write its content with its metadata.")
        document = stored or Document(self.uri, "")
        if self.content is not None:
            document = replace(document, content=self.content, format=self.format)
            parse(document)
        if self.collections is not None:
            document = replace(document, collections=tuple(dict.fromkeys(self.collections)))
        if self.metadata:
            metadata = {**parse_json(document.metadata or "{}"), **self.metadata}
            document = replace(document, metadata=dump_json(metadata))
        return document


@dataclass(frozen=True, slots=True)
class _Claim:
    """A record that has a URI."""

    entity_type: str
    key: str
    record: Document


class DocumentAccess(Session):
    def read_documents(
        self, uris: Collection[str], database: Database = Database.FINAL
    ) -> dict[str, Document]:
        """Those that exist. The URI of a merged entity gives its golden record."""
        if database is Database.FINAL:
            return read_final(self, uris)
        self.require_clearance("staging documents")
        stored = Documents.from_columns(self.workspace.store.rows(DOCUMENTS[database], uris))
        return {document.uri: document for document in stored}

    def write_documents(self, edits: Sequence[DocumentEdit], database: Database = Database.FINAL) -> set[str]:
        """Stores all of them or none, and gives the URIs that are new.

        A record is at once an entity of one, as a mapped one is. A matching step makes it a probe.
        """
        uris = list(dict.fromkeys(edit.uri for edit in edits))
        with self.drafting("write documents", Role.STEWARD) as draft:
            claims = self._claims(draft, database, uris)
            stored = {document.uri: document for document in draft.documents(database).get(uris)}
            stored.update({uri: found[0].record for uri, found in claims.items()})
            written: dict[str, Document] = {}
            for edit in edits:
                written[edit.uri] = edit.applied_to(written.get(edit.uri) or stored.get(edit.uri))
            if database is Database.FINAL:
                _put_final(self, draft, list(written.values()), claims)
            else:
                draft.put_documents(database, Documents.of(written.values()))
            draft.commit(atomic=True)
        return written.keys() - stored.keys()

    def delete_documents(self, uris: Sequence[str], database: Database = Database.FINAL) -> None:
        """A URI that names nothing is already deleted."""
        with self.drafting("delete documents", Role.STEWARD) as draft:
            claims = self._claims(draft, database, uris)
            _remove(draft, [claim for found in claims.values() for claim in found])
            draft.documents(database).remove(uris)
            draft.commit(atomic=True)

    def _claims(self, draft: Draft, database: Database, uris: Sequence[str]) -> dict[str, list[_Claim]]:
        """The records at these URIs, once it is known that this principal may change what is there."""
        if database is Database.STAGING:
            self.require_clearance("staging documents")
            return {}
        if merged := next(filter(merged_entity_id, uris), None):
            raise InputError(f"{merged} is derived from its records", "Change those, or pin a value.")
        claims = defaultdict(list)
        for name in draft.entity_types:
            records = draft.records(name).get(draft.records(name).with_uri(uris)["key"])
            if len(records) and self.hides(name):
                # Writing back the redacted envelope that was read would lose the hidden values.
                raise not_cleared(f"{name} records hold personal data")
            for key, record in sorted(zip(records.frame["key"], records, strict=True)):
                claims[record.uri].append(_Claim(name, key, record))
        return claims


def _put_final(
    session: Session, draft: Draft, documents: Sequence[Document], claims: Mapping[str, list[_Claim]]
) -> None:
    """Each document takes the place of whatever had its URI."""
    by_type: dict[str | None, list[Document]] = defaultdict(list)
    displaced: list[_Claim] = []
    batch = Documents.of(documents)
    for model in draft.project.models.values():  # Mastering can adopt a plain document as any type.
        refuse_guesses(session, model, batch)
    for row, reason in draft.workspace.extractor(draft.project).check(batch).head(1).iter_rows():
        raise InputError(reason, "Correct it, or set invalidValues to ignore.", documents[row].uri)
    claimed = entity_type_of(batch, draft.project.models)
    for document, name in zip(documents, claimed, strict=True):
        former = claims.get(document.uri, [])
        name = name or next((claim.entity_type for claim in former if claim.entity_type == UNTYPED), None)
        if name is None:
            document = replace(document, source=None, source_id=None)
        elif document.source_id in (None, document.uri):
            document = replace(document, source=claimed_source(document), source_id=document.uri)
        by_type[name].append(document)
        identity = (name, document.source, document.source_id)
        displaced += (c for c in former if (c.entity_type, c.record.source, c.record.source_id) != identity)
    _remove(draft, displaced)
    for name, listed in by_type.items():
        if name is None:
            draft.put_documents(Database.FINAL, Documents.of(listed))
        else:
            draft.documents(Database.FINAL).remove([document.uri for document in listed])
            draft.put_records(name, Documents.of(listed), probe=False)


def _remove(draft: Draft, claims: Sequence[_Claim]) -> None:
    for name in {claim.entity_type for claim in claims}:
        draft.records(name).delete([claim.key for claim in claims if claim.entity_type == name])
