"""JSON as XML, and XML as JSON."""

import re
from functools import lru_cache
from typing import Any

import polars as pl
from lxml import etree

from semhub.paths.nodes import members, text_of
from semhub.paths.parsing import Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_NAME_START = "A-Za-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff"
_NOT_IN_A_NAME = re.compile(f"^[^{_NAME_START}]|[^{_NAME_START}0-9.\\-\u00b7\u0300-\u036f]")


@lru_cache(maxsize=4096)
def xml_name(key: str) -> str:
    """A key as an element's name: `unit cost` becomes `unit_20_cost`."""
    return _NOT_IN_A_NAME.sub(lambda found: f"_{ord(found[0]):x}_", key) or "_"


def holds_what_xml_cannot(text: pl.Series) -> pl.Series:
    """`NOT_IN_XML` for a column, which cannot hold half a character to begin with."""
    return text.str.contains(NOT_IN_XML.pattern.replace("\ud800-\udfff", ""))


def json_to_elements(value: Any) -> list[Element]:
    """An element for each key, repeated for an array. Raises ValueError on text that XML cannot hold."""
    holder = etree.Element("root")
    for member in members(value):
        _fill(holder, member)
    return list(holder)


def element_to_json(element: Element) -> dict[str, Any]:
    """Namespaces are dropped, attributes become `@name`, and text beside other content becomes `$text`."""
    return {etree.QName(element).localname: _content(element)}


def _fill(element: Element, value: Any) -> None:
    if not isinstance(value, dict):
        element.text = None if value is None else text_of(value)
        return
    for key, content in value.items():
        for member in members(content) if content is not None else [None]:
            _fill(etree.SubElement(element, xml_name(key)), member)


def _content(element: Element) -> Any:
    text = (element.text or "") + "".join(child.tail or "" for child in element)
    found: dict[str, list[Any]] = {f"@{etree.QName(name).localname}": [v] for name, v in element.items()}
    for child in element.iterchildren("*"):
        found.setdefault(etree.QName(child).localname, []).append(_content(child))
    if not found:
        return text
    if text.strip():
        found["$text"] = [text]
    return {key: values[0] if len(values) == 1 else values for key, values in found.items()}
