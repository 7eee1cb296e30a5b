"""JSON and XML as one kind of tree.

A JSON key acts as an element. Arrays are transparent, and null is the same as absent. The namespace of XML
envelopes counts as no namespace, so that one path reads an envelope in either format.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from math import isfinite
from typing import Any, TypeAlias

from lxml import etree

from semhub.model.documents import Document, Format
from semhub.paths.parsing import Element, parse

ES = "http://marklogic.com/entity-services"
SEM = "http://marklogic.com/semantics"
SM = "http://marklogic.com/smart-mastering"
ANY = "*"

Item: TypeAlias = Any
"""A `Node`, or an atomic value: text, a number, a boolean, an `Iri` or one of elementpath's typed values."""


class Iri(str):
    """Text that names a resource, as `sem:iri` gives it."""

    __slots__ = ()


class Node:
    """Used as it is, an attribute or a piece of text."""

    __slots__ = ("__dict__", "index", "name", "parent", "value")

    namespace = ""
    document_uri = ""
    twin: Any = None
    """The same node in elementpath's tree, once that has been needed."""

    def __init__(self, name: str, value: Any, parent: Node | None, index: int = 0) -> None:
        self.name = name
        self.value = value
        self.parent = parent
        self.index = index
        """Tells it from its siblings of the same name."""

    def __repr__(self) -> str:
        return f"<{self.address or '/'}>"

    @property
    def text(self) -> str:
        return str(self.value)

    @property
    def root(self) -> Node:
        return self.parent.root if self.parent else self

    @property
    def uri(self) -> str:
        return self.root.document_uri

    @property
    def address(self) -> str:
        """Its place, unique in its document."""
        return f"{self.parent.address}/{self.name}[{self.index + 1}]" if self.parent else ""

    @property
    def is_leaf(self) -> bool:
        return True

    def children(self, name: str = ANY, namespace: str | None = None) -> Sequence[Node]:
        """The child elements of this name, in this namespace or else in any."""
        return ()

    def child(self, name: str) -> Node | None:
        found = self.children(name)
        return found[0] if found else None

    def attributes(self, name: str = ANY, namespace: str | None = None) -> Sequence[Node]:
        return ()

    def descendants(self) -> Iterator[Node]:
        """In document order."""
        pending = list(reversed(self.children()))
        while pending:
            yield (node := pending.pop())
            pending.extend(reversed(node.children()))

    def as_root(self) -> Node:
        """A document of its own that holds this node's children. In XML an instance's `info` is left out."""
        node = JsonNode("", self.value, None)
        node.document_uri = self.uri
        return node


class JsonNode(Node):
    __slots__ = ()

    @property
    def text(self) -> str:
        value = self.value
        if type(value) is str:
            return value
        return text_of(value) if self.is_leaf else "".join(child.text for child in self.children())

    @property
    def is_leaf(self) -> bool:
        return not isinstance(self.value, dict | list)

    def children(self, name: str = ANY, namespace: str | None = None) -> Sequence[Node]:
        holder = self.value
        if namespace:
            return ()
        if type(holder) is list:  # Only a document can be an array.
            holder = _pooled(holder)
        elif not isinstance(holder, dict):
            return ()
        if name == ANY:
            return [JsonNode(k, v, self, i) for k in holder for i, v in enumerate(members(holder[k]))]
        value = holder.get(name)
        if type(value) is list:
            return [JsonNode(name, member, self, index) for index, member in enumerate(members(value))]
        return () if value is None else [JsonNode(name, value, self)]


class XmlNode(Node):
    __slots__ = ("_named", "namespace")

    def __init__(self, element: Any, parent: Node | None, index: int = 0) -> None:
        self.name, self.namespace = split_tag(element.tag)
        self.value, self.parent, self.index = element, parent, index
        self._named: dict[str, list[Node]] | None = None

    @property
    def text(self) -> str:
        element = self.value
        if len(element):
            return etree.tostring(element, method="text", encoding="unicode", with_tail=False)
        return element.text or ""

    @property
    def is_leaf(self) -> bool:
        return not (len(self.value) and self.children())

    def children(self, name: str = ANY, namespace: str | None = None) -> Sequence[Node]:
        named = self._named or self._adopt(self.value)
        found = named.get(name, ())
        if namespace is None or (len(found) == 1 and found[0].namespace == namespace):
            return found
        return [node for node in found if node.namespace == namespace]

    def attributes(self, name: str = ANY, namespace: str | None = None) -> Sequence[Node]:
        found = []
        for index, (key, value) in enumerate(self.value.items()):
            space, _, local = key.lstrip("{").rpartition("}")
            if name in (ANY, local) and namespace in (None, space):
                found.append(attribute := Attribute(local, value, self, index))
                attribute.namespace = space
        return found

    def as_root(self) -> Node:
        return XmlRoot([child.value for child in self.children() if not is_info(child)], self.uri)

    def _adopt(self, elements: Sequence[Element]) -> dict[str, list[Node]]:
        nodes: list[Node] = [XmlNode(e, self, i) for i, e in enumerate(elements) if type(e.tag) is str]
        self._named = named = {ANY: nodes}
        for node in nodes:
            named.setdefault(node.name, []).append(node)
        return named


class XmlRoot(XmlNode):
    """A document node. Its value is its first element."""

    __slots__ = ()

    def __init__(self, elements: Sequence[Element], uri: str) -> None:
        self.name, self.value, self.parent, self.index = "", elements[0] if elements else None, None, 0
        self.namespace, self.document_uri = "", uri
        self._adopt(elements)

    @property
    def text(self) -> str:
        return "".join(child.text for child in self.children())

    @property
    def is_leaf(self) -> bool:
        return False

    def attributes(self, name: str = ANY, namespace: str | None = None) -> Sequence[Node]:
        return ()


class Attribute(Node):
    __slots__ = ()

    @property
    def address(self) -> str:
        return f"{super().address}@"


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str]:
    """The name and the namespace."""
    namespace, _, name = tag.removeprefix("{").rpartition("}")
    return name, "" if namespace == ES else namespace


def root(document: Document) -> Node:
    return tree(parse(document) if document.format in (Format.JSON, Format.XML) else {}, document.uri)


def tree(parsed: Any, uri: str = "") -> Node:
    """The document node over a JSON value or an element."""
    if isinstance(parsed, Element):
        return XmlRoot([parsed], uri)
    node = JsonNode("", parsed, None)
    node.document_uri = uri
    return node


def envelope_part(document: Node, name: str) -> Node | None:
    envelope = document.child("envelope")
    return envelope and envelope.child(name)


def instance_node(document: Node) -> Node:
    """The envelope's instance, or the whole document if it has none."""
    return envelope_part(document, "instance") or document


def entity_node(document: Node, type_name: str | None) -> Node:
    """The node whose children are the properties: the instance, less the wrapper that names its type."""
    known: dict[str | None, Node] = vars(document).setdefault("entities", {})  # Each property's path asks.
    if type_name not in known:
        instance = instance_node(document)
        known[type_name] = unwrapped(instance, type_name or claimed_type(instance))
    return known[type_name]


def claimed_type(instance: Node) -> str | None:
    title = (info := instance.child("info")) and info.child("title")
    return title.text if title else None


def unwrapped(node: Node, type_name: str | None) -> Node:
    """What is inside the wrapper of this name, or the node itself if it has none."""
    wrapper = node.child(type_name) if type_name else None
    return wrapper if wrapper and not (wrapper.is_leaf and wrapper.text.strip()) else node


def is_info(node: Node) -> bool:
    """Whether this child of an instance describes its model, and is not data that is called `info`."""
    return node.name == "info" and bool(node.child("title") or node.child("version"))


def members(value: Any) -> list[Any]:
    """The items that a JSON value stands for."""
    if not isinstance(value, list):
        return [] if value is None else [value]
    if any(member is None or isinstance(member, list) for member in value):
        return [item for member in value for item in members(member)]
    return value


def text_of(item: Item) -> str:
    """An item's string value. Computed numbers are written in full, with no exponent."""
    if type(item) is str:
        return item
    if isinstance(item, Node):
        return item.text
    if isinstance(item, bool):
        return "true" if item else "false"
    if type(item) is float:
        return text_of(Decimal(repr(item))) if isfinite(item) else str(item).upper().replace("NAN", "NaN")
    if isinstance(item, Decimal):
        text = format(item, "f")
        return text.rstrip("0").rstrip(".") if "." in text else text
    return str(item)


def _pooled(array: list[Any]) -> dict[str, list[Any]]:
    pooled: dict[str, list[Any]] = {}
    for member in members(array):
        for key, value in member.items() if isinstance(member, dict) else ():
            pooled.setdefault(key, []).append(value)
    return pooled
