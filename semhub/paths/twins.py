"""Our nodes as elementpath sees them. A document's twin is built when an expression first needs it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any
from xml.etree import ElementTree

from elementpath.datatypes import UntypedAtomic
from elementpath.xpath_nodes import AttributeNode, EtreeDocumentNode, EtreeElementNode, TextNode, XPathNode

from semhub.paths.functions import number_of
from semhub.paths.nodes import ES, Attribute, Item, JsonNode, Node, XmlNode, XmlRoot
from semhub.paths.parsing import Numeral

_ENVELOPE = f"{{{ES}}}"


class ElementTwin(EtreeElementNode):
    node: Node
    by_place: dict[tuple[str, int], ElementTwin]

    @property
    def iter_typed_values(self) -> Iterator[Any]:
        yield typed_value(self.node)

    def match_name(self, name: str, default_namespace: str | None = None) -> bool:
        if "*" in name:
            return super().match_name(name, default_namespace)
        return str(self.name).removeprefix(_ENVELOPE) == name.removeprefix(_ENVELOPE)


class DocumentTwin(EtreeDocumentNode):
    node: Node
    by_place: dict[tuple[str, int], ElementTwin]


def typed_value(node: Node) -> Any:
    """JSON's numbers and booleans have a type. Text is cast to whatever it is used as."""
    if isinstance(node.value, Numeral):
        return number_of(node.value)
    if isinstance(node, JsonNode) and node.is_leaf and not isinstance(node.value, str):
        return node.value
    return UntypedAtomic(node.text)


def twin_of(item: Item) -> Any:
    """An item as elementpath takes it."""
    if not isinstance(item, Node):
        return item
    if item.twin is None:
        if item.parent is None:
            item.twin = _document(item) if type(item) is not XmlNode else _element(item, None, count(1))
        elif isinstance(item, Attribute):
            item.twin = twin_of(item.parent).attributes[item.index]
        elif type(item) is Node:
            item.twin = TextNode(item.text)
        else:
            parent = twin_of(item.parent)
            item.twin = parent.by_place.get((item.name, item.index))
            if item.twin is None or item.value is not item.twin.node.value:  # A function made it.
                item.twin = _element(item, None, count(1))
                item.twin.parent = parent
    return item.twin


def item_of(twin: Any) -> Item:
    """The reverse of `twin_of`."""
    if isinstance(twin, ElementTwin | DocumentTwin):
        return twin.node
    if isinstance(twin, UntypedAtomic):
        return str(twin)
    if not isinstance(twin, XPathNode):
        return twin
    parent = twin.parent.node if isinstance(twin.parent, ElementTwin) else None
    if parent and isinstance(twin, AttributeNode):
        return parent.attributes()[parent.value.keys().index(twin.name)]
    node = Node((twin.name or "").rpartition("}")[2], twin.string_value, parent, twin.position)
    node.twin = twin
    return node


def _document(node: Node) -> DocumentTwin:
    top = node.value if isinstance(node, XmlRoot) and node.children() else ElementTree.Element("root")
    twin = DocumentTwin(top.getroottree() if hasattr(top, "getroottree") else ElementTree.ElementTree(top))
    positions = count(2)
    twin.node = node
    twin.by_place = {(child.name, child.index): _element(child, twin, positions) for child in node.children()}
    return twin


def _element(node: Node, parent: Any, positions: Iterator[int]) -> ElementTwin:
    element: Any = node.value
    if not isinstance(node, XmlNode):
        element = ElementTree.Element(node.name)
        element.text = node.text if node.is_leaf else None
        if isinstance(parent, ElementTwin):
            parent.value.append(element)  # type: ignore[union-attr]
    # The gaps leave room in document order for namespaces and attributes.
    twin = ElementTwin(element, parent, next(positions) << 16)
    twin.node, twin.by_place = node, {}
    if element.text:
        TextNode(element.text, twin, next(positions) << 16)
    children = node.children()
    if isinstance(node, XmlNode):
        elements = iter(children)
        for each in element:
            if isinstance(each.tag, str):
                child = next(elements)
                twin.by_place[child.name, child.index] = _element(child, twin, positions)
            if each.tail:
                TextNode(each.tail, twin, next(positions) << 16)
    else:
        twin.by_place = {(child.name, child.index): _element(child, twin, positions) for child in children}
    return twin
