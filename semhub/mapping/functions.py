"""The six functions that every mapping has."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from semhub.mapping.dates import parse_date, parse_date_time
from semhub.model.documents import Document, Format
from semhub.model.errors import InputError
from semhub.model.hooks import Resources
from semhub.model.person_names import NAME_PARTS
from semhub.paths.functions import Function, stable_uuid
from semhub.paths.nodes import Item, Node, text_of
from semhub.paths.parsing import parse_json
from semhub.paths.path import ExpressionError

Lookup = Callable[[str], Document | None]
"""Finds a document of the step's source database by its URI."""


class Dictionaries:
    """What `documentLookup` reads: stored documents, or else the project's reference files."""

    def __init__(self, lookup: Lookup, resources: Resources) -> None:
        self._lookup, self._resources = lookup, resources
        self._read: dict[str, _Dictionary] = {}

    def forget(self) -> None:
        self._read = {}

    def document_lookup(self, key: Any, uri: Any) -> Any:
        uri = str(uri)
        if (dictionary := self._read.get(uri)) is None:
            dictionary = self._read[uri] = _Dictionary(self._content(uri), f"the dictionary {uri}")
        return dictionary.get(key)

    def _content(self, uri: str) -> str | bytes:
        if document := self._lookup(uri):
            return document.content if document.format is Format.JSON else ""
        if (data := self._resources.read(uri)) is None:
            fix = "Load it first, or put it under src/main/ml-data/."
            raise ExpressionError(f"there is no dictionary at {uri}", fix, kind="dictionary-missing")
        return data


def built_in_functions(dictionaries: Dictionaries) -> dict[str, Function]:
    return {
        "parseDate": Function.of(parse_date),
        "parseDateTime": Function.of(parse_date_time),
        "memoryLookup": Function.of(_memory_lookup),
        "documentLookup": Function.of(dictionaries.document_lookup),
        "lookup": Function.of(_parameter_lookup),
        "hubURI": Function(_hub_uri, 1, 1),
        **{name: Function.of(part) for name, part in NAME_PARTS.items()},
    }


class _Dictionary:
    """A JSON object whose keys match in any case, though the exact one wins."""

    def __init__(self, content: str | bytes, described: str) -> None:
        try:
            entries, cause = parse_json(content), ""
        except InputError as error:
            entries, cause = None, f" ({error.problem})"
        if not isinstance(entries, dict):
            fix = 'Write it as {"key": "value"}.'
            raise ExpressionError(f"{described} is no JSON object{cause}", fix, kind="dictionary-not-object")
        self._exact = entries
        self._folded = {key.casefold(): value for key, value in entries.items()}

    def get(self, key: Any) -> Any:
        if (text := _key(key)) is None:
            return None
        return self._exact[text] if text in self._exact else self._folded.get(text.casefold())


@lru_cache(maxsize=256)
def _inline_dictionary(text: str) -> _Dictionary:
    return _Dictionary(text, "the second argument of memoryLookup")


def _memory_lookup(key: Any, text: Any) -> Any:
    return _inline_dictionary(str(text)).get(key)


def _parameter_lookup(key: Any, parameter: Any) -> Any:
    if parameter is not None and not isinstance(parameter, Mapping):
        fix = "Pass a parameter whose value is a dict."
        raise ExpressionError("the second argument of lookup is no object", fix, kind="dictionary-not-object")
    return parameter.get(_key(key)) if parameter else None


def _key(key: Any) -> str | None:
    if isinstance(key, list):
        raise ExpressionError(
            f"a lookup was given {len(key)} keys", "Pick one, or loop.", kind="bad-argument"
        )
    return None if key is None else text_of(key)


def _hub_uri(node: Node, seed: str, names: Sequence[Item]) -> Sequence[Item]:
    if len(names) != 1 or not (name := text_of(names[0]).strip()):
        raise ExpressionError("hubURI was given no entity name", "Pass one.", kind="blank-entity-name")
    return [f"/{name}/{stable_uuid(node, seed)}.json"]
