"""The `learnedModel` section of match options, read and written."""

from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from semhub.model.errors import Faults, suggest
from semhub.model.learned import (
    LEVELS,
    WORDY,
    Band,
    BlockingKey,
    Context,
    Cut,
    KeyPart,
    LearnedField,
    LearnedModel,
    Part,
    Points,
    Role,
)
from semhub.project.sections import Section
from semhub.project.spelling import filled, plain

MAX_CAP = 5000
"""A block of this many records is already twelve million pairs."""

_Choice = TypeVar("_Choice", bound=StrEnum)


def read_learned(data: Mapping[str, Any], file: Path | str | None, place: str) -> LearnedModel:
    section = Section(data, file, place, Faults())
    section.allow("statistics", "fields", "blocking")
    listed, keys = section.sections("fields"), section.sections("blocking")
    for key, found in (("fields", listed), ("blocking", keys)):
        if not found:
            section.fault(key, f"{key} is empty, so nothing could match", "List at least one.")
    names = [field.text("name", "property") for field in listed]
    for position, name in enumerate(names):
        if name in names[:position]:
            listed[position].fault("", f"two fields are named {name!r}", "Give one of them another name.")
    model = LearnedModel(
        tuple(_field(field, names) for field in listed),
        tuple(_key(key, names) for key in keys),
        section.text("statistics") or None,
        section.text("description"),
    )
    wordy = {field.name for field in model.fields if field.role in WORDY}
    for holder, field in zip(listed, model.fields, strict=True):
        if field.may_hold and not wordy >= {field.name, *field.may_hold}:
            holder.fault("mayHold", "only texts can hold one another", "Remove it, or change the roles.")
    section.faults.raise_any()
    return model


def write_learned(model: LearnedModel) -> dict[str, Any]:
    return filled(
        description=model.description,
        statistics=model.statistics,
        fields=[
            filled(
                name=field.name if field.name != field.property else None,
                property=field.property,
                role=field.role.value,
                part=field.part.value if field.part is not Part.ALL else None,
                dayFirst=field.day_first,
                forgivesSlips=field.forgives_slips,
                swapsWith=field.swaps_with,
                mayHold=list(field.may_hold),
                points=_written(field.points),
                when=list(map(_written_context, field.contexts)),
            )
            for field in model.fields
        ],
        blocking=[{"on": list(map(str, key.parts)), "cap": key.cap} for key in model.blocking],
    )


def _field(section: Section, names: Collection[str]) -> LearnedField:
    section.allow(
        "name",
        "property",
        "role",
        "part",
        "dayFirst",
        "swapsWith",
        "mayHold",
        "forgivesSlips",
        "points",
        "when",
    )
    section.require("property", "role", "points")
    role = _choice(section, "role", section.text("role"), Role)
    swaps = section.text("swapsWith")
    return LearnedField(
        section.text("name", "property"),
        section.text("property"),
        role or Role.CATEGORY,
        _points(section, role),
        tuple(_context(context, names) for context in section.sections("when")),
        _choice(section, "part", section.text("part", default=Part.ALL), Part) or Part.ALL,
        section.flag("dayFirst"),
        _named(section, "swapsWith", swaps, names) if swaps else None,
        tuple(_named(section, "mayHold", name, names) for name in section.texts("mayHold")),
        section.flag("forgivesSlips"),
    )


def _context(section: Section, names: Collection[str]) -> Context:
    band = _choice(section, "is", section.text("is"), Band) or Band.SAME
    key = _limit_key(band)
    section.allow("field", "and", "is", key)
    section.require(key)
    limit = section.number(key) or 0.0
    if limit and (limit > 0) == (band is Band.DIFFERENT):
        section.fault(key, f"{key} would give points to a missing value", "Use 0, or turn its sign.")
    if (also := section.text("and")) and band is not Band.SAME:
        section.fault("and", "two fields can only be asked to be the same", "Remove it, or set is to same.")
    field = _named(section, "field", section.text("field"), names)
    return Context(field, band, limit, _named(section, "and", also, names) if also else None)


def _limit_key(band: Band) -> str:
    return "atLeast" if band is Band.DIFFERENT else "atMost"


def _points(holder: Section, role: Role | None) -> Points:
    if role is None:
        return {}
    section = holder.section("points")
    section.allow(*LEVELS[role])
    return {level: section.number(level) or 0.0 for level in LEVELS[role] if level in section}


def _key(section: Section, names: Collection[str]) -> BlockingKey:
    section.allow("on", "cap")
    section.require("cap")
    parts = []
    for text in section.texts("on"):
        name, cut = (text, Cut.WHOLE) if text in names or ":" not in text else text.rsplit(":", 1)
        parts.append(
            KeyPart(_named(section, "on", name, names), _choice(section, "on", cut, Cut) or Cut.WHOLE)
        )
    if not parts:
        section.fault("on", "the key has no parts", "List the fields that make it up.")
    if sum(part.cut.is_many for part in parts) > 1:
        section.fault("on", "more than one part is cut into words", "Keep one, or make two keys.")
    if (cap := section.count("cap", minimum=2) or 2) > MAX_CAP:
        section.fault("cap", f"{cap} is over the limit of {MAX_CAP}", "Lower it, or add a part to the key.")
    return BlockingKey(tuple(parts), cap)


def _named(section: Section, key: str, name: str, names: Collection[str]) -> str:
    if name not in names:
        section.fault(key, f"no field is named {name!r}", suggest(name, names))
    return name


def _choice(section: Section, key: str, text: str, choices: Iterable[_Choice]) -> _Choice | None:
    known = {choice.value: choice for choice in choices}
    if text not in known:
        section.fault(key, f"{text!r} is not known", suggest(text, known))
    return known.get(text)


def _written_context(context: Context) -> dict[str, Any]:
    condition = filled(**{"field": context.field, "and": context.also, "is": context.band.value})
    return condition | {_limit_key(context.band): plain(context.limit)}


def _written(points: Points) -> dict[str, float]:
    return {level: plain(value) for level, value in points.items()}
