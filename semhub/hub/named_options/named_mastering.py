"""Merges, masters and unmerges documents by URI. A call that writes makes its options the type's active ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from semhub.hub.configuration import Configuration
from semhub.hub.configuration.options import MATCHING, MERGING
from semhub.hub.configuration.trials import in_order, trial_merge
from semhub.hub.documents.adoption import adopt, adoptable
from semhub.hub.documents.event_collections import event_collections
from semhub.hub.documents.lookup import merged_entity_id
from semhub.hub.documents.notifications import Notifications, notification_documents
from semhub.hub.entities.past import Past
from semhub.hub.mastering.golden import merger_for
from semhub.hub.mastering.ids import PREFIX, age
from semhub.hub.mastering.indexes import TypeIndexes
from semhub.hub.named_options.audit import Activity, Audit
from semhub.hub.named_options.setups import Choice, Setup, Setups, locate_uri
from semhub.hub.outcome import Outcome
from semhub.hub.references import Located, locate_live
from semhub.hub.session import Session
from semhub.hub.stewardship.decisions import parting
from semhub.hub.stewardship.stewardship import Stewardship
from semhub.model.access import Role
from semhub.model.decisions import Retire, Same
from semhub.model.documents import Database, Document, Documents
from semhub.model.errors import HookError, InputError
from semhub.model.match_options import MatchOptions
from semhub.paths.nodes import envelope_part, root
from semhub.store.lookups import Lookups
from semhub.store.shelves import DOCUMENTS, shelves_of


@dataclass(frozen=True, slots=True)
class Mastered:
    merged: Sequence[Document]
    notifications: Sequence[Document]
    """Those that the probes are now in."""


class NamedMastering(Session):
    def merge_documents(
        self, uris: Sequence[str], options: Choice = None, *, preview: bool = False
    ) -> Document:
        """The merged document. The order of `uris` breaks ties, and a merged one among them keeps its URI."""
        if len(uris := list(dict.fromkeys(uris))) < 2:
            raise InputError("a merge takes at least two different URIs", "Name each document.")
        setups = Setups.of(self)
        setup = setups.setup(setups.documents(uris), merge=setups.options(MERGING, options))
        if preview:
            return self._previewed(setup, uris)
        self._activate(setup)
        with self.drafting("adopt", Role.STEWARD) as draft:
            adopt(draft, setup.entity_type, None, uris)
            draft.commit()
        decided = Stewardship.of(self).merge(*uris, into=next(filter(merged_entity_id, uris), None))
        _require_hooks_ran(decided.outcome)
        return self._merged(setup.entity_type, decided.entity_ids)[0]

    def master_documents(
        self,
        uris: Sequence[str],
        options: Choice = None,
        match_options: Choice = None,
        filter_query: str = "",
    ) -> Mastered:
        """Makes these documents probes. The match options default to those that the merge options name."""
        setups = Setups.of(self)
        merge = setups.options(MERGING, options)
        match = setups.options(MATCHING, match_options or (merge.match_options if merge else None))
        setup = setups.setup(setups.documents(uris), match, merge, filter_query)
        name, (step, matching) = setup.entity_type, setup.matching
        self._activate(setup)
        with self.drafting("match and merge", Role.STEWARD) as draft:
            adopt(draft, name, matching, uris)
            records = draft.records(name)
            merges = [locate_live(self.workspace, uri) for uri in filter(merged_entity_id, uris)]
            keys = [*records.with_uri(uris)["key"], *(key for merged in merges for key in merged.members)]
            _require_in_pool(matching, records.get(keys))
            records.mark(keys, step, column="probes")
            outcome = draft.commit()
        _require_hooks_ran(outcome)
        with self.workspace.store.gate.reading(), self.running_hooks():
            ids = Lookups(self.workspace.store, name).entity_ids(keys)["entity_id"].unique().to_list()
            notified = notification_documents(self.workspace, Notifications.about(self.workspace, name, ids))
            return Mastered(self._merged(name, ids), notified)

    def unmerge_document(self, uri: str, members: Sequence[str] = (), *, block: bool = True) -> list[str]:
        """Takes these members out, or else undoes the last merge. Gives the URIs that are restored."""
        self.principal.require(Role.STEWARD)
        uri = uri if merged_entity_id(uri) else self._imported(uri)
        with self.drafting("unmerge", Role.STEWARD) as draft:
            entity = locate_live(self.workspace, uri)
            name = entity.entity_type
            if len(entity.members) < 2:
                raise InputError(f"{uri} is no longer a merged document", "It has been unmerged already.")
            leaving = [(key,) for key in self._keys_within(entity, members)]
            entity_id = str(entity.entity_id)
            parts = leaving or Past(self, name, entity.members, entity_id).last_inputs(entity_id)
            draft.decide(parting(entity, parts, block))
            draft.commit(atomic=True)
        ids = Lookups(self.workspace.store, name).entity_ids(entity.members)["entity_id"].unique()
        restored = self.workspace.store.rows(shelves_of(name).entities, ids)["uri"]
        return sorted(
            each for each in restored if not (members and merged_entity_id(each) == entity.entity_id)
        )

    def document_history(self, uri: str) -> list[Activity]:
        """The merges and rollbacks that a document took part in, newest first."""
        located = locate_uri(self.workspace, uri)
        return Audit(self, located).activities(uri) if located else []

    def collection_counts(self) -> Counter[str]:
        """How many final documents each collection has, with merged documents and notifications."""
        store = self.workspace.store
        with store.gate.reading(), self.running_hooks():
            lists = [store.rows(DOCUMENTS[Database.FINAL])["collections"]]
            for name in self.workspace.activation.types:
                shelves = shelves_of(name)
                records = Documents(store.rows(shelves.records).unique("uri"))
                lists.append(event_collections(self.workspace, name, records))
                merged = store.rows(shelves.entities).filter(pl.col("members").list.len() > 1)
                lists.append(merged["collections"])
            notifications = notification_documents(
                self.workspace, Notifications.current(self.workspace).page()
            )
        counts = Counter(dict(pl.concat(lists).explode().drop_nulls().value_counts().iter_rows()))
        counts.update(name for each in notifications for name in each.collections)
        return counts

    def _activate(self, setup: Setup) -> None:
        self.principal.require(Role.STEWARD)
        if setup.edits:
            with self.running_hooks():  # A missing hook must not leave the type with options that cannot run.
                merger_for(setup.project, setup.entity_type)
                TypeIndexes.empty(setup.project, setup.entity_type)
            Configuration.of(self).save(setup.edits, reason="a call named other options")

    def _previewed(self, setup: Setup, uris: Sequence[str]) -> Document:
        store, name, models = self.workspace.store, setup.entity_type, setup.project.models
        batches, ids = [], [f"{PREFIX}{store.issued_ids + 1}"]
        for uri in uris:
            if located := locate_uri(self.workspace, uri):
                batches.append(in_order(self, name, [*located.records, *located.members]))
                ids.append(str(located.entity_id))
            else:
                plain = Documents(store.rows(DOCUMENTS[Database.FINAL], [uri]))
                batches.append(adoptable(plain, name, models, None, uris))
        oldest = pl.DataFrame({"id": ids}).sort(age("id"))["id"][0]
        entity_id = next(filter(None, map(merged_entity_id, uris)), oldest)
        golden = trial_merge(self, setup.project, name, Documents.concat(batches), entity_id)
        return next(iter(self.visible(golden, name)))

    def _merged(self, name: str, entity_ids: Sequence[str]) -> list[Document]:
        rows = self.workspace.store.rows(shelves_of(name).entities, entity_ids)
        merged = rows.filter(pl.col("members").list.len() > 1).sort(age("key"))
        return Setups.of(self).documents(merged["uri"].to_list())

    def _keys_within(self, entity: Located, uris: Sequence[str]) -> list[str]:
        keys = [locate_live(self.workspace, uri, entity.entity_type).key for uri in uris]
        for uri, key in zip(uris, keys, strict=True):
            if key not in entity.members:
                raise InputError(f"{uri} is not a member of this merge", "Name one of its headers.merges.")
        return list(dict.fromkeys(filter(None, keys)))

    def _imported(self, uri: str) -> str:
        """A document that was merged elsewhere is retired, and the members that it lists become one entity."""
        setups = Setups.of(self)
        [document] = setups.documents([uri])
        headers = envelope_part(root(document), "headers")
        merges = headers.children("merges") if headers else ()
        listed = [
            node.text.strip() for each in merges for node in each.descendants() if node.name == "document-uri"
        ]
        if len(listed) < 2:
            raise InputError(f"{uri} is not a merged document", "Give the URI that the merge returned.")
        name = setups.setup([document, *setups.documents(listed)]).entity_type
        with self.drafting("import merge", Role.STEWARD) as draft:
            adopt(draft, name, None, [uri, *listed])
            own, members = (
                tuple(draft.records(name).with_uri(each)["key"].sort()) for each in ([uri], listed)
            )
            draft.decide([Retire(name, own), Same(name, members)])
            draft.commit(atomic=True)
        return str(locate_live(self.workspace, members[0], name).entity_id)


def _require_in_pool(options: MatchOptions, probes: Documents) -> None:
    from semhub.matching.rules.pool import in_pool

    for uri in probes.frame["uri"].filter(~in_pool(replace(options, filter_query=""), probes)):
        fix = f"Put it in {' and '.join(options.content_collections or ())}."
        raise InputError(f"{uri} is outside the content collections, so it cannot match", fix)


def _require_hooks_ran(outcome: Outcome) -> None:
    for failure in outcome.failures:
        raise HookError(failure)
