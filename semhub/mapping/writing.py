"""Wraps mapped instances in envelopes, with what they carry over from their source."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson
from lxml import etree

from semhub.model.documents import Document, Format
from semhub.model.entity_types import EntityType
from semhub.model.mapping import MappingSpec
from semhub.paths.conversion import XML_LANG, element_to_json, json_to_elements
from semhub.paths.envelopes import json_envelope
from semhub.paths.headers import created, step_headers
from semhub.paths.nodes import SEM, Node, XmlNode, envelope_part, members, text_of
from semhub.paths.parsing import Element, dump_json, dump_xml
from semhub.paths.xml_envelopes import xml_envelope, xml_instance, xml_text

_TRIPLE_PARTS = ("subject", "predicate", "object")


@dataclass(frozen=True)
class EnvelopeWriter:
    """For the instances of one source document."""

    spec: MappingSpec
    source: Document
    document: Node
    stamp: str
    user: str

    def write(self, entity_type: EntityType, instance: dict[str, Any], missing: Sequence[str]) -> str:
        """Raises ValueError on text that XML cannot hold."""
        if self.spec.format is Format.JSON:
            headers = self._json_headers()
            if missing:
                kept = headers["datahub"] if isinstance(headers.get("datahub"), dict) else {}
                headers["datahub"] = kept | {"validationErrors": _validation_errors(missing)}
            return json_envelope(
                entity_type, instance, headers, self._json_triples(), self._json_attachment()
            )
        elements = self._xml_headers + (_xml_validation_errors(missing) if missing else [])
        content = xml_instance(entity_type, instance)
        return xml_envelope(elements, self._xml_triples(), content, self._xml_attachment())

    def head(self) -> tuple[str, str]:
        """The text of the headers and of the triples of a valid instance. Raises as `write` does."""
        if self.spec.format is Format.JSON:
            return dump_json(self._json_headers()), dump_json(self._json_triples())
        return xml_text(self._xml_headers), xml_text(self._xml_triples())

    def attachment(self) -> str | None:
        return (
            dump_json(self._json_attachment()) if self.spec.format is Format.JSON else self._xml_attachment()
        )

    def _json_headers(self) -> dict[str, Any]:
        node = envelope_part(self.document, "headers")
        carried = node and node.value
        if isinstance(node, XmlNode):
            carried = element_to_json(node.value)["headers"]
        return self._step_headers(carried if isinstance(carried, dict) else None)

    def _json_triples(self) -> list[Any]:
        envelope = self.document.child("envelope")
        if not isinstance(envelope, XmlNode):
            carried = members(envelope.value.get("triples")) if envelope and not envelope.is_leaf else []
        else:
            carried = [_json_triple(triple) for triple in self._triple_nodes()]
        return [*carried, *(triple for triple in self.spec.triples if triple not in carried)]

    def _step_headers(self, carried: dict[str, Any] | None) -> dict[str, Any]:
        spec = self.spec
        return step_headers(spec.headers, self.stamp, self.user, spec.source_name, spec.source_type, carried)

    @cached_property
    def _xml_headers(self) -> list[Element]:
        node = envelope_part(self.document, "headers")
        if not isinstance(node, XmlNode):
            return json_to_elements(self._json_headers())
        fresh, carried = created(self.stamp, self.user), []
        for child in node.children():
            carried.append(element := deepcopy(child.value))
            element.text = fresh.get(child.name, element.text)
        own = {
            name: v
            for name, v in self._step_headers(None).items()
            if not (name in fresh and node.child(name))
        }
        return carried + json_to_elements(own)

    def _triple_nodes(self) -> list[Node]:
        node = envelope_part(self.document, "triples")
        return [each for each in node.descendants() if each.name == "triple"] if node else []

    def _xml_triples(self) -> list[Element]:
        if isinstance(self.document, XmlNode):
            return [*(node.value for node in self._triple_nodes()), *map(_xml_triple, self.spec.triples)]
        return [_xml_triple(triple) for triple in self._json_triples()]

    def _json_attachment(self) -> Any:
        if not self.spec.attach_source:
            return None
        if self.source.format is Format.JSON:
            return orjson.Fragment(self.source.content.removeprefix("\ufeff"))
        if self.source.format is Format.XML:
            return element_to_json(self.document.value)
        return self.source.content

    def _xml_attachment(self) -> str | None:
        if not self.spec.attach_source:
            return None
        if self.source.format is Format.XML:
            return dump_xml(self.document.value)
        value = self.document.value if self.source.format is Format.JSON else {"text": self.source.content}
        return xml_text(json_to_elements(value))


def _validation_errors(missing: Sequence[str]) -> dict[str, Any]:
    messages = [{"propertyName": name, "message": f"Required {name} property not found"} for name in missing]
    return {
        "name": "MISSING-PROPERTY",
        "message": "The instance does not fit its model",
        "data": [each["message"] for each in messages],
        "formattedMessages": messages,
    }


def _xml_validation_errors(missing: Sequence[str]) -> list[Element]:
    report = _validation_errors(missing)
    errors = [
        {"code": report["name"], "name": report["name"], "message": report["message"]}
        | {"formatString": each["message"], "formattedMessages": {"formattedMessage": each}}
        for each in report["formattedMessages"]
    ]
    return json_to_elements({"datahub": {"validationErrors": {"error": errors}}})


def _json_triple(node: Node) -> dict[str, Any]:
    triple: dict[str, Any] = {}
    for part in node.children():
        facets = {attribute.name: attribute.text for attribute in part.attributes()}
        triple[part.name] = facets | {"value": part.text} if facets else part.text
    return {"triple": triple}


def _xml_triple(written: Any) -> Element:
    triple = etree.Element(f"{{{SEM}}}triple", nsmap={"sem": SEM})
    parts = written.get("triple", written) if isinstance(written, dict) else None
    if not isinstance(parts, dict) or any(name not in parts for name in _TRIPLE_PARTS):
        raise ValueError("a triple lacks its subject, predicate or object")
    for name in _TRIPLE_PARTS:
        element = etree.SubElement(triple, f"{{{SEM}}}{name}")
        term = parts[name] if isinstance(parts[name], dict) else {"value": parts[name]}
        element.text = text_of(term.get("value", ""))
        if "lang" in term:
            element.set(XML_LANG, str(term["lang"]))
        elif term is parts[name]:
            element.set("datatype", str(term.get("datatype", "xs:string")))
    return triple
