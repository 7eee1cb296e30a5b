"""Writes XML envelopes.

Their own elements carry a prefix, so that content with no namespace can be put in or taken out as it is.
"""

from collections.abc import Iterable, Mapping
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from semhub.model.entity_types import Definition, EntityType
from semhub.paths.conversion import NOT_IN_XML, xml_name
from semhub.paths.envelopes import info_of
from semhub.paths.nodes import ES, members, text_of
from semhub.paths.parsing import Element, dump_xml


def xml_envelope(
    headers: Iterable[Element], triples: Iterable[Element], instance: str, attachments: str | None = None
) -> str:
    attached = "" if attachments is None else f"<es:attachments>{attachments}</es:attachments>"
    return (
        f'<es:envelope xmlns:es="{ES}"><es:headers>{"".join(map(dump_xml, headers))}</es:headers>'
        f"<es:triples>{''.join(map(dump_xml, triples))}</es:triples>"
        f"<es:instance>{instance}</es:instance>{attached}</es:envelope>"
    )


def xml_instance(entity_type: EntityType, instance: Mapping[str, Any]) -> str:
    """`info` and the entity, from an instance with no wrappers. ValueError if XML cannot hold its text."""
    info = info_of(entity_type)
    names = [name for name in ("baseUri", "title", "version") if name in info]
    described = "".join(f"<es:{name}>{_text(info[name])}</es:{name}>" for name in names)
    return f"<es:info>{described}</es:info>{_element(instance, entity_type.root, entity_type, '')}"


def _element(
    instance: Mapping[str, Any], definition: Definition, entity_type: EntityType, default: str
) -> str:
    """`default` is the default namespace that is in force."""
    namespace = definition.namespace or ""
    if namespace and definition.namespace_prefix:
        prefix = f"{xml_name(definition.namespace_prefix)}:"
        declaration = f" xmlns:{prefix[:-1]}={quoteattr(namespace)}"
    else:
        prefix, declaration = "", "" if namespace == default else f" xmlns={quoteattr(namespace)}"
        default = namespace
    children = []
    for name, value in instance.items():
        step, tag = definition.properties[name], prefix + xml_name(name)
        marker = ' datatype="array"' if step.many else ""
        for member in members(value):
            if step.structure:
                content = _element(member, entity_type.definitions[step.structure], entity_type, default)
            else:
                content = _text(member)
            children.append(f"<{tag}{marker}>{content}</{tag}>")
    tag = prefix + xml_name(definition.name)
    return f"<{tag}{declaration}>{''.join(children)}</{tag}>"


def _text(value: Any) -> str:
    text = text_of(value)
    if found := NOT_IN_XML.search(text):
        raise ValueError(f"XML cannot hold the character U+{ord(found[0]):04X}")
    return escape(text, {"\r": "&#13;"})
