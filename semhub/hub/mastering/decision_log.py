"""Stewards' decisions, kept in memory and found by the records that they name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import polars as pl

from semhub.model.decisions import Bundle, Decision, NotSame, Pin, Relink, Same, named_keys
from semhub.store import statements
from semhub.store.changes import Part
from semhub.store.reader import Reader
from semhub.store.shelves import BUNDLES

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Place = tuple[int, int]
"""A bundle's number and a decision's position in it, which sort oldest first."""


class DecisionLog:
    """Changes go to a child log, so that a draft that is never committed leaves no trace."""

    def __init__(self, bundles: Iterable[Bundle] = (), parent: DecisionLog | None = None) -> None:
        self.parent = parent
        self.own: dict[int, Bundle] = {}
        self._places: dict[str, dict[str, set[Place]]] = defaultdict(lambda: defaultdict(set))
        self._overrides: dict[tuple[str, str], set[Place]] = defaultdict(set)
        for bundle in bundles:
            self.put(bundle)

    @classmethod
    def read(cls, reader: Reader) -> DecisionLog:
        return cls(_adapter().validate_json(text) for text in reader.rows(BUNDLES)["content"])

    @property
    def next_number(self) -> int:
        return max(max(self.own, default=0) + 1, self.parent.next_number if self.parent else 1)

    @property
    def bundles(self) -> Mapping[int, Bundle]:
        return {**self.parent.bundles, **self.own} if self.parent else self.own

    def put(self, bundle: Bundle) -> None:
        self.own[bundle.number] = bundle
        for position, decision in enumerate(bundle.decisions):
            for key in named_keys(decision):
                self._places[decision.entity_type][key].add((bundle.number, position))
            if isinstance(decision, Pin | Relink):
                for target in _texts(decision.value if isinstance(decision, Pin) else decision.target_key):
                    self._overrides[decision.entity_type, target].add((bundle.number, position))

    def bundles_naming(self, entity_type: str, keys: Iterable[str]) -> list[Bundle]:
        return [self._bundle(number) for number in sorted({n for n, _ in self._naming(entity_type, keys)})]

    def naming(self, entity_type: str, keys: Iterable[str]) -> list[Decision]:
        """The decisions in force that name any of these records, oldest first."""
        found: list[Decision] = []
        for number, position in sorted(self._naming(entity_type, keys)):
            bundle = self._bundle(number)
            decision = bundle.decisions[position]
            if bundle.revoked:
                continue
            if bundle.lapsed and isinstance(decision, NotSame) and decision.lapses:
                found = [_without(older, decision) for older in found]
            else:
                found.append(decision)
        return found

    def overriding(self, entity_type: str, targets: Iterable[str]) -> list[str]:
        """The records named by decisions that point any property at one of these values or record keys."""
        tables = [log._overrides for log in (self, self.parent) if log and log._overrides]
        places = {
            place
            for target in (targets if tables else ())
            for table in tables
            for place in table.get((entity_type, target), ())
        }
        return [
            key for number, position in places for key in named_keys(self._bundle(number).decisions[position])
        ]

    def lapse(self, entity_type: str, changed: Iterable[str]) -> None:
        for number, position in self._naming(entity_type, changed):
            bundle = self._bundle(number)
            decision = bundle.decisions[position]
            if isinstance(decision, NotSame) and decision.lapses and not bundle.lapsed:
                self.put(replace(bundle, lapsed=True))

    def touched(self) -> dict[str, list[str]]:
        """The keys that this log's own bundles name, by entity type."""
        return {entity_type: list(places) for entity_type, places in self._places.items()}

    def part(self) -> Part:
        if not self.own:
            return Part(BUNDLES, BUNDLES.rows())
        texts = {str(number): _adapter().dump_json(bundle).decode() for number, bundle in self.own.items()}
        rows = pl.DataFrame({"key": list(texts), "content": list(texts.values())})
        return Part(BUNDLES, rows, quads=statements.of_bundles(self.own.values()))

    def _bundle(self, number: int) -> Bundle:
        return self.own[number] if number in self.own or not self.parent else self.parent._bundle(number)

    def _naming(self, entity_type: str, keys: Iterable[str]) -> set[Place]:
        tables = [places for log in (self, self.parent) if log and (places := log._places.get(entity_type))]
        if not tables:
            return set()
        return {place for key in keys for places in tables for place in places.get(key, ())}


def _texts(value: object) -> Iterator[str]:
    """The scalars of a pinned value, any of which may be a foreign key."""
    if isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)


def _without(older: Decision, unmerge: NotSame) -> Decision:
    """An unmerge that has lapsed no longer blocks, but what it took out of a same-set stays out."""
    if isinstance(older, Same) and not set(unmerge.others).isdisjoint(older.keys):
        return replace(older, keys=tuple(key for key in older.keys if key not in unmerge.keys))
    return older


@cache
def _adapter() -> TypeAdapter[Bundle]:
    from pydantic import TypeAdapter

    return TypeAdapter(Bundle)
