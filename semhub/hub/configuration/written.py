"""Typed attributes on an object of a user's file. Setting one leaves all else as its author wrote it."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from semhub.hub.configuration.texts import JsonObject
from semhub.model.errors import Faults
from semhub.project.sections import Section
from semhub.project.spelling import filled, plain

Value = TypeVar("Value")


class Written:
    def __init__(self, data: Mapping[str, Any] | None = None) -> None:
        self.data: JsonObject = dict(data or {})

    @property
    def section(self) -> Section:
        """Faults are left to the check of the whole project that precedes a save."""
        return Section(self.data, None, "", Faults())

    def drop(self, *keys: str) -> None:
        for key in keys:
            self.data.pop(key, None)


Inner = TypeVar("Inner", bound=Written)


class Key(Generic[Value]):
    """One setting, under any of its synonyms. A blank value removes it. What it gives is a copy."""

    def __init__(self, read: Callable[[Section], Value], *synonyms: str) -> None:
        self._read, self._synonyms = read, synonyms

    def __get__(self, holder: Written, _: type) -> Value:
        return self._read(holder.section)

    def __set__(self, holder: Written, value: Value) -> None:
        if (new := _json(value)) != _json(self._read(holder.section)):
            key = next((each for each in self._synonyms if each in holder.section), self._synonyms[0])
            kept = filled(**{key: new})
            holder.drop(*(each for each in self._synonyms if each not in kept))
            holder.data.update(kept)


def text(*keys: str) -> Key[str]:
    return Key(lambda section: section.text(*keys), *keys)


def texts(key: str, *wrappers: str) -> Key[list[str]]:
    return Key(lambda section: list(section.texts(key, *wrappers)), key)


def flag(key: str) -> Key[bool]:
    return Key(lambda section: section.flag(key), key)


def number(*keys: str) -> Key[float | None]:
    return Key(lambda section: None if (found := section.number(*keys)) is None else plain(found), *keys)


def one(kind: type[Inner], key: str) -> Key[Inner]:
    return Key(lambda section: kind(section.section(key).data), key)


def several(kind: type[Inner], key: str, *wrappers: str) -> Key[list[Inner]]:
    return Key(lambda section: [kind(each.data) for each in section.sections(key, *wrappers)], key)


def _json(value: object) -> object:
    if isinstance(value, list):
        return [*map(_json, value)]
    return value.data if isinstance(value, Written) else value
