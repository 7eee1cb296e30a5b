"""Changes to one parsed document."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from semhub.model.entity_types import EntityType, Property
from semhub.paths.datatypes import lenient_value
from semhub.paths.nodes import Node, XmlNode
from semhub.paths.parsing import Element


@dataclass(eq=False, slots=True)
class Visible:
    """What may stay of a node. Anything that is not named could be personal, so it goes."""

    children: dict[str, Visible] = field(default_factory=dict)
    text: bool = False


def visible_parts(entity_type: EntityType) -> Visible:
    """Of a document, with or without an envelope and type wrappers."""
    text = Visible(text=True)
    by_type = {name: Visible() for name in entity_type.definitions}
    for name, definition in entity_type.definitions.items():
        children = by_type[name].children
        for step in definition.properties.values():
            if not step.pii:
                children[step.name] = by_type[step.structure] if step.structure else text
        if name not in definition.properties:
            children[name] = by_type[name]
        else:  # One name for the wrapper and for a property inside it.
            children[name] = Visible(dict(children), text=children.get(name) is text)
    info = Visible(dict.fromkeys(("title", "version", "baseUri"), text))
    instance = Visible({"info": info, **by_type[entity_type.name].children})
    source = Visible(dict.fromkeys(("name", "datahubSourceName"), text))
    headers = Visible({"sources": Visible({"source": source, **source.children})})
    return Visible({**instance.children, "envelope": Visible({"headers": headers, "instance": instance})})


def pruned_json(value: Any, visible: Visible) -> Any:
    """None if nothing may stay."""
    if isinstance(value, dict):
        parts = visible.children
        kept = ((key, pruned_json(member, parts[key])) for key, member in value.items() if key in parts)
        return {key: member for key, member in kept if member is not None}
    if isinstance(value, list):
        return [member for each in value if (member := pruned_json(each, visible)) is not None]
    return value if visible.text else None


def prune_xml(element: Element, visible: Visible) -> None:
    for name in element.keys():  # noqa: SIM118 (an element iterates over its children)
        if name != "datatype":
            del element.attrib[name]
    if not visible.text:
        element.text = None
    for child in list(element):
        child.tail = None
        if isinstance(child.tag, str) and (part := visible.children.get(etree.QName(child).localname)):
            prune_xml(child, part)
        else:
            element.remove(child)


def replace_property(holder: Node, step: Property, new_by_old: Mapping[str | None, str | None]) -> None:
    """An old value of None stands for all of them."""
    children = holder.children(step.name)
    texts = [new_by_old[None]] if None in new_by_old else [new_by_old.get(c.text, c.text) for c in children]
    kept = [text for text in dict.fromkeys(texts) if text is not None]  # Two keys may now be one.
    if isinstance(holder, XmlNode):
        elements = [child.value for child in children]
        tag = etree.QName(holder.namespace or None, step.name)
        elements += [etree.SubElement(holder.value, tag) for _ in kept[len(elements) :]]
        for element, text in zip(elements, kept, strict=False):
            element.text = text
        for element in elements[len(kept) :]:
            holder.value.remove(element)
    elif isinstance(holder.value, dict) and kept:
        values = [lenient_value(text, step.datatype) for text in kept]
        holder.value[step.name] = values if step.many or len(values) > 1 else values[0]
    elif children:
        del holder.value[step.name]
