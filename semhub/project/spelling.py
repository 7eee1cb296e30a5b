"""The spellings of match and merge options: XML to and from JSON."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any

from lxml import etree

from semhub.model.errors import ConfigError, Faults, InputError
from semhub.paths.parsing import parse_json, parse_xml
from semhub.project.sections import Section, spelt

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
        element.text = spelt(data)
        return
    for key, value in data.items():
        if key == "_value":
            element.text = spelt(value)
        elif key in attributes and isinstance(value, str | int | float):
            element.set(kebab_case(key), spelt(value))
        elif key != "namespaces":
            for item in value if isinstance(value, list | tuple) else [value]:
                prefixes = item.get("namespaces") if isinstance(item, Mapping) else None
                tag = etree.QName(etree.QName(element).namespace, kebab_case(key))
                _fill(etree.SubElement(element, tag, nsmap=prefixes or None), item, attributes)


def plain(number: float) -> int | float:
    """A number as people write it: 6, not 6.0."""
    return int(number) if number == int(number) else number


def filled(**values: Any) -> dict[str, Any]:
    """Without what is absent, empty or false. Zero is a value."""
    return {key: value for key, value in values.items() if value or type(value) in (int, float)}
