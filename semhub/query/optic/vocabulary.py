"""Every name that a plan may use, however it is spelt, and the names of its parameters."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from semhub.model.errors import QueryError, suggest
from semhub.query.optic.expressions import FORMS
from semhub.query.optic.functions.aggregates import AGGREGATES
from semhub.query.optic.functions.table import FUNCTIONS
from semhub.query.optic.operators.search import SEARCHES
from semhub.query.optic.operators.table import SOURCES, STEPS

_PARTS: Mapping[str, str] = {
    "col": "column",
    "view-col": "view column",
    "schema-col": "schema view column",
    "fragment-id-col": "column",
    "graph-col": "column",
    "param": "name",
    "on": "left right",
    "asc": "column",
    "desc": "column",
    "when": "condition value",
    "pattern": "subjects predicates objects sys_cols",
    "group": "keys",
    "rollup": "keys",
    "cube": "keys",
    "named-group": "name keys",
    "bucket-group": "name key boundaries collation",
    "has-group-key": "name column",
    **dict.fromkeys(AGGREGATES, "name column option"),
    **dict.fromkeys(("eq", "ne", "gt", "ge", "lt", "le", "and", "or"), "left right"),
    **dict.fromkeys(("add", "subtract", "multiply", "divide", "modulo"), "left right"),
}
"""The calls that have no Python signature of their own to give their parameters' names."""

_UNSUPPORTED = (
    "from-lexicons from-search from-search-docs from-param from-doc-descriptors from-doc-uris join-doc-cols "
    "write remove patch lock-for-update transform-doc validate-doc on-error map reduce uda"
)


def _folded(spelling: str) -> str:
    return spelling.replace("-", "").replace("_", "").lower()


_NAMES = {_folded(name): name for name in (*SOURCES, *STEPS, *FUNCTIONS, *FORMS, *SEARCHES, *_PARTS)}
LIBRARIES = frozenset(name.partition(":")[0] for name in _NAMES if ":" in name)


def canonical(spelling: str) -> str:
    """`join-inner` for `joinInner` or `join_inner`, and `as` for `as_`."""
    if name := _NAMES.get(_folded(spelling)):
        return name
    if _folded(spelling) in _folded(_UNSUPPORTED).split():
        raise QueryError(
            f"{spelling} is not supported", "Plans read views, triples and literals, and never write."
        )
    raise QueryError(f"Optic has nothing named {spelling!r:.80}", suggest(spelling[:80], _NAMES.values()))


def parameters(name: str) -> list[str]:
    entry = SOURCES.get(name) or STEPS.get(name) or FORMS.get(name)
    names = list(inspect.signature(entry).parameters)[1:] if entry else _PARTS.get(name, "").split()
    return [_folded(each) for each in names]


def names_parameters(name: str, keys: Sequence[str]) -> bool:
    return bool(keys) and {_folded(key) for key in keys} <= set(parameters(name))


def positional(name: str, args: Sequence[Any], named: Mapping[str, Any]) -> tuple[Any, ...]:
    """The arguments in order, with null for those skipped."""
    if not named:
        return tuple(args)
    open_ = parameters(name)[len(args) :]
    given = {_folded(key): value for key, value in named.items()}
    if unknown := sorted(given.keys() - open_):
        raise QueryError(f"{name} has no further parameter {unknown[0]!r}", suggest(unknown[0], open_))
    last = max(map(open_.index, given))
    return (*args, *(given.get(key) for key in open_[: last + 1]))
