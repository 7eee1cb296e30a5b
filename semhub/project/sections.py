"""A lenient reader of the objects in configuration files, which notes each fault with its place."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from semhub.model.errors import ConfigError, Faults, is_misspelt, suggest
from semhub.model.hooks import HookRef

Word = TypeVar("Word", bound=str)


@dataclass(frozen=True, slots=True)
class Section:
    """One object of the options. Readers note each fault with its place and go on with a default.

    Where a reader takes several keys they are synonyms, and the first that is filled counts.
    """

    data: Mapping[str, Any]
    file: Path | str | None
    place: str
    faults: Faults

    def __contains__(self, key: str) -> bool:
        return self.data.get(key) not in (None, "")

    def fault(self, key: str, problem: str, fix: str) -> None:
        """Notes a fault at `key`, or at this object if `key` is empty."""
        self.faults.add(ConfigError(problem, fix, self.file, self.place_of(key)))

    def place_of(self, key: str) -> str:
        return ".".join(part for part in (self.place, key) if part)

    def allow(self, *keys: str) -> None:
        """Notes every key but these, and `description`, as an unknown setting. Editors leave blank ones."""
        for key, value in self.rest(*keys, "description", "namespaces").items():
            if value not in (None, "", [], {}) or is_misspelt(key, keys):
                self.fault(key, f"there is no setting {key!r}", suggest(key, keys))

    def require(self, *keys: str) -> None:
        for key in keys:
            if key not in self:
                self.fault("", f"{key} is missing", f"Add {key}.")

    def rest(self, *known: str) -> dict[str, Any]:
        return {key: value for key, value in self.data.items() if key not in known}

    def text(self, *keys: str, default: str = "") -> str:
        key, value = self._find(keys)
        if isinstance(value, str | int | float):
            return spelt(value).strip()
        if value is not None:
            self.fault(key, f"{key} is not text", "Give one value, in quotes.")
        return default

    def number(self, *keys: str, minimum: float = -math.inf) -> float | None:
        key, value = self._find(keys)
        if value is None:
            return None
        try:
            number = float(spelt(value))
        except ValueError:
            number = math.nan
        if math.isfinite(number) and number >= minimum:
            return number
        least = f" of at least {minimum:g}" if math.isfinite(minimum) else ""
        self.fault(key, f"{value!r} is not a number{least}", f"Give {key} a number{least}.")
        return None

    def count(self, *keys: str, minimum: int = 0) -> int | None:
        number = self.number(*keys, minimum=minimum)
        if number is not None and not number.is_integer():
            self.fault(self._find(keys)[0], f"{number:g} is not a whole number", "Round it.")
        return None if number is None else int(number)

    def flag(self, *keys: str, default: bool = False) -> bool:
        key, value = self._find(keys)
        if value is None:
            return default
        if (word := spelt(value).strip().lower()) not in ("true", "false", "1", "0"):
            self.fault(key, f"{value!r} is neither true nor false", f"Set {key} to true or false.")
        return word in ("true", "1")

    def choice(self, *keys: str, of: Iterable[Word], default: Word) -> Word:
        """One of some words, in any letter case."""
        written, words = self.text(*keys) or default, list(of)
        if found := [word for word in words if word.lower() == written.lower()]:
            return found[0]
        key = self._find(keys)[0]
        self.fault(key, f"{written!r} is no {key}", suggest(written, words))
        return default

    def texts(self, key: str, *wrappers: str) -> tuple[str, ...]:
        """One text or a list of them, bare or under one of `wrappers`. Empty ones are dropped."""
        found = []
        for place, value in self._items(key, wrappers):
            if not isinstance(value, str | int | float):
                self.fault(place, f"{key} holds something that is not text", "List each value in quotes.")
            elif text := spelt(value).strip():
                found.append(text)
        return tuple(found)

    def sections(self, key: str, *wrappers: str, shorthand: str = "") -> list[Section]:
        """One object or a list of them, bare or under one of `wrappers`.

        With a `shorthand`, a bare text stands for an object that has it under that key.
        """
        found = []
        for place, value in self._items(key, wrappers):
            data = {shorthand: value} if shorthand and isinstance(value, str) else value
            if isinstance(data, Mapping):
                found.append(replace(self, data=data, place=self.place_of(place)))
            else:
                self.fault(place, f"{value!r} is not an object", "Write its settings between { and }.")
        return found

    def section(self, key: str) -> Section:
        """The object at `key`, alone or in a list of one. An absent one reads as empty."""
        found = self.sections(key)
        if len(found) > 1:
            self.fault(key, f"{key} is given {len(found)} times", "Join them into one.")
        return found[0] if found else replace(self, data={}, place=self.place_of(key))

    def namespaces(self) -> dict[str, str]:
        declared = self.section("namespaces")
        return {prefix: declared.text(prefix) for prefix in declared.data}

    def hook(self, at: str = "at", function: str = "function", namespace: str = "namespace") -> HookRef:
        return HookRef(self.text(at), self.text(function), self.text(namespace))

    def _find(self, keys: Iterable[str]) -> tuple[str, Any]:
        return next(((key, self.data[key]) for key in keys if key in self), ("", None))

    def _items(self, key: str, wrappers: Collection[str]) -> list[tuple[str, Any]]:
        value = self.data.get(key)
        if isinstance(value, Mapping) and (wrapper := next((w for w in wrappers if w in value), None)):
            replace(self, data=value, place=self.place_of(key)).allow(wrapper)
            key, value = f"{key}.{wrapper}", value[wrapper]
        listed = isinstance(value, list | tuple)
        items = [(f"{key}[{i}]", item) for i, item in enumerate(value or ())] if listed else [(key, value)]
        return [(place, item) for place, item in items if item not in (None, "", {})]


def spelt(value: object) -> str:
    """A value as XML writes it."""
    return str(value).lower() if isinstance(value, bool) else str(value)
