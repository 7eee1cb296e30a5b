"""The spellings of match and merge options: XML to and from JSON, and a lenient reader of JSON's shapes."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from lxml import etree

from semhub.model.errors import ConfigError, Faults, InputError, is_misspelt, suggest
from semhub.model.hooks import HookRef
from semhub.paths.parsing import parse_json, parse_xml

Word = TypeVar("Word", bound=str)

STEP_KEYS = frozenset(
    """
    acceptsBatch additionalCollections additionalSettings attachSourceDocument batchSize collection
    collections constrainSourceQueryToJob customHook description disableJobOutput enableBatchOutput
    excludeAlreadyProcessed features flow headers interceptors lang language lastUpdated modulePath name noWrite
    options outputFormat permissions processors provenanceGranularityLevel retryLimit selectedSource
    sourceCollection sourceDatabase sourceFormat sourceModule sourceQuery sourceQueryIsScript sourceQueryLimit
    sourceRecordScope stepDefinitionName stepDefinitionType stepId stepNumber stepUpdate stopOnError
    targetCollectionsAdditivity targetDatabase targetEntity targetEntityTitle targetEntityType targetFormat
    threadCount validateEntity version writeStepOutput $schema
    """.split()  # noqa: SIM905
)
"""The settings of any step, which sit beside its match or merge options."""


class Spelling(StrEnum):
    XML = "xml"
    """Smart Mastering's XML."""
    JSON = "json"
    """Smart Mastering's JSON, wrapped in `options`."""
    STEP = "step"
    """The keys of a Data Hub step."""


def camel_case(name: str) -> str:
    return re.sub(r"-([a-z])", lambda dash: dash[1].upper(), name)


def kebab_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])[A-Z](?![A-Z])", lambda capital: f"-{capital[0].lower()}", name)


def open_options(source: bytes | str | Mapping[str, Any], file: Path | str | None) -> Section:
    """Options in any spelling, as JSON. XML comes wrapped in `options`, as its JSON twin does."""
    try:
        data = source if isinstance(source, Mapping) else _parse(source, file)
    except InputError as fault:
        raise ConfigError(fault.problem, fault.fix, file, fault.place) from fault
    if not isinstance(data, Mapping):
        raise ConfigError("the options are not an object", "Write them between { and }.", file)
    return Section(data, file, "", Faults())


def is_xml(source: bytes | str) -> bool:
    start = source[:1024].encode() if isinstance(source, str) else source[:1024]
    return start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def _parse(source: bytes | str, file: Path | str | None) -> Any:
    if not is_xml(source):
        return parse_json(source, file)
    root = parse_xml(source, file)
    if (name := etree.QName(root).localname) != "options":
        raise ConfigError(f"the root element is {name!r}", "Name it options.", file)
    return {"options": from_xml(root) or {}}


def from_xml(element: etree._Element) -> Any:
    """Attributes and children become camelCase keys, repeated children a list, and `none="true"` null.

    An element that holds paths gets the prefixes in scope as `namespaces`. A `filter` is a fragment of a
    thesaurus, so it stays XML.
    """
    children = list(element.iterchildren("*"))
    if element.get("none") == "true":
        return None
    if not children and not element.attrib:
        return "".join(map(str, element.itertext())).strip()
    if etree.QName(element).localname == "filter":
        return "".join(etree.tostring(child, encoding="unicode", with_tail=False) for child in children)
    found: dict[str, list[Any]] = {}
    for name, text in element.attrib.items():
        if not str(name).startswith("{"):
            found[camel_case(str(name))] = [text]
    for child in children:
        found.setdefault(camel_case(etree.QName(child).localname), []).append(from_xml(child))
    data = {key: values[0] if len(values) == 1 else values for key, values in found.items()}
    if not children and (content := (element.text or "").strip()):
        data["_value"] = content
    holds_paths = etree.QName(element).localname in ("property-defs", "std-algorithm")
    if holds_paths or data.keys() & {"path", "documentXPath"}:
        prefixes = {prefix: uri for prefix, uri in element.nsmap.items() if prefix}
        if prefixes:
            data.setdefault("namespaces", prefixes)
    return data


def to_xml(options: Mapping[str, Any], namespace: str, attributes: Collection[str]) -> str:
    """The reverse of `from_xml`. Scalars under the keys in `attributes` become attributes."""
    root = etree.Element(etree.QName(namespace, "options"), nsmap={None: namespace})  # type: ignore[dict-item]
    try:
        _fill(root, options, attributes)
    except ValueError as error:
        raise ConfigError(f"these options have no XML spelling: {error}", "Ask for JSON.") from error
    return etree.tostring(root, encoding="unicode", pretty_print=True)


def _fill(element: etree._Element, data: Any, attributes: Collection[str]) -> None:
    if data is None:
        element.set("none", "true")
        return
    if not isinstance(data, Mapping):
        element.text = _spelt(data)
        return
    for key, value in data.items():
        if key == "_value":
            element.text = _spelt(value)
        elif key in attributes and isinstance(value, str | int | float):
            element.set(kebab_case(key), _spelt(value))
        elif key != "namespaces":
            for item in value if isinstance(value, list | tuple) else [value]:
                prefixes = item.get("namespaces") if isinstance(item, Mapping) else None
                tag = etree.QName(etree.QName(element).namespace, kebab_case(key))
                _fill(etree.SubElement(element, tag, nsmap=prefixes or None), item, attributes)


def _spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def plain(number: float) -> int | float:
    """A number as people write it: 6, not 6.0."""
    return int(number) if number == int(number) else number


def filled(**values: Any) -> dict[str, Any]:
    """Without what is absent, empty or false. Zero is a value."""
    return {key: value for key, value in values.items() if value or type(value) in (int, float)}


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
            return _spelt(value).strip()
        if value is not None:
            self.fault(key, f"{key} is not text", "Give one value, in quotes.")
        return default

    def number(self, *keys: str, minimum: float = -math.inf) -> float | None:
        key, value = self._find(keys)
        if value is None:
            return None
        try:
            number = float(_spelt(value))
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
        if (word := _spelt(value).strip().lower()) not in ("true", "false", "1", "0"):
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
            elif text := _spelt(value).strip():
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
