"""A learned model: what each field's agreement is worth, and which keys propose pairs.

Points are bits of evidence: each one doubles the odds that two records are the same.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Role(StrEnum):
    """What a column holds. It decides how values are cleaned and compared."""

    GIVEN_NAME = "given-name"
    SURNAME = "surname"
    NAME = "name"
    """Of anything else that a word or two names, such as a town."""
    BIRTH_DATE = "birth-date"
    DATE = "date"
    IDENTIFIER = "identifier"
    PHONE = "phone"
    EMAIL = "email"
    POSTCODE = "postcode"
    ADDRESS = "address"
    ORGANISATION = "organisation"
    TEXT = "text"
    LONG_TEXT = "long-text"
    CODES = "codes"
    """The words of a text that hold digits, such as model numbers."""
    NUMBER = "number"
    CATEGORY = "category"


class Band(StrEnum):
    """A field's levels, coarsely: what another field's points can depend on."""

    SAME = "same"
    ALIKE = "alike"
    DIFFERENT = "different"


SAME, DIFFERENT = "same", "different"
OVERLAPS = tuple(f"overlap-{percent}" for percent in range(90, 0, -10))
WORDY = frozenset({Role.ORGANISATION, Role.TEXT, Role.LONG_TEXT})
"""The roles that are compared by the weight of the words that two values share."""

CONTACTS = frozenset({Role.ADDRESS, Role.PHONE, Role.EMAIL})
"""The roles whose value a whole household may share."""

_BETWEEN: Mapping[Role, tuple[str, ...]] = {
    Role.GIVEN_NAME: ("swapped", "nickname", "close", "initial", "similar"),
    Role.SURNAME: ("swapped", "close", "similar"),
    Role.NAME: ("swapped", "close", "similar"),
    Role.BIRTH_DATE: ("close", "similar", "same-year"),
    Role.DATE: ("close", "similar", "same-year"),
    Role.IDENTIFIER: ("close", "similar"),
    Role.PHONE: ("close", "similar"),
    Role.EMAIL: ("close",),
    Role.POSTCODE: ("close", "similar", "same-area"),
    Role.ADDRESS: ("close", "similar", "same-street"),
    Role.CODES: ("close", "similar"),
    Role.NUMBER: ("within-2%", "within-10%", "within-30%"),
    Role.CATEGORY: (),
    **dict.fromkeys(WORDY, OVERLAPS),
}
LEVELS: Mapping[Role, tuple[str, ...]] = {
    role: (SAME, *between, DIFFERENT) for role, between in _BETWEEN.items()
}
"""How far two values of a role can agree, closest first."""

Points = Mapping[str, float]
"""By level."""


@dataclass(frozen=True, slots=True)
class Context:
    """A limit on a field's points while another field, which tells part of the same story, is in a band."""

    field: str
    band: Band
    limit: float
    """The most that agreeing can add or, if the band is `DIFFERENT`, the least that differing can."""
    also: str | None = None
    """A second field that must be the same. Many towns have a High Street, but few have two."""


class Part(StrEnum):
    """Which words of a property a field reads. A person's whole name makes three fields."""

    ALL = "all"
    FIRST = "first"
    MIDDLE = "middle"
    LAST = "last"


@dataclass(frozen=True, slots=True)
class LearnedField:
    name: str
    property: str
    role: Role
    points: Points = field(default_factory=dict, hash=False)
    contexts: tuple[Context, ...] = ()
    part: Part = Part.ALL
    day_first: bool = False
    """Whether 03/04/1990 is in April."""
    swaps_with: str | None = None
    """The field whose value is sometimes typed into this one."""
    may_hold: tuple[str, ...] = ()
    """The wordy fields whose values are sometimes put within this one, and left empty themselves."""
    forgives_slips: bool = False
    """Whether texts that differ by one letter are nearly the same, however short they are."""


class Cut(StrEnum):
    """The part of a value that goes into a blocking key."""

    WHOLE = "whole"
    START = "start"
    WORDS = "words"
    """Each of its words, in turn."""
    WORD_PAIRS = "word-pairs"
    """Each two neighbouring words, in turn."""

    @property
    def is_many(self) -> bool:
        return self in (Cut.WORDS, Cut.WORD_PAIRS)


@dataclass(frozen=True, slots=True)
class KeyPart:
    field: str
    cut: Cut = Cut.WHOLE

    def __str__(self) -> str:
        return self.field if self.cut is Cut.WHOLE else f"{self.field}:{self.cut}"


@dataclass(frozen=True, slots=True)
class BlockingKey:
    """Records that agree on all the parts are compared, unless there are more than `cap` of them."""

    parts: tuple[KeyPart, ...]
    cap: int

    def __str__(self) -> str:
        return " + ".join(map(str, self.parts))


@dataclass(frozen=True, slots=True)
class LearnedModel:
    fields: tuple[LearnedField, ...]
    blocking: tuple[BlockingKey, ...]
    statistics: str | None = None
    """The file of value frequencies. Without it, every value counts as averagely common."""
    description: str = ""
