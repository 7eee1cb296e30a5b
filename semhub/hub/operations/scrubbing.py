"""Takes erased records' values out of all else that the store keeps. Each step can be repeated."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import orjson
import polars as pl

from semhub.hub.hierarchies.plans import APPLY
from semhub.hub.mastering.personal_keys import former_keys
from semhub.hub.operations.subjects import former_versions, quoted, spellings
from semhub.model.decisions import Bundle, Decision, Pin, named_keys
from semhub.model.documents import Document, Documents, Format
from semhub.model.records import REJECT_SCHEMA
from semhub.paths.parsing import dump_json, dump_xml, parse
from semhub.store.changes import Part
from semhub.store.commit import with_reason
from semhub.store.lookups import with_members
from semhub.store.reader import among
from semhub.store.shelves import COMMITS, JOBS, REJECTS, shelves_of
from semhub.store.statements import served

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

ERASED = "[erased]"
_BLANK = {"content": "{}", "format": Format.JSON.value, "uri": ERASED, "links": None}

Keys = Mapping[str, Collection[str]]
"""Of records, by entity type."""


class Censor:
    """Blanks values in free text, as whole words and in any letter case."""

    def __init__(self, values: Iterable[str]) -> None:
        self.values = list(values)
        spelt = sorted({each for value in self.values for each in spellings(value)}, key=len, reverse=True)
        choice = "|".join(map(re.escape, spelt)) or "(?!)"
        self._pattern = re.compile(rf"(?<![^\W_])(?:{choice})(?![^\W_])", re.IGNORECASE)

    def finds(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def __call__(self, text: str) -> str:
        return self._pattern.sub(ERASED, text)

    def tree(self, value: Any) -> Any:
        """For parsed JSON."""
        if isinstance(value, dict):
            return {key: self.tree(member) for key, member in value.items()}
        if isinstance(value, list):
            return list(map(self.tree, value))
        return self(value) if isinstance(value, str) else value

    def suspects(self, texts: pl.Series) -> pl.Series:
        """A quick test by column, which misses no text that quotes a value."""
        return quoted(texts, self.values).list.len() > 0

    def found_in(self, texts: pl.Series) -> pl.Series:
        """`finds`, for each text."""
        found = self.suspects(texts)
        rows = found.arg_true()
        return found.scatter(rows, list(map(self.finds, texts.gather(rows)))) if len(rows) else found


def scrub_decisions(draft: Draft, erased: Keys, own: Censor, unique: Censor) -> dict[str, list[str]]:
    """Empties the pins of the records and of their values. Returns the records that those pins named."""
    unpinned: dict[str, list[str]] = {}

    def is_about(decision: Decision) -> list[bool]:
        return [key in erased.get(decision.entity_type, ()) for key in named_keys(decision)]

    def scrubbed(decision: Decision) -> Decision:
        if not isinstance(decision, Pin):
            return decision
        if not all(is_about(decision)) and not unique.finds(dump_json(decision.value)):
            return decision
        unpinned.setdefault(decision.entity_type, []).extend(named_keys(decision))
        return Pin(decision.entity_type, ERASED, decision.property, None)  # No record has that key.

    def rewritten(bundle: Bundle) -> Bundle:
        is_own = any(any(is_about(decision)) for decision in bundle.decisions)
        return replace(
            bundle,
            reason=(own if is_own else unique)(bundle.reason),
            decisions=tuple(map(scrubbed, bundle.decisions)),
            # The id of a review spells out its records.
            reference=None if is_own and bundle.action != APPLY else bundle.reference,
        )

    for bundle in draft.log.bundles.values():
        if (clean := rewritten(bundle)) != bundle:
            draft.log.put(bundle)  # So that the entities which it named are merged again.
            draft.log.put(clean)
    return unpinned


def without_attachments(documents: Documents) -> pl.Series:
    """The content of envelopes, less the source documents that mapping attached to them."""
    return pl.Series("content", list(map(_without_attachments, documents)), pl.String)


def _without_attachments(document: Document) -> str:
    if "attachments" not in document.content or document.format not in (Format.JSON, Format.XML):
        return document.content
    tree = parse(document)
    if document.format is Format.XML:
        for element in tree.findall("{*}attachments"):
            tree.remove(element)
        return dump_xml(tree)
    if isinstance(tree, dict) and isinstance(envelope := tree.get("envelope"), dict):
        envelope.pop("attachments", None)
    return dump_json(tree)


def scrub_history(draft: Draft, erased: Keys, neighbours: Keys, siblings: Keys, unique: Censor) -> None:
    """Former versions keep their times and members, and lose their values."""
    for name in draft.entity_types:
        keys, near = erased.get(name, ()), neighbours.get(name, ())
        rows = former_versions(draft, name, [*keys, *near, *siblings.get(name, ())])
        if not rows.height:
            continue
        rows = rows.with_columns(without_attachments(served(rows)))
        is_blank = with_members(keys) | (with_members(near) & unique.suspects(rows["content"]))
        rows = rows.with_columns(
            *(pl.when(is_blank).then(pl.lit(value)).otherwise(at).alias(at) for at, value in _BLANK.items()),
            key=pl.col("key").str.split("/").list.first(),
        )
        draft.put_part(draft.maker.revisions(name, rows))


def scrub_tombstones(draft: Draft, erased: Keys) -> None:
    for name, keys in erased.items():
        for shelf in (shelves_of(name).tombstones, former_keys(name)):
            stored = draft.workspace.store.rows(shelf, keys)["key"].to_list()
            draft.put_part(Part(shelf, shelf.rows(), stored))


def scrub_reasons(draft: Draft, censor: Censor, rewritten: Mapping[str, str]) -> None:
    """A decision's reason is its commit's too, so `rewritten` has those that were changed."""
    store = draft.workspace.store
    commits = store.rows(COMMITS)
    suspects = commits.filter(censor.suspects(commits["reason"]) | among("reason", list(rewritten)))
    for key, reason in suspects.select("key", "reason").iter_rows():
        if (clean := censor(rewritten.get(reason, reason))) != reason:
            draft.put_part(with_reason(store, key, clean))


def scrub_rejects(draft: Draft, censor: Censor, files: Collection[str]) -> None:
    """A rejected row that quotes a value is likely the same person's, so only its file and line stay.

    The rejects of an erased document go whole, since they are kept under its name.
    """
    for scope, content in draft.workspace.store.rows(REJECTS).select("key", "content").iter_rows():
        rejects = pl.read_ndjson(content.encode(), schema=REJECT_SCHEMA)
        texts = rejects.select(pl.concat_str("reason", "row", separator=" ", ignore_nulls=True)).to_series()
        if rejects["file"][0] in files:
            draft.put_rejects(scope, rejects.clear())
        elif len(rows := censor.found_in(texts).arg_true()):
            blanked = (rejects[column].scatter(rows, ERASED) for column in ("reason", "row"))
            draft.put_rejects(scope, rejects.with_columns(*blanked))


def scrub_jobs(draft: Draft, censor: Censor) -> None:
    jobs = draft.workspace.store.rows(JOBS)
    for row in jobs.filter(censor.suspects(jobs["content"])).iter_rows(named=True):
        report = orjson.loads(row["content"])
        report["options"] = censor.tree(report["options"])
        for step in report["stepResponses"].values():  # An error may quote a row whole.
            step["stepOutput"] = step["stepOutput"] and [
                ERASED if censor.finds(line) else line for line in step["stepOutput"]
            ]
        about = {column: row[column] for column in JOBS.columns}
        draft.put_row(JOBS, row["key"], orjson.dumps(report).decode(), **about)
