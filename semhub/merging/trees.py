"""Merges records of any shape, JSON or XML, by parsing them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from semhub.merging.contests import Collector, Contest, Results
from semhub.merging.custom import Hooks, Origin
from semhub.merging.entries import Entry
from semhub.merging.envelopes import Envelope, format_of, is_info, merged_headers, write_envelope
from semhub.merging.instances import leaves, served, with_pins
from semhub.merging.members import Members
from semhub.merging.ranking import rank
from semhub.merging.rulebook import Rulebook
from semhub.merging.scoring import Sources
from semhub.merging.spots import Spot, find_spot, in_headers, in_instance, split_arrays
from semhub.merging.structures import with_children
from semhub.model.documents import Format
from semhub.paths.triples import Triple, triples_in


@dataclass(slots=True)
class Tree:
    """One entity: its members' envelopes, and the contests between their values."""

    envelopes: dict[int, Envelope] = field(default_factory=dict)
    origins: dict[int, Origin] = field(default_factory=dict)
    wrappers: tuple[str, ...] = ()
    contests: list[Contest] = field(default_factory=list)
    spots: list[tuple[Spot, Contest]] = field(default_factory=list)

    @property
    def first(self) -> Envelope:
        return next(iter(self.envelopes.values()))

    @property
    def format(self) -> Format:
        return format_of(self.envelopes.values())


class Forest:
    """A batch of entities whose values have been ranked, all in one pass."""

    def __init__(self, members: Members, rulebook: Rulebook, hooks: Hooks) -> None:
        self._rulebook, self._hooks = rulebook, hooks
        entity_type = rulebook.entity_type
        self._owner = entity_type.root if entity_type else None
        times = members.times(rulebook.timestamp)
        self.trees: dict[int, Tree] = {}
        names = []
        rows = zip(members.entity.tolist(), members.records, times.tolist(), strict=True)
        for member, (entity, document, time) in enumerate(rows):
            tree = self.trees.get(entity) or self.trees.setdefault(entity, Tree())
            tree.envelopes[member] = envelope = Envelope.read(
                document, entity_type.name if entity_type else None
            )
            names.append(envelope.source_names)
            tree.origins[member] = Origin(document.uri, names[-1], time)

        collector = Collector(rulebook, times.tolist())
        for entity, tree in self.trees.items():
            self._gather(entity, tree, collector)
        codes = {known: code for code, known in enumerate(dict.fromkeys(names))}
        sources = Sources(list(codes), np.array([codes[known] for known in names]), times)
        blanks_compete = rulebook.options.conventions.blanks_compete
        self.ranking = rank(collector.candidates(), sources, blanks_compete=blanks_compete)
        self.results = Results(self.ranking, hooks)

    def _gather(self, entity: int, tree: Tree, collector: Collector) -> None:
        # Without a model, one record with nothing around its properties shows that the others have none.
        wrapped = self._owner is not None or all(envelope.wrappers for envelope in tree.envelopes.values())
        tree.wrappers = tree.first.wrappers if wrapped else ()
        holders = []
        for member, envelope in tree.envelopes.items():
            holder = envelope.instance.at(envelope.wrappers if wrapped else ())
            if holder is envelope.instance:
                holder = holder._replace(children=tuple(c for c in holder.children or () if not is_info(c)))
            holders.append((member, holder))
        mixed = len({envelope.document.format for envelope in tree.envelopes.values()}) > 1
        tree.contests = collector.properties(entity, holders, self._owner, mixed)
        if self._rulebook.paths and len(holders) > 1:
            documents = {member: envelope.root for member, envelope in tree.envelopes.items()}
            for path, path_field in self._rulebook.paths:
                if spot := find_spot(path, documents, self._rulebook.options.conventions.whole_arrays):
                    tree.spots.append((spot, collector.add(entity, path_field, spot.offers)))

    def merged(self, tree: Tree, pins: Mapping[str, Any]) -> tuple[Entry, Entry]:
        """The headers and the instance. Raises HookError."""
        headers = merged_headers(list(tree.envelopes.values()), tree.format)
        instance = tree.first.instance
        if len(tree.envelopes) > 1:  # Rules choose between records, so a pin is all that changes a lone one.
            info = () if tree.wrappers else tuple(filter(is_info, instance.children or ()))
            instance = with_children(
                instance, tree.wrappers, info + self.results.entries(tree.contests, tree.origins)
            )
        for spot, contest in tree.spots:
            values = split_arrays(self.results.survivors(contest, tree.origins))
            if spot.part == "headers":
                headers = in_headers(headers, spot.parents, spot.name, values)
            else:
                create = self._rulebook.options.conventions.create_paths
                instance = in_instance(instance, spot.parents, spot.name, values, create)
        if pins:
            instance = instance.edited(
                tree.wrappers, lambda e: with_pins(e, pins, self._owner, self._rulebook)
            )
        return headers, instance

    def written(self, entity_id: str, tree: Tree, headers: Entry, instance: Entry) -> tuple[str, str]:
        """The golden envelope and the served one. Raises HookError."""
        uris, triples = [origin.uri for origin in tree.origins.values()], self._triples(tree)
        golden = write_envelope(entity_id, uris, headers, triples, instance, tree.format)
        holder = instance.at(tree.wrappers)
        top = served(holder, self._owner, self._rulebook) if self._owner else holder.children
        if top == holder.children or top is None:
            return golden, golden
        instance = with_children(instance, tree.wrappers, top)
        return golden, write_envelope(entity_id, uris, headers, triples, instance, tree.format)

    def lineage(
        self, tree: Tree, instance: Entry, properties: Collection[str]
    ) -> Iterator[tuple[str, int, str, int | None]]:
        """The property, rank, text and member of each value. A pinned or invented one has no member."""
        seen: Counter[str] = Counter()
        entity = instance.at(tree.wrappers)
        for path, leaf in leaves(entity, self._owner, self._rulebook, tuple(tree.origins)):
            if path in properties and leaf.text:
                yield from ((path, seen[path], leaf.text, member) for member in leaf.credit or (None,))
                seen[path] += 1

    def _triples(self, tree: Tree) -> list[Triple]:
        envelopes = tree.envelopes.values()
        if (function := self._rulebook.options.triple_merge) and len(envelopes) > 1:
            return self._hooks.merge_triples(function, [e.document for e in envelopes], tree.origins.values())
        holders = (envelope for envelope in envelopes if "predicate" in envelope.document.content)
        return list(dict.fromkeys(triple for e in holders for triple in triples_in(e.root)))
