"""Keeps a flow from undoing later changes by reading its older files again."""

from collections.abc import Sequence
from hashlib import blake2b, file_digest
from pathlib import Path

from semhub.hub.draft import Draft
from semhub.model.flows import Step
from semhub.store.shelves import shelf

_INPUTS = shelf("inputs")
"""By ingestion step: a digest of its own files as it last read them, marked once its records change otherwise."""
_MARK = " overtaken"


class OwnInput:
    def __init__(self, draft: Draft, step: Step) -> None:
        self._draft, self._key = draft, step.id
        self._known = draft.workspace.store.content(_INPUTS, step.id)

    def is_overtaken(self, digest: str) -> bool:
        return self._known == digest + _MARK

    def was_read(self, digest: str) -> None:
        self._draft.put_row(_INPUTS, self._key, digest)

    def was_overtaken(self) -> None:
        if self._known:
            self._draft.put_row(_INPUTS, self._key, self._known.removesuffix(_MARK) + _MARK)


def digest_of(files: Sequence[Path]) -> str:
    whole = blake2b(digest_size=16)
    for file in files:
        with file.open("rb") as stream:
            whole.update(file_digest(stream, "sha256").digest())
    return whole.hexdigest()
