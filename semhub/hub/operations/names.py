"""An id or a URI may be personal too, and rows are found by those names, so they need more care than values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import orjson
import polars as pl

from semhub.hub.flows.running import PROCESSED
from semhub.hub.mastering.waiting_blocks import WAITING_BLOCKS
from semhub.hub.operations.scrubbing import Censor, Keys
from semhub.hub.operations.subjects import SHORTEST_VALUE
from semhub.model.documents import Database
from semhub.paths.parsing import dump_json
from semhub.store.changes import Part
from semhub.store.reader import among, changed_predicate
from semhub.store.shelves import ACTIONS, DOCUMENTS, REJECTS, shelves_of

if TYPE_CHECKING:
    from semhub.hub.draft import Draft


def scrub_waiting(draft: Draft, erased: Keys, uris: Sequence[str], censor: Censor) -> None:
    """Drops the blocks and custom actions that wait for them, and their place among the documents a step took."""
    store = draft.workspace.store

    def gone(named: pl.Series) -> list[str]:
        """A deleted record's URIs are known only by the values that they quote."""
        suspects = named.filter(named.is_in(uris) | censor.found_in(named))
        return [uri for uri in suspects if not _is_live(draft, uri)]

    blocks = store.rows(WAITING_BLOCKS)
    blocks = blocks.filter(among("left", gone(blocks["left"])) | among("right", gone(blocks["right"])))
    draft.put_part(Part(WAITING_BLOCKS, WAITING_BLOCKS.rows(), blocks["key"].to_list()))
    for name, keys in erased.items():
        actions = store.rows(ACTIONS).filter(among("probe", keys), entity_type=name)
        draft.put_part(Part(ACTIONS, ACTIONS.rows(), actions["key"].to_list()))
    for key, content in store.rows(PROCESSED).select("key", "content").iter_rows():
        taken = pl.Series(orjson.loads(content), dtype=pl.String)
        draft.put_row(
            PROCESSED, key, orjson.dumps(taken.filter(~taken.is_in(gone(taken))).to_list()).decode()
        )


def lists_of_names(draft: Draft) -> list[str]:
    """The predicates by which commits list changed rows whose keys are made of names.

    Nothing ties a deleted record to its document's name, so all of them go. They serve only indexes that are
    catching up, and an erasure drops those.
    """
    reviews = (shelves_of(name).reviews for name in draft.entity_types)
    shelves = (*DOCUMENTS.values(), *reviews, WAITING_BLOCKS, ACTIONS, REJECTS)
    return list(map(changed_predicate, shelves))


def aliases(draft: Draft, erased: Keys, uris: Sequence[str]) -> dict[str, str]:
    """Each spelling in N-Quads of the erased keys and `uris`, with the one to put in its place.

    There are too many places to edit each, so they are replaced as the store is copied.
    """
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
