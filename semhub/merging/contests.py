"""Gathers the candidate values of parsed records, and rebuilds each property from the survivors."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from semhub.merging.custom import Hooks, Origin
from semhub.merging.entries import Entry, Offer
from semhub.merging.fusing import fuse
from semhub.merging.ranking import ELIGIBLE, Candidates, Outcome, Ranking
from semhub.merging.rulebook import Field, Rulebook
from semhub.merging.structures import inside, typed, with_children, wrapper_of
from semhub.model.entity_types import Definition, Property


@dataclass(slots=True)
class Contest:
    field: Field
    offers: list[Offer]
    keys: list[str]
    start: int
    """The row of its first offer among the candidates."""
    modelled: Property | None
    inner: dict[str, list[Contest]]
    """For objects that are merged child by child, the contests of each one's children, by key."""


class Collector:
    """Lays out the contests of many entities as one table of candidates."""

    def __init__(self, rulebook: Rulebook, times: Sequence[int]) -> None:
        self._rulebook, self._times = rulebook, times
        self._contests: list[tuple[int, Contest]] = []
        self._count = 0

    def properties(
        self,
        entity: int,
        holders: Sequence[Offer],
        owner: Definition | None,
        mixed: bool,
        parent: Field | None = None,
    ) -> list[Contest]:
        """A contest for each child of the holders. With a model, only for its properties."""
        named: dict[tuple[str, str | None], list[Offer]] = {}
        if owner:
            named = {(name, None): [] for name in owner.properties}
        for member, holder in holders:
            for child in holder.children or ():
                by_namespace = not owner and not mixed and child.element is not None
                name = child.name, child.namespace if by_namespace else None
                if not owner or name in named:
                    named.setdefault(name, []).append((member, child))
        contests = []
        for (localname, namespace), offers in named.items():
            if not offers:
                continue
            modelled = owner.properties[localname] if owner else None
            if mixed:
                offers = [(member, self._as_json(entry, modelled)) for member, entry in offers]
            contest = self.add(
                entity, self._rulebook.field(localname, owner, parent, namespace), offers, modelled
            )
            if contest.field.by_children:
                structure = self._rulebook.structure_of(modelled)
                objects: dict[str, list[Offer]] = {}
                for key, (member, entry) in zip(contest.keys, contest.offers, strict=True):
                    if entry.children is not None:
                        objects.setdefault(key, []).append((member, inside(entry, modelled)))
                for key, held in objects.items():
                    contest.inner[key] = self.properties(entity, held, structure, mixed, contest.field)
            contests.append(contest)
        return contests

    def add(
        self, entity: int, field: Field, offers: list[Offer], modelled: Property | None = None
    ) -> Contest:
        several = offers[0][0] != offers[-1][0]
        if len(offers) > 1:
            offers = [offer for offer in offers if offer[1].value != []] or offers[:1]
        if field.by_children:
            keys = self._object_keys(field, offers, modelled, several)
        else:
            fuses = self._rulebook.options.conventions.fuse_structures
            if fuses and several and not field.rule.settings.retain_duplicates:
                offers = fuse(offers, self._times)
            keys = [entry.key for _, entry in offers]
        contest = Contest(field, offers, keys, self._count, modelled, {})
        self._contests.append((entity, contest))
        self._count += len(offers)
        return contest

    def candidates(self) -> Candidates:
        contests = [contest for _, contest in self._contests]
        fields = {field: n for n, field in enumerate(dict.fromkeys(c.field for c in contests))}
        contest = np.repeat(np.arange(len(contests)), [len(c.offers) for c in contests])
        offers = [offer for c in contests for offer in c.offers]
        return Candidates(
            fields=list(fields),
            field=np.array([fields[c.field] for c in contests], dtype=np.int64)[contest],
            contest=contest,
            entity=np.array([entity for entity, _ in self._contests], dtype=np.int64)[contest],
            member=np.array([member for member, _ in offers], dtype=np.int64),
            key=pl.Series([key for c in contests for key in c.keys], dtype=pl.String),
            text=pl.Series([entry.text for _, entry in offers], dtype=pl.String),
            length=np.array([entry.length for _, entry in offers], dtype=np.int64),
        )

    def _object_keys(
        self, field: Field, offers: list[Offer], modelled: Property | None, several: bool
    ) -> list[str]:
        """Objects with one key are merged into one: those of one primary key, else all or equal ones."""
        structure = self._rulebook.structure_of(modelled)
        many = modelled.many if modelled else any(entry.listed for _, entry in offers)
        into_one = self._rulebook.options.conventions.merge_children and several

        def key(entry: Entry) -> str:
            if entry.children is None:
                return entry.key
            if structure and structure.primary_key:
                primary = inside(entry, modelled).child(structure.primary_key)
                if primary and primary.text.strip():
                    return f"key {primary.text}"
                return entry.key if many else "one"
            return "one" if into_one or not many or field.rule.settings.max_values == 1 else entry.key

        return [key(entry) for _, entry in offers]

    def _as_json(self, entry: Entry, modelled: Property | None) -> Entry:
        """An XML value as its JSON twin would be, so that the two compare equal."""
        if entry.element is None:
            return entry
        if entry.children is None:
            return Entry(entry.name, typed(entry.text, modelled), None, entry.listed)
        structure = self._rulebook.structure_of(modelled)
        children = tuple(
            self._as_json(
                child, modelled if structure and child.name == structure.name else _step(structure, child)
            )
            for child in entry.children
        )
        return Entry(entry.name, None, children, entry.listed)


def _step(structure: Definition | None, child: Entry) -> Property | None:
    return structure.properties.get(child.name) if structure else None


class Results:
    """Reads a ranking back into entries."""

    def __init__(self, ranking: Ranking, hooks: Hooks) -> None:
        self._hooks = hooks
        self._outcome, self._rank, self._best = (
            column.tolist() for column in (ranking.outcome, ranking.rank, ranking.best)
        )

    def entries(self, contests: Sequence[Contest], origins: Mapping[int, Origin]) -> tuple[Entry, ...]:
        return tuple(entry for contest in contests for entry in self.survivors(contest, origins))

    def survivors(self, contest: Contest, origins: Mapping[int, Origin]) -> list[Entry]:
        if hook := self._hooks.of(contest.field):
            offers = [
                o for row, o in enumerate(contest.offers, contest.start) if self._outcome[row] in ELIGIBLE
            ]
            entries = self._hooks.merge_values(hook, contest.field, offers, origins) if offers else []
        else:
            entries = list(self._ranked(contest, origins))
        if (contest.modelled and contest.modelled.many) or any(entry.listed for _, entry in contest.offers):
            return [entry._replace(listed=True) for entry in entries]
        return entries

    def _ranked(self, contest: Contest, origins: Mapping[int, Origin]) -> Iterator[Entry]:
        credits: dict[int, list[int]] = {}
        for row, (member, _) in enumerate(contest.offers, contest.start):
            if self._outcome[row] == Outcome.KEPT:
                credits.setdefault(self._best[row], []).append(member)
        rebuilt = set()
        for best in sorted(credits, key=self._rank.__getitem__):
            winner, entry = contest.offers[best - contest.start]
            key = contest.keys[best - contest.start]
            if key in rebuilt:
                continue
            if key in contest.inner:
                rebuilt.add(key)
                children = self.entries(contest.inner[key], origins)
                entry = with_children(entry, wrapper_of(entry, contest.modelled), children)
            yield entry._replace(credit=tuple(dict.fromkeys((winner, *credits[best]))))
