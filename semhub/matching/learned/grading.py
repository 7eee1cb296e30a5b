"""How far the two values of each pair agree.

A grade is the position of a level in `LEVELS`, and one past the last means that a value is missing. Wordy
roles have a grade for each percent of overlap instead, so that better matches always rank higher.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import cpdist

from semhub.matching.comparators import nicknames
from semhub.matching.learned import sketches
from semhub.matching.learned.features import Values
from semhub.matching.learned.overlap import overlap_without, strayed
from semhub.model.arrays import Mask, Rows, Scores, among
from semhub.model.learned import DIFFERENT, LEVELS, WORDY, LearnedField, Role

Grades = NDArray[np.uint8]
Tests = Mapping[str, Mask]
"""Which pairs reach each level. The closest level that a pair reaches counts."""

_PERCENTS = 100
_SERIAL_DIGITS = 3
_SLIP_OVERLAP, _LEAST_SLIP_OVERLAP = 0.85, 0.3
"""One slip spoils three trigrams, which is much of a short name: what it counts as, and the least that it leaves."""


@cache
def levels_of_grades(role: Role) -> NDArray[np.uint8]:
    count = len(LEVELS[role])
    if role not in WORDY:
        return np.arange(count + 1, dtype=np.uint8)
    return np.array([0, *(1 + np.arange(_PERCENTS) // 10), count], np.uint8)


def grade(
    features: pl.DataFrame, field: LearnedField, fields: Sequence[LearnedField], left: Rows, right: Rows
) -> Grades:
    """`field` is one of the model's `fields`."""
    values = Values(features, field.name)
    ours, theirs = values.at("hash", left), values.at("hash", right)
    missing = len(levels_of_grades(field.role)) - 1
    known = np.minimum(ours, theirs) != 0
    differ = known & (ours != theirs)
    grades: Grades = np.uint8(missing) * ~known + np.uint8(missing - 1) * differ
    open_ = np.flatnonzero(differ)
    if field.role in WORDY:
        strays = [Values(features, name) for name in field.may_hold]
        differing = _Pairs(values, left.take(open_), right.take(open_))
        shares = overlap_without(values, strays, differing.left, differing.right)
        if field.forgives_slips:
            shares[_slips(differing, shares)] = _SLIP_OVERLAP
        grades[open_] = _of_overlap(shares)
        for host in (other for other in fields if field.name in other.may_hold):
            places, _, shares = strayed(values, Values(features, host.name), left, right)
            grades[places] = _of_overlap(shares)
    if field.role in WORDY or field.role is Role.CATEGORY or not len(open_):
        return grades
    pairs = _Pairs(values, left.take(open_), right.take(open_))
    levels = LEVELS[field.role]
    found = np.full(len(open_), levels.index(DIFFERENT), np.uint8)

    def settle(tests: Tests, tested: NDArray[np.intp] | None = None) -> None:
        for level, reached in tests.items():
            places = reached.nonzero()[0] if tested is None else tested[reached]
            found[places] = np.minimum(found[places], levels.index(level))

    if sketch_tests := _SKETCH_TESTS.get(field.role):
        settle(sketch_tests(pairs))
    if field.swaps_with and "swapped" in levels:
        settle({"swapped": _swapped(pairs, Values(features, field.swaps_with), field.role)})
    if field.role in _TEXT_TESTS:
        share, text_tests = _TEXT_TESTS[field.role]
        if len(near := np.flatnonzero(_resemble(*pairs.both("signature"), share))):
            settle(text_tests(pairs.take(near)), near)
    grades[open_] = found
    return grades


@dataclass(frozen=True)
class _Pairs:
    """Pairs whose values are both there, and differ."""

    values: Values
    left: Rows
    right: Rows

    def take(self, places: NDArray[np.intp]) -> "_Pairs":
        return _Pairs(self.values, self.left.take(places), self.right.take(places))

    def both(self, kind: str) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.values.at(kind, self.left), self.values.at(kind, self.right)

    @cached_property
    def same_start(self) -> Mask:
        ours, theirs = self.both("start")
        return (ours == theirs) & (ours != 0)  # type: ignore[no-any-return]

    @cached_property
    def texts(self) -> tuple[pl.Series, pl.Series]:
        text = self.values.column()
        return text[self.left], text[self.right]

    @cached_property
    def strings(self) -> tuple[Sequence[str], Sequence[str]]:
        return self.texts[0].to_list(), self.texts[1].to_list()

    @cached_property
    def edits(self) -> NDArray[np.int32]:
        """Swapping two neighbours is one edit, as it is one slip."""
        return cpdist(*self.strings, scorer=OSA.distance, dtype=np.int32)

    @cached_property
    def sizes(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The shorter length, and the longer."""
        ours, theirs = (text.str.len_chars().to_numpy().astype(np.int32) for text in self.texts)
        return np.minimum(ours, theirs), np.maximum(ours, theirs)

    @cached_property
    def extends(self) -> Mask:
        """Whether one value is the start of the other."""
        return _extends(*self.texts)


def _extends(ours: pl.Series, theirs: pl.Series) -> Mask:
    one, other = pl.lit(ours), pl.lit(theirs)
    return pl.select(one.str.starts_with(other) | other.str.starts_with(one)).to_series().to_numpy()


def _of_overlap(shares: Scores) -> Grades:
    return np.asarray(_PERCENTS - np.minimum(shares * _PERCENTS, _PERCENTS - 1).astype(np.uint8))


def _slips(pairs: _Pairs, shares: Scores) -> NDArray[np.intp]:
    """The places of texts that differ by one slip. In a figure or a very short word, that names another thing."""
    places = np.flatnonzero((shares >= _LEAST_SLIP_OVERLAP) & (shares < _SLIP_OVERLAP))
    if len(places):
        shorter, longer = pairs.take(places).sizes
        places = places[longer - shorter <= 1]
    if not len(places):
        return places
    near = pairs.take(places)
    ours, theirs = (text.str.replace_all(r"\b\p{L}{4,}\b", "_") for text in near.texts)
    slipped: Mask = (near.edits == 1) & (ours == theirs).to_numpy()
    return places[slipped]


def _swapped(pairs: _Pairs, other: Values, role: Role) -> Mask:
    """One value in the other's place accounts for a surname. A given name needs the second to fit as well."""
    crossings = ((pairs.left, pairs.right), (pairs.right, pairs.left))
    one, two = (pairs.values.at("hash", ours) == other.at("hash", theirs) for ours, theirs in crossings)
    swapped: Mask = one | two
    if role is Role.GIVEN_NAME and other.has("signature"):
        half = np.flatnonzero(one ^ two)
        ours, theirs = (np.where(two[half], near[half], far[half]) for near, far in crossings)
        fits = _resemble(pairs.values.at("signature", ours), other.at("signature", theirs), 0.5)
        swapped[half] = fits | (other.at("hash", theirs) == 0)
    return swapped


def _resemble(ours: NDArray[Any], theirs: NDArray[Any], share: float) -> Mask:
    """Whether this share of the shorter value's signature is in the other's."""
    fewest = np.minimum(np.bitwise_count(ours), np.bitwise_count(theirs))
    return np.asarray(np.bitwise_count(ours & theirs) >= fewest * np.float32(share))


def _name(pairs: _Pairs) -> Tests:
    shorter, longer = pairs.sizes
    return {
        "close": (pairs.edits == 1) & (longer > 3),
        "similar": (pairs.edits * 3 <= longer) | (pairs.extends & (shorter > 2)),
    }


def _given_name(pairs: _Pairs) -> Tests:
    return {**_name(pairs), "initial": pairs.extends & (pairs.sizes[0] == 1)}


def _nickname(pairs: _Pairs) -> Tests:
    known, marked = _nickname_pairs()
    found = np.bitwise_xor(*pairs.both("hash"))
    reached = marked.take(found.astype(np.uint16))
    reached[reached] = among(found[reached], known)
    return {"nickname": reached}


@cache
def _nickname_pairs() -> tuple[NDArray[np.uint32], Mask]:
    """The hash of each pair, ascending, and a table of their low halves that rules most other pairs out."""
    listed = [(formal, short) for formal, shorts in nicknames().items() for short in shorts]
    formal, short = (sketches.hashes(pl.Series(side)) for side in zip(*listed, strict=True))
    known = np.sort(formal ^ short)
    return known, np.bincount(known.astype(np.uint16), minlength=1 << 16) > 0


def _code(pairs: _Pairs) -> Tests:
    shorter, longer = pairs.sizes
    cut = (
        (pairs.edits == longer - shorter) & (longer - shorter <= 4) & (shorter >= 4)
    )  # No area code, say, or no ZIP+4.
    return {"close": (pairs.edits == 1) | cut, "similar": (pairs.edits == 2) & (shorter >= 5)}


def _identifier(pairs: _Pairs) -> Tests:
    """Numbers are issued in turn, so the next one is a twin's or a sister product's, and seldom a slip."""
    ours, theirs = (text.str.tail(_SERIAL_DIGITS).cast(pl.Int64, strict=False) for text in pairs.texts)
    stems = [text.str.head(-_SERIAL_DIGITS) for text in pairs.texts]
    consecutive = (((ours - theirs).abs() == 1) & (stems[0] == stems[1])).fill_null(False).to_numpy()
    return {level: reached & ~consecutive for level, reached in _code(pairs).items()}


def _email(pairs: _Pairs) -> Tests:
    return {"close": pairs.edits == 1}


def _date(pairs: _Pairs) -> Tests:
    ours, theirs = (text.cast(pl.Int64, strict=False).fill_null(0).to_numpy() for text in pairs.texts)
    turned = ours // 10_000 * 10_000 + ours % 100 * 100 + ours // 100 % 100 == theirs
    year_alone = pairs.same_start & (
        (ours % 10_000 == 101) | (theirs % 10_000 == 101) | (pairs.sizes[0] == 4)
    )
    return {"close": (pairs.edits == 1) | turned, "similar": (pairs.edits == 2) | year_alone}


def _address(pairs: _Pairs) -> Tests:
    shorter, longer = pairs.sizes
    common = cpdist(*pairs.strings, scorer=LCSseq.similarity, dtype=np.int32)
    ours, theirs = (text.str.replace_all("[^0-9]+", "") for text in pairs.texts)
    numbers_fit = _extends(ours, theirs)
    house = pairs.same_start | (np.minimum(*pairs.both("start")) == 0)
    within = (shorter - common <= shorter // 8) | (pairs.edits == 1)
    return {
        "close": house & numbers_fit & within,
        "similar": (house & (common >= 0.75 * shorter)) | (pairs.edits == 1),
        "same-street": common >= 0.7 * longer,
    }


def _codes(pairs: _Pairs) -> Tests:
    """Close if one holds a model number of the other. Without model numbers, similar if no figures conflict."""
    shared, fits, numbered = (np.zeros(len(pairs.left), np.int8) for _ in range(3))
    code = pl.col("code")
    model = code.str.contains("[a-z].*[0-9]|[0-9]{5}") & (code.str.len_chars() >= 4)
    held = (" " + pl.col("other") + " ").str.contains(
        pl.when(model).then(code).otherwise(" " + code + " "), literal=True
    )
    for ours, theirs in (pairs.texts, pairs.texts[::-1]):
        codes = pl.DataFrame({"code": ours.str.split(" "), "other": theirs}).with_row_index().explode("code")
        pair, models, found = (c.to_numpy() for c in codes.select("index", model=model, held=held))
        shared += np.bincount(pair, models & found) > 0
        fits += np.bincount(pair, ~models & ~found) == 0
        numbered += np.bincount(pair, models) > 0
    return {"close": shared > 0, "similar": (fits > 0) & (numbered < 2)}


def _number(pairs: _Pairs) -> Tests:
    ours, theirs = pairs.both("number")
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.abs(ours - theirs) / np.maximum(np.abs(ours), np.abs(theirs))
    return {f"within-{percent}%": gap <= percent / 100 for percent in (2, 10, 30)}


_SKETCH_TESTS: Mapping[Role, Callable[[_Pairs], Tests]] = {
    Role.GIVEN_NAME: _nickname,
    Role.BIRTH_DATE: lambda pairs: {"same-year": pairs.same_start},
    Role.DATE: lambda pairs: {"same-year": pairs.same_start},
    Role.POSTCODE: lambda pairs: {"same-area": pairs.same_start},
    Role.NUMBER: _number,
}

# Text is read only where the signatures share at least this much: nearly all other pairs are different.
_TEXT_TESTS: Mapping[Role, tuple[float, Callable[[_Pairs], Tests]]] = {
    Role.GIVEN_NAME: (0.4, _given_name),
    Role.SURNAME: (0.4, _name),
    Role.NAME: (0.45, _name),
    Role.BIRTH_DATE: (0.55, _date),
    Role.DATE: (0.55, _date),
    Role.IDENTIFIER: (0.5, _identifier),
    Role.PHONE: (0.55, _code),
    Role.POSTCODE: (0.45, _code),
    Role.EMAIL: (0.8, _email),
    Role.ADDRESS: (0.6, _address),
    Role.CODES: (0.25, _codes),
}
