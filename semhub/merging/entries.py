"""The values of a merge: copies of nodes that can be put together anew.

Documents are read as nodes. A node belongs to its document, and hides the nulls and empty arrays that can win a
contest, so what is merged is copied into entries.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from lxml import etree

from semhub.model.errors import InputError
from semhub.paths.conversion import NOT_IN_XML, xml_name
from semhub.paths.nodes import Node, XmlNode, XmlRoot, text_of
from semhub.paths.parsing import Element, Numeral, dump_json, parse_json


class Entry(NamedTuple):
    """A property with one value. An array is an entry for each item, as XML has it."""

    name: str
    value: Any = None
    """A scalar, or a list for the arrays that have no items to stand for them: empty and nested ones."""
    children: tuple[Entry, ...] | None = None
    listed: bool = False
    """Whether it is an item of an array."""
    namespace: str = ""
    element: Element | None = None
    """What it was read from, for attributes, prefixes and mixed content."""
    credit: tuple[int, ...] | None = None
    """The members that supplied it, the winner first. None means the same as its parent."""

    def all(self, name: str) -> list[Entry]:
        return [child for child in self.children or () if child.name == name]

    def child(self, name: str) -> Entry | None:
        return next((child for child in self.children or () if child.name == name), None)

    def at(self, path: Sequence[str]) -> Entry:
        """The first entry at `path`. It must exist."""
        return self.all(path[0])[0].at(path[1:]) if path else self

    def replacing(self, name: str, entries: Iterable[Entry]) -> Entry:
        """A copy with `entries` where the children of this name were, or else at the end."""
        old = self.children or ()
        at = next((n for n, child in enumerate(old) if child.name == name), len(old))
        after = (child for child in old[at:] if child.name != name)
        return self._replace(value=None, children=(*old[:at], *entries, *after))

    def edited(self, path: Sequence[str], edit: Callable[[Entry], Entry]) -> Entry:
        """A copy with the first entry at `path` edited. It must exist."""
        if not path:
            return edit(self)
        first, *others = self.all(path[0])
        return self.replacing(path[0], [first.edited(path[1:], edit), *others])

    def scalars(self) -> Iterator[Any]:
        for child in self.children or ():
            yield from child.scalars()
        if isinstance(self.value, list):
            for item in from_json("", self.value) if self.value else ():
                yield from item.scalars()
        elif self.value is not None:
            yield self.value

    @property
    def text(self) -> str:
        if type(self.value) is str:
            return self.value
        return " ".join(text_of(value) for value in self.scalars() if value != "")

    @property
    def length(self) -> int:
        """Numbers and booleans have no length."""
        if type(self.value) is str:
            return len(self.value)
        return len(" ".join(value for value in self.scalars() if type(value) is str and value))

    @property
    def key(self) -> str:
        """Equal for equal values. Type counts; the order of differently named children does not."""
        if self.children is not None:
            ordered = sorted(self.children, key=lambda child: child.name)
            body = "{" + ",".join(f"{child.name!r}:{child.key}" for child in ordered) + "}"
        elif isinstance(self.value, Numeral):
            text = self.value.text
            body = text if "e" in text.lower() else text.rstrip("0").rstrip(".")
        else:
            body = repr(self.value)
        if self.element is None:
            return body
        attributes = sorted(pair for pair in self.element.items() if pair != ("datatype", "array"))
        return f"{body}{attributes}" if attributes else body


Offer = tuple[int, Entry]
"""A member, and a value that it has."""


def from_node(node: Node) -> Entry:
    if isinstance(node, XmlRoot):
        return Entry("", None, (from_xml(node.value),))
    if isinstance(node, XmlNode):
        return from_xml(node.value)
    if isinstance(node.value, list):  # A document that is an array pools its objects' properties.
        return Entry("", None, tuple(c for item in from_json("", node.value) for c in item.children or ()))
    holder = node.parent.value if node.parent else None
    return _json_entry(
        node.name, node.value, isinstance(holder, dict) and isinstance(holder.get(node.name), list)
    )


def from_json(name: str, value: Any) -> list[Entry]:
    if isinstance(value, list) and value:
        return [_json_entry(name, item, True) for item in value]
    return [_json_entry(name, value, isinstance(value, list))]


def _json_entry(name: str, value: Any, listed: bool) -> Entry:
    if isinstance(value, dict):
        return Entry(name, None, tuple(n for key, v in value.items() for n in from_json(key, v)), listed)
    return Entry(name, value, None, listed)


def from_python(name: str, value: Any) -> list[Entry]:
    """From what a steward or a hook gives. Raises TypeError for what JSON cannot hold."""
    return from_json(name, parse_json(dump_json(value)))


def to_json(entry: Entry) -> Any:
    if entry.children is None:
        return entry.value
    properties: dict[str, Any] = {}
    for name, entries in by_name(entry.children).items():
        if len(entries) == 1 and not entries[0].listed:
            properties[name] = to_json(entries[0])
        else:
            properties[name] = [to_json(item) for item in entries if item.value != []]
    return properties


def by_name(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    named: dict[str, list[Entry]] = {}
    for entry in entries:
        named.setdefault(entry.name, []).append(entry)
    return named


def from_xml(element: Element) -> Entry:
    name = etree.QName(element)
    inner = [child for child in element if isinstance(child.tag, str)]
    mixed = (element.text or "").strip() or any((child.tail or "").strip() for child in element)
    listed = element.get("datatype") == "array"
    if inner and not mixed:
        return Entry(name.localname, None, tuple(map(from_xml, inner)), listed, name.namespace or "", element)
    text = "".join(map(str, element.itertext()))
    return Entry(name.localname, text, None, listed, name.namespace or "", element)


def to_xml(entry: Entry, parent: Element | None = None) -> Element:
    source = entry.element
    if parent is not None and source is not None and len(source) and entry.value and entry.value.strip():
        parent.append(copy := deepcopy(source))  # Mixed content.
        copy.tail = None
        return copy
    tag = etree.QName(entry.namespace or None, entry.name if source is not None else xml_name(entry.name))
    prefixes: dict[Any, str] = dict(source.nsmap) if source is not None else {}
    if not entry.namespace and parent is not None and parent.nsmap.get(None):
        prefixes[None] = ""  # Or lxml would let the element fall into its parent's namespace.
    attributes: dict[Any, Any] = dict(source.items()) if source is not None else {}
    if parent is None:
        element = etree.Element(tag, attributes, prefixes)
    else:
        element = etree.SubElement(parent, tag, attributes, prefixes)
    for child in entry.children or ():
        if child.value != []:
            to_xml(child, element)
    if entry.children is None:
        if source is None and NOT_IN_XML.search(entry.text):
            raise InputError(f"XML cannot hold the control characters in {entry.name}", "Remove them.")
        element.text = entry.text or None
    return element
