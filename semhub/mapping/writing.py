"""Wraps mapped instances in envelopes, with what they carry over from their source."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson

from semhub.model.documents import Document, Format
from semhub.model.entity_types import EntityType
from semhub.model.mapping import MappingSpec
from semhub.paths.conversion import element_to_json, json_to_elements
from semhub.paths.envelopes import json_envelope
from semhub.paths.headers import created, step_headers
from semhub.paths.nodes import Node, XmlNode, envelope_part, members
from semhub.paths.parsing import Element, dump_json, dump_xml
from semhub.paths.triples import Triple, triple_elements
from semhub.paths.xml_envelopes import xml_envelope, xml_instance, xml_text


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
            carried = [
                triple.as_json() for triple in map(Triple.at, triple_elements(self.document)) if triple
            ]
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

    def _xml_triples(self) -> list[Element]:
        is_xml = isinstance(self.document, XmlNode)
        carried = [node.value for node in triple_elements(self.document)] if is_xml else []
        written = self.spec.triples if is_xml else self._json_triples()
        return carried + [Triple.from_json(triple).as_element() for triple in written]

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
