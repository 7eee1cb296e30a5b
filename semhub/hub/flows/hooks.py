"""Users' code in a step: its own `main`, interceptors and the custom hook. They see documents as items."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from lxml import etree

from semhub.model.documents import Document, Documents, Format
from semhub.model.errors import HookError, InputError
from semhub.model.flows import Step
from semhub.model.hooks import HookRef, Resources, drained
from semhub.paths.parsing import dump_json, dump_xml, parse, parse_json

MAIN = "content, options"
INTERCEPTOR = "content_array, options, variables"
CUSTOM_HOOK = "uris, content, options, flow_name, step_number, step, parameters"

_Edit = Callable[[list[Any]], object]
"""Calls a hook, which changes a list of items in place."""


class Item(dict[str, Any]):
    """`{"uri", "value", "context"}`, which remembers what hooks do not see."""

    def __init__(
        self, document: Document, entity_type: str | None = None, keeps_collections: bool = True
    ) -> None:
        stored = parse_json(document.metadata) if document.metadata else {}
        context = {
            "collections": list(document.collections) if keeps_collections else [],
            "originalCollections": list(document.collections),
            "permissions": stored.get("permissions", []),
            "metadata": stored.get("metadataValues", {}),
        }
        value = base64.b64decode(document.content) if document.format is Format.BINARY else parse(document)
        super().__init__(uri=document.uri, value=value, context=context)
        self.document, self.entity_type = document, entity_type

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[str, Any]:
        return deepcopy(dict(self), memo)


def hooks_of(step: Step) -> list[tuple[HookRef, str]]:
    """Each function that the step calls, with its parameters."""
    found = [(interceptor.hook, INTERCEPTOR) for interceptor in step.interceptors]
    found += [(step.custom_hook.hook, CUSTOM_HOOK)] if step.custom_hook else []
    return [(step.main, MAIN), *found] if step.main else found


class StepHooks:
    def __init__(self, step: Step, resources: Resources, flow: str, number: int) -> None:
        """Refuses a step whose hook is missing."""
        self.step, self._flow, self._number = step, flow, number
        self._functions = {ref: resources.hook(ref, parameters) for ref, parameters in hooks_of(step)}
        self._options = deepcopy(dict(step.options))

    def before(self, documents: Documents) -> Documents:
        if not (calls := self._calls(before=True)):
            return documents
        return Documents.of(document for document, _ in self._edited(map(Item, documents), calls))

    def after(self, outputs: Mapping[str | None, Documents]) -> Mapping[str | None, Documents]:
        if not (calls := self._calls(before=False)):
            return outputs
        items = (Item(document, name) for name, documents in outputs.items() for document in documents)
        grouped: dict[str | None, list[Document]] = {name: [] for name in outputs}
        for document, entity_type in self._edited(items, calls):
            grouped.setdefault(entity_type, []).append(document)
        return {name: Documents.of(documents) for name, documents in grouped.items()}

    def main(self, documents: Documents, in_place: bool) -> tuple[Documents, dict[int, str]]:
        """What the step's own function makes of them, and by row why it failed."""
        ref, made, failures = self.step.main, [], dict[int, str]()
        assert ref is not None
        items = [Item(document, keeps_collections=in_place) for document in documents]
        calls = (
            [(items, range(len(items)))]
            if self.step.accepts_batch
            else [(item, range(n, n + 1)) for n, item in enumerate(items)]
        )
        for content, rows in calls:
            try:
                result = self._functions[ref](content, self._options)
                source = content.document if isinstance(content, Item) else None
                made += [
                    _derived(each, ref, source, self.step.keeps_collections) for each in _listed(result, ref)
                ]
            except HookError as error:
                failures |= dict.fromkeys(rows, str(error))
        return Documents.of(made), failures

    def _calls(self, before: bool) -> list[tuple[HookRef, _Edit]]:
        def intercepting(ref: HookRef, variables: Mapping[str, Any]) -> _Edit:
            return lambda items: self._functions[ref](items, self._options, dict(variables))

        chosen = [each for each in self.step.interceptors if each.before_main == before]
        calls = [(each.hook, intercepting(each.hook, each.variables)) for each in chosen]
        if (custom := self.step.custom_hook) and custom.run_before == before:
            place = self._options, self._flow, str(self._number), self._options, dict(custom.parameters)

            def call(items: list[Any]) -> object:
                return self._functions[custom.hook]([item["uri"] for item in items], items, *place)

            calls.insert(0 if before else len(calls), (custom.hook, call))
        return calls

    @staticmethod
    def _edited(
        items: Iterable[Item], calls: list[tuple[HookRef, _Edit]]
    ) -> list[tuple[Document, str | None]]:
        content: list[Any] = list(items)
        for ref, call in calls:
            call(content)
            for each in content:
                _check(each, ref)
        return [(_document(each, calls[-1][0]), getattr(each, "entity_type", None)) for each in content]


def _listed(result: Any, ref: HookRef) -> list[Any]:
    if result is None:
        return []
    is_one = isinstance(result, Mapping | str) or not isinstance(result, Iterable)
    return [result] if is_one else drained(result, ref)


def _derived(item: Any, ref: HookRef, source: Document | None, keeps_collections: bool) -> Document:
    _check(item, ref)
    source = getattr(item, "document", source)
    document = _document(item, ref, source)
    if source is None or document.uri == source.uri:
        return document
    # In its source's collections, a copy would be selected and copied again by the next run.
    own = [name for name in document.collections if keeps_collections or name not in source.collections]
    return replace(document, origin=source.uri, source_id=None, collections=own)


def _check(item: Any, ref: HookRef) -> None:
    uri = item.get("uri") if isinstance(item, Mapping) else None
    if not (uri and isinstance(uri, str) and "value" in item):
        fix = 'Give {"uri": ..., "value": ...}.'
        raise HookError(f"the hook {ref.name} gave no item", fix, str(ref.file))


def _document(item: Mapping[str, Any], ref: HookRef, source: Document | None = None) -> Document:
    source = getattr(item, "document", source) or Document("", "")
    try:
        content, format_ = _serialised(item["value"])
        context = item.get("context") or {}
        collections = context.get("collections") or ()
        collections = (
            [collections] if isinstance(collections, str) else list(dict.fromkeys(map(str, collections)))
        )
        parts = {
            "permissions": context.get("permissions"),
            "metadataValues": context.get("metadata"),
            "provenance": item.get("provenance"),
        }
        kept = {key: value for key, value in parts.items() if value}
        metadata = dump_json(kept) if kept else None
    except (TypeError, AttributeError, RecursionError, InputError) as error:
        problem = f"the hook {ref.name} gave {item['uri']} something that cannot be stored: {error}"
        raise HookError(problem, "Use JSON values, an lxml element, text or bytes.", str(ref.file)) from error
    return replace(
        source, uri=item["uri"], content=content, format=format_, collections=collections, metadata=metadata
    )


def _serialised(value: Any) -> tuple[str, Format]:
    if isinstance(value, etree._Element):
        return dump_xml(value), Format.XML
    if isinstance(value, bytes):
        return base64.b64encode(value).decode(), Format.BINARY
    return (value, Format.TEXT) if isinstance(value, str) else (dump_json(value), Format.JSON)
