"""Calls users' merge functions, and checks what they return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from semhub.merging.entries import Entry, Offer, from_python, to_json
from semhub.merging.rulebook import Field
from semhub.merging.scoring import NO_TIME
from semhub.model.documents import Document
from semhub.model.errors import HookError, InputError
from semhub.model.hooks import HookRef, Resources, drained
from semhub.model.merge_options import CollectionChange, CustomFunction, Event, MergeOptions
from semhub.paths.conversion import NOT_IN_XML
from semhub.paths.nodes import Iri
from semhub.paths.parsing import dump_json, parse
from semhub.paths.terms import XSD
from semhub.paths.triples import Triple
from semhub.project.merge_options.writer import (
    as_json,
    json_event,
    json_function,
    json_settings,
    step_settings,
)
from semhub.project.spelling import camel_case

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Origin(NamedTuple):
    """A member, as hooks are told of it."""

    uri: str
    names: tuple[str, ...]
    time: int

    @property
    def updated(self) -> datetime | None:
        return None if self.time == NO_TIME else _EPOCH + timedelta(microseconds=self.time)

    def as_json(self) -> dict[str, Any]:
        name = self.names[0] if self.names else self.uri
        return {"documentUri": self.uri, "name": name, "dateTime": self.updated and self.updated.isoformat()}


class Hooks:
    """Loads every function in use at once, so that a missing one is refused before any merge."""

    def __init__(self, options: MergeOptions, resources: Resources | None) -> None:
        self._options = options
        self._functions = {}
        for ref, parameters in options.hooks():
            if resources is None:
                raise HookError(f"{ref} cannot be loaded without a project", "Use a project, or remove it.")
            self._functions[ref] = resources.hook(ref, parameters)

    def of(self, field: Field) -> HookRef | None:
        if field.by_children or not self._functions:
            return None
        return self._options.hook_of(field.rule.settings)

    def merge_values(
        self, ref: HookRef, field: Field, offered: Sequence[Offer], origins: Mapping[int, Origin]
    ) -> list[Entry]:
        """What the function makes of these members' values, credited to the members that it cites."""
        settings, like = field.rule.settings, offered[0][1]
        rule = {
            "propertyName": field.name,
            **step_settings(settings, self._options),
            **json_settings(settings),
        }
        items = [
            {"name": field.name, "values": to_json(entry), "sources": [origins[member].as_json()]}
            for member, entry in offered
        ]
        returned = self._functions[ref](field.name, items, _for_hook(rule))
        shape = 'a list of {"values": ..., "sources": [...]}'
        members = {origins[member].uri: member for member, _ in offered}
        originals: dict[str, list[Offer]] = {}
        for member, entry in offered:
            originals.setdefault(dump_json(to_json(entry)), []).append((member, entry))
        merged = []
        for item in _listed(returned, ref, shape):
            if not isinstance(item, Mapping) or "values" not in item:
                raise _wrong_shape(ref, item, shape)
            sources = _listed(item.get("sources"), ref, shape)
            cited = [str(source.get("documentUri")) for source in sources if isinstance(source, Mapping)]
            credit = [members[uri] for uri in cited if uri in members]
            for entry in _entries(like, item["values"], ref):
                # A value that comes back unchanged keeps what JSON did not show: attributes and namespaces.
                same = originals.get(dump_json(to_json(entry)), [])
                credited = tuple(dict.fromkeys(credit or (member for member, _ in same)))
                merged.append((same[0][1] if same else entry)._replace(credit=credited))
        return merged

    def merge_triples(
        self, function: CustomFunction, documents: Sequence[Document], origins: Iterable[Origin]
    ) -> list[Triple]:
        from rdflib.term import Identifier

        ref, shape = function.hook, "triples of rdflib terms"
        returned = self._functions[ref](
            _for_hook(as_json(self._options)),
            [parse(document) for document in documents],
            [origin.as_json() for origin in origins],
            _for_hook(json_function(function)),
        )
        listed = _listed(returned, ref, shape)
        triples = []
        for triple in [listed] if listed and isinstance(listed[0], Identifier | Iri) else listed:
            if not isinstance(triple, tuple | list) or len(triple) != 3:
                raise _wrong_shape(ref, triple, shape)
            terms = [_term(value) for value in triple]
            subject, predicate, object_ = terms
            if any(subject[1:] + predicate[1:]) or any(NOT_IN_XML.search(text) for text, *_ in terms):
                raise _wrong_shape(ref, triple, f"{shape}, with a URIRef for subject and predicate")
            triples.append(Triple(subject[0], predicate[0], *object_))
        return list(dict.fromkeys(triples))

    def collections(
        self, ref: HookRef, event: Event, change: CollectionChange, current: Mapping[str, Sequence[str]]
    ) -> list[str]:
        # MarkLogic's JavaScript functions find the event's options under its name, and XQuery's bare.
        options = json_event(change)
        by_uri = {uri: list(names) for uri, names in current.items()}
        returned = self._functions[ref](event.value, by_uri, _for_hook({**options, event.value: options}))
        names = _listed(returned, ref, "a list of collection names")
        if returned is None or not all(isinstance(name, str) for name in names):
            raise _wrong_shape(ref, returned, "a list of collection names")
        return names


def _entries(like: Entry, values: object, ref: HookRef) -> list[Entry]:
    try:
        entries = from_python(like.name, values)
    except (TypeError, RecursionError, InputError):
        raise _wrong_shape(ref, values, "values that JSON can hold") from None
    if like.element is not None and any(NOT_IN_XML.search(entry.text) for entry in entries):
        raise _wrong_shape(ref, values, "text without control characters")
    return [entry._replace(namespace=like.namespace, listed=like.listed) for entry in entries]


def _term(value: object) -> tuple[str, str, str]:
    """Text, datatype and language. A Python value is a literal."""
    from rdflib import BNode, Literal, URIRef

    if isinstance(value, URIRef | Iri | BNode):
        return value.skolemize().toPython() if isinstance(value, BNode) else str(value), "", ""
    literal = value if isinstance(value, Literal) else Literal(value)
    if literal.language:
        return str(literal), "", literal.language
    return str(literal), str(literal.datatype or f"{XSD}string"), ""


def _for_hook(options: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with camelCase keys, which the hook is free to change."""
    return {
        camel_case(key): _for_hook(value) if isinstance(value, Mapping) else deepcopy(value)
        for key, value in options.items()
    }


def _listed(returned: object, ref: HookRef, shape: str) -> list[Any]:
    if returned is None:
        return []
    if isinstance(returned, Mapping | str):
        return [returned]
    if not isinstance(returned, Iterable):
        raise _wrong_shape(ref, returned, shape)
    return drained(returned, ref)


def _wrong_shape(ref: HookRef, returned: object, shape: str) -> HookError:
    # Only the type is named: the value may be personal data, and errors reach logs.
    return HookError(
        f"{ref} returned an unusable {type(returned).__name__}", f"Return {shape}.", str(ref.file)
    )
