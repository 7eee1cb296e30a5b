"""Entities' values as the text of a page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum
from typing import Any

import orjson

from semhub.model.entity_types import EntityType

_NAMING = re.compile(r"(?i)(?<!user)(?<!file)(?<!nick)name$|^title$|^label$")
_KEY = re.compile(r"(?i:(^|_)id)$|I[dD]$")
_LONGEST_COMPARED = 200
_WORTH_ALIGNING = 0.65
_SHORTEST_PART = 4


def shown(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case Mapping():
            return ", ".join(f"{name}: {shown(part)}" for name, part in value.items() if part is not None)
        case list() | tuple():
            return "; ".join(map(shown, value))
    return str(value)


def typed_in(value: Any) -> str:
    """As a steward would write it in a pin."""
    return orjson.dumps(value, default=str).decode() if isinstance(value, Mapping | list) else shown(value)


def cells(values: Mapping[str, Any], above: str = "") -> dict[str, Any]:
    """By dotted path. A list stays whole."""
    found: dict[str, Any] = {}
    for name, value in values.items():
        found |= cells(value, f"{above}{name}.") if isinstance(value, Mapping) else {above + name: value}
    return found


def paths(model: EntityType | None, *instances: Mapping[str, Any]) -> list[str]:
    """The rows of a table of these instances: the model's cells in its order, then any others."""
    modelled = []
    for chain in model.leaves().values() if model else ():
        depth = next((n for n, step in enumerate(chain, 1) if step.many), len(chain))
        modelled.append(".".join(step.name for step in chain[:depth]))
    return list(dict.fromkeys([*modelled, *(path for values in instances for path in cells(values))]))


def label(values: Mapping[str, Any]) -> str:
    """What to call an entity: its names, or else its first text that is no key."""
    texts = {path: value for path, value in cells(values).items() if isinstance(value, str) and value.strip()}
    names = [text for path, text in texts.items() if _NAMING.search(path)][:3]
    words = (text for path, text in texts.items() if not _KEY.search(path) and text[0].isalpha())
    return " ".join(names) or next(words, "")


def short_id(source_id: str) -> str:
    """A mapped record's id is often a URI, of which the last part tells it apart."""
    return source_id.rstrip("/").rpartition("/")[2] or source_id


class Difference(StrEnum):
    NONE = "none"
    CASE = "case"
    TEXT = "text"


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    difference: Difference = Difference.NONE


def compared(left: str, right: str) -> tuple[Sequence[Span], Sequence[Span]]:
    """Marks the letters that differ or, if the two have little in common, all of both."""
    if left == right or not (left and right):
        return [Span(left)], [Span(right)]
    whole = [Span(left, Difference.TEXT)], [Span(right, Difference.TEXT)]
    if max(len(left), len(right)) > _LONGEST_COMPARED:
        return whole
    matcher = SequenceMatcher(None, [*map(str.casefold, left)], [*map(str.casefold, right)], autojunk=False)
    is_part = min(len(left), len(right)) >= _SHORTEST_PART and (left in right or right in left)
    if not is_part and matcher.ratio() < _WORTH_ALIGNING:
        return whole
    ours, theirs = [], []
    for kind, start, end, other_start, other_end in matcher.get_opcodes():
        one, other = left[start:end], right[other_start:other_end]
        difference = (
            Difference.NONE if one == other else Difference.CASE if kind == "equal" else Difference.TEXT
        )
        ours.append(Span(one, difference))
        theirs.append(Span(other, difference))
    return ours, theirs
