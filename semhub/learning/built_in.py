"""Cautious points for a table too small to learn from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from semhub.model.learned import (
    CONTACTS,
    LEVELS,
    WORDY,
    Band,
    BlockingKey,
    Context,
    Cut,
    KeyPart,
    LearnedField,
    Role,
)

MERGE_SCORE = 20.0
"""A whole name falls short of it, and so does all that a household shares. The two together reach it."""
REVIEW_SCORE = 12.0

_CAP = 100
_TITLE = (18, 15, 12, 8, 5, 2, -1, -4, -7, -9, -10)
_POINTS: Mapping[Role, Sequence[float]] = {
    Role.GIVEN_NAME: (7, 6, 6, 5, 2, 1, -8),
    Role.SURNAME: (8, 7, 6, 1, -4),
    Role.NAME: (4, 3, 3, 1, -2),
    Role.BIRTH_DATE: (12, 4, -2, -6, -10),
    Role.DATE: (2, 0, 0, 0, -1),
    Role.IDENTIFIER: (16, 0, -3, -5),
    Role.PHONE: (14, 3, 0, -1),
    Role.EMAIL: (16, 3, -1),
    Role.POSTCODE: (6, 1, 0, 0, -1),
    Role.ADDRESS: (12, 11, 4, -2, -3),
    Role.CODES: (1, 0, -1, -8),
    Role.NUMBER: (1, 0, 0, 0, -1),
    Role.CATEGORY: (0.5, -3),
    **dict.fromkeys(WORDY, (5, 4, 4, 3, 2, 1, 0, -1, -2, -3, -3)),
}
_SHARED: Mapping[Role, float] = {
    Role.EMAIL: 2,
    Role.PHONE: 2,
    Role.ADDRESS: 1,
    Role.POSTCODE: 0,
    Role.NAME: 0,
    Role.SURNAME: 2,
    Role.BIRTH_DATE: 5,
}
"""What relatives share, the most telling first, and what each is still worth once an earlier one agrees."""


def built_in_fields(fields: Sequence[LearnedField], anchors: Collection[str]) -> tuple[LearnedField, ...]:
    shared = sorted((f for f in fields if f.role in _SHARED), key=lambda f: list(_SHARED).index(f.role))
    weighed = []
    for field in fields:
        title = field.name in anchors and field.role in WORDY
        points = dict(zip(LEVELS[field.role], _TITLE if title else _POINTS[field.role], strict=True))
        contexts: list[Context] = []
        if field in shared:
            limit = _SHARED[field.role]
            earlier = [
                other for other in shared[: shared.index(field)] if other.role in {*CONTACTS, Role.POSTCODE}
            ]
            # A postcode holds many households, so it accounts for a town but not for a surname.
            contexts = [
                Context(o.name, Band.SAME, limit) for o in earlier if o.role is not Role.POSTCODE or not limit
            ]
        weighed.append(replace(field, points=points, contexts=tuple(contexts)))
    return tuple(weighed)


def built_in_keys(fields: Sequence[LearnedField]) -> tuple[BlockingKey, ...]:
    telling = [field for field in fields if field.role not in (Role.CATEGORY, Role.NUMBER)] or fields
    parts = [(KeyPart(f.name, Cut.WORDS if f.role in WORDY else Cut.WHOLE),) for f in telling]
    swapping = {tuple(sorted((f.name, f.swaps_with))) for f in fields if f.swaps_with}
    names = [tuple(map(KeyPart, pair)) for pair in sorted(swapping)]
    return tuple(BlockingKey(key, _CAP) for key in (*parts, *names))
