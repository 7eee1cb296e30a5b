"""An id may be personal too. It is spelt in too many places to edit each, so it is replaced as the store is copied."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from semhub.hub.operations.scrubbing import Keys
from semhub.hub.operations.subjects import SHORTEST_VALUE
from semhub.model.documents import Database
from semhub.paths.parsing import dump_json
from semhub.store.shelves import DOCUMENTS, shelves_of

if TYPE_CHECKING:
    from semhub.hub.draft import Draft


def aliases(draft: Draft, erased: Keys, uris: Sequence[str]) -> dict[str, str]:
    """Each spelling in N-Quads of the erased keys and `uris`, with the one to put in its place."""
    number, found = draft.workspace.store.head, dict[str, str]()
    keys = sorted({key for own in erased.values() for key in own})
    for at, key in enumerate(keys, 1):
        source, _, source_id = key.partition("/")
        if len(source_id) >= SHORTEST_VALUE and not _is_live(draft, key):
            alias = f"{source}/erased-{number}-{at}"
            found[_in_row(key)] = _in_row(alias)
            for name in erased:
                shelf = shelves_of(name).records
                found[f"<{shelf.subject(key)}>"] = f"<{shelf.subject(alias)}>"
    for at, uri in enumerate(uris, 1):
        if "/" in uri and not _is_live(draft, uri):
            alias = f"/erased-{number}-{at}"
            found[_in_row(uri)] = _in_row(alias)
            staging = DOCUMENTS[Database.STAGING]
            found[f"<{staging.subject(uri)}>"] = f"<{staging.subject(alias)}>"
    return found


def _is_live(draft: Draft, name: str) -> bool:
    """Whether something that stays is called so, such as a record of another type with the same id."""
    records = map(draft.records, draft.entity_types)
    return any(len(own.get([name])) or own.with_uri([name]).height for own in records) or any(
        len(draft.documents(database).get([name])) for database in Database
    )


def _in_row(text: str) -> str:
    """As a JSON string inside a literal."""
    return dump_json(text).replace("\\", "\\\\").replace('"', '\\"')
