"""Pairs one table's columns with properties, on the firmest ground first."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from semhub.learning.alignment.feeds import Ground
from semhub.learning.alignment.headers import meaning_of
from semhub.learning.alignment.values import Column, Twins, clash, likeness, of_a_kind
from semhub.model.columns import header_key

_ENOUGH = 0.3
_MARGIN = 0.15
"""By how much a column must be more like its property than either of them is like any other."""
_TWINS_AGREE, _TWINS_DIFFER = 0.4, 0.1
_MOST_COMPARED = 2500
"""Pairs of columns whose values are compared. Past that, only headers count."""


@dataclass(frozen=True)
class Pairing:
    properties: Mapping[str, Column]
    headers: Mapping[str, Sequence[str]]
    """Those that each property has had."""
    columns: Mapping[str, Column]
    given: Collection[str]
    """The properties that the user named, perhaps to keep them apart from a column whose values are alike."""

    def pairs(self, names: Sequence[str], headers: Sequence[str]) -> dict[str, tuple[str, Ground]]:
        """The property of each of these headers that has one."""
        found: dict[str, tuple[str, Ground]] = {}
        for ground, score in (
            (Ground.HEADER, self._spelt_alike),
            (Ground.SYNONYM, self._synonymous),
            (Ground.VALUES, self._valued_alike),
            (Ground.HEADER, self._numbered_alike),
        ):
            if ground is not Ground.VALUES or len(names) * len(headers) <= _MOST_COMPARED:
                paired = dict(_clear_pairs(names, headers, score))
                found |= {header: (name, ground) for name, header in paired.items()}
                names = [name for name in names if name not in paired]
                headers = [header for header in headers if header not in found]
        return found

    def _spelt_alike(self, name: str, header: str) -> float:
        alike = header_key(header) in map(header_key, self.headers[name]) and not meaning_of(header).is_blank
        return (alike and self._may_be(name, header)) * (1 + (name == header))

    def _synonymous(self, name: str, header: str) -> float:
        alike = any(meaning_of(header).says_the_same_as(meaning_of(own)) for own in self.headers[name])
        return alike and self._may_be(name, header)

    def _valued_alike(self, name: str, header: str) -> float:
        meaning, ours = meaning_of(header), list(map(meaning_of, self.headers[name]))
        if name in self.given or any(map(meaning.contradicts, ours)):
            return 0
        one, other = self.properties[name], self.columns[header]
        agreement = self._twins.agreement(one, other)
        if agreement is not None and agreement >= _TWINS_AGREE:
            return 1 + agreement
        if any(map(meaning.may_be_elsewhere, ours)):
            return 0
        if any(map(meaning.resembles, ours)) and of_a_kind(one, other) and not meaning.is_key:
            return _ENOUGH + likeness(one, other)
        return 0 if agreement is not None and agreement <= _TWINS_DIFFER else likeness(one, other)

    def _numbered_alike(self, name: str, header: str) -> float:
        same = header in self.headers[name] and meaning_of(header).is_blank
        return same and self.properties[name].role is self.columns[header].role and self._may_be(name, header)

    def _may_be(self, name: str, header: str) -> bool:
        one, other = self.properties[name], self.columns[header]
        meaning = meaning_of(header)
        if meaning.concept is None and (meaning.is_key or meaning.is_blank) and other.numbers_its_rows:
            # Each source may count for itself, and then equal numbers mean nothing.
            return not one.is_counter or (self._twins.agreement(one, other) or 0) >= _TWINS_AGREE
        return not clash(one, other)

    @cached_property
    def _twins(self) -> Twins:
        return Twins(self.properties, self.columns)


def _clear_pairs(
    names: Sequence[str], headers: Sequence[str], score: Callable[[str, str], float]
) -> Iterator[tuple[str, str]]:
    """The best pairs, as long as neither of a pair has a rival that is nearly as good."""
    scores = {pair: found for pair in product(names, headers) if (found := score(*pair))}
    for name, header in sorted(scores, key=lambda pair: -scores[pair]):
        if (best := scores.pop((name, header), 0)) >= _ENOUGH:
            rivals = [scores.pop(pair) for pair in list(scores) if pair[0] == name or pair[1] == header]
            if best - max(rivals, default=0) >= _MARGIN:
                yield name, header
