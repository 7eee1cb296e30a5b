"""The standard functions that mappings use most, for their usual arguments, each a list of items."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, TypeAlias

from semhub.paths.functions import number_of
from semhub.paths.nodes import Item, JsonNode, Node, text_of
from semhub.paths.parsing import Numeral

Items: TypeAlias = Sequence[Item]
Implementation: TypeAlias = Callable[..., Items]

_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?").fullmatch
_SPACES = re.compile(r"[ \t\r\n]+")
_LONG = 10_000


class UnusualError(Exception):
    """Not a fault: the case is left to elementpath."""


def function_for(name: str, count: int) -> Implementation | None:
    return concat if name == "concat" else _FUNCTIONS.get((name, count))


def as_text(items: Items) -> str:
    if not items:
        return ""
    item = items[0]
    if len(items) == 1:
        if isinstance(item, Node):
            return item.text
        if isinstance(item, str):
            return item
    raise UnusualError


def as_number(item: Item) -> Any:
    value = item.value if isinstance(item, JsonNode) else item
    if type(value) in (int, float, Decimal):
        return value
    if type(value) is Numeral:
        return number_of(value)
    if isinstance(item, Node) and _DECIMAL(text := item.text):
        return float(text)
    raise UnusualError


def is_true(items: Items) -> bool:
    if not items:
        return False
    first = items[0]
    if isinstance(first, Node):
        return len(items) > 1 or first.value is not False
    if len(items) > 1 or not isinstance(first, str | int):
        raise UnusualError
    return bool(first)


def concat(*arguments: Items) -> Items:
    text = ""
    for items in arguments:
        if items:
            if len(items) > 1:
                raise UnusualError
            text += text_of(items[0])
    return (text,)


def _substring(text: Items, *bounds: Items) -> Items:
    are_counts = all(len(bound) == 1 and type(bound[0]) is int and bound[0] >= 0 for bound in bounds)
    if not are_counts or bounds[0][0] == 0:
        raise UnusualError
    start = bounds[0][0] - 1
    return (as_text(text)[start : start + bounds[1][0] if len(bounds) == 2 else None],)


def _part(index: int, text: Items, mark: Items) -> Items:
    if not (separator := as_text(mark)):
        raise UnusualError
    parts = as_text(text).partition(separator)
    return (parts[index] if parts[1] else "",)


def _translate(text: Items, old: Items, new: Items) -> Items:
    if not (old and new):
        raise UnusualError
    sources, targets = as_text(old), as_text(new)
    table = {ord(sources[i]): targets[i : i + 1] for i in reversed(range(len(sources)))}
    return (as_text(text).translate(table),)


def _string_join(items: Items, separator: Items = ("",)) -> Items:
    if not separator or len(items) * len(between := as_text(separator)) > _LONG:
        raise UnusualError
    return (between.join(map(text_of, items)),)


def _aggregate(function: Callable[[list[Any]], Any], items: Items) -> Items:
    numbers = [as_number(item) for item in items]
    if not numbers:
        raise UnusualError
    return (function([*map(float, numbers)] if any(type(n) is float for n in numbers) else numbers),)


def _number(items: Items) -> Items:
    if len(items) != 1:
        raise UnusualError
    return (float(as_number(items[0])),)


def _local_name(items: Items) -> Items:
    if len(items) != 1 or not isinstance(items[0], Node):
        raise UnusualError
    return (items[0].name,)


def _normalize_space(text: Items) -> Items:
    return (_SPACES.sub(" ", as_text(text)).strip(" "),)


_FUNCTIONS: dict[tuple[str, int], Implementation] = {
    ("true", 0): lambda focus: (True,),
    ("false", 0): lambda focus: (False,),
    ("boolean", 1): lambda items: (is_true(items),),
    ("not", 1): lambda items: (not is_true(items),),
    ("count", 1): lambda items: (len(items),),
    ("exists", 1): lambda items: (bool(items),),
    ("empty", 1): lambda items: (not items,),
    ("head", 1): lambda items: items[:1],
    ("sum", 1): partial(_aggregate, sum),
    ("max", 1): partial(_aggregate, max),
    ("min", 1): partial(_aggregate, min),
    ("number", 1): _number,
    ("local-name", 0): _local_name,
    ("local-name", 1): _local_name,
    ("string", 0): concat,
    ("string", 1): concat,
    ("string-length", 1): lambda text: (len(as_text(text)),),
    ("string-join", 1): _string_join,
    ("string-join", 2): _string_join,
    ("upper-case", 1): lambda text: (as_text(text).upper(),),
    ("lower-case", 1): lambda text: (as_text(text).lower(),),
    ("normalize-space", 0): _normalize_space,
    ("normalize-space", 1): _normalize_space,
    ("contains", 2): lambda text, part: (as_text(part) in as_text(text),),
    ("starts-with", 2): lambda text, part: (as_text(text).startswith(as_text(part)),),
    ("ends-with", 2): lambda text, part: (as_text(text).endswith(as_text(part)),),
    ("substring", 2): _substring,
    ("substring", 3): _substring,
    ("substring-before", 2): partial(_part, 0),
    ("substring-after", 2): partial(_part, 2),
    ("translate", 3): _translate,
}
